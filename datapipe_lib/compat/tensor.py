"""`tf.Tensor` and `tf.Variable`: arrays with TensorFlow's repr, operators and dtype rules."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeAlias

import numpy as np

from datapipe_lib.compat.types import DType, TensorShape
from datapipe_lib.elements import STRING, as_dtype, dtype_name, to_array, to_value
from datapipe_lib.elements.dtypes import SCALAR_TYPES
from datapipe_lib.errors import InvalidArgumentError

Operation: TypeAlias = Callable[[Any, Any], Any]

_DIVISIONS = (operator.floordiv, operator.mod)
_IF_INCOMPARABLE = {operator.eq: False, operator.ne: True}  # the answer for what cannot be compared


def operate(operation: Operation, left: Any, right: Any) -> Any:
    """Apply an operator, with TensorFlow's errors.

    >>> operate(operator.mod, np.int32(7), 0)
    Traceback (most recent call last):
    datapipe_lib.errors.InvalidArgumentError: Integer division by zero.
    >>> operate(operator.eq, np.zeros(2), np.zeros(3))
    np.False_
    """
    if isinstance(left, bytes) or isinstance(right, bytes):
        left, right = to_array(left), to_array(right)
    if operation in _DIVISIONS and np.result_type(left, right).kind in "iu" and not np.all(right):
        raise InvalidArgumentError("Integer division by zero.")
    try:
        return operation(left, right)
    except ValueError as error:
        if operation in _IF_INCOMPARABLE and "broadcast" in str(error):
            return np.bool_(_IF_INCOMPARABLE[operation])
        raise InvalidArgumentError(str(error)) from None


def true_divide(left: Any, right: Any) -> Any:
    """Divide. Small integers, such as pixels, give float32 and not float64.

    >>> true_divide(np.uint8(51), 255)
    np.float32(0.2)
    """
    dtype = np.result_type(left, right)
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        return np.true_divide(left, right, dtype=np.float32)
    return left / right


class Wrapper:
    """Gives one of the library's values TensorFlow's interface. `unwrapped` is the value."""

    __slots__ = ("unwrapped",)
    unwrapped: Any


class Shaped(Wrapper):
    """Wraps something that has a dtype and a shape: a tensor of any kind, or its spec."""

    __slots__ = ()

    @property
    def dtype(self) -> DType:
        return DType(dtype_of(self.unwrapped))

    @property
    def shape(self) -> TensorShape:
        return TensorShape(getattr(self.unwrapped, "shape", ()))

    def get_shape(self) -> TensorShape:
        return self.shape


def _operator(operation: Callable[..., Any], reflected: bool = False) -> Any:
    def method(self: Any, *others: Any) -> Any:
        return self._operate(operation, *((*others, self) if reflected else (self, *others)))

    return method


class Operators:
    """Sends each operator that works value by value to the class's method `_operate`."""

    __array_priority__ = 200  # above a `Tensor`'s, so that in `tensor + this` this class decides
    _operate: Callable[..., Any]  # takes the operation, then its operands


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(Operators, f"__r{_name}__", _operator(getattr(operator, f"__{_name}__"), True))
    setattr(Operators, f"__{_name}__", _operator(getattr(operator, f"__{_name}__")))
for _name in ("lt", "le", "gt", "ge", "neg", "abs", "invert"):
    setattr(Operators, f"__{_name}__", _operator(getattr(operator, _name)))


class Lazy(Wrapper):
    """Stands for a value that a `Session` will compute. Until then, using it is an error."""

    # Turns a call with such a value among its arguments into a node. `compat.v1` supplies it.
    defer: ClassVar[Callable[..., Any]]

    @property
    def unwrapped(self) -> Any:
        raise TypeError(
            f"{self!r} has no value yet. Get one with sess.run(...). The function given to map "
            "or filter cannot use a node from outside: zip it into the dataset instead."
        )


