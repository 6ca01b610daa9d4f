"""What `fit` returns: the scores of each epoch, and the loss of each step."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from datapipe_lib._helpers.wording import counted
from datapipe_lib.training.parts import Scores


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
