"""Keras's layers: a base class to write your own on tensors, and wrappers for `dp.layers`."""

import copy
import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

import numpy as np

from datapipe_lib import layers
from datapipe_lib._helpers.values import warn
from datapipe_lib.compat.conversion import contains_node, on_arrays, on_tensors, unwrap, wrap
from datapipe_lib.compat.nest import map_parts
from datapipe_lib.compat.tensor import Operators, Tensor, Wrapper
from datapipe_lib.compat.unknown_names import checked_keywords
from datapipe_lib.elements import STRING, TensorSpec, as_dtype, dtype_name, spec_of, to_array
from datapipe_lib.elements.specs import common_spec
from datapipe_lib.layers.inputs import converted
from datapipe_lib.layers.layer import takes_training


def _promoted(operands: Any, as_floats: bool) -> list[Tensor]:
    """Give operands one dtype. Unlike TensorFlow's operators, Keras's mix integers and floats."""
    values = [unwrap(each) if isinstance(each, Tensor) else each for each in operands]
    values = [each if type(each) in (int, float) else to_array(each) for each in values]
    floats = [each for each in values if np.asarray(each).dtype.kind == "f"]
    dtype = np.result_type(np.float32, *floats) if floats or as_floats else np.result_type(*values)
    return [Tensor(np.asarray(each, dtype)) for each in values]


class KerasTensor(Operators):
    """A symbolic value in a `Model`: an `Input`, or what a layer or operator makes of such values.

    >>> from datapipe_lib.compat import tf
    >>> doubled = 2 * tf.keras.Input([3])
    >>> doubled.shape, doubled.dtype
    ((None, 3), 'float32')
    """

    __array_ufunc__ = None

    def __init__(
        self, layer: Any = None, inputs: Any = None, name: Any = None, spec: Any = None
    ) -> None:
        self.layer, self.inputs, self.name = layer, inputs, name
        if spec is not None:
            self.spec = spec

    @functools.cached_property
    def spec(self) -> TensorSpec:
        """Run the layer on two examples. A size in which their results differ is unknown."""

        def example(node: Any, size: int) -> Any:
            if not isinstance(node, KerasTensor):
                return node
            shape = [size if n is None else n for n in node.spec.shape or ()]
            filling = b"a " * size if node.spec.dtype == STRING else 0
            return Tensor(np.full(shape, np.array(filling, node.spec.dtype)))

        def result_spec(size: int) -> Any:
            inputs = map_nest(lambda node: example(node, size), self.inputs)
            with warnings.catch_warnings(action="ignore"):
                return spec_of(unwrap(self.layer(inputs, training=False)))

        return common_spec(result_spec(2), result_spec(3))

    @property
    def shape(self) -> Any:
        return self.spec.shape

    @property
    def dtype(self) -> str:
        return dtype_name(self.spec.dtype)

    def __getitem__(self, index: Any) -> "KerasTensor":
        return KerasTensor(lambda value, training=None: value[index], self)

    def __iter__(self) -> NoReturn:
        raise TypeError("A KerasTensor has no values yet. Build a Model, and call that on data.")

    __bool__ = __iter__

    def _operate(self, operation: Callable[..., Any], *operands: Any) -> "KerasTensor":
        def call(values: Any, training: Any = None) -> Any:
            return operation(*_promoted(values, as_floats=operation is operator.truediv))

        return KerasTensor(call, operands)

    def __repr__(self) -> str:
        return f"<KerasTensor shape={self.shape}, dtype={self.dtype}, name={self.name}>"


def map_nest(function: Any, nest: Any) -> Any:
    """Apply a function to each leaf. In Keras a list of tensors is a nest too.

    >>> map_nest(len, [np.zeros(2), {"a": np.zeros(3)}]), map_nest(len, [7, 8])
    ([2, {'a': 3}], 2)
    """
    parts = Wrapper | KerasTensor | np.ndarray | dict
    holds_tensors = isinstance(nest, list) and nest and all(isinstance(p, parts) for p in nest)
    if holds_tensors or isinstance(nest, tuple | dict):
        return map_parts(functools.partial(map_nest, function), nest)
    return function(nest)


