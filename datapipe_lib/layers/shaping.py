"""Layers that rearrange values, or pass them to a function of yours."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import function_argument, integer
from datapipe_lib.elements import SparseTensor, describe_spec, spec_of, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.inputs import converted, is_table, list_of_arrays, refuse_nest
from datapipe_lib.layers.layer import Layer


class Flatten(Layer):
    """Make each example of a batch one row.

    >>> dp.layers.Flatten()(np.zeros((32, 28, 28))).shape
    (32, 784)
    """

    def call(self, inputs: Any) -> np.ndarray:
        array = _dense(refuse_nest(inputs, "Flatten"), "Flatten")
        if not array.ndim:
            raise ValueError("Flatten: expected a batch, but got a single value.")
        return array.reshape(len(array), math.prod(array.shape[1:]))


class Concatenate(Layer):
    """Join a list of arrays along `axis`. Of a dict of columns, make one row for each example.

    >>> dp.layers.Concatenate()({"age": [7.5, 9.0], "colour": [[0, 1], [1, 0]]}).tolist()
    [[7.5, 0.0, 1.0], [9.0, 1.0, 0.0]]
    """

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = integer("Concatenate", "axis", axis)

    def convert(self, inputs: Any) -> tuple[np.ndarray, ...]:
        where = "Concatenate"
        parts = [_dense(converted(part, where), where) for part in list_of_arrays(inputs, where)]
        if is_table(inputs):
            parts = [part[..., None] if part.ndim < 2 else part for part in parts]
        return tuple(parts)

    def call(self, inputs: tuple[np.ndarray, ...]) -> np.ndarray:
        kinds = {part.dtype.kind for part in inputs}
        if "O" in kinds and len(kinds) > 1:
            advice = "Turn the text into numbers first, for instance with StringLookup."
        else:
            try:
                return np.concatenate(inputs, self.axis, dtype="f4" if "f" in kinds else None)
            except ValueError:
                advice = f"They may differ only along axis {self.axis}; Flatten makes rows."
        raise InvalidArgumentError(
            f"Concatenate: cannot join {describe_spec(spec_of(inputs))}. {advice}"
        )


class Lambda(Layer):
    """Make a layer of a function. To save it, write the function with `def`.

    >>> dp.layers.Lambda(np.sqrt)([4.0, 9.0]).tolist()
    [2.0, 3.0]
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        arguments: dict[str, Any] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        function_argument("Lambda", "function", function)
        self.function, self.arguments = function, arguments

    def call(self, inputs: Any) -> Any:
        return self.function(inputs, **(self.arguments or {}))


def _dense(values: Any, where: str) -> np.ndarray:
    if hasattr(values, "row_splits"):
        raise TypeError(f"{where}: the rows differ in length. Pad them first, with to_tensor().")
    return values.to_dense() if isinstance(values, SparseTensor) else to_array(values)
