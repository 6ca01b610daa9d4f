"""Read what a layer is given: one batch for a call, or a stream of batches for `adapt`."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import optional_integer
from datapipe_lib._helpers.values import readable
from datapipe_lib.dataset import Dataset, Stage
from datapipe_lib.elements import STRING, Element, flatten, map_structure, stack, to_array
from datapipe_lib.elements.nest import outline
from datapipe_lib.elements.values import to_leaf

_ROWS_AT_ONCE = 1024


def is_table(value: Any) -> bool:
    """Say whether `value` has named columns: a dict, or a pandas DataFrame.

    >>> is_table({"age": [7]}), is_table([7])
    (True, False)
    """
    return isinstance(value, Mapping) or hasattr(value, "columns")


def is_row(value: Any) -> bool:
    """Say whether `value` is a dict that holds one example, rather than a batch of them.

    >>> is_row({"age": 7}), is_row({"age": [7, 8]})
    (True, False)
    """
    return isinstance(value, dict) and any(map(_is_single, flatten(value)))


def batch_of_one(row: Element) -> Element:
    """Give one example a batch axis. `None` is a missing value, as it is in a DataFrame.

    >>> batch_of_one({"age": 7, "city": None})
    {'age': array([7], dtype=int32), 'city': array([None], dtype=object)}
    """

    def with_axis(value: Any) -> Any:
        is_plain = isinstance(value, int | float | str | bytes | list) or hasattr(value, "shape")
        return stack([to_leaf(value)]) if is_plain else np.array([value], object)

    return map_structure(with_axis, row)


def _is_single(leaf: Any) -> bool:
    return not isinstance(leaf, list | range) and not getattr(leaf, "shape", ())


def converted(inputs: Any, where: str) -> Element:
    """Turn lists and pandas values into arrays, and float64 into float32, as Keras does.

    >>> converted({"x": np.zeros(2)}, "Layer")
    {'x': array([0., 0.], dtype=float32)}
    """
    return map_structure(lambda value: _narrowed(_leaf(value, where)), inputs)


def _leaf(value: Any, where: str) -> Any:
    if hasattr(value, "columns") and len({kind.kind == "O" for kind in value.dtypes}) > 1:
        raise TypeError(
            f"{where}: this table has both text and numbers. Pick its columns, or send each "
            "to a layer of its own with PreprocessingStage({column: layer})."
        )
    try:
        return to_leaf(value)
    except TypeError as error:
        raise TypeError(f"{where}: {error}") from None


def _narrowed(leaf: Any) -> Any:
    is_wide = isinstance(leaf, np.ndarray | np.generic) and leaf.dtype == np.float64
    return leaf.astype(np.float32) if is_wide else leaf


def one_array(inputs: Any, where: str) -> Any:
    """Read one array, dense or not, and keep its dtype.

    >>> one_array(np.zeros(1), "Hashing").dtype
    dtype('float64')
    """
    return _leaf(refuse_nest(inputs, where), where)


def integer_codes(inputs: Any, where: str) -> Any:
    """Like `one_array`, but if all floats are integers, such as 2.0, convert them to int64.

    >>> integer_codes([2.0, 7.0], "Embedding"), integer_codes([2.5], "Embedding")
    (array([2, 7]), array([2.5], dtype=float32))
    """
    values = one_array(inputs, where)
    if isinstance(values, np.ndarray | np.generic) and values.dtype.kind == "f":
        floats = np.asarray(inputs, np.float64)  # float32 would round a long code
        if np.all((floats == np.round(floats)) & (abs(floats) <= 2**53)):
            return floats.astype(np.int64)
    return values


def list_of_arrays(inputs: Any, where: str) -> list[Any]:
    """List the parts of a tuple, list or dict, for a layer that joins them.

    >>> list_of_arrays({"a": 1, "b": 2}, "Concatenate")
    [1, 2]
    """
    parts = [inputs[name] for name in inputs] if is_table(inputs) else inputs
    if not isinstance(parts, list | tuple) or not parts:
        raise TypeError(f"{where}: expected a list or dict of arrays, but got {inputs!r:.60}.")
    return flatten(tuple(parts))


def refuse_nest(inputs: Any, where: str) -> Any:
    """Refuse a tuple or a dict where one array is needed.

    >>> refuse_nest({"age": 7}, "Rescaling")
    Traceback (most recent call last):
    TypeError: Rescaling: expected one array, but got a dict with the keys ['age']. Pick one ...
    """
    if isinstance(inputs, tuple | dict):
        raise TypeError(
            f"{where}: expected one array, but got {outline(inputs)}. Pick one part, or send "
            "each column to a layer with PreprocessingStage({column: layer})."
        )
    return inputs


def numbers(inputs: Any, where: str) -> np.ndarray:
    """Read one array of numbers as float32.

    >>> numbers(["NA"], "Rescaling")
    Traceback (most recent call last):
    TypeError: Rescaling: expected numbers, but got the text 'NA'. ...
    """
    if hasattr(refuse_nest(inputs, where), "row_splits") or hasattr(inputs, "dense_shape"):
        raise TypeError(f"{where}: expected a dense array. Use to_tensor() or to_dense() first.")
    array = to_array(inputs)
    if array.dtype == STRING and array.size:
        if not array.item(0):
            raise TypeError(f"{where}: a value is missing. Put FillMissing before this layer.")
        raise TypeError(
            f"{where}: expected numbers, but got the text {readable(array.item(0))!r:.60}. "
            "Use StringLookup for categories, or dp.strings.to_number for numbers in text."
        )
    if array.dtype.kind == "M":
        raise TypeError(f"{where}: expected numbers, but got dates. Use DateParts first.")
    return array.astype(np.float32, copy=False)


def batches(data: Any, steps: int | None, where: str) -> Iterator[Any]:
    """Go through data in batches. An array is one batch; of `(features, label)` the features count.

    >>> pairs = dp.Dataset.from_tensor_slices(([1, 2, 3], [0, 0, 1])).batch(2)
    >>> [batch.tolist() for batch in batches(pairs, None, "adapt")]
    [[1, 2], [3]]
    """
    steps = optional_integer(where, "steps", steps, minimum=1)
    if isinstance(getattr(data, "stage", None), Stage):
        dataset = Dataset(data.stage)
        if steps is None and dataset.stage.is_endless:
            raise ValueError(
                f"{where}: this dataset never ends. Adapt before repeat(), or pass steps=."
            )
        elements = map(_features, islice(dataset, steps))
        return _rows_batched(elements, vectors_are_rows=not dataset.stage.batch_axes)
    if isinstance(data, Iterator):
        return _rows_batched(map(_features, islice(data, steps)), vectors_are_rows=False)
    return iter([list(data) if isinstance(data, set) else data])


def _features(element: Element) -> Element:
    return element[0] if isinstance(element, tuple) else element


def _rows_batched(elements: Iterator[Element], vectors_are_rows: bool) -> Iterator[Element]:
    """Give single examples the batch axis that they lack."""
    for element in elements:
        if is_row(element):
            stackable = all(map(_is_single, flatten(element)))
            rows = chain([element], islice(elements, _ROWS_AT_ONCE - 1 if stackable else 0))
            yield stack([map_structure(to_leaf, row) for row in rows])
        elif vectors_are_rows and getattr(element, "ndim", 0) == 1 and element.dtype != STRING:
            yield element[None]
        else:
            yield element
