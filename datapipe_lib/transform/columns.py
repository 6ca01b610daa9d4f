"""Read shards, batches and single rows as dicts of columns."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from datapipe_lib.dataset import Dataset, stage_of
from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, dtype_name, frozen, to_array
from datapipe_lib.elements.stacking import leading_size
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.inputs import is_table

_LAYOUTS = {RaggedTensor: "ragged", SparseTensor: "sparse"}


class Column(NamedTuple):
    """What a batch of one column is like. `layout` is "dense", "ragged" or "sparse"."""

    layout: str
    dtype: str
    rank: int


def column_of(values: Any) -> Column:
    """Describe a batch of one column.

    >>> column_of(np.zeros((8, 3)))
    Column(layout='dense', dtype='float64', rank=2)
    """
    return Column(_LAYOUTS.get(type(values), "dense"), dtype_name(values.dtype), len(values.shape))


def shard_list(shards: Any, where: str) -> list[Dataset]:
    """Read a list of shards, or one. A dict of columns or a DataFrame is a shard of one batch."""
    if hasattr(shards, "stage") or is_table(shards) or isinstance(shards, str):
        shards = [shards]
    datasets = [
        Dataset.from_tensors(as_columns(each)) if is_table(each) else Dataset(stage_of(each, where))
        for each in shards
    ]
    if any(each.stage.is_endless for each in datasets):
        raise ValueError(f"{where}: a shard repeats for ever. Leave out repeat().")
    return datasets


def batches_of(shard: Dataset) -> Iterator[dict[str, Any]]:
    """Yield each batch of a shard that has any rows."""
    for element in shard:
        if not isinstance(element, dict):
            raise TypeError(
                f"A shard must give dicts of columns, but gave {element!r:.60}. "
                "Name the parts with map, or load it without as_supervised."
            )
        if row_count(columns := as_columns(element)):
            yield columns


def as_columns(table: Any) -> dict[str, Any]:
    """Give each column as an object of its own that cannot be changed in place."""
    return {name: _converted(name, values) for name, values in table.items()}


def row_count(columns: Mapping[str, Any]) -> int:
    """Count the rows of a batch, which every column must agree on."""
    if single := [name for name, values in columns.items() if not values.shape]:
        raise InvalidArgumentError(
            f"Expected a batch, but the column {single[0]!r} holds a single value. "
            "Add .batch(1024) to each shard."
        )
    return leading_size(dict(columns), "batch")


def as_in_training(inputs: Any, trained: Mapping[str, Column]) -> tuple[dict[str, Any], bool]:
    """Give a batch with the dtypes and the order of training, and say if it was one bare row."""
    if not hasattr(inputs, "items"):
        raise TypeError(f"Transform: expected a dict of columns, but got {inputs!r:.60}.")
    columns = {name: Column(*column) for name, column in trained.items() if name in inputs}
    given = {name: _converted(name, inputs[name], column.dtype) for name, column in columns.items()}
    if not given:
        raise InvalidArgumentError(f"Transform: got none of the columns {list(trained)}.")
    missing_axes = {columns[name].rank - len(values.shape) for name, values in given.items()}
    if missing_axes not in ({0}, {1}):
        shapes = ", ".join(f"{name}: {values.shape}" for name, values in given.items())
        raise InvalidArgumentError(
            f"Transform: these shapes are neither one row nor one batch of its data: {shapes}."
        )
    if missing_axes == {0}:
        return given, False
    batch = {name: _batch_of_one(value, columns[name]) for name, value in given.items()}
    return as_columns(batch), True


def _batch_of_one(value: Any, column: Column) -> Any:
    if isinstance(value, SparseTensor):
        return SparseTensor.from_rows([value])
    if column.layout == "dense":
        return value[None]
    ragged = RaggedTensor.from_rows([value])
    return ragged.to_sparse() if column.layout == "sparse" else ragged


def _converted(name: str, values: Any, dtype: str | None = None) -> Any:
    values = getattr(values, "unwrapped", values)  # a tensor from `compat`
    if type(values) in _LAYOUTS:
        return frozen(values)
    try:
        array = to_array(values) if dtype is None else _cast(values, dtype)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"Column {name!r}: {error}") from None
    array = array.view()
    array.flags.writeable = False
    return array


def _cast(values: Any, dtype: str) -> np.ndarray:
    """Give the dtype of training, unless that is an integer's and would change a value."""
    if dtype == dtype_name(STRING) or np.dtype(dtype).kind in "fMm":
        return to_array(values, dtype)
    if isinstance(values, np.ndarray) and values.dtype == dtype:
        return values
    floats = to_array(values, np.float64)
    with np.errstate(invalid="ignore"):
        is_whole = np.array_equal(floats.astype(dtype), floats)
    return to_array(values, dtype) if is_whole else floats
