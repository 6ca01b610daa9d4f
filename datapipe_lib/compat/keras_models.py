"""Keras's `Sequential` and `Model`, for preprocessing. Training is left to `dp.training`."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from datapipe_lib import layers
from datapipe_lib.compat import nest
from datapipe_lib.compat.conversion import on_tensors, unwrap, wrap
from datapipe_lib.compat.keras_layers import KerasTensor, Layer, leaves, map_nest, wrapper_for
from datapipe_lib.compat.tensor import Tensor
from datapipe_lib.compat.unknown_names import ONLY_PREPROCESSING
from datapipe_lib.elements import TensorSpec, to_array, to_value
from datapipe_lib.errors import UnimplementedError
from datapipe_lib.training.batches import limited

_FOR_IDS = (layers.CategoryEncoding, layers.Embedding, layers.Hashing, layers.IntegerLookup)


def Input(shape: Any = None, batch_size: Any = None, dtype: Any = None, *, name: Any = None) -> Any:
    """Stand for one input of a `Model`. `shape` leaves out the batch axis.

    >>> Input(shape=[8], name="numbers").name
    'numbers'
    """
    sizes = None if shape is None else [batch_size, *shape]
    return KerasTensor(name=name, spec=TensorSpec(sizes, unwrap(dtype) or "float32"))


class InputLayer(Layer):
    """As the first layer of a `Sequential`, it does what an `Input` does.

    >>> print(InputLayer(input_shape=[], dtype="string")(["a"]))
    tf.Tensor([b'a'], shape=(1,), dtype=string)
    """

    def __init__(self, shape: Any = None, batch_size: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.output = Input(kwargs.get("input_shape", shape), batch_size, kwargs.get("dtype"))

    def call(self, inputs: Any) -> Any:
        return inputs


class Reshape(Layer):
    """Give each example of a batch another shape. One size may be -1.

    >>> Reshape((28, -1, 1))(np.zeros((32, 784))).shape
    TensorShape([32, 28, 28, 1])
    """

    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def call(self, inputs: Any) -> Any:
        batch = to_array(unwrap(inputs))
        return wrap(batch.reshape(len(batch), *self.target_shape))


def concatenate(inputs: Any, axis: int = -1, name: str | None = None) -> Any:
    """Join a list of tensors along `axis`.

    >>> print(concatenate([np.array([1]), np.array([2])]))
    tf.Tensor([1 2], shape=(2,), dtype=int64)
    """
    return wrapper_for(layers.Concatenate)(axis, name=name)(inputs)


class Model(Layer):
    """Computes `outputs`, which layers have made out of the `Input`s in `inputs`.

    >>> pixels = Input(shape=[1])
    >>> Model(pixels, wrapper_for(layers.Rescaling)(0.5)(pixels)).predict([[4]])
    array([[2.]], dtype=float32)
    """

    def __init__(self, inputs: Any = None, outputs: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        is_single = isinstance(outputs, list) and len(outputs) == 1
        self.inputs, self.outputs = inputs, outputs[0] if is_single else outputs

    def _convert(self, inputs: Any) -> Any:
        return super()._convert(inputs) if self.outputs is None else inputs

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        if self.outputs is None:
            raise ValueError("Model: pass inputs and outputs, or write a method call.")
        known = {node: _fitted(value, node) for node, value in self._paired(inputs)}

        def value_of(node: Any) -> Any:
            if not isinstance(node, KerasTensor):
                return node
            if node not in known:
                if node.layer is None:
                    raise ValueError("Model: an output needs an Input that is not in inputs.")
                known[node] = node.layer(map_nest(value_of, node.inputs), training=training)
            return known[node]

        return map_nest(value_of, self.outputs)

    def _paired(self, values: Any) -> list[tuple[KerasTensor, Any]]:
        nodes = nest.flatten(self.inputs)
        if isinstance(values, dict):
            named = self.inputs if isinstance(self.inputs, dict) else {n.name: n for n in nodes}
            return [(node, values[name]) for name, node in named.items()]
        if len(nodes) == 1:
            return [(nodes[0], values if len(leaves(values)) != 1 else leaves(values)[0])]
        if len(values) != len(nodes):
            raise ValueError(f"Model: expected {len(nodes)} inputs, but got {len(values)}.")
        return list(zip(nodes, values, strict=True))

    def predict(
        self, x: Any, batch_size: Any = None, verbose: Any = None, steps: int | None = None
    ) -> Any:
        """Give the outputs, outside training, for one batch or for a whole dataset."""
        if not hasattr(x, "stage"):
            return unwrap(self(x, training=False))
        batches = limited(x, steps, "predict", "steps")
        outputs = [self.predict(each[0] if isinstance(each, tuple) else each) for each in batches]
        if not outputs:
            raise ValueError("predict: the dataset has no batches.")
        return nest.map_structure(lambda *parts: np.concatenate(parts), *outputs)

    def compile(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise an error that says what to use for training."""
        raise UnimplementedError(ONLY_PREPROCESSING)

    fit = evaluate = compile