def leaves(nest: Any) -> list[Any]:
    """List what `map_nest` would visit."""
    found: list[Any] = []
    map_nest(found.append, nest)
    return found


class Layer(Wrapper):
    """Subclass this and write `call`, which receives tensors, and perhaps `build` or `adapt`.

    >>> class Halve(Layer):
    ...     def call(self, inputs):
    ...         return inputs / 2
    >>> print(Halve()(np.array([3.0])))
    tf.Tensor([1.5], shape=(1,), dtype=float32)
    """

    name: Any = None
    dtype: Any = "float32"
    built = False

    def __init__(
        self,
        *,
        name: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        input_shape: Any = None,
    ) -> None:
        self.name, self.trainable = name or type(self).__name__.lower(), trainable
        if dtype is not None:
            self.dtype = dtype

    def __call__(self, inputs: Any, *, training: bool | None = None, **options: Any) -> Any:
        if contains_node(inputs):  # `on_tensors` defers the call until a Session has the values
            return on_tensors(self.__call__)(inputs, training=training, **options)
        if any(isinstance(leaf, KerasTensor) for leaf in leaves(inputs)):
            if training is not None:  # it then holds for every call of the model
                options["training"] = training
            return KerasTensor(lambda values, **given: self(values, **given | options), inputs)
        inputs = self._convert(inputs)
        if not self.built:
            self.build(map_nest(lambda leaf: tuple(getattr(leaf, "shape", ())), inputs))
            self.built = True
        if training is not None and takes_training(type(self).call):
            options["training"] = training
        return self.call(inputs, **options)

    def _convert(self, inputs: Any) -> Any:
        def convert(leaf: Any) -> Any:
            value, dtype = unwrap(leaf), as_dtype(unwrap(self.dtype))
            if dtype == np.float64 and np.asarray(value).dtype.kind == "f":
                return Tensor(np.asarray(value, dtype))
            return wrap(converted(value, type(self).__name__))

        return map_nest(convert, inputs)

    def build(self, input_shape: Any) -> None:
        """Set up whatever depends on the shape of the inputs. It runs before the first call."""

    def call(self, inputs: Any) -> Any:
        """Compute the outputs for one batch."""
        raise NotImplementedError(f"{type(self).__name__} needs a method call(self, inputs).")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)  # `unwrapped` is made when it is asked for

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name}

    @property
    def unwrapped(self) -> layers.Layer:
        return (_AdaptableCoreAdapter if hasattr(self, "adapt") else _CoreAdapter)(self)


