"""Give a dataset to PyTorch, and share a pass between its worker processes."""

import random
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import cloudpickle
import numpy as np

from datapipe_lib._helpers.optional import optional_module
from datapipe_lib.dataset import Dataset, Run, Stage, effects, stage_of
from datapipe_lib.dataset.stage import Memory
from datapipe_lib.elements import Element, map_structure
from datapipe_lib.training.batches import as_dense


def for_torch(dataset: Any) -> Any:
    """Wrap a dataset for `torch.utils.data.DataLoader`. Pass that `batch_size=None` for batches.

    Each epoch is a new pass, which is divided among the workers. It needs the `torch` extra.

    >>> batches = dp.Dataset.from_tensor_slices(([1.0, 2.0], [2.0, 4.0])).shuffle(2).batch(1)
    >>> loader = DataLoader(dp.training.for_torch(batches), batch_size=None)  # doctest: +SKIP
    """
    full = Dataset(stage_of(dataset, "for_torch"))
    optional_module("torch", "torch", "for_torch")
    from torch.utils.data import IterableDataset, get_worker_info

    class TorchElements(IterableDataset):
        epochs_here = 0

        def __iter__(self) -> Iterator[Element]:
            stage, worker = full.stage, get_worker_info()
            if worker is not None:
                # New workers get a fresh copy of this object and a new common seed.
                # Persistent ones keep both, and so they count.
                self.epochs_here += 1
                epoch = (worker.seed - worker.id) % 2**64 + self.epochs_here * 2**64
                stage = share_of(stage, worker.id, worker.num_workers, epoch)
            return (map_structure(as_dense, element) for element in Dataset(stage))

        def __len__(self) -> int:
            return len(full)

        def __reduce__(self) -> tuple[Any, ...]:
            # Workers that are not forked receive a pickle, and plain pickle cannot send a lambda.
            return _received, (cloudpickle.dumps(full),)

    return TorchElements()


def _received(pickled: bytes) -> Any:
    return for_torch(cloudpickle.loads(pickled))


def share_of(stage: Stage, worker: int, workers: int, epoch: int) -> Stage:
    """Build one worker's share of a pass. Workers that are given the same `epoch` agree on it.

    The elements are divided before any last `map` and `batch` stages, so those run only once for
    each. Every worker runs all the earlier stages. This sets the pass counts of `stage`.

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
            return Stage(
                "share", {}, lambda run: _own_blocks(run, block, worker, workers), (stage,)
            )
        # Each worker numbers its elements from 0, so it needs random numbers of its own.
        return replace(stage, inputs=(share(stage.inputs[0], block),), memory=Memory(own[worker]))

    return share(stage, 1)


def _set_passes(stage: Stage, passes: int) -> None:
    stage.memory.passes = passes
    for each in stage.inputs:
        # One worker's cache may be full while another's is not, and both must give the same.
        _set_passes(each, 0 if isinstance(stage.effect, effects.Cache) else passes)


def _own_blocks(run: Run, block: int, worker: int, workers: int) -> Iterator[Element]:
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
