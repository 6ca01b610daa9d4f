"""Give a dataset to a Keras model. Keras is optional, so the adapter's class is made on demand."""

import inspect
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from typing import Any

from datapipe_lib._helpers.optional import optional_module
from datapipe_lib.dataset import Dataset, Stage, effects, stage_of
from datapipe_lib.dataset.threads import look_ahead
from datapipe_lib.elements import STRING, Element, describe_spec, flatten, map_structure, spec_of
from datapipe_lib.elements.specs import TensorSpec, common_spec
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.training.batches import as_dense

_SAMPLED = 8  # batches that show the shapes. Keras reads fewer than this to build a model.


def for_keras(dataset: Any) -> Any:
    """Wrap a dataset of batches for a Keras 3 model's `fit`, `evaluate` and `predict`.

    Each epoch is a new pass, so `shuffle` gives a new order. Labels and weights go into the
    batches: `fit` refuses `y`, `sample_weight` and `class_weight`. It needs the `keras` extra.

    >>> batches = dp.Dataset.from_tensor_slices(([1.0, 2.0], [2.0, 4.0])).shuffle(2).batch(1)
    >>> model.fit(dp.training.for_keras(batches), epochs=3)  # doctest: +SKIP
    """
    stage = stage_of(dataset, "for_keras")
    optional_module("keras", "keras", "for_keras")
    # Nothing public will do: a PyDataset of unknown length cannot end an epoch, and a generator
    # can be read only once.
    from keras.src.trainers.data_adapters.generator_data_adapter import GeneratorDataAdapter

    passes = _Passes(stage)

    class KerasBatches(GeneratorDataAdapter):
        def __init__(self) -> None:
            super().__init__(batch for batch in passes.sample)
            self.generator = passes.start  # called whenever Keras starts again

        def get_tf_dataset(self) -> Any:
            import tensorflow as tf

            def converted(spec: TensorSpec) -> Any:
                return tf.TensorSpec(spec.shape, "string" if spec.dtype == STRING else spec.dtype)

            signature = map_structure(converted, _signature(stage, passes.sample))
            return tf.data.Dataset.from_generator(passes.start, output_signature=signature)

        @property
        def num_batches(self) -> int | None:
            # Keras would silently ignore fit's other arguments. Only its own variables show them.
            _refuse_ignored(inspect.currentframe().f_back.f_locals)  # type: ignore[union-attr]
            return stage.cardinality if stage.cardinality >= 0 else None

    return KerasBatches()


class _Passes:
    """Starts passes over a dataset. Batches that were only sampled are given again, not lost."""

    def __init__(self, stage: Stage) -> None:
        self.dataset = Dataset(stage)
        first = self._new_pass()
        self.sample = list(islice(first, _SAMPLED))
        self.rest: Iterator[Element] | None = first  # until someone reads past the sample

    def start(self) -> Iterator[Element]:
        if self.rest is None:
            yield from self._new_pass()
            return
        for number, batch in enumerate(self.sample, 1):
            if number == len(self.sample):  # Keras does not ask for more after the last batch
                rest, self.rest = self.rest or iter(()), None
                yield from chain([batch], rest)
            else:
                yield batch

    def _new_pass(self) -> Iterator[Element]:
        # Reading one batch further than Keras does lets a cache see that its pass has ended.
        return look_ahead(map(_checked_batch, self.dataset), 1)


def _signature(stage: Stage, sample: list[Element]) -> Element:
    """Say which sizes may vary. The TensorFlow backend compiles the model for the others."""
    spec = reduce(common_spec, map(spec_of, sample))
    varies = any(None in leaf.shape[1:] for leaf in flatten(spec))
    is_padded = any(isinstance(s.effect, effects.Batch) and s.effect.pads for s in stage.walk())
    free_axes = 2 if is_padded and not varies else 1

    def freed(leaf: TensorSpec) -> TensorSpec:
        sizes = [None if i < free_axes else n for i, n in enumerate(leaf.shape or ())]
        return TensorSpec(sizes, leaf.dtype)

    return map_structure(freed, spec)


def _refuse_ignored(given: dict[str, Any]) -> None:
    for name in ("y", "sample_weight", "class_weight"):
        if "steps_per_epoch" in given and given.get(name) is not None:
            raise ValueError(
                f"for_keras: Keras would ignore {name}= beside a dataset. Give it batches of "
                "(features, labels, weights), as in batches.map(lambda x, y: (x, y, weights[y])), "
                "where weights is an array with a number for each class."
            )


def _checked_batch(element: Element) -> Element:
    batch = map_structure(as_dense, element)
    sizes = {getattr(leaf, "shape", ())[:1] for leaf in flatten(batch)}
    if () in sizes or len(sizes) > 1:
        raise InvalidArgumentError(
            f"for_keras: {describe_spec(spec_of(batch))} is not a batch. "
            "Add .batch(32) to the dataset."
        )
    return batch if isinstance(batch, tuple) else (batch,)
