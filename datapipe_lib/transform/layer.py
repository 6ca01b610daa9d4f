"""The layer that `analyze` returns, and how it reads a batch or a row as a dict of columns."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from datapipe_lib.elements import (
    STRING,
    RaggedTensor,
    SparseTensor,
    dtype_name,
    frozen,
    to_array,
    unstack,
)
from datapipe_lib.elements.stacking import leading_size
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.layer import Layer
from datapipe_lib.transform.calls import Call

_LAYOUTS = {RaggedTensor: "ragged", SparseTensor: "sparse"}


class Transform(Layer):
    """Applies a preprocessing function to a batch or to one row, with what `analyze` learned.

    `learned` holds the statistics, and `passes` says how often the data was read for them.
    In `learned`, `#1` is the first input of an analyzer that is not a plain column.
    A column that the function only passes on, such as the label, may be left out.

    >>> def centre(batch):
    ...     return {"age": batch["age"] - dp.transform.min(batch["age"]), "y": batch["y"]}
    >>> layer = dp.transform.analyze(centre, [{"age": [20, 40], "y": [0, 1]}])
    >>> layer.learned
    {'range of age': {'min': np.int32(20), 'max': np.int32(40)}}
    >>> layer.save("centre.dplayer")
    >>> dp.layers.load("centre.dplayer", [centre])({"age": 25})
    {'age': np.int32(5)}
    """

    built = True

    def __init__(
        self,
        function: Callable[[Any], Any],
        learned: dict[str, Any],
        passes: int,
        sample: dict[str, Any],
    ) -> None:
        self.function, self.learned, self.passes = function, learned, passes
        self.columns: dict[str, Any] = {name: tuple(column_of(x)) for name, x in sample.items()}
        call = Call(dict(sample), learned)
        self.outputs = output_layout(checked_outputs(call.run(function), row_count(sample)))
        self.computed_inputs = call.computed_inputs

    def convert(self, inputs: Any) -> Any:
        """Leave the inputs alone: `call` gives each column the dtype that it had in training."""
        return inputs

    def call(self, inputs: Any) -> dict[str, Any]:
        """Run the function on a batch, or on one row as a batch of one."""
        columns, is_row = as_in_training(inputs, self.columns)
        absent = [name for name in self.columns if name not in columns]
        call, rows = Call(_Batch(columns, absent), self.learned), row_count(columns)
        try:
            outputs = call.run(self.function)
        except KeyError as error:
            if error.args and error.args[0] in absent:
                _Absent(error.args[0]).refuse()
            raise
        self._check_same_function(call, outputs, absent)
        present = {name: x for name, x in outputs.items() if not isinstance(x, _Absent)}
        batch = checked_outputs(present, rows)
        return next(unstack(batch)) if is_row else batch

    def _check_same_function(self, call: Call, outputs: Any, absent: list[str]) -> None:
        """Numbered statistics belong to their inputs only if the steps come in the same order."""
        expected = [name for name in self.outputs if name in outputs]
        in_order = expected == [name for name in outputs if name in expected]
        same_steps = in_order and call.computed_inputs == self.computed_inputs
        if call.has_guessed or (call.computed_inputs and not same_steps):
            hint = f" The columns {absent} are missing: does it need them?" if absent else ""
            raise FailedPreconditionError(
                f"Transform: the function asked for {call.keys}, but was analysed for "
                f"{list(self.learned)}.{hint} It must take the same steps, in the same order, for "
                "every batch. If you changed it, run analyze again."
            )

    def describe(self) -> dict[str, Any]:
        """Show the function and the names of its statistics."""
        return {"function": self.function, "passes": self.passes, "learned": list(self.learned)}


def checked_outputs(outputs: Any, rows: int) -> dict[str, Any]:
    """Give what the function returned as columns. A single value is repeated for every row."""
    if not isinstance(outputs, Mapping):
        raise TypeError(
            f"A preprocessing function must return a dict of columns, but gave {outputs!r:.60}."
        )
    columns = {n: x if x.shape else np.repeat(x, rows) for n, x in as_columns(outputs).items()}
    for name, values in columns.items():
        if len(values) != rows:
            raise InvalidArgumentError(
                f"The output {name!r} has {len(values)} rows, for a batch of {rows}. "
                "A transform gives one row for each row: drop rows beforehand, with filter."
            )
    return columns


def output_layout(columns: dict[str, Any]) -> dict[str, Any]:
    """Give each column's dtype and the shape of one row: `[None]` if it is ragged or sparse.

    >>> output_layout({"x": np.zeros((8, 3))})
    {'x': ['float64', [3]]}
    """
    return {
        name: [dtype_name(x.dtype), list(x.shape[1:]) if isinstance(x, np.ndarray) else [None]]
        for name, x in columns.items()
    }


class _Absent(NDArrayOperatorsMixin):
    """A column that was not sent. It can be passed on, but nothing can be computed from it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InvalidArgumentError(
            f"Transform: the function computes with the column {self._name!r}, which is missing. "
            "Send it too. Only a column that is passed on unchanged may be left out."
        ) from None

    __array__ = __array_ufunc__ = __getattr__ = __getitem__ = __len__ = refuse


class _Batch(dict[str, Any]):
    def __init__(self, columns: dict[str, Any], absent: list[str]) -> None:
        super().__init__(columns)
        self._absent = absent

    def __missing__(self, name: str) -> _Absent:
        if name not in self._absent:
            raise KeyError(name)
        return _Absent(name)

    def pop(self, name: str, *default: Any) -> Any:
        return super().pop(name, *(default or [self[name]]))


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
        fits = np.array_equal(floats.astype(dtype), floats)
    return to_array(values, dtype) if fits else floats
