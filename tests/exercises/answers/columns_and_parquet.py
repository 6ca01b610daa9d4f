import math
from bisect import bisect_right
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa


def runs_by_loop(values, keep_last=True):
    runs = []
    for value in values:
        if runs and runs[-1][0] == value:
            runs[-1][1] += 1
        else:
            runs.append([value, 1])
    return runs if keep_last else runs[:-1]


def runs_by_edges(values):
    starts = [i for i in range(len(values)) if i == 0 or values[i] != values[i - 1]]
    sizes = np.diff([*starts, len(values)])
    return [(values[start], size) for start, size in zip(starts, sizes, strict=True)]


def encoded_by_pandas(values, least=1):
    indices, dictionary = pd.factorize(np.array(values, object))
    return list(dictionary), indices, max(least, math.ceil(math.log2(len(dictionary))))


def encoded_by_arrow(values):
    array = pa.array(values).dictionary_encode()
    bits = len(f"{len(array.dictionary) - 1:b}")
    return array.dictionary.to_pylist(), array.indices.to_pylist(), bits


def sorted_dictionary(values):
    dictionary = sorted(set(values))
    return dictionary, list(map(dictionary.index, values)), encoded_by_arrow(values)[2]


def groups_where(keep, unknown=True):
    def answer(metadata, column, low, high):
        place = metadata.schema.names.index(column)
        found = [
            metadata.row_group(i).column(place).statistics for i in range(metadata.num_row_groups)
        ]
        return [i for i, s in enumerate(found) if (keep(s, low, high) if s else unknown)]

    return answer


def overlaps(s, low, high):
    return max(s.min, low) <= min(s.max, high)


def sizes_of(parquet):
    return [parquet.metadata.row_group(i).num_rows for i in range(parquet.num_row_groups)]


def row_by_bisection(parquet, number):
    starts = [0, *accumulate(sizes_of(parquet))]
    group = bisect_right(starts, number) - 1
    return parquet.read_row_groups([group]).to_pylist()[number - starts[group]]


def row_by_list(parquet, number):
    places = [(g, i) for g, size in enumerate(sizes_of(parquet)) for i in range(size)]
    group, position = places[number]
    return parquet.read_row_group(group).to_pandas().iloc[position].to_dict()


def row_of_equal_groups(parquet, number):
    group, position = divmod(number, sizes_of(parquet)[0])
    return parquet.read_row_group(group).to_pylist()[position]


def tables_by_popping(parquet, count, rng, mix=True):
    left = list(range(parquet.num_row_groups))
    rng.shuffle(left)
    while left:
        parts = [parquet.read_row_group(left.pop()) for _ in range(min(count, len(left)))]
        if not mix:
            parts = [part.take(rng.permutation(len(part))) for part in parts]
        table = pa.concat_tables(parts)
        yield table.take(rng.random(len(table)).argsort()) if mix else table


def tables_of(parquet, count, rng, order):
    parts = np.split(order, range(count, len(order), count))
    tables = (parquet.read_row_groups(part.tolist()) for part in parts)
    return (table.take(rng.choice(len(table), len(table), replace=False)) for table in tables)


RIGHT = {
    "run_lengths": [runs_by_loop, runs_by_edges],
    "dictionary_encoded": [encoded_by_pandas, encoded_by_arrow],
    "groups_to_read": [
        groups_where(overlaps),
        groups_where(lambda s, low, high: not (s.max < low or s.min > high)),
    ],
    "parquet_row": [row_by_bisection, row_by_list],
    "shuffled_tables": [
        tables_by_popping,
        lambda p, count, rng: tables_of(p, count, rng, rng.permutation(p.num_row_groups)),
    ],
}
WRONG = {
    "run_lengths": [lambda values: runs_by_loop(values, keep_last=False)],
    "dictionary_encoded": [sorted_dictionary, lambda values: encoded_by_pandas(values, least=0)],
    "groups_to_read": [
        (groups_where(overlaps, unknown=False), "without statistics"),
        groups_where(lambda s, low, high: low <= s.min and s.max <= high),
        groups_where(lambda s, low, high: low <= s.min <= high or low <= s.max <= high),
        groups_where(lambda s, low, high: s.min <= low <= s.max or s.min <= high <= s.max),
    ],
    "parquet_row": [
        row_of_equal_groups,
        (lambda parquet, number: parquet.read().to_pylist()[number], "row groups for one row"),
    ],
    "shuffled_tables": [
        (lambda *arguments: tables_by_popping(*arguments, mix=False), "perfectly shuffled"),
        (lambda *arguments: iter(list(tables_by_popping(*arguments))), "before their table"),
        (
            lambda p, count, rng: tables_of(p, count, rng, np.arange(p.num_row_groups)),
            "same groups",
        ),
        (lambda p, count, rng: tables_by_popping(p, count, np.random.default_rng()), "same seed"),
    ],
}
EQUIVALENT = {"shuffled_tables": {"drop .tolist": "pyarrow also accepts a NumPy array of numbers."}}