def convert(value: Any, dtype: Any = None) -> Any:
    """Give the NumPy value that `tf.convert_to_tensor` would hold.

    NumPy values are cast. A tensor is not, and a Python float never becomes an integer.

    >>> convert(0.5, "int32")
    Traceback (most recent call last):
    TypeError: Cannot convert 0.5 to a tensor of dtype int32. Use tf.cast.
    """
    if isinstance(value, (Tensor, Lazy)):
        held = value.unwrapped
        if dtype is not None and dtype_of(held) != as_dtype(dtype):
            one, other = dtype_name(as_dtype(dtype)), dtype_name(dtype_of(held))
            raise InvalidArgumentError(
                f"Cannot combine {one} and {other} tensors. "
                f"Convert one first, as in tf.cast(x, tf.{one})."
            )
        return held
    if isinstance(value, (list, tuple)):
        if dtype is None and (scalars := _fast_scalars(value)):
            return np.fromiter(scalars, type(scalars[0]), len(scalars))
        if any(isinstance(item, Tensor) for item in value):
            return to_value(same_dtype(value, dtype))
    if dtype is not None and not hasattr(value, "__array__"):
        wanted, found = as_dtype(dtype), to_array(value)
        fits = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "O": "O"}[wanted.kind]
        if found.size and found.dtype.kind not in fits:
            raise TypeError(
                f"Cannot convert {value!r:.60} to a tensor of dtype {dtype_name(wanted)}. "
                "Use tf.cast."
            )
    return to_value(value, dtype)


def _fast_scalars(values: Any) -> list[Any] | None:
    """A fast path for `same_dtype`: unwrap tensors that are all single numbers of one dtype."""
    scalars: list[Any] = []
    for value in values:
        if type(value) is not Tensor:
            return None
        scalars.append(value.unwrapped)
    kinds = set(map(type, scalars))
    return scalars if len(kinds) == 1 and kinds <= SCALAR_TYPES else None


def same_dtype(values: Any, dtype: Any = None) -> list[Any]:
    """Convert values to one dtype: that of the first tensor among them.

    >>> same_dtype([1, Tensor(np.float32(2))])
    [np.float32(1.0), np.float32(2.0)]
    """
    if dtype is None and len(values):
        first = next((value for value in values if isinstance(value, Tensor)), values[0])
        dtype = dtype_of(convert(first))
    elif dtype is not None:
        dtype = as_dtype(dtype)
    return [
        value.unwrapped
        if type(value) is Tensor and dtype_of(value.unwrapped) == dtype
        else convert(value, dtype)
        for value in values
    ]


def dtype_of(value: Any) -> np.dtype:
    """Give the dtype of an array, a NumPy scalar or `bytes`."""
    return getattr(value, "dtype", STRING)


# NumPy gives a Python number the tensor's dtype, so these pairs need no conversion.
_TAKES: dict[type, set[type]] = {
    number: {scalar for scalar in SCALAR_TYPES if np.dtype(scalar).kind in kinds}
    for number, kinds in [(int, "iuf"), (float, "f")]
}


def _binary(operation: Operation, reflected: bool = False) -> Any:
    def method(self: "Tensor", other: Any) -> Any:
        if other is None and operation in _IF_INCOMPARABLE:
            return _IF_INCOMPARABLE[operation]
        if getattr(other, "__array_priority__", 0) > self.__array_priority__:
            return NotImplemented
        mine = self.unwrapped
        if dtype_of(mine).type not in _TAKES.get(type(other), ()):
            other = convert(other, dtype_of(mine))
        return Tensor(operate(operation, *((other, mine) if reflected else (mine, other))))

    return method


def _fast_binary(operation: Operation) -> Any:
    """Put a fast path for cases such as `x * 2` in front of `_binary`."""
    plain = _binary(operation)
    needs_positive = operation in (*_DIVISIONS, operator.pow)  # to be sure not to fail

    def method(self: "Tensor", other: Any) -> Any:
        mine = self.unwrapped
        held = type(mine) if type(mine) in SCALAR_TYPES else dtype_of(mine).type
        if held in _TAKES.get(type(other), ()) and (not needs_positive or other > 0):
            return Tensor(operation(mine, other))
        return plain(self, other)

    return method


def _arithmetic(operation: Operation) -> tuple[Any, Any]:
    return _fast_binary(operation), _binary(operation, reflected=True)


