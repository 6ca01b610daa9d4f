"""Let processes that each hold a copy of a dataset give one pass between them."""

import random
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from datapipe_lib.dataset import Run, Stage, effects
from datapipe_lib.dataset.stage import Memory
from datapipe_lib.elements import Element


def share_of(stage: Stage, worker: int, workers: int, epoch: int) -> Stage:
    """Build one worker's share of a pass. Workers that are given the same `epoch` agree on it.

    The elements are dealt out before any last `map` and `batch` stages, which so run only once for
    each. Every worker runs all the stages before those. This sets the pass counts of `stage`.

    >>> stage = dp.Dataset.range(9).batch(2).stage
    >>> print(*dp.Dataset(share_of(stage, worker=1, workers=2, epoch=0)))
    [2 3] [6 7]
    """
    common, *own = np.random.default_rng(epoch).integers(2**48, size=1 + workers).tolist()

    def share(stage: Stage, block: int) -> Stage:
        if isinstance(stage.effect, effects.Batch) and stage.effect.size:
            block *= stage.effect.size
        elif not isinstance(stage.effect, effects.Map | effects.Prefetch):
            _set_passes(stage, common)
            return Stage("share", {}, lambda run: _deal(run, block, worker, workers), (stage,))
        # Each worker numbers its elements from 0, so it needs random numbers of its own.
        return replace(stage, inputs=(share(stage.inputs[0], block),), memory=Memory(own[worker]))

    return share(stage, 1)


def _set_passes(stage: Stage, passes: int) -> None:
    stage.memory.passes = passes
    for each in stage.inputs:
        # One worker's cache may be full while another's is not, and both must give the same.
        _set_passes(each, 0 if isinstance(stage.effect, effects.Cache) else passes)


def _deal(run: Run, block: int, worker: int, workers: int) -> Iterator[Element]:
    elements, before = run.input(), _global_random_state()
    first = list(islice(elements, 1))
    if workers > 1 and _global_random_state() != before:
        warnings.warn(
            "The dataset draws from np.random or random, which differ in each worker. If that "
            "decides which elements come, or their order, some are lost and some come twice. "
            "Draw from dp.random.generator() instead.",
            stacklevel=1,
        )
    for number, element in enumerate(chain(first, elements)):
        if number // block % workers == worker:
            yield element


def _global_random_state() -> str:
    return repr((random.getstate(), np.random.get_state()))
