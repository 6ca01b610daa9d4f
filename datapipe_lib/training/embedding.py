"""Train the embeddings in a model's front: record each layer's call, then go back through them.

The records are kept here and not in the layers, which stay safe to share, to `map` and to save.
"""

from typing import Any, TypeAlias

import numpy as np

from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers import Concatenate, Embedding, Flatten, Layer, PooledEmbedding
from datapipe_lib.layers.inputs import list_of_arrays
from datapipe_lib.layers.preprocessing_stage import PreprocessingStage, flow

Rows: TypeAlias = tuple[np.ndarray, np.ndarray]  # indices into a table, and a gradient for each


def row_gradients(layer: Embedding, inputs: Any, gradient: np.ndarray) -> Rows:
    """Pass the gradient of an embedding's outputs back to the rows that they came from.

    >>> row_gradients(dp.layers.Embedding(3, 1, mask_zero=True), [2, 0], np.ones((2, 1)))
    (array([2], dtype=int32), array([[1.]]))
    """
    ids, gradient = layer.convert(inputs), gradient.reshape(-1, layer.output_dim)
    if isinstance(layer, PooledEmbedding):
        ids, lengths, scales = layer.words(ids)
        return ids, np.repeat(gradient * scales, lengths, axis=0)
    real = (ids.ravel() != 0) | (not layer.mask_zero)
    return ids.ravel()[real], gradient[real]


def summed(uses: list[Rows]) -> Rows:
    """Give each row that was used once, with the sum of its gradients.

    >>> rows, sums = summed([(np.array([2, 1, 2]), np.ones((3, 1)))])
    >>> rows.tolist(), sums.tolist()
    ([1, 2], [[1.0], [2.0]])
    """
    ids, gradients = map(np.concatenate, zip(*uses, strict=True))
    rows, places = np.unique(ids, return_inverse=True)
    return rows, np.column_stack([np.bincount(places, column) for column in gradients.T])


def adagrad(
    table: np.ndarray,
    squares: np.ndarray,
    used: Rows,
    learning_rate: float,
) -> None:
    """Update each used row. Its steps get smaller as its past gradients add up in `squares`.

    One step size for all rows would be too large for common ones and too small for rare ones.

    >>> table, squares = np.zeros((2, 1)), np.array([0.0, 99.0])
    >>> adagrad(table, squares, (np.arange(2), np.ones((2, 1))), learning_rate=1)
    >>> table.round(2).tolist()
    [[-1.0], [-0.1]]
    """
    rows, gradients = used
    squares[rows] += np.square(gradients).sum(axis=1)
    table[rows] -= learning_rate * gradients / np.sqrt(squares[rows, None] + 1e-8)


class LearningStage(PreprocessingStage):
    """A stage with `backward`. After an embedding only `Flatten` and `Concatenate` may come.

    So may a layer with a `backward` of its own, which takes one array and gives one.

    >>> stage = LearningStage([dp.layers.Embedding(2, 1, "zeros")])
    >>> _ = stage([1], training=True)
    >>> stage.backward(np.array([[-4.0]]), learning_rate=0.5)
    >>> stage([0, 1]).tolist()
    [[0.0], [0.5]]
    """

    def __init__(self, layers: Any) -> None:
        super().__init__(layers)
        self._squares: dict[Embedding, np.ndarray] = {}

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        if not training:
            return super().call(inputs, training)
        self._calls: list[tuple[Any, Any, Any]] = []
        self._outputs = flow(self.layers, inputs, self._noted)
        return self._outputs

    def _noted(self, layer: Layer, inputs: Any) -> Any:
        """Call a layer, and note the call if a gradient must come back through it."""
        if isinstance(layer, PreprocessingStage):
            return flow(layer.layers, inputs, self._noted)
        outputs = layer(inputs, training=True)
        part = getattr(layer, "function", layer)  # the stage has made a Lambda of a plain part
        follows = any(leaf is noted for leaf in _leaves(inputs) for *_, noted in self._calls)
        learns = layer.trainable if isinstance(layer, Embedding) else hasattr(part, "backward")
        if follows and not (isinstance(layer, Flatten | Concatenate) or hasattr(part, "backward")):
            raise InvalidArgumentError(
                f"An embedding cannot learn through {layer!r:.60}, which has no backward method. "
                "To average word vectors use PooledEmbedding; to keep them as they are, give the "
                "embedding trainable=False."
            )
        if learns or follows:
            self._calls.append((part, inputs, outputs))
        return outputs

    def backward(self, gradient: np.ndarray, learning_rate: float) -> None:
        """Take the gradient of the loss by the last outputs, and move the embeddings."""
        gradients = {id(self._outputs): gradient}
        uses: dict[Embedding, list[Rows]] = {}  # two columns may share one embedding
        for layer, inputs, outputs in reversed(self._calls):
            if (by_output := gradients.pop(id(outputs), None)) is None:
                continue  # a later dict dropped this column
            if isinstance(layer, Embedding):
                uses.setdefault(layer, []).append(row_gradients(layer, inputs, by_output))
                continue
            shares = _back_through(layer, inputs, by_output, learning_rate)
            for leaf, share in zip(_leaves(inputs), shares, strict=False):
                gradients[id(leaf)] = gradients.get(id(leaf), 0) + share.reshape(np.shape(leaf))
        for layer, used in uses.items():
            if layer not in self._squares:
                self._squares[layer] = np.zeros(layer.input_dim)
            adagrad(layer.embeddings, self._squares[layer], summed(used), learning_rate)

    def save(self, path: Any) -> None:
        """Save the layers as a plain `PreprocessingStage`, without the recorded calls."""
        PreprocessingStage(self.layers).save(path)


def _back_through(layer: Any, inputs: Any, gradient: np.ndarray, rate: float) -> list[np.ndarray]:
    """Give the gradient by each array among a layer's inputs."""
    if hasattr(layer, "backward"):
        by_input = layer.backward(gradient, rate)
        return [] if by_input is None else [by_input]
    if isinstance(layer, Concatenate):
        widths = [part.shape[layer.axis] for part in layer.convert(inputs)]
        return np.split(gradient, np.cumsum(widths)[:-1], layer.axis)
    return [gradient]


def _leaves(inputs: Any) -> list[Any]:
    """List the arrays in the order in which `Concatenate` joins them."""
    return list_of_arrays(inputs, "front") if isinstance(inputs, dict | tuple) else [inputs]
