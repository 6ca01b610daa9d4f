"""The exercises of `21_language_model_data`."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from datapipe_lib.exercises import Wrong, task, value
from datapipe_lib.exercises.results import is_dataset, kind_of, settle


def _as_lists(result):
    """Let an answer use lists or arrays, of any dtype."""
    result = settle(result)
    if isinstance(result, np.ndarray | np.generic):
        return result.tolist()
    return list(map(_as_lists, result)) if isinstance(result, list | tuple) else result


@value(hints=["Write down the rows. A new row starts when the next document does not fit."])
def padding_tokens():
    """The rows hold 5, then 4 + 3, then 6 tokens. They need 3, 1 and 2 padding tokens."""
    return 6


@padding_tokens.mistake("That is one row for each document. Two of them fit into one row.")
def _():
    return 14


def _quoting_documents(rng):
    n = int(rng.integers(2, 6))
    fresh = iter(rng.permutation(np.arange(10, 200)).tolist())

    def new(size):
        return list(islice(fresh, size))

    first, last, short = new(n + 2), new(n), new(n - 1)
    train = [
        first[:n] + new(1),
        new(1) + first[-n:],
        new(1) + first[1 : n + 1] + new(1),
        list(last),
        first[: n - 1] + new(1),
        new(1) + last[1:],
        last[::-1],
        list(short),
        first[1 - n :] + last[:1],  # This run is in the test set only if its documents are joined.
    ]
    return [[train[i] for i in rng.permutation(len(train))], [first, last, short], n]


@task(
    inputs=_quoting_documents,
    hints=[
        "Put every run of `n` test tokens into a set, as a tuple.",
        "A document of length `m` has `m - n + 1` runs. Do not forget the last one.",
    ],
)
def decontaminated(train, test, n):
    """With a set of the test runs, each training run needs only one quick lookup."""

    def runs(tokens):
        return {tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)}

    forbidden = {run for tokens in test for run in runs(tokens)}
    return [tokens for tokens in train if not runs(tokens) & forbidden]


@decontaminated.mistake("You miss the last run of each document. There are `len(tokens) - n + 1`.")
def _(train, test, n):
    def runs(tokens):
        return {tuple(tokens[i : i + n]) for i in range(len(tokens) - n)}

    return [tokens for tokens in train if not any(runs(tokens) & runs(each) for each in test)]


class _Source(Iterator):
    """Endless documents with these sizes, in turn. Every document has a token of its own."""

    def __init__(self, number, sizes):
        self._first, self._sizes, self._places = 1000 * number, sizes, count()

    def __repr__(self):
        return f"<documents of {self._sizes} tokens, repeated>"

    def __next__(self):
        if (place := next(self._places)) > 5000:
            raise Wrong("The sources never end. Take one document with `next`, and `yield` it.")
        return [self._first + place] * self._sizes[place % len(self._sizes)]


def _sources(rng):
    number = int(rng.integers(2, 5))
    sizes = [rng.integers(1, 3 + 3 * place, 3).tolist() for place in range(number)]
    # These fractions are exact in binary, so rounding never decides between equal sources.
    shares = {2: [0.75, 0.25], 3: [0.5, 0.125, 0.375], 4: [0.125, 0.5, 0.25, 0.125]}[number]
    return [sizes, rng.permutation(shares).tolist()]


def _first_documents(answer, sizes, shares):
    mixed = answer([_Source(*pair) for pair in enumerate(sizes, start=1)], shares)
    if not isinstance(mixed, Iterator) and not is_dataset(mixed):
        raise Wrong(f"I expected a generator, but got {kind_of(mixed)}. Use `yield`.")
    return _as_lists(list(islice(mixed, 1200)))


@task(
    inputs=_sources,
    observe=_first_documents,
    hints=[
        "Keep a list with the number of tokens that each source has given.",
        "In a `while True` loop, choose the source, call `next` on it, count, and `yield`.",
    ],
)
def mixed_by_tokens(sources, shares):
    """The source that is furthest below its share goes next, so no mean lengths are needed."""
    given = np.zeros(len(sources))
    while True:
        source = np.argmin(given / shares)
        document = next(sources[source])
        given[source] += len(document)
        yield document


@mixed_by_tokens.mistake("You count documents. Count their tokens, with `len(document)`.")
def _(sources, shares):
    given = np.zeros(len(sources))
    while True:
        source = np.argmin(given / shares)
        given[source] += 1
        yield next(sources[source])


def _documents_to_pack(rng):
    length = int(rng.integers(8, 14))
    # The third fits both open rows, and the second row better. The fourth fills a row exactly.
    sizes = [length - 4, length - 2, 2, 2, length, *rng.integers(1, length, 5).tolist()]
    return [[rng.integers(1, 99, size).tolist() for size in sizes], length]


def _packed_rows(answer, documents, length):
    given = list(map(list, documents))
    rows = _as_lists(answer(given, length))
    if given != documents:
        raise Wrong("Your function changes the documents. Start a row with a copy: `list(tokens)`.")
    return rows


@task(
    inputs=_documents_to_pack,
    observe=_packed_rows,
    hints=[
        "Keep a list of rows, without padding. Add the padding at the very end.",
        "A document fits if `len(row) + len(tokens) <= length`.",
    ],
)
def first_fit(documents, length):
    """All rows stay open, so a short document can fill the space in an early row. The `else` of
    a `for` loop runs only if there was no `break`."""
    rows = []
    for tokens in documents:
        for row in rows:
            if len(row) + len(tokens) <= length:
                row.extend(tokens)
                break
        else:
            rows.append(list(tokens))
    return [row + [0] * (length - len(row)) for row in rows]


@first_fit.mistake("You try only the last row, as `pack_whole` does. Try all rows, from the first.")
def _(documents, length):
    rows = [[]]
    for tokens in documents:
        if len(rows[-1]) + len(tokens) > length:
            rows.append([])
        rows[-1].extend(tokens)
    return [row + [0] * (length - len(row)) for row in rows]


def _segments(rng):
    window = int(rng.integers(1, 5))
    sizes = [*rng.permutation([1, 2, window + 2]), 2]
    return [np.repeat([1, 2, 3, 0], sizes), window]


@task(
    inputs=_segments,
    trials=8,
    hints=[
        "With `i = np.arange(len(segments))`, `i[:, None] - i[None, :]` holds all the distances.",
        "The distance must be at least 0 and less than `window`, and the segments must be equal.",
    ],
)
def window_mask(segments, window):
    """Three conditions: the token is not later, not too far back, and in the same document."""
    places = np.arange(len(segments))
    distance = places[:, None] - places[None, :]
    return (distance >= 0) & (distance < window) & (segments[:, None] == segments[None, :])


@window_mask.mistake("The window is one token too long. It includes the token itself.")
def _(segments, window):
    near = np.triu(np.tri(len(segments), dtype=bool), -window)
    return near & (segments[:, None] == segments)


def _at_each_length(answer, prompt, reply):
    size = len(prompt) + len(reply)
    return {
        f"length={length}": _as_lists(answer(list(prompt), list(reply), length))
        for length in (size + 3, size, size - 1, 1)
    }


@task(
    inputs=lambda rng: [rng.integers(2, 9, rng.integers(1, 6)).tolist() for _ in range(2)],
    observe=_at_each_length,
    hints=[
        "Make a second list beside the tokens, which says for each token whether it counts.",
        "Pad and truncate both lists in the same way. The mask is moved like the targets: `[1:]`.",
    ],
)
def reply_example(prompt, reply, length):
    """The mask belongs to the targets. So it is already `True` where the input is the last token
    of the prompt, because the target there is the first token of the reply."""
    tokens = [*prompt, *reply, 1] + [0] * length
    counts = [False] * len(prompt) + [True] * (len(reply) + 1) + [False] * length
    return tokens[:length], tokens[1 : length + 1], counts[1 : length + 1]


@reply_example.mistake("Your mask describes the inputs. Move it by one position, like the targets.")
def _(prompt, reply, length):
    tokens = [*prompt, *reply, 1] + [0] * length
    counts = [False] * len(prompt) + [True] * (len(reply) + 1) + [False] * length
    return tokens[:length], tokens[1 : length + 1], counts[:length]


def _batches_of_losses(rng):
    batches = []
    for shape, counted in [((2, 3), 5), ((1, 2), 0), ((2, 2), 2)]:
        mask = rng.permutation(np.prod(shape)).reshape(shape) < counted
        batches.append((rng.uniform(1, 9, shape).round(1), mask))
    losses, mask = batches[0]
    losses.flat[mask.argmax()] = 0  # A perfect prediction counts too.
    return [batches]


@task(
    inputs=_batches_of_losses,
    hints=[
        "`mean` divides by all the positions, including those that do not count.",
        "A mean of means gives a small batch as much weight as a large one. Divide only once.",
    ],
)
def loss_per_token(batches):
    """Add the losses and the counts of all batches, and divide once. Each target then has the
    same weight, whichever batch it is in."""
    total = sum(losses[mask].sum() for losses, mask in batches)
    return total / sum(mask.sum() for _, mask in batches)


@loss_per_token.mistake("You divide by all the positions. Divide by the targets that count.")
def _(batches):
    return np.concatenate([(losses * mask).ravel() for losses, mask in batches]).mean()


@loss_per_token.mistake(
    "This is a mean of means, so a target in a small batch has more weight. Divide only once."
)
def _(batches):
    return np.mean([losses[mask].mean() for losses, mask in batches if mask.any()])
