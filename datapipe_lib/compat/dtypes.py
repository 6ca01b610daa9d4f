"""`tf.float32` and its kin."""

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
