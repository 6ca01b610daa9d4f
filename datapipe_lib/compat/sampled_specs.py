"""Learn the spec of a dataset's elements from the first few, where a `map` has hidden it."""

import dataclasses
import io
from contextlib import closing, redirect_stderr, redirect_stdout
from functools import reduce
from itertools import chain, islice, repeat
from typing import Any

from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import UNKNOWN, TensorSpec, flatten, map_structure, spec_of
from datapipe_lib.elements.specs import common_spec

_SAMPLE_SIZE = 16
_BUDGET = 20_000  # elements from all stages together


def sampled_spec(stage: Stage) -> Any:
    """Give the spec of a stage. A size counts as known if all sampled elements agree on it.

    It stays unknown if reading elements could have an effect that the user would notice.

    >>> sampled_spec(dp.Dataset.range(9).map(lambda x: np.zeros((2, x))).stage)
    TensorSpec(shape=(2, None), dtype=float64)
    """
    if all(leaf is not UNKNOWN for leaf in flatten(stage.spec)):
        return stage.spec
    if not all(map(_is_safe_to_read, stage.walk())):
        return stage.spec
    silence = io.StringIO()
    elements = DryRun(budget=_BUDGET).at(_without_buffers(stage))
    with redirect_stdout(silence), redirect_stderr(silence), closing(elements):
        try:
            common = reduce(common_spec, map(spec_of, islice(elements, _SAMPLE_SIZE)))
        except Exception:  # there is no element, or an error that the real pass will report
            return stage.spec
    varying = _varying_batch_axes(stage)
    return map_structure(lambda leaf: _without_sizes(leaf, varying), common)


def _is_safe_to_read(stage: Stage) -> bool:
    effect = stage.effect
    if isinstance(effect, effects.Generate):
        return False  # it may give its values only once
    functions = [value for value in stage.arguments.values() if callable(value)]
    return not any(getattr(function, "has_side_effects", False) for function in functions)


def _without_buffers(stage: Stage) -> Stage:
    """Leave out the stages that would read far ahead and do not change an element."""
    if isinstance(stage.effect, effects.Shuffle | effects.Cache | effects.Prefetch):
        return _without_buffers(stage.inputs[0])
    return dataclasses.replace(stage, inputs=tuple(map(_without_buffers, stage.inputs)))


def _varying_batch_axes(stage: Stage) -> list[bool]:
    """For each batch axis, outermost first, say whether its last batch may be smaller."""
    axes = max(map(_varying_batch_axes, stage.inputs), key=len, default=[])
    if stage.effect.added_axes > 0:
        return [not stage.effect.drops_elements, *axes]
    return axes[1:] if stage.effect.added_axes < 0 else axes


def _without_sizes(spec: Any, varying: list[bool]) -> Any:
    if not isinstance(spec, TensorSpec) or spec.shape is None:
        return spec
    axes = zip(spec.shape, chain(varying, repeat(False)), strict=False)
    return type(spec)([None if varies else size for size, varies in axes], spec.dtype)
