"""`dp.watch` takes any dataset, and finds a face for any element."""

import json

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.compat import tf

Dataset = dp.Dataset
SOURCES = {
    "binary": lambda: Dataset.from_tensor_slices([b"\xff\x00", b"", "数 $x$".encode()]),
    "bools": lambda: Dataset.from_tensor_slices([True, True, False]),
    "empty": lambda: Dataset.range(0),
    "empty_rows": lambda: Dataset.from_tensor_slices(np.zeros((3, 0, 4))),
    "floats": lambda: Dataset.from_tensor_slices([np.nan, -np.inf, 1e-9]),
    "generator": lambda: Dataset.from_generator(lambda: iter([1, 2, 3])),
    "nested": lambda: Dataset.from_tensor_slices(({k: [1, 2, 3] for k in "abcde"}, list("xyz"))),
    "photos": lambda: Dataset.from_tensor_slices(np.full((3, 90, 60, 3), 0.5)),
    "ragged": lambda: Dataset.from_tensor_slices(dp.RaggedTensor.from_rows([[[1], []], [[2, 3]]])),
    "sparse": lambda: Dataset.from_tensor_slices(dp.SparseTensor([[0, 1]], [5], [3, 4])),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SOURCES)
def test_every_kind_of_element_is_drawn(name):
    source = SOURCES[name]().shuffle(2, seed=1)
    for dataset in (source.batch(2).map(lambda *parts: parts), source.window(2)):
        player = dp.watch(dataset)
        ending = json.loads(player.recording)["steps"][-1]["caption"]
        assert ending.startswith(f"The end: your loop received {len(list(dataset))} ")
    assert player._repr_mimebundle_()["image/png"]


def test_a_batch_of_digits_shows_each_image_beside_its_label():
    images, labels = dp.catalog.load_arrays("mnist")[0]
    player = dp.watch(Dataset.from_tensor_slices((images[:10], labels[:10])).batch(10))
    recording = json.loads(player.recording)
    batch = recording["tokens"][-1]
    assert [cell[1:] for cell in batch["cells"]] == [
        [{"image": n}, str(labels[n])] for n in range(8)
    ]
    assert (batch["rest"], len(recording["images"])) == (2, 10)


def test_tensorflows_spelling_can_be_watched():
    player = dp.watch(tf.data.Dataset.range(4).window(2).flat_map(lambda w: w.batch(2)))
    assert player.trace.steps[-1].caption == "The end: your loop received 2 elements."


def test_the_repr_names_branches():
    pairs = Dataset.zip(Dataset.range(3).map(abs), Dataset.range(2)).batch(2)
    assert repr(dp.watch(pairs)) == "Player: zip(range(3).map(abs), range(2)).batch(2)"


@pytest.mark.parametrize("options", [{"steps": 0}, {"steps": 10**6}, {"epochs": 0}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=f"watch: {next(iter(options))}"):
        dp.watch(Dataset.range(3), **options)


def test_only_a_dataset_can_be_watched():
    with pytest.raises(TypeError, match="watch: expected a Dataset"):
        dp.watch([1, 2])
