"""Join elements along a new first axis, and take them apart again."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from datapipe_lib.elements.dtypes import SCALAR_TYPES, STRING, filler_for, to_array
from datapipe_lib.elements.nest import (
    Element,
    check_same_parts,
    map_structure,
    named_leaves,
    tuple_like,
)
from datapipe_lib.elements.ragged import RaggedTensor
from datapipe_lib.elements.sparse import SparseTensor
from datapipe_lib.elements.specs import describe_spec, spec_of
from datapipe_lib.errors import DataLossError, InvalidArgumentError


def stack(elements: Sequence[Element]) -> Element:
    """Make one element out of several, with each leaf stacked along a new first axis.

    >>> stack([(np.int64(1), b"a"), (np.int64(2), b"b")])
    (array([1, 2]), array([b'a', b'b'], dtype=object))
    """
    try:
        return _stack(elements)
    except (TypeError, ValueError, KeyError):
        raise _cannot_stack(elements) from None


def _stack(parts: Sequence[Any]) -> Element:
    first = parts[0]
    kinds = set(map(type, parts))
    if len(kinds) > 1 and not all(issubclass(kind, np.generic) for kind in kinds):
        raise TypeError
    if len(kinds) == 1 and type(first) in SCALAR_TYPES:
        return np.fromiter(parts, first.dtype, len(parts))
    if isinstance(first, tuple):
        return tuple_like(first, map(_stack, zip(*parts, strict=True)))
    if isinstance(first, dict):
        if len(set(map(len, parts))) > 1:
            raise TypeError
        return {key: _stack(list(map(itemgetter(key), parts))) for key in first}
    if isinstance(first, bytes):
        return np.fromiter(parts, STRING, len(parts))
    if isinstance(first, SparseTensor | RaggedTensor):
        return type(first).from_rows(parts)
    if first is None:
        return None
    if hasattr(first, "element_spec"):
        raise TypeError
    stacked = np.array(parts)
    if stacked.dtype == STRING and any(part.dtype != STRING for part in parts):
        raise TypeError
    return stacked


def _cannot_stack(elements: Sequence[Element]) -> InvalidArgumentError:
    first, *others = [describe_spec(spec_of(element)) for element in elements]
    for number, other in enumerate(others, 1):
        if other != first:
            return InvalidArgumentError(
                f"The elements of a batch must be alike, but its element 0 is {first} and its "
                f"element {number} is {other}. For different lengths use padded_batch; "
                "resize images before you batch them."
            )
    return InvalidArgumentError(
        f"Cannot batch elements that are each a {first}. To turn windows into arrays, "
        "use flat_map(lambda window: window.batch(size))."
    )


def padded_stack(elements: Sequence[Element], shapes: Element, fillers: Element) -> Element:
    """Stack elements, first padding each leaf to its part of `shapes` with its part of `fillers`.

    `None` for a size means the longest here, and for a filler 0 or empty text.

    >>> padded_stack([np.array([1]), np.array([2, 3])], shapes=None, fillers=-1)
    array([[ 1, -1],
           [ 2,  3]])
    """
    model = elements[0]
    settings = spread_over(model, shapes), spread_over(model, fillers)
    return map_structure(_padded_leaves, model, *settings, *elements)


def spread_over(nest: Element, setting: Element) -> Element:
    """Give each leaf of `nest` its part of `setting`. A single value serves all below it.

    >>> spread_over(("x", {"a": "y", "b": "z"}), (0, -1))
    (0, {'a': -1, 'b': -1})
    """
    if not isinstance(nest, tuple | dict):
        return setting
    if not isinstance(setting, tuple | list | dict):
        return map_structure(lambda _: setting, nest)
    check_same_parts(nest, setting)
    if isinstance(nest, dict):
        return {key: spread_over(part, setting[key]) for key, part in nest.items()}
    return tuple_like(nest, map(spread_over, nest, setting))


def _padded_leaves(_: Any, shape: Any, filler: Any, *leaves: Any) -> np.ndarray:
    arrays = list(map(to_array, leaves))
    dtype = np.result_type(*{array.dtype for array in arrays})
    padded = np.empty((len(arrays), *_padded_shape(arrays, shape)), dtype)
    padded.fill(filler_for(dtype, filler))
    for row, array in enumerate(arrays):
        padded[row, ...][tuple(map(slice, array.shape)) or ...] = array
    return padded


def padded_sizes(shape: Any, rank: int) -> list[int | None]:
    """Read one leaf's entry in `padded_shapes`, where `None` and -1 both mean "the longest".

    >>> padded_sizes([5, -1], rank=2), padded_sizes(None, rank=1)
    ([5, None], [None])
    """
    sizes = [None] * rank if shape is None else np.asarray(shape, object).ravel().tolist()
    if len(sizes) != rank:
        raise ValueError(
            f"padded_batch: padded_shapes has {sizes} for an array with {rank} axes. "
            "Give one size for each axis, and leave out the batch's own."
        )
    return [None if size is None or size == -1 else int(size) for size in sizes]


def _padded_shape(arrays: list[np.ndarray], shape: Any) -> list[int]:
    if len({array.ndim for array in arrays}) > 1:
        raise _cannot_stack(arrays)
    longest = [max(sizes) for sizes in zip(*[array.shape for array in arrays], strict=True)]
    wanted = padded_sizes(shape, len(longest))
    sizes = [most if size is None else size for most, size in zip(longest, wanted, strict=True)]
    if any(most > size for most, size in zip(longest, sizes, strict=True)):
        raise DataLossError(
            f"padded_batch: an element of shape {longest} does not fit padded_shapes {wanted}. "
            "Allow a larger size, or cut the elements first with map."
        )
    return sizes


def leading_size(element: Element, name: str = "element") -> int:
    """Give the length of the first axis, which all leaves must share.

    >>> leading_size((np.zeros((5, 2)), np.zeros(4)))
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: The parts must be equally long, but
    element[0] has 5 rows and element[1] has 4.
    """
    sizes: dict[int, str] = {}
    for place, leaf in named_leaves(element, name):
        if not getattr(leaf, "shape", ()):
            raise InvalidArgumentError(
                f"{place} is a single value, {leaf!r:.60}, so it has no rows to split into."
            )
        sizes.setdefault(len(leaf), place)
    if not sizes:
        raise InvalidArgumentError(f"{name} is {element!r}, which holds no array to split.")
    (size, place), *others = sizes.items()
    if others:
        raise InvalidArgumentError(
            f"The parts must be equally long, but {place} has {size} rows and "
            f"{others[0][1]} has {others[0][0]}."
        )
    return size


def unstack(element: Element) -> Iterator[Element]:
    """Undo `stack`: yield the rows, each in a nest like the whole.

    >>> list(unstack({"x": np.array([1, 2])}))
    [{'x': np.int64(1)}, {'x': np.int64(2)}]
    """
    if not isinstance(element, tuple | dict):
        return iter(element)
    parts = element.values() if isinstance(element, dict) else element
    rows = zip(*map(unstack, parts), strict=True)
    if isinstance(element, dict):
        return (dict(zip(element, row, strict=True)) for row in rows)
    return rows if type(element) is tuple else (tuple_like(element, row) for row in rows)
