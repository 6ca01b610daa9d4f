"""A small-scale copy of a long pipeline, in which a sample sees the data from end to end."""

from dataclasses import replace

import numpy as np

from datapipe_lib.dataset import UNKNOWN_CARDINALITY, Stage
from datapipe_lib.dataset.shuffling import shuffle_stage
from datapipe_lib.elements import Element, map_structure

_KEEPING_ORDER = ("map", "filter", "zip", "concatenate")


def miniature(stage: Stage, scale: int) -> Stage | None:
    """Keep one row in `scale` of each source, and shrink each shuffle's buffer to match.

    Only data in memory can be read like that, so for anything else there is no miniature.

    >>> small = miniature(dp.Dataset.range(1000).shuffle(50).stage, 10)
    >>> small.arguments["buffer_size"], len(list(dp.Dataset(small)))
    (5, 100)
    """
    if stage.name in ("from_tensor_slices", "range"):
        return _thinned(stage, scale)
    inputs = [small for each in stage.inputs if (small := miniature(each, scale))]
    if not inputs or len(inputs) < len(stage.inputs):
        return None
    if stage.name in ("cache", "prefetch", "repeat"):
        return inputs[0]
    if stage.name == "shuffle":
        size = stage.arguments["buffer_size"]
        return shuffle_stage(
            inputs[0], max(size // scale, 1) if size else UNKNOWN_CARDINALITY, 0, True
        )
    if stage.name in _KEEPING_ORDER:
        return replace(stage, inputs=tuple(inputs), cardinality=UNKNOWN_CARDINALITY)
    return None


def _thinned(source: Stage, scale: int) -> Stage:
    # A row at random from each stretch, since every tenth row of ten labels in turn is one label.
    starts = np.arange(source.cardinality // scale) * scale
    rows = (starts + np.random.default_rng(0).integers(scale, size=len(starts))).tolist()

    def element(row: int) -> Element:
        if source.name == "range":
            return source.spec.dtype.type(source.arguments["numbers"][row])
        return map_structure(lambda column: column[row], source.arguments["tensors"])

    return Stage("thinned", {}, lambda run: (element(row) for row in rows))
