"""`tf.DType` and `tf.TensorShape`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from datapipe_lib import elements


class DType:
    """A NumPy dtype under TensorFlow's name. NumPy and the library accept it as it is.

    >>> DType("int32"), DType(bytes).name, DType("int32") == np.int32
    (tf.int32, 'string', True)
    """

    __slots__ = ("dtype",)

    dtype: np.dtype

    def __new__(cls, kind: Any) -> "DType":
        dtype = elements.as_dtype(float if isinstance(kind, str) and kind == "float" else kind)
        new = super().__new__(cls)
        new.dtype = dtype
        return _MADE.setdefault(dtype, new)  # one of each, so that `x.dtype is tf.int32` works

    def __reduce__(self) -> tuple[Any, ...]:
        return DType, (self.dtype,)

    @property
    def name(self) -> str:
        return elements.dtype_name(self.dtype)

    @property
    def as_numpy_dtype(self) -> type:
        return self.dtype.type

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu"

    @property
    def is_floating(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    @property
    def min(self) -> Any:
        return (np.iinfo if self.is_integer else np.finfo)(self.dtype).min

    @property
    def max(self) -> Any:
        return (np.iinfo if self.is_integer else np.finfo)(self.dtype).max

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and self.dtype == elements.as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


_MADE: dict[np.dtype, DType] = {}
NAMES = "bool float16 float32 float64 int8 int16 int32 int64 string uint8 uint16 uint32 uint64"
DTYPES = {name: DType(name) for name in NAMES.split()}
DTYPES |= {"half": DTYPES["float16"], "double": DTYPES["float64"]}


class TensorShape:
    """A shape in which a size, or even the number of axes, may be unknown (`None`).

    >>> shape = TensorShape([None, 3])
    >>> shape, shape.as_list(), shape == (None, 3)
    (TensorShape([None, 3]), [None, 3], True)
    """

    def __init__(self, dims: Iterable[Any] | int | None) -> None:
        dims = [dims] if isinstance(dims, int) else plain_shape(dims)
        self._sizes = None if dims is None else tuple(n if n is None else int(n) for n in dims)

    @property
    def rank(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    ndims = rank

    def as_list(self) -> list[Any]:
        if self._sizes is None:
            raise ValueError("as_list: even the number of axes is unknown.")
        return list(self._sizes)

    def num_elements(self) -> int | None:
        return None if self._sizes is None or None in self._sizes else math.prod(self)

    def is_fully_defined(self) -> bool:
        return self.num_elements() is not None

    def is_compatible_with(self, other: Any) -> bool:
        """Say whether one array could have both shapes."""
        mine, its = self._sizes, TensorShape(other)._sizes
        if mine is None or its is None:
            return True
        pairs = zip(mine, its, strict=False)
        return len(mine) == len(its) and all(a == b or None in (a, b) for a, b in pairs)

    def concatenate(self, other: Iterable[Any]) -> "TensorShape":
        return TensorShape([*self, *other])

    __add__ = concatenate

    def __len__(self) -> int:
        return len(self.as_list())

    def __iter__(self) -> Iterator[Any]:
        return iter(self.as_list())

    def __getitem__(self, index: Any) -> Any:
        if self._sizes is None:
            return self if isinstance(index, slice) else None
        found = self._sizes[index]
        return TensorShape(found) if isinstance(index, slice) else found

    def __radd__(self, other: Iterable[Any]) -> "TensorShape":
        return TensorShape([*other, *self])

    def __eq__(self, other: object) -> bool:
        is_shape = isinstance(other, TensorShape | list | tuple)
        return is_shape and self._sizes == TensorShape(other)._sizes  # type: ignore[arg-type]

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._sizes is None else list(self._sizes)})"

    def __str__(self) -> str:
        return "<unknown>" if self._sizes is None else str(self._sizes)


def plain_shape(shape: Any) -> Any:
    """Give a `TensorShape` as a list or `None`, and anything else as it is."""
    if isinstance(shape, TensorShape):
        return None if shape.rank is None else shape.as_list()
    return shape
