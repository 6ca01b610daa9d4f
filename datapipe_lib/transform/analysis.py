"""Read the data as few times as possible, until every statistic of a function is known."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib._helpers.values import warn
from datapipe_lib.dataset import Dataset
from datapipe_lib.elements import unstack
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.transform.calls import Analyzer, Call
from datapipe_lib.transform.layer import Transform
from datapipe_lib.transform.workers import batches_of, check_executor, for_each, shard_list

Function = Callable[[Any], Any]
_ROWS_TRIED_ALONE = 3


def analyze(
    fn: Function, shards: Any, executor: Executor | None = None, *, verbose: bool = True
) -> Transform:
    """Learn every statistic that `fn` asks for from all the shards, and give a layer.

    `fn` turns a dict of columns into a dict of columns. Each shard is a dataset of such batches.
    One pass serves all analyzers that do not depend on another's result.

    >>> def preprocess(batch):
    ...     return {"age": dp.transform.scale_to_0_1(batch["age"])}
    >>> shards = [dp.Dataset.from_tensor_slices({"age": ages}).batch(2) for ages in ([20], [60])]
    >>> dp.transform.analyze(preprocess, shards)({"age": 30})
    {'age': np.float32(0.25)}
    """
    function_argument("analyze", "fn", fn)
    check_executor(executor, "analyze")
    datasets = shard_list(shards, "analyze")
    learned: dict[str, Any] = {}
    passes = 0
    while True:
        total = PassResult()
        tasks = [partial(summarize_shard, fn, each, learned) for each in datasets]
        for_each(tasks, total.merge, executor, verbose)
        if total.sample is None:
            raise InvalidArgumentError("analyze: the shards hold no rows to learn from.")
        if total.summaries:
            learned, passes = learned | total.finish(), passes + 1
        call, _ = _attempt(fn, total.sample, learned)
        if not call.has_guessed:
            break
        if not total.summaries:
            raise _steps_vary(f"{call.keys} only now and then")
    layer = Transform(fn, {key: learned[key] for key in call.keys}, passes, total.sample)
    _warn_if_rows_interact(layer, total.sample)
    return layer


def summarize_shard(fn: Function, shard: Dataset, learned: dict[str, Any]) -> "PassResult":
    """Go through one shard, and summarise the input of each analyzer that is ready for it."""
    found = PassResult()
    for batch in batches_of(shard):
        call, outputs = _attempt(fn, batch, learned)
        order = tuple(outputs) if call.computed_inputs and isinstance(outputs, dict) else ()
        steps = set() if call.has_escaped else {(tuple(call.keys), order)}
        found.merge(PassResult(call.summaries, Counter(call.summaries.keys()), 1, steps, batch))
        if not call.has_guessed:
            break  # nothing is left to learn
    return found


def _attempt(fn: Function, batch: dict[str, Any], learned: dict[str, Any]) -> tuple[Call, Any]:
    call = Call(dict(batch), learned)
    try:
        return call, call.run(fn)
    except Exception:
        if not call.has_guessed:
            raise
        call.escape()  # A guess may have caused it. A real error returns in the next pass.
        return call, None


@dataclass
class PassResult:
    """The summaries of some batches, how many batches each has seen, and the first batch."""

    summaries: dict[str, tuple[Analyzer, Any]] = field(default_factory=dict)
    seen: Counter[str] = field(default_factory=Counter)
    batches: int = 0
    steps: set[Any] = field(default_factory=set)
    sample: dict[str, Any] | None = None

    def merge(self, other: "PassResult") -> None:
        """Add the result of other batches."""
        for key, (analyzer, summary) in other.summaries.items():
            if key in self.summaries:
                self.summaries[key][1].merge(summary)
            else:
                self.summaries[key] = analyzer, summary
        self.seen += other.seen
        self.batches += other.batches
        self.steps |= other.steps
        self.sample = self.sample or other.sample
        if len(self.steps) > 1:
            raise _steps_vary(" and ".join(str(list(keys)) for keys, _ in sorted(self.steps)[:2]))

    def finish(self) -> dict[str, Any]:
        """Give the value of each statistic that has seen all the data."""
        values = {
            key: _finite(key, analyzer.finish(summary))
            for key, (analyzer, summary) in self.summaries.items()
            if self.seen[key] == self.batches
        }
        if self.summaries and not values:
            raise _steps_vary(f"{list(self.summaries)} for only some batches")
        return values


def _steps_vary(found: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        "analyze: the function must call the same analyzers, in the same order, for every batch, "
        f"but it asked for {found}. Use np.where in place of an `if` on the data, and loop over "
        "a list, not a set."
    )


def _finite(key: str, value: Any) -> Any:
    parts = value.values() if isinstance(value, dict) else [value]
    if not all(isinstance(part, int) or np.isfinite(part).all() for part in parts):
        raise InvalidArgumentError(
            f"analyze: cannot learn the {key}: its values are all missing, or some are infinite. "
            "Look for a division by zero or a log of zero. (#1 is the first computed input.)"
        )
    return value


def _warn_if_rows_interact(layer: Transform, batch: dict[str, Any]) -> None:
    """A row must come out the same alone as in a batch, or serving will differ from training."""
    pairs = zip(unstack(batch), unstack(layer(batch)), strict=True)
    for row, together in islice(pairs, _ROWS_TRIED_ALONE):
        with np.errstate(all="ignore"):
            alone = layer(row)
        if differing := [name for name in together if _differ(together[name], alone[name])]:
            warn(
                f"analyze: a row's {differing[0]!r} depends on the rest of its batch, or on "
                "chance, so a served row will not get what it got in training. Write "
                "dp.transform.mean(x), not x.mean(), and keep random steps out of the function."
            )
            return


def _differ(one: Any, other: Any) -> bool:
    is_numeric = isinstance(one, np.ndarray | np.generic) and one.dtype.kind in "biuf"
    if not is_numeric or one.shape != other.shape:
        return False
    return not np.allclose(one, other, rtol=1e-4, atol=1e-5, equal_nan=True)
