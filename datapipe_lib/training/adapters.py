"""Hand a dataset to Keras or PyTorch.

Both are optional and slow to import, so each adapter's class is made where it is asked for.
"""

import inspect
import random
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import cloudpickle
import numpy as np

from datapipe_lib._helpers.optional import optional_module
from datapipe_lib.dataset import Dataset, DryRun, Run, Stage, effects, stage_of
from datapipe_lib.dataset.stage import Memory
from datapipe_lib.dataset.threads import look_ahead
from datapipe_lib.elements import (
    Element,
    RaggedTensor,
    SparseTensor,
    describe_spec,
    flatten,
    map_structure,
    spec_of,
)
from datapipe_lib.errors import InvalidArgumentError


def for_keras(dataset: Any) -> Any:
    """Wrap a dataset of batches for a Keras 3 model's `fit`, `evaluate` and `predict`.

    Each epoch is a new pass, so `shuffle` gives a new order. Labels and weights go into the
    batches: `fit` refuses `y`, `sample_weight` and `class_weight`. It needs the `keras` extra.

    >>> batches = dp.Dataset.from_tensor_slices(([1.0, 2.0], [2.0, 4.0])).shuffle(2).batch(1)
    >>> model.fit(dp.training.for_keras(batches), epochs=3)  # doctest: +SKIP
    """
    stage = stage_of(dataset, "for_keras")
    optional_module("keras", "keras", "for_keras")
    # The public PyDataset must know its length and serve any index, which a stream cannot.
    from keras.src.trainers.data_adapters.generator_data_adapter import GeneratorDataAdapter

    def one_pass() -> Iterator[Element]:
        # Keras stops at the last batch. Reading one further lets a cache see that its pass ended.
        yield from look_ahead(map(_keras_batch, Dataset(stage)), 1)

    class KerasBatches(GeneratorDataAdapter):
        def __init__(self) -> None:
            super().__init__(
                _keras_batch(each) for each in DryRun().at(stage)
            )  # it peeks at shapes
            self.generator = one_pass  # called whenever Keras starts over

        @property
        def num_batches(self) -> int | None:
            # Keras drops fit's other arguments without a word. They are to be seen only here, in
            # the variables of the function that asks.
            _refuse_dropped_arguments(inspect.currentframe().f_back.f_locals)  # type: ignore[union-attr]
            return stage.cardinality if stage.cardinality >= 0 else None

    return KerasBatches()


def for_torch(dataset: Any) -> Any:
    """Wrap a dataset for `torch.utils.data.DataLoader`. Pass that `batch_size=None` for batches.

    Each epoch is a new pass, which the loader's workers share out. It needs the `torch` extra.

    >>> batches = dp.Dataset.from_tensor_slices(([1.0, 2.0], [2.0, 4.0])).shuffle(2).batch(1)
    >>> loader = DataLoader(dp.training.for_torch(batches), batch_size=None)  # doctest: +SKIP
    """
    whole = Dataset(stage_of(dataset, "for_torch"))
    optional_module("torch", "torch", "for_torch")
    from torch.utils.data import IterableDataset, get_worker_info

    class TorchElements(IterableDataset):
        epochs_here = 0

        def __iter__(self) -> Iterator[Element]:
            stage, worker = whole.stage, get_worker_info()
            if worker is not None:
                # New workers get a fresh copy of this object and a new common seed.
                # Persistent ones keep both, and so they count.
                self.epochs_here += 1
                epoch = (worker.seed - worker.id) % 2**64 + self.epochs_here * 2**64
                stage = share_of(stage, worker.id, worker.num_workers, epoch)
            return (map_structure(_plain, element) for element in Dataset(stage))

        def __len__(self) -> int:
            return len(whole)

        def __reduce__(self) -> tuple[Any, ...]:
            # Workers that are not forked receive a pickle, and plain pickle cannot send a lambda.
            return _received, (cloudpickle.dumps(whole),)

    return TorchElements()


def _received(pickled: bytes) -> Any:
    return for_torch(cloudpickle.loads(pickled))


def _refuse_dropped_arguments(given: Mapping[str, Any]) -> None:
    for name in ("y", "sample_weight", "class_weight"):
        if "steps_per_epoch" in given and given.get(name) is not None:
            raise ValueError(
                f"for_keras: Keras would ignore {name}= beside a dataset. Give it batches of "
                "(features, labels, weights), as in batches.map(lambda x, y: (x, y, weights[y])), "
                "where weights is an array with a number for each class."
            )


def _keras_batch(element: Element) -> Element:
    batch = map_structure(_plain, element)
    sizes = {getattr(leaf, "shape", ())[:1] for leaf in flatten(batch)}
    if () in sizes or len(sizes) > 1:
        raise InvalidArgumentError(
            f"for_keras: {describe_spec(spec_of(batch))} is not a batch. "
            "Add .batch(32) to the dataset."
        )
    return batch if isinstance(batch, tuple) else (batch,)


def _plain(leaf: Any) -> Any:
    if isinstance(leaf, SparseTensor):
        return leaf.to_dense()
    if isinstance(leaf, RaggedTensor):
        return leaf.to_tensor()
    # PyTorch refuses the negative strides of a flipped image, and warns of read-only memory.
    return np.array(leaf, order="C") if isinstance(leaf, np.ndarray) else leaf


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
