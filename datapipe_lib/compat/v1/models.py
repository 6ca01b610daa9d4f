"""What an element looks like before it exists.

`x, y = iterator.get_next()` must know that there are two parts. A *model* says so: it is a nest
like the element, whose leaves have a `dtype` and a `shape`, or are `None`.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from datapipe_lib.compat.dtypes import DType
from datapipe_lib.compat.shapes import TensorShape, plain_shape
from datapipe_lib.elements import TensorSpec, map_structure, named_leaves
from datapipe_lib.elements.stacking import spread_over


def dtypes_of(model: Any) -> Any:
    """Give the dtype of each leaf, or `None` where it is not known.

    >>> dtypes_of((np.int32(1), None))
    (tf.int32, None)
    """
    dtypes = map_structure(lambda leaf: getattr(leaf, "dtype", None), model)
    return map_structure(lambda dtype: None if dtype is None else DType(dtype), dtypes)


def shapes_of(model: Any) -> Any:
    """Give the shape of each leaf, as far as it is known.

    >>> shapes_of((np.zeros(3), None))
    (TensorShape([3]), TensorShape(None))
    """
    return map_structure(lambda leaf: TensorShape(getattr(leaf, "shape", None)), model)


def declared(dtypes: Any, shapes: Any = None) -> Any:
    """Make a model out of `output_types` and `output_shapes`.

    >>> declared(["int32", None], ([3], None))
    (TensorSpec(shape=(3,), dtype=int32), None)
    """

    def spec(dtype: Any, shape: Any) -> Any:
        return None if dtype is None else TensorSpec(plain_shape(shape), dtype)

    dtypes = tuple(dtypes) if isinstance(dtypes, list) else dtypes
    return map_structure(spec, dtypes, spread_over(dtypes, shapes))


def reshaped(model: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
    """Change the sizes of each leaf whose rank is known.

    >>> reshaped(np.zeros(3), lambda sizes: [None, *sizes]).shape
    [None, 3]
    """

    def leaf(part: Any) -> Any:
        shape = shapes_of(part)
        sizes = None if shape.rank is None else change(shape.as_list())
        return SimpleNamespace(dtype=getattr(part, "dtype", None), shape=sizes)

    return map_structure(leaf, model)


def agree(one: Any, other: Any) -> bool:
    """Say whether two models have the same parts and dtypes, as far as both know them.

    >>> agree((np.int32(1), None), (np.int32(2), np.zeros(3))), agree(np.int32(1), np.int64(1))
    (True, False)
    """
    if one is None or other is None:
        return True
    mine, its = dict(named_leaves(dtypes_of(one))), dict(named_leaves(dtypes_of(other)))
    return mine.keys() == its.keys() and all(
        mine[part] is None or its[part] is None or mine[part] == its[part] for part in mine
    )
