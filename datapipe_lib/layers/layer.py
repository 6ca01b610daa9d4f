"""The base of every layer: a function of a batch that may first learn something from data."""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import readable
from datapipe_lib.dataset.mapping import function_name
from datapipe_lib.elements import map_structure
from datapipe_lib.layers.inputs import batches, converted
from datapipe_lib.layers.saving import Savable


class Layer(Savable):
    """Subclass this and write `call`. Add `adapt` if the layer learns from a sample of the data.

    Whatever it keeps in attributes shows in its repr, and is saved with it.

    >>> class Center(dp.layers.Layer):
    ...     def adapt(self, data):
    ...         self.mean = np.mean(data, axis=0)
    ...     def call(self, inputs):
    ...         return inputs - self.mean
    >>> center = Center()
    >>> center.adapt([[1.0], [3.0]])
    >>> center, center([[5.0]]).tolist()
    (Center(mean=[2]), [[3.0]])

    To learn from more data than fits in memory, write `new_summary` and `learn` instead of `adapt`.
    """

    name: str | None = None
    built = False

    def __init__(self, name: str | None = None) -> None:
        if name is not None:
            self.name = name

    def __call__(self, inputs: Any, *, training: bool | None = None, **options: Any) -> Any:
        """Convert the inputs and apply the layer. `training` reaches a `call` that asks for it."""
        if hasattr(type(inputs), "element_spec"):
            raise TypeError(
                f"{self._where}: a layer takes one batch, not a whole dataset. "
                "Write dataset.map(layer)."
            )
        inputs = self.convert(inputs)
        if not self.built:
            self.build(map_structure(lambda leaf: getattr(leaf, "shape", ()), inputs))
            self.built = True
        if training is not None and takes_training(type(self).call):
            options["training"] = training
        return self.call(inputs, **options)

    def convert(self, inputs: Any) -> Any:
        """Prepare the inputs for `call`: lists become arrays, text bytes, and float64 float32."""
        return converted(inputs, self._where)

    def build(self, input_shape: Any) -> None:
        """Set up whatever depends on the shape of the inputs. It runs before the first call."""

    def call(self, inputs: Any) -> Any:
        """Compute the outputs for one batch."""
        raise NotImplementedError(f"{self._where} needs a method call(self, inputs).")

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Learn from an array, a pandas column or a dataset, replacing what was learned before."""
        where = f"{self._where}.adapt"
        summary = self.new_summary()
        if summary is None:
            raise ValueError(
                f"{where}: there is nothing to learn, since this layer was given all that it "
                "needs. Just call it."
            )
        seen = False
        for batch in batches(data, steps, where):
            self.update_summary(summary, self.convert(batch))
            seen = True
        if not seen:
            raise ValueError(f"{where}: the data is empty, so there is nothing to learn from.")
        self.learn(summary)

    def new_summary(self) -> Any:
        """Give an empty summary for `adapt` to fill, or `None` if there is nothing to learn."""
        return None

    def update_summary(self, summary: Any, batch: Any) -> None:
        """Add one batch to the summary."""
        summary.update(batch)

    def learn(self, summary: Any) -> None:
        """Keep what `call` needs from the summary of all the data."""
        raise NotImplementedError(f"{self._where} needs a method learn(self, summary).")

    def describe(self) -> dict[str, Any]:
        """Give what the repr shows: learned state, and settings that differ from their defaults."""
        defaults = {p.name: p.default for p in inspect.signature(type(self)).parameters.values()}
        return {
            name: value
            for name, value in self.get_state().items()
            if not name.startswith("_") and name != "built" and value is not None
            if name not in defaults or brief(value) != brief(defaults[name])
        }

    def __repr__(self) -> str:
        shown = [f"{name}={brief(value)}" for name, value in self.describe().items()]
        waiting = ["<not adapted yet>"] if self._needs_adapting() else []
        return f"{type(self).__name__}({', '.join(shown + waiting)})"

    def _needs_adapting(self) -> bool:
        return False

    @property
    def _where(self) -> str:
        return type(self).__name__


@lru_cache(maxsize=256)
def takes_training(function: Any) -> bool:
    """Say whether a function has an argument called `training`.

    >>> takes_training(lambda inputs, training=False: inputs)
    True
    """
    return "training" in inspect.signature(function).parameters


def brief(value: Any) -> str:
    """Write a setting or a learned value in a few characters.

    >>> brief(np.arange(100) / 3), brief([b"cat"]), brief(len)
    ('[0, 0.3333, 0.6667, 1, 1.333, 1.667, ... 100 in all]', "['cat']", 'len')
    """
    if isinstance(value, np.ndarray | np.generic):
        if np.squeeze(value).ndim > 1:
            return f"<array of shape {value.shape}>"
        value = value.ravel().tolist() if value.ndim else value.item()
    if isinstance(value, list):
        shown = value if len(value) <= 10 else value[:6]
        rest = f", ... {len(value):,} in all" if len(shown) < len(value) else ""
        return f"[{', '.join(map(brief, shown))}{rest}]"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    if callable(value) and not isinstance(value, Layer):
        return function_name(value)
    text = repr(readable(value))
    return text if len(text) <= 200 else text[:200] + "..."
