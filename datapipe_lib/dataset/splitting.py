"""`split`: divide a dataset into parts that never share an example or a group.

`take` and `skip` choose by position, so a shuffle before them mixes the parts in the next epoch.
`split` reads the data once, and gives each example a part by its contents or its group.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.dataset import Dataset
from datapipe_lib.dataset.fingerprint import digest
from datapipe_lib.dataset.run import DryRun, Run
from datapipe_lib.dataset.stage import UNKNOWN_CARDINALITY, Stage, stage_of
from datapipe_lib.elements import Element, to_element
from datapipe_lib.errors import InvalidArgumentError

Key: TypeAlias = bytes  # stands for one example, or for one group


def split(
    dataset: Any,
    fractions: Sequence[float],
    *,
    group: str | Callable[..., Any] | None = None,
    stratify: str | Callable[..., Any] | None = None,
    seed: int = 0,
) -> list[Dataset]:
    """Give one dataset for each fraction. Each example is in exactly one, in every epoch.

    `group` and `stratify` are a column's name or a function. The examples of one `group` stay
    together. With `stratify`, each part gets its fraction of every class.

    The fractions are exact to one example, or as near as whole groups allow. With both arguments,
    a group counts as its commonest class.

    >>> train, valid = dp.split(dp.Dataset.range(10).shuffle(10), [0.8, 0.2])
    >>> len(train), set(train) & set(valid)
    (8, set())
    >>> rows = dp.Dataset.from_tensor_slices({"id": range(8), "late": [0] * 6 + [1] * 2})
    >>> [sum(row["late"] for row in part) for part in dp.split(rows, [0.5, 0.5], stratify="late")]
    [np.int32(1), np.int32(1)]

    Rows that are equal count as different examples, unless a `repeat` comes before the split. To
    keep them together, make them a `group`.
    """
    source, shares = stage_of(dataset, "split"), _checked_fractions(fractions)
    if source.is_endless:
        raise InvalidArgumentError("split: this dataset never ends. Split it before repeat().")
    stages = [each.effect for each in source.walk()]
    has_copies = any(isinstance(effect, effects.Repeat) for effect in stages)
    keys_of = partial(_with_keys, group=group, has_copies=has_copies)
    counts: dict[Key, Counter[Key]] = defaultdict(Counter)  # each key's examples, by class
    for key, element in keys_of(DryRun().at(source)):
        counts[key][digest(_value_of(element, stratify, "stratify"))] += 1
    part_of = assign(
        counts, shares, np.random.default_rng(integer("split", "seed", seed, minimum=0))
    )
    sizes = np.bincount([*part_of.values()], [counts[k].total() for k in part_of], len(shares))
    if empty := [n for n, size in enumerate(sizes) if shares[n] and not size]:
        raise InvalidArgumentError(
            f"split: part {empty[0] + 1} would be empty, because the data has only {len(counts)} "
            f"{'examples' if group is None else 'groups'}, or classes with too few. "
            "Give it a larger fraction, or use more data."
        )
    is_recognizable = group is not None or all(map(_keeps_contents, stages))

    def part_of_new(key: Key) -> int:
        """Place an example that the first pass did not give, as after `shuffle` and `take`."""
        if not is_recognizable:
            raise InvalidArgumentError(
                "split: an example has changed since the split was made, so its part is unknown. "
                "Split before batch and before any random map, or pass group= with an id."
            )
        return int(shares.cumsum()[:-1].searchsorted(int.from_bytes(key[:4]) / 2**32, "right"))

    def part(number: int) -> Dataset:
        def produce(run: Run) -> Iterator[Element]:
            for key, element in keys_of(run.input()):
                if (part_of[key] if key in part_of else part_of_new(key)) == number:
                    yield element

        arguments = {
            "fraction": float(shares[number]),
            "part": number,
            "group": group,
            "stratify": stratify,
            "seed": seed,
        }
        length = int(sizes[number]) if _gives_the_same_examples(source) else UNKNOWN_CARDINALITY
        return Dataset(
            source.then("split", arguments, produce, effects.Filter(), cardinality=length)
        )

    return [part(number) for number in range(len(shares))]


def assign(
    counts: dict[Key, Counter[Key]], shares: np.ndarray, random: "np.random.Generator"
) -> dict[Key, int]:
    """Give each key a part, so that each part has its share of the examples of every class."""
    by_class = defaultdict(list)
    for key in sorted(counts):  # so that the order of the input does not matter
        by_class[max(sorted(counts[key]), key=counts[key].__getitem__)].append(key)
    part_of, owed = {}, np.zeros(len(shares))
    for _, keys in sorted(by_class.items()):
        sizes = np.array([counts[key].total() for key in keys])
        room = _rounded(shares * sizes.sum(), owed)
        order = random.permutation(len(keys))
        order = order[np.argsort(-sizes[order], kind="stable")]  # small groups fill what is left
        for index in order[sizes[order] > 1]:
            fitting = room * (room >= sizes[index])
            if fitting.any():
                part = int(random.choice(len(room), p=fitting / fitting.sum()))
            else:
                part = int(room.argmax())
            part_of[keys[index]] = part
            room[part] -= sizes[index]
        singles = np.repeat(np.arange(len(room)), room.clip(0))
        for index, part in zip(order[sizes[order] == 1], random.permutation(singles), strict=False):
            part_of[keys[index]] = int(part)
        owed += shares * sizes.sum() - np.bincount([part_of[k] for k in keys], sizes, len(shares))
    return part_of


def _rounded(wanted: np.ndarray, owed: np.ndarray) -> np.ndarray:
    """Round to the nearest counts with the same sum. A tie goes to the part that is owed most."""
    counts = np.floor(wanted).astype(int)
    largest_first = np.lexsort([-owed, (counts - wanted).round(9)])
    counts[largest_first[: round(wanted.sum()) - counts.sum()]] += 1
    return counts


def _with_keys(
    elements: Iterator[Element], group: Any, has_copies: bool
) -> Iterator[tuple[Key, Element]]:
    """Pair each element of a pass with its key."""
    seen: Counter[Key] = Counter()
    for element in elements:
        key = digest(element if group is None else _value_of(element, group, "group"))
        if group is None and not has_copies:  # tell equal rows apart by counting them
            seen[key] += 1
            key += seen[key].to_bytes(5)
        yield key, element


def _value_of(element: Element, column: Any, name: str) -> Element:
    """Read an element's group or class."""
    if column is None:
        return None
    parts = element if type(element) is tuple else [element]
    if callable(column):
        return to_element(column(*parts))
    rows = [part for part in parts if isinstance(part, dict)]
    for row in rows:
        if column in row:
            return row[column]
    names = [each for row in rows for each in row]
    raise InvalidArgumentError(
        f"split: {name}={column!r} is not among the columns {names!r:.300}. "
        "Pass a column's name, or a function of an element."
    )


def _checked_fractions(fractions: Any) -> np.ndarray:
    shares = np.asarray(fractions, float)
    if shares.ndim != 1 or len(shares) < 2 or shares.min() < 0 or not abs(shares.sum() - 1) < 1e-6:
        raise ValueError(
            f"split: fractions must be a list that adds up to 1, such as [0.8, 0.2], but it is "
            f"{fractions!r:.60}."
        )
    return shares / shares.sum()


def _keeps_contents(effect: effects.Effect) -> bool:
    return effect.keeps_values or isinstance(effect, effects.InMemory | effects.ReadFiles)


def _gives_the_same_examples(source: Stage) -> bool:
    """Say whether every pass is sure to give the same examples, in some order."""
    return not any(each.effect.drops_elements and not _is_fixed(each) for each in source.walk())


def _is_fixed(stage: Stage) -> bool:
    return stage.effect.uses_positions_only and all(e.effect.keeps_order for e in stage.walk())
