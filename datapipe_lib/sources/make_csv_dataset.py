"""`make_csv_dataset`: from CSV files to shuffled batches of named columns, in one call."""

import operator
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import AUTOTUNE, Dataset, Run
from datapipe_lib.elements import TensorSpec, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.csv.fields import MARK_ADVICE, shown
from datapipe_lib.formats.csv.layout import delimiter_for, layout_for
from datapipe_lib.formats.files import glob, path_list
from datapipe_lib.sources.csv_dataset import describe, read_rows
from datapipe_lib.sources.csv_inference import CsvFiles
from datapipe_lib.sources.file_stage import file_stage

_WHERE = "make_csv_dataset"


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Any = None,
    column_defaults: Any = None,
    label_name: str | None = None,
    select_columns: Any = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10_000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Give batches as dicts of columns, or as `(features, label)` pairs with `label_name`.

    >>> dp.io.write_file("a.csv", "size,sold\\n2.5,1\\n,0\\n")
    >>> list(dp.make_csv_dataset("a.csv", 2, label_name="sold", num_epochs=1, shuffle=False))
    [({'size': array([2.5, 0. ], dtype=float32)}, array([1, 0], dtype=int32))]

    As in TensorFlow, it repeats for ever unless `num_epochs` is given. Without `column_defaults`
    it guesses the dtypes from the first rows and fills gaps with 0, which `read_csv` never does.
    """
    paths = glob(file_pattern)
    if not paths:
        raise InvalidArgumentError(f"{_WHERE}: no file matches {path_list(file_pattern, _WHERE)}.")
    compression = compression_name(compression_type, _WHERE)
    files = CsvFiles(
        paths, compression, delimiter_for(_WHERE, field_delim), use_quote_delim, header
    )
    all_names = _column_names(files, column_names, encoding)
    selected = None if select_columns is None else _places(select_columns, all_names)
    places = range(len(all_names)) if selected is None else selected
    names = [all_names[place] for place in places]
    if label_name is not None:
        _place_of(label_name, names, "label_name")
    if is_inferred := column_defaults is None:
        if num_rows_for_inference is not None:
            integer(_WHERE, "num_rows_for_inference", num_rows_for_inference, minimum=0)
        gap = to_bytes(na_value)
        column_defaults = files.columns(len(all_names), places, gap, num_rows_for_inference)
    layout = layout_for(_WHERE, column_defaults, field_delim, use_quote_delim, na_value, selected)
    if len(layout.columns) != len(names):
        raise InvalidArgumentError(
            f"{_WHERE}: there are {len(layout.columns)} column_defaults for the {len(names)} "
            f"columns {names!r:.400}."
        )

    def labelled(row: Any) -> Any:
        features = dict(zip(names, row, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    def read(path: str, run: Run) -> Iterator[Any]:
        for row in read_rows(path, run, layout, compression, header):
            yield labelled(row)

    arguments = describe(layout, compression, header) | {"names": names, "inferred": is_inferred}
    spec = labelled(TensorSpec((), column.dtype) for column in layout.columns)
    order = (
        Dataset.from_tensor_slices(paths).shuffle(len(paths), shuffle_seed) if shuffle else paths
    )
    stage = file_stage(_WHERE, order, read, spec, arguments, num_parallel_reads)
    rows = Dataset(replace(stage, arguments={**stage.arguments, "filenames": paths}))
    if ignore_errors:
        rows = rows.ignore_errors()
    if shuffle:
        rows = rows.shuffle(shuffle_buffer_size, shuffle_seed)
    if num_epochs != 1:
        rows = rows.repeat(num_epochs)
    batches = rows.batch(batch_size, drop_remainder=num_epochs is None)
    depth = AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size
    return batches.prefetch(depth) if depth else batches


def _column_names(files: CsvFiles, given: Any, encoding: str) -> list[str]:
    if given is None and not files.header:
        raise InvalidArgumentError(f"{_WHERE}: with header=False, pass column_names.")
    names = files.names(encoding) if given is None else list(given)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidArgumentError(
            f"{_WHERE}: more than one column is called {repeated[0]!r:.60}. "
            "Pass column_names, with a different name for each. Is the first line a title?"
        )
    if given is None and len(names) == 1 and (other := re.search("[,;\t|]", names[0])):
        warnings.warn(
            f"{_WHERE}: {files.paths[0]} is read as one column, called {shown(names[0])}. "
            f"It looks as if it needs field_delim={shown(other[0])}.",
            stacklevel=3,
        )
    return names


def _places(select_columns: Any, names: list[str]) -> list[int]:
    places = [
        _place_of(each, names, "select_columns") if isinstance(each, str) else operator.index(each)
        for each in select_columns
    ]
    if len(set(places)) < len(places) or not all(0 <= place < len(names) for place in places):
        raise InvalidArgumentError(
            f"{_WHERE}: select_columns must name each column once, by name or by a number from 0 "
            f"to {len(names) - 1}, but it is {select_columns!r:.200}."
        )
    return sorted(places)


def _place_of(name: str, names: list[str], argument: str) -> int:
    if name in names:
        return names.index(name)
    advice = "Check the spelling and field_delim. dp.read_csv is less strict about a header."
    if f"\ufeff{name}" in names:
        advice = MARK_ADVICE
    raise InvalidArgumentError(
        f"{_WHERE}: {argument} has {name!r}, but the columns are {names!r:.400}. {advice}"
    )
