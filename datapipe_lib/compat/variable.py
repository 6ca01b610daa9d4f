"""`tf.Variable`."""

from typing import Any

from datapipe_lib.compat.tensor import Lazy, Tensor, convert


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
