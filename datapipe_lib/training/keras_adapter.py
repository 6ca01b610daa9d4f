"""A dataset as a source of batches for Keras 3."""

from collections.abc import Iterator

# The public PyDataset must know its length and serve any index, which a stream cannot.
from keras.src.trainers.data_adapters.generator_data_adapter import GeneratorDataAdapter

from datapipe_lib.dataset import Dataset, Look, Stage
from datapipe_lib.dataset.threads import look_ahead
from datapipe_lib.elements import Element, describe_spec, flatten, spec_of
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.training.plain import plain


class KerasBatches(GeneratorDataAdapter):
    """Keras's adapter for a generator, with a new generator each time Keras starts over."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(_for_keras(batch) for batch in Look().at(stage))  # it peeks at the shapes
        self.stage = stage
        self.generator = self._one_pass

    def _one_pass(self) -> Iterator[Element]:
        # Keras stops at the last batch. Reading one further lets a cache see that its pass ended.
        yield from look_ahead(map(_for_keras, Dataset(self.stage)), 1)

    @property
    def num_batches(self) -> int | None:
        return self.stage.cardinality if self.stage.cardinality >= 0 else None


def _for_keras(batch: Element) -> Element:
    batch = plain(batch)
    sizes = {getattr(leaf, "shape", ())[:1] for leaf in flatten(batch)}
    if () in sizes or len(sizes) > 1:
        raise InvalidArgumentError(
            f"for_keras: {describe_spec(spec_of(batch))} is not a batch. "
            "Add .batch(32) to the dataset."
        )
    return batch if isinstance(batch, tuple) else (batch,)
