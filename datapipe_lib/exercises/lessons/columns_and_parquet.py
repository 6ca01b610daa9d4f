"""The exercises of `20_columns_and_parquet`."""

import io
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from datapipe_lib.exercises import Wrong, task, value
from datapipe_lib.exercises.results import kind_of


@value(hints=["A column chunk is one column of one row group. How many groups are read?"])
def chunks_read():
    """The filter leaves 2 row groups, and the reader needs 3 chunks of each."""
    return 6


@chunks_read.mistake("That is 3 columns of every group. The statistics let it skip 8 groups.")
def _():
    return 30


@chunks_read.mistake("That is every column of 2 groups. The reader needs only 3 of the columns.")
def _():
    return 40


def _runs(rng):
    values = [0, *rng.integers(0, 3, 8).tolist()]
    return [np.repeat(values, rng.integers(1, 5, len(values))).tolist()]


@task(
    inputs=_runs,
    observe=lambda answer, values: {str(each): answer(each) for each in (values, [5, 5, 2, 5], [])},
    hints=[
        "For each value, either add 1 to the count of the last run, or start a new run.",
        "`itertools.groupby` gives each run of equal values.",
    ],
)
def run_lengths(values):
    """`groupby` starts a new group whenever the value changes."""
    return [(item, len(list(run))) for item, run in groupby(values)]


@run_lengths.mistake("These are the total counts. A value that comes again starts a new run.")
def _(values):
    return [(item, values.count(item)) for item in dict.fromkeys(values)]


def _letters(rng):
    # The number of bits changes after 2, 4 and 8 different values.
    lists = []
    for count in (3, 1, 2, 4, 5, 8, 9):
        letters = rng.permutation(list("abcdefghijk"))[:count]
        lists.append(rng.permutation([*letters, *rng.choice(letters, 2)]).tolist())
    return [lists]


@task(
    inputs=_letters,
    observe=lambda answer, lists: {str(values): answer(values) for values in lists},
    hints=[
        "`dict.fromkeys(values)` keeps the different values, in the order of first appearance.",
        "The largest index is `len(dictionary) - 1`. Integers have a method `bit_length`.",
    ],
)
def dictionary_encoded(values):
    """With n bits, you can write the indices from 0 to 2 ** n - 1."""
    index_of = {item: index for index, item in enumerate(dict.fromkeys(values))}
    indices = [index_of[item] for item in values]
    return list(index_of), indices, max(1, max(indices).bit_length())


@dictionary_encoded.mistake("Check `bits`: 4 different values have the indices 0 to 3, so 2 bits.")
def _(values):
    dictionary = list(dict.fromkeys(values))
    return dictionary, list(map(dictionary.index, values)), len(dictionary).bit_length()


class _WatchedParquet(pq.ParquetFile):
    """A Parquet file with a row group for each dict of columns. It notes which groups are read."""

    def __init__(self, groups, **options):
        tables, content = list(map(pa.table, groups)), io.BytesIO()
        with pq.ParquetWriter(content, tables[0].schema, **options) as writer:
            for table in tables:
                writer.write_table(table)
        super().__init__(pa.BufferReader(content.getvalue()))
        self.sizes, self.groups_read = list(map(len, tables)), []

    def __repr__(self):
        return f"<row groups of {self.sizes} rows>"

    def read_row_group(self, i, *arguments, **options):
        self.groups_read.append(i)
        return super().read_row_group(i, *arguments, **options)

    def read_row_groups(self, row_groups, *arguments, **options):
        self.groups_read.extend(row_groups)
        return super().read_row_groups(row_groups, *arguments, **options)

    def iter_batches(self, batch_size=65536, row_groups=None, *arguments, **options):
        self.groups_read.extend(range(len(self.sizes)) if row_groups is None else row_groups)
        return super().iter_batches(batch_size, row_groups, *arguments, **options)

    def read(self, *arguments, **options):
        self.groups_read.extend(range(len(self.sizes)))
        return super().read(*arguments, **options)


def _ranges(rng):
    low = int(rng.integers(10, 50))
    high = low + int(rng.integers(4, 9))
    below = [(low - 5, low - 1), (low - 5, low), (low - 5, low + 1)]
    above = [(high + 1, high + 5), (high, high + 5), (high - 1, high + 5)]
    ranges = rng.permutation([*below, *above, (low + 1, high - 1), (low - 1, high + 1)])
    return [ranges.tolist(), low, high]


def _groups_chosen(answer, ranges, low, high):
    groups = [{"a": pair, "b": other} for pair, other in zip(ranges, ranges[::-1], strict=True)]
    metadata = _WatchedParquet(groups).metadata
    without = _WatchedParquet(groups[:3], write_statistics=False).metadata
    return {
        f"for {low} to {high}, in groups with the ranges {ranges}": answer(
            metadata, "a", low, high
        ),
        "for the second column": answer(metadata, "b", low, high),
        "for a file without statistics": answer(without, "a", low, high),
    }


@task(
    inputs=_ranges,
    observe=_groups_chosen,
    hints=[
        "The faulty code keeps a group only if *all* its values are in the range.",
        "A group can be skipped if its largest value is below `low`, or its smallest is above "
        "`high`. Without statistics, you cannot skip it.",
    ],
)
def groups_to_read(metadata, column, low, high):
    """A group must be read if its range overlaps the wanted range, or if its range is unknown."""
    place = metadata.schema.names.index(column)
    found = []
    for number in range(metadata.num_row_groups):
        statistics = metadata.row_group(number).column(place).statistics
        if statistics is None or (statistics.max >= low and statistics.min <= high):
            found.append(number)
    return found