def _cast(value: Any, dtype: Any) -> Any:
    plain = unwrap(value)
    if not hasattr(plain, "__array__") and not isinstance(plain, list):
        return wrap(plain)
    is_text = np.asarray(plain).dtype.kind in "OSUT"
    return wrap(to_value(plain, None if is_text else unwrap(dtype) or "float32"))


def _fitted(value: Any, node: KerasTensor) -> Any:
    """Cast a value for an `Input`, and add or remove a last axis of length 1, as Keras does."""
    tensor, wanted = _cast(value, node.spec.dtype), node.shape
    if wanted is None or not isinstance(tensor, Tensor):
        return tensor
    values = np.asarray(tensor)
    if values.ndim == len(wanted) + 1 and values.shape[-1] == 1:
        values = values[..., 0]
    elif values.ndim == len(wanted) - 1 and wanted[-1] == 1:
        values = values[..., np.newaxis]
    elif not values.ndim:  # a single example
        return tensor
    if not node.spec.unbatched().allows(values.shape[1:]):
        raise ValueError(
            f"Model: the Input {node.name or ''} has the shape {wanted}, but the data has "
            f"{tensor.shape}. The first axis is the batch: call the model after batch()."
        )
    return Tensor(values)


class Pipeline(Model):
    """A chain of layers, which runs and adapts as a `dp.layers.PreprocessingStage`.

    >>> model = Pipeline([wrapper_for(layers.Normalization)()])
    >>> model.adapt([[1.0], [3.0]])
    >>> print(model([[4.0]]))
    tf.Tensor([[2.]], shape=(1, 1), dtype=float32)
    """

    def __init__(self, layers: Any = None, trainable: bool = True, name: Any = None) -> None:
        super().__init__(trainable=trainable, name=name)
        self.layers: list[Any] = []
        self.input: KerasTensor | None = None
        for layer in layers or ():
            self.add(layer)

    def add(self, layer: Any) -> None:
        """Put a layer at the end."""
        if not isinstance(layer, Layer | layers.Layer | KerasTensor):
            raise TypeError(f"Sequential: expected a layer, but got {layer!r:.60}.")
        if isinstance(layer, InputLayer | KerasTensor):
            self.input = layer.output if isinstance(layer, InputLayer) else layer
        else:
            self.layers.append(layer)

    holds_functions = True

    def snapshot(self, copy_of: Callable[[Any], Any]) -> "Pipeline":
        """Give a chain whose functions keep their variables' current values. See `Snapshot`."""
        copied = copy.copy(self)
        copied.layers = [copy_of(layer) for layer in self.layers]
        return copied

    @property
    def unwrapped(self) -> Any:
        return layers.PreprocessingStage([unwrap(layer) for layer in self.layers])

    def _convert(self, inputs: Any) -> Any:
        return inputs

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        return on_tensors(self.unwrapped)(inputs, training=training)

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Adapt each layer on the output of those before it."""
        self.unwrapped.adapt(unwrap(data), steps)

    def save(self, filepath: Any) -> None:
        """Write a file for `dp.layers.load`. Real Keras cannot read it."""
        self.unwrapped.save(filepath)

    def summary(self) -> None:
        """Print the layers and what they have learned."""
        print(self.unwrapped)


class Sequential(Pipeline):
    """A `Pipeline` that first casts numbers: to the dtype of its `Input`, or else to float32.

    >>> Sequential([wrapper_for(layers.Flatten)()])(np.uint8([[7]])).dtype
    tf.float32
    """

    def _convert(self, inputs: Any) -> Any:
        if self.input is not None:
            return _fitted(inputs, self.input)
        first = self.layers[0] if self.layers else None
        is_array = isinstance(inputs, Tensor | np.ndarray)
        if is_array and isinstance(first, Layer) and getattr(first, "kind", None) not in _FOR_IDS:
            return _cast(inputs, unwrap(first.dtype))
        return inputs
