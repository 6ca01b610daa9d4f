"""Three models, trained by plain gradient descent, and the history of their training."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import function_argument, integer, one_of, optional_integer
from datapipe_lib._helpers.progress import progress
from datapipe_lib._helpers.values import warn
from datapipe_lib._helpers.wording import counted
from datapipe_lib.dataset import Dataset, Stage, effects, stage_of
from datapipe_lib.elements import Element, to_array, to_element
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.layers.embedding import Embedding
from datapipe_lib.layers.inputs import batch_of_one, is_row
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.preprocessing_stage import members
from datapipe_lib.layers.saving import Savable
from datapipe_lib.random import generator
from datapipe_lib.training.batches import LabelChanges, each_epoch, limited, split
from datapipe_lib.training.embedding import LearningStage
from datapipe_lib.training.parts import (
    Dense,
    Flatten,
    ReLU,
    Scores,
    cross_entropy,
    log_softmax,
    squared_error,
)

_DIVERGED = 1e9  # times the loss of always answering zero


@dataclass(repr=False)
class History:
    """`history` has a list with one value per epoch for each score, as in Keras.

    >>> pairs = dp.Dataset.from_tensor_slices(([1.0, 2.0], [2.0, 4.0])).batch(1)
    >>> history = dp.training.LinearRegression().fit(pairs, epochs=3, verbose=0)
    >>> history, len(history.history["loss"]), len(history.step_losses)
    (<History: 3 epochs, 6 steps>, 3, 6)
    """

    history: dict[str, list[float]] = field(default_factory=dict)
    step_losses: list[float] = field(default_factory=list)
    epoch_ends: list[int] = field(default_factory=list)

    def end_epoch(self, scores: Scores) -> None:
        """Record the scores of the epoch that has just ended."""
        self.epoch_ends.append(len(self.step_losses))
        for name, score in scores.items():
            self.history.setdefault(name, []).append(score)

    def plot(self, axes: Any = None) -> None:
        """Draw the loss of each step and each epoch: on matplotlib `axes`, or as a new figure.

        >>> History({"loss": [3.0]}, [4.0, 2.0], [2]).plot()
        """
        import matplotlib.pyplot as plt

        on = axes or plt.subplots()[1]
        steps = np.arange(1, len(self.step_losses) + 1)
        on.plot(steps, self.step_losses, color="C0", alpha=0.35, linewidth=1, label="each batch")
        on.plot(self.epoch_ends, self.history["loss"], "o-", color="C0", label="mean of the epoch")
        if "val_loss" in self.history:
            on.plot(self.epoch_ends, self.history["val_loss"], "s--C1", label="validation")
        on.set(xlabel="training step", ylabel="loss", ylim=(0, None))
        on.legend()
        if axes is None:
            plt.show()

    def __repr__(self) -> str:
        epochs, steps = len(self.epoch_ends), len(self.step_losses)
        return f"<History: {counted(epochs, 'epoch')}, {counted(steps, 'step')}>"


def describe_scores(scores: Scores) -> str:
    """Write scores with few digits, since the last ones differ between processors.

    >>> describe_scores({"loss": 0.31415, "val_accuracy": 0.875})
    'loss 0.314, val_accuracy 87.5%'
    """
    return ", ".join(f"{name} {_rounded(name, score)}" for name, score in scores.items())


def _rounded(name: str, score: float) -> str:
    return f"{score:.1%}" if name.endswith("accuracy") else f"{score:#.3g}".removesuffix(".")


class Model(Savable):
    """What the models share. `layers` starts with `front`: a function, a layer or a list of them.

    An embedding in the front is trained with the model. So are the last parts of the front, if
    each has `backward(gradient, learning_rate)`. That method receives the gradient of the loss
    with respect to the part's latest output, and returns the one with respect to its input.

    `save` stores the model with its front, in the file format of layers, for `dp.training.load`.

    >>> pairs = dp.Dataset.from_tensor_slices(([0, 100, 200], [1.0, 3.0, 5.0])).batch(3)
    >>> model = dp.training.LinearRegression(learning_rate=0.3, front=lambda x: x / 100)
    >>> _ = model.fit(pairs, epochs=100, verbose=0)
    >>> model.predict([300]).round(2).tolist()
    [7.0]
    """

    def __init__(
        self, parts: Sequence[Any], num_classes: int | None, learning_rate: float, front: Any
    ) -> None:
        name = type(self).__name__
        is_number = isinstance(learning_rate, int | float | np.number)
        if not is_number or not 0 < float(learning_rate) < np.inf:
            raise ValueError(
                f"{name}: learning_rate must be a positive number, but it is {learning_rate!r}."
            )
        fronts = [] if front is None else front if isinstance(front, list | tuple) else [front]
        for each in fronts:
            function_argument(name, "front", each)
        if any(isinstance(layer, Embedding) for layer in members(list(fronts))):
            fronts = [LearningStage(fronts)]
        self.layers: list[Any] = [*fronts, Flatten(), *parts]
        self.num_classes: int | None = num_classes
        self.learning_rate: float = float(learning_rate)

    def _loss(
        self, outputs: np.ndarray, labels: np.ndarray, class_weights: Any = None
    ) -> tuple[Scores, np.ndarray]:
        if self.num_classes is None:
            return squared_error(outputs, labels)
        return cross_entropy(outputs, labels, class_weights)

    @property
    def weights(self) -> np.ndarray:
        """The last layer's weights: a row for each input and a column for each output."""
        return self.layers[-1].weights

    @property
    def bias(self) -> np.ndarray:
        """The last layer's bias: a number for each output."""
        return self.layers[-1].bias

    def __call__(self, features: Any, training: bool = False) -> np.ndarray:
        """Give the last layer's outputs for one batch. Random layers act only in `training`."""
        for layer in self.layers:
            if isinstance(layer, Layer):
                features = layer(features, training=training)
            else:
                features = layer(_as_batch(features))
        return features

    def train_step(self, features: Any, labels: Any) -> float:
        """Learn from one batch, and return the loss that it had before.

        >>> model = dp.training.LinearRegression(learning_rate=0.125)
        >>> [model.train_step([1.0], [4.0]) for _ in range(3)]
        [16.0, 4.0, 1.0]
        """
        return self._learn(*split((_as_batch(features), _as_batch(labels))))["loss"]

    def _learn(self, features: Any, labels: np.ndarray, class_weights: Any = None) -> Scores:
        outputs = self(features, training=True)
        scores, gradient = self._loss(outputs, labels, class_weights)
        if not scores["loss"] < _DIVERGED * (1 + np.mean(np.square(labels, dtype=float))):
            raise FloatingPointError(
                "Training has diverged: each step overshoots, and the loss keeps growing. Scale "
                "the features to about -1 to 1, or make a new model with a learning_rate below "
                f"{self.learning_rate:g}."
            )
        for layer in reversed(self.layers):
            if not hasattr(layer, "backward"):
                break
            gradient = layer.backward(gradient, self.learning_rate)
        return scores

    def fit(
        self,
        dataset: Any,
        epochs: int = 1,
        steps_per_epoch: int | None = None,
        validation_data: Any = None,
        validation_steps: int | None = None,
        verbose: int = 1,
        class_weight: Any = None,
    ) -> History:
        """Train on `(features, labels)` batches. An epoch is one pass, or `steps_per_epoch` steps.

        With `steps_per_epoch`, each epoch continues where the last one stopped.
        `verbose` is 0 for silence, 2 for a line after each epoch, and 1 for a progress bar too.
        `class_weight`, such as `{1: 9.0}`, multiplies the training loss of each class's examples.

        >>> pairs = dp.Dataset.from_tensor_slices(([-1.0, 1.0], [0, 1])).batch(2)
        >>> _ = dp.training.SoftmaxRegression(2).fit(pairs, epochs=2)
        Epoch 1/2: loss 0.693, accuracy 50.0%
        Epoch 2/2: loss 0.644, accuracy 100.0%
        """
        length = limited(dataset, steps_per_epoch, "fit", "steps_per_epoch").stage.cardinality
        epochs = integer("fit", "epochs", epochs, minimum=1)
        one_of("fit", "verbose", verbose, [0, 1, 2])
        if validation_data is not None:
            validation_data = limited(
                validation_data, validation_steps, "fit's validation_data", "validation_steps"
            )
        weights, changes = self._class_weights(class_weight), LabelChanges()
        history, length = History(), steps_per_epoch or length
        with (
            closing(each_epoch(Dataset(stage_of(dataset, "fit")), steps_per_epoch)) as coming,
            progress(epochs * length if length > 0 else None, verbose == 1) as (advance, say),
        ):

            def step(features: Any, labels: np.ndarray) -> Scores:
                scores = self._learn(features, labels, weights)
                if self.num_classes and not history.history:
                    changes.add(labels)
                history.step_losses.append(scores["loss"])
                advance()
                return scores

            for epoch in range(1, epochs + 1):
                scores = _mean_scores(step, next(coming))
                if epoch == 1:
                    changes.warn_of_runs()
                if validation_data is not None:
                    scores |= {f"val_{k}": v for k, v in self.evaluate(validation_data).items()}
                history.end_epoch(scores)
                if verbose:
                    say(f"Epoch {epoch}/{epochs}: {describe_scores(scores)}")
        return history

    def _class_weights(self, given: Any) -> np.ndarray | None:
        if given is None:
            return None
        classes = range(self.num_classes or 0)
        by_class = dict(given) if isinstance(given, Mapping) else dict(enumerate(given))
        weights = np.array([by_class.get(each, 1) for each in classes], float)
        if not classes or not by_class.keys() <= set(classes) or not (weights >= 0).all():
            raise ValueError(
                f"fit: class_weight is {given!r:.60}, but it needs a classifier, and a weight of 0 "
                f"or more for some of its {len(classes)} classes, as in {{0: 1.0, 1: 9.0}}."
            )
        return weights

    def evaluate(self, dataset: Any, steps: int | None = None) -> Scores:
        """Give the mean `loss` over all examples, and a classifier's `accuracy`.

        >>> pairs = dp.Dataset.from_tensor_slices(([1.0, 2.0], [1.0, 3.0])).batch(2)
        >>> dp.training.LinearRegression().evaluate(pairs)
        {'loss': 5.0}
        """
        batches = limited(dataset, steps, "evaluate", "steps")
        return _mean_scores(lambda features, labels: self._loss(self(features), labels)[0], batches)

    def predict(self, features: Any, steps: int | None = None) -> np.ndarray:
        """Give a number for each example, or a classifier's row of probabilities.

        `features` is a batch, a DataFrame, or a dataset of batches, whose labels are ignored.
        One row, as a dict, gives one result.

        >>> dp.training.SoftmaxRegression(2).predict([[3.0, 4.0]]).tolist()
        [[0.5, 0.5]]
        """
        if isinstance(self.layers[0], Layer) and hasattr(features, "to_dict"):
            features = self.layers[0].convert(features)  # a pandas Series may be one row
        if is_row(features):
            return self.predict(batch_of_one(features))[0]
        if isinstance(getattr(features, "stage", None), Stage):
            batches = limited(features, steps, "predict", "steps")
            if any(_reshuffles(each.effect) for each in batches.stage.walk()):
                warn(
                    "predict: this dataset is shuffled again in each pass, so the predictions "
                    "will not be in the order of its labels. Predict on data without a shuffle."
                )
            parts = [self(split(b)[0] if isinstance(b, tuple) else b) for b in batches]
            outputs = np.concatenate(parts or [np.zeros((0, len(self.bias)))])
        else:
            outputs = self(features)
        return outputs[:, 0] if self.num_classes is None else np.exp(log_softmax(outputs))

    def get_state(self) -> dict[str, Any]:
        """Give the front, the weights and the settings."""
        end = next(n for n, layer in enumerate(self.layers) if isinstance(layer, Flatten))
        dense = [layer for layer in self.layers[end:] if isinstance(layer, Dense)]
        if not dense[0].weights.size:
            raise FailedPreconditionError("save: the model has no weights yet. Call fit first.")
        front = self.layers[:end]
        return {
            "front": front[0].layers if front and isinstance(front[0], LearningStage) else front,
            "dense": [(layer.weights, layer.bias) for layer in dense],
            "num_classes": self.num_classes,
            "learning_rate": self.learning_rate,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Build the model again from what `get_state` gave."""
        parts: list[Any] = []
        for weights, bias in state["dense"]:
            parts += [ReLU(), Dense(len(bias))]
            parts[-1].weights, parts[-1].bias = weights, bias
        Model.__init__(
            self, parts[1:], state["num_classes"], state["learning_rate"], state["front"]
        )

    def __repr__(self) -> str:
        answer = "a number" if self.num_classes is None else f"one of {self.num_classes} classes"
        return f"<{type(self).__name__}: predicts {answer}>"


def _reshuffles(effect: effects.Effect) -> bool:
    return isinstance(effect, effects.Shuffle | effects.Merge) and effect.reshuffles


def _as_batch(value: Any) -> Element:
    return to_array(value) if isinstance(value, list) else to_element(value)


def _mean_scores(score: Callable[[Any, np.ndarray], Scores], batches: Iterable[Element]) -> Scores:
    totals: Scores = {}
    examples = 0
    for features, labels in map(split, batches):
        for name, mean in score(features, labels).items():
            totals[name] = totals.get(name, 0) + mean * len(labels)
        examples += len(labels)
    if not examples:
        raise InvalidArgumentError(
            "The dataset gave the model no batches. Check its filter, skip and drop_remainder, "
            "and that a generator behind it starts again for each pass."
        )
    return {name: total / examples for name, total in totals.items()}


class LinearRegression(Model):
    """Predicts a number as a weighted sum of the features. The loss is the mean squared error.

    >>> dp.training.LinearRegression()
    <LinearRegression: predicts a number>
    """

    def __init__(self, learning_rate: float = 0.01, *, front: Any = None) -> None:
        super().__init__([Dense(1)], None, learning_rate, front)


class SoftmaxRegression(Model):
    """Gives each class a weighted sum of the features. Labels run from 0 to `num_classes - 1`.

    >>> dp.training.SoftmaxRegression(10)
    <SoftmaxRegression: predicts one of 10 classes>
    """

    def __init__(self, num_classes: int, learning_rate: float = 0.1, *, front: Any = None) -> None:
        classes = integer("SoftmaxRegression", "num_classes", num_classes, minimum=2)
        super().__init__([Dense(classes)], classes, learning_rate, front)


class NeuralNetwork(Model):
    """Has one hidden layer of ReLUs. It predicts a class, or without `num_classes` a number.

    The learning rate is 0.1 for classes and 0.01 for a number, unless given.
    The first weights depend on `seed`, or else on `dp.set_seed`.

    >>> dp.training.NeuralNetwork(10, hidden_units=32, seed=0)
    <NeuralNetwork: predicts one of 10 classes>
    """

    def __init__(
        self,
        num_classes: int | None = None,
        learning_rate: float | None = None,
        *,
        hidden_units: int = 64,
        front: Any = None,
        seed: int | None = None,
    ) -> None:
        num_classes = optional_integer("NeuralNetwork", "num_classes", num_classes, minimum=2)
        if learning_rate is None:
            learning_rate = 0.01 if num_classes is None else 0.1
        units = integer("NeuralNetwork", "hidden_units", hidden_units, minimum=1)
        random = np.random.default_rng(generator().integers(2**63) if seed is None else seed)
        parts = [Dense(units, random), ReLU(), Dense(num_classes or 1)]
        super().__init__(parts, num_classes, learning_rate, front)