class _CoreAdapter(layers.Layer):
    """A layer that is written for tensors, inside a chain of the library's layers."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer

    def convert(self, inputs: Any) -> Any:
        return inputs

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        return unwrap(self.layer(wrap(inputs), training=training))

    def get_state(self) -> dict[str, Any]:
        raise TypeError(f"save: make {self!r} a subclass of dp.layers.Layer, which can be saved.")

    def __repr__(self) -> str:
        return type(self.layer).__name__


class _AdaptableCoreAdapter(_CoreAdapter):
    def adapt(self, data: Any, steps: int | None = None) -> None:
        self.layer.adapt(data)  # type: ignore[attr-defined]


class Wrapped(Layer):
    """One of `dp.layers`, which takes and gives tensors.

    >>> print(wrapper_for(layers.Rescaling)(0.5, input_shape=[1])([4]))
    tf.Tensor([2.], shape=(1,), dtype=float32)
    """

    kind: ClassVar[Any]
    holds_functions = True
    _cast_to: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        common = {key: kwargs.pop(key) for key in _COMMON if key in kwargs}
        super().__init__(**common)
        kwargs.pop("input_length", None)  # Keras 2's Embedding took it, and Keras 3 ignores it
        self._cast_to = common.get("dtype")
        self.core = self.kind(*map(_setting, args), **_settings(self.kind, kwargs))
        if hasattr(self.core, "training_by_default"):
            self.core.training_by_default = True  # Keras augments unless it is told not to
        if hasattr(self.core, "trainable"):
            self.core.trainable = self.trainable

    def _convert(self, inputs: Any) -> Any:
        return inputs

    def call(self, inputs: Any, training: bool | None = None, **options: Any) -> Any:
        if self.kind is layers.RandomBrightness and to_array(unwrap(inputs)).dtype.kind in "iu":
            warn(
                "RandomBrightness: here integer pixels become float32 and are clipped. Keras keeps "
                "their dtype, so bright pixels overflow. Cast the images to float32 first."
            )
        outputs = on_tensors(self.core)(inputs, training=training, **options)
        if self._cast_to is None or not isinstance(outputs, Tensor):
            return outputs
        dtype, values = as_dtype(unwrap(self._cast_to)), np.asarray(outputs)
        # Except in CategoryEncoding, a dtype of another kind than the outputs is the inputs' dtype.
        casts = dtype.kind == values.dtype.kind or self.kind is layers.CategoryEncoding
        return Tensor(values.astype(dtype)[()]) if casts else outputs

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Learn from an array, a tensor or a dataset, and forget what was learned before."""
        self.core.adapt(unwrap(data), steps)
        if self.kind is layers.Normalization and self.core.axis is not None:
            _warn_of_flat_column(data)

    def snapshot(self, copy_of: Callable[[Any], Any]) -> "Wrapped":
        """Give a `Lambda` whose function keeps its variables' current values. See `Snapshot`."""
        if self.kind is not layers.Lambda:
            return self
        copied = copy.copy(self)
        copied.core = copy.copy(self.core)
        copied.core.function = copy_of(self.core.function)
        return copied

    def get_weights(self) -> list[np.ndarray]:
        return self.core.get_weights() if hasattr(self.core, "get_weights") else []

    @property
    def weights(self) -> list[Tensor]:
        return wrap(self.get_weights())

    @property
    def unwrapped(self) -> layers.Layer:
        if type(self).call is Wrapped.call:
            return self.core
        can_learn = self.core.new_summary() is not None
        return (_AdaptableCoreAdapter if can_learn else _CoreAdapter)(self)

    def __getattr__(self, name: str) -> Any:
        if name == "core" or name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self.core, "vocabulary_size" if name == "vocab_size" else name)  # Keras 2
        return on_tensors(value) if callable(value) else wrap(value)

    def __repr__(self) -> str:
        return repr(self.core)


_COMMON = ("name", "dtype", "trainable", "input_shape")


def _setting(value: Any) -> Any:
    """A function among a layer's settings is written for tensors."""
    if not callable(value) or isinstance(value, Wrapper):
        return unwrap(value)

    @functools.wraps(value, updated=())
    def array_function(inputs: Any, **arguments: Any) -> Any:
        return on_arrays(functools.partial(value, **arguments))(inputs)

    vars(array_function).update(holds_functions=True)
    return array_function


def _warn_of_flat_column(data: Any) -> None:
    stage = getattr(data, "stage", None)
    shape = getattr(stage.spec, "shape", None) if stage else np.shape(unwrap(data))
    if shape is not None and len(shape) == 1:
        warn(
            "Normalization.adapt: the data has one axis. Here it gets one mean, but Keras learns "
            "a mean for each position. Pass axis=None to get one mean in both."
        )


def _settings(kind: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    keywords.pop("output_shape", None)  # a Lambda's shape is whatever its function returns
    if kind is layers.CategoryEncoding and "max_tokens" in keywords:  # its name in early Keras 2
        keywords["num_tokens"] = keywords.pop("max_tokens")
    return {name: _setting(value) for name, value in checked_keywords(kind, keywords).items()}


@functools.cache
def wrapper_for(kind: type) -> type[Wrapped]:
    """Make Keras's spelling of one of the library's layer classes."""
    return type(kind.__name__, (Wrapped,), {"kind": kind, "__doc__": kind.__doc__})