@groups_to_read.mistake("A group without statistics may hold any value, so you must read it.")
def _(metadata, column, low, high):
    place = metadata.schema.names.index(column)
    found = [metadata.row_group(i).column(place).statistics for i in range(metadata.num_row_groups)]
    return [i for i, each in enumerate(found) if each and each.max >= low and each.min <= high]


def _numbered(sizes):
    """Make a file whose column `id` holds the number of each row."""
    edges = pairwise(np.cumsum([0, *sizes]))
    ids = [np.arange(start, stop) for start, stop in edges]
    return _WatchedParquet([{"id": each, "price": 7 * each % 10} for each in ids])


def _every_row(answer, sizes):
    parquet, rows, most_groups = _numbered(sizes), {}, 0
    for number in range(sum(sizes)):
        parquet.groups_read.clear()
        rows[f"number={number}"] = answer(parquet, number)
        most_groups = max(most_groups, len(parquet.groups_read))
    return rows | {"each call reads only one row group": most_groups <= 1}


@task(
    inputs=lambda rng: [rng.permutation(np.arange(1, 8))[: rng.integers(4, 7)].tolist()],
    observe=_every_row,
    hints=[
        "Go through the groups. While `number` is too large for a group, subtract its size.",
        "`parquet.read_row_group(i).slice(position, 1).to_pylist()` is a list of one dict.",
    ],
)
def parquet_row(parquet, number):
    """The footer has the size of each group, so we can find the group without reading data."""
    group = 0
    while number >= (size := parquet.metadata.row_group(group).num_rows):
        number -= size
        group += 1
    return parquet.read_row_group(group).slice(number, 1).to_pylist()[0]


@parquet_row.mistake(
    "The rows are right, but you read several row groups for one row. "
    "Find the right group with `parquet.metadata`, which reads no data."
)
def _(parquet, number):
    return parquet.read().to_pylist()[number]


def _epoch(answer, sizes, count, seed):
    """Return the row numbers in each table of one epoch."""
    parquet, found = _numbered(sizes), []
    tables = answer(parquet, count, np.random.default_rng(seed))
    if not isinstance(tables, Iterator):
        raise Wrong(f"I expected a generator, but got {kind_of(tables)}. Use `yield`.")
    for table in islice(tables, len(sizes) + 1):
        if not isinstance(table, pa.Table) or table.column_names != ["id", "price"]:
            raise Wrong("Yield pyarrow tables that have all the columns of the file.")
        found.append(table["id"].to_numpy())
        if len(parquet.groups_read) > count * len(found):
            raise Wrong("You read row groups before their table is needed, or more than once.")
    if not found:
        raise Wrong("Your generator yields no tables.")
    return found


def _is_mixed(ids, groups):
    """Judge over 300 rows from at least two groups. A perfect shuffle almost never fails."""
    ranks, changes = ids.argsort().argsort(), np.diff(groups) != 0
    steps = np.diff(ids)[~changes]
    return bool(
        abs(np.corrcoef(ranks, np.arange(len(ids)))[0, 1]) < 0.3
        and 0.3 < changes.mean() < 0.95
        and 0.25 < (steps > 0).mean() < 0.75
    )


def _facts_of_epochs(answer, sizes, count):
    first, again, other = (_epoch(answer, sizes, count, seed) for seed in (1, 1, 2))
    group_of = np.repeat(np.arange(len(sizes)), sizes)
    groups, other_groups = ([set(group_of[ids]) for ids in run] for run in (first, other))
    return {
        "row groups in each table": list(map(len, groups)),
        "every row comes exactly once": np.array_equal(
            np.sort(np.concatenate(first)), np.arange(sum(sizes))
        ),
        "the rows of each table are perfectly shuffled": all(
            _is_mixed(ids, group_of[ids]) for ids in first if len(set(group_of[ids])) > 1
        ),
        "another seed puts other groups together": sorted(map(sorted, groups))
        != sorted(map(sorted, other_groups)),
        "the same seed gives the same order": np.array_equal(
            np.concatenate(first), np.concatenate(again)
        ),
    }


@task(
    inputs=lambda rng: [rng.integers(500, 600, 17).tolist(), int(rng.integers(2, 6))],
    observe=_facts_of_epochs,
    hints=[
        "`rng.permutation(n)` gives the numbers below `n` in a random order. You need it twice.",
        "Loop over `range(0, parquet.num_row_groups, count)`, and slice the order of the groups.",
    ],
)
def shuffled_tables(parquet, count, rng):
    """One permutation chooses the groups that are together. Another mixes their rows."""
    order = rng.permutation(parquet.num_row_groups).tolist()
    for start in range(0, len(order), count):
        table = parquet.read_row_groups(order[start : start + count])
        yield table.take(rng.permutation(len(table)))


@shuffled_tables.mistake("The same groups are together in every epoch. Shuffle their order first.")
def _(parquet, count, rng):
    order = list(range(parquet.num_row_groups))
    for start in range(0, len(order), count):
        table = parquet.read_row_groups(order[start : start + count])
        yield table.take(rng.permutation(len(table)))