class Tensor(Shaped):
    """Wraps an array, a NumPy scalar or `bytes`. A subclass would lose `.numpy()` on indexing.

    >>> x = Tensor(np.array([1, 2, 3], np.int32))
    >>> x[1:] * 2
    <tf.Tensor: shape=(2,), dtype=int32, numpy=array([4, 6], dtype=int32)>
    """

    __slots__ = ()
    __array_priority__ = 100  # so that in `array + tensor` the tensor decides

    def __init__(self, value: Any) -> None:
        self.unwrapped = value

    def numpy(self) -> Any:
        """Give a copy of the value, as NumPy's."""
        value = self.unwrapped
        return value.copy() if isinstance(value, np.ndarray) else value

    @property
    def ndim(self) -> int:
        return getattr(self.unwrapped, "ndim", 0)

    def set_shape(self, shape: Any) -> None:
        """Check the shape, which is always known already."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"set_shape: the shape is {self.shape}, not {TensorShape(shape)}.")

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """TensorFlow 1's way to say `numpy()`."""
        return self.numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        array = np.asarray(self.unwrapped, dtype_of(self.unwrapped))
        return np.array(array, dtype, copy=copy)

    def __getitem__(self, index: Any) -> "Tensor":
        if isinstance(index, Tensor):
            index = index.unwrapped
        elif type(index) is list:  # unlike in NumPy, `x[[0, 1]]` means `x[0, 1]`
            index = tuple(index)
        elif isinstance(index, Lazy):
            return index.index_into(self)  # type: ignore[attr-defined]
        try:
            return Tensor(np.asarray(self)[index])
        except IndexError as error:
            raise InvalidArgumentError(str(error)) from None

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("A scalar tensor has no length, and no parts to loop over.")
        return len(self.unwrapped)

    def __iter__(self) -> Iterator["Tensor"]:
        return (Tensor(self.unwrapped[row]) for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.unwrapped)

    def __int__(self) -> int:
        return int(self.unwrapped)

    def __float__(self) -> float:
        return float(self.unwrapped)

    def __index__(self) -> int:
        return operator.index(self.unwrapped)

    def __neg__(self) -> "Tensor":
        return Tensor(-self.unwrapped)

    def __abs__(self) -> "Tensor":
        return Tensor(abs(self.unwrapped))

    def __invert__(self) -> "Tensor":
        return Tensor(~self.unwrapped)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(true_divide)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    __pow__, __rpow__ = _arithmetic(operator.pow)
    __matmul__, __rmatmul__ = _binary(operator.matmul), _binary(operator.matmul, reflected=True)
    __and__, __rand__ = _arithmetic(operator.and_)
    __or__, __ror__ = _arithmetic(operator.or_)
    __xor__, __rxor__ = _arithmetic(operator.xor)
    __lt__, __le__ = _fast_binary(operator.lt), _fast_binary(operator.le)
    __gt__, __ge__ = _fast_binary(operator.gt), _fast_binary(operator.ge)
    __eq__, __ne__ = _fast_binary(operator.eq), _fast_binary(operator.ne)
    __hash__ = None  # type: ignore[assignment]

    def _shown(self, show: Callable[[Any], str]) -> str:
        text = show(self.unwrapped)
        return "\n" + text if "\n" in text else text

    def __str__(self) -> str:
        return f"tf.Tensor({self._shown(str)}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        value = self._shown(repr) if self.ndim else repr(np.asarray(self).item())
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={value}>"

    def __format__(self, spec: str) -> str:
        return format(self.unwrapped, spec)


class Variable(Tensor):
    """A tensor whose value can be replaced. Nothing here trains it.

    >>> total = Variable(1)
    >>> print(total.assign_add(2).numpy())
    3
    """

    __slots__ = ("name", "trainable")

    def __init__(
        self, initial_value: Any, trainable: bool = True, name: Any = None, dtype: Any = None
    ) -> None:
        value = initial_value() if callable(initial_value) else initial_value
        value = value.numpy() if isinstance(value, Lazy) else value  # type: ignore[attr-defined]
        self.unwrapped = Tensor(convert(value, dtype)).numpy()
        self.name, self.trainable = f"{name or 'Variable'}:0", trainable

    def assign(self, value: Any) -> "Variable":
        new = Tensor(convert(value, self.dtype))
        if new.shape != self.shape:
            raise ValueError(f"assign: the variable has the shape {self.shape}, not {new.shape}.")
        self.unwrapped = new.numpy()
        return self

    def assign_add(self, delta: Any) -> "Variable":
        return self.assign(self + delta)

    def assign_sub(self, delta: Any) -> "Variable":
        return self.assign(self - delta)

    def value(self) -> Tensor:
        return Tensor(self.unwrapped)

    def __repr__(self) -> str:
        tensor = super().__repr__().removeprefix("<tf.Tensor: ").replace(", dtype=", " dtype=", 1)
        return f"<tf.Variable {self.name!r} {tensor}"

    __str__ = __repr__
