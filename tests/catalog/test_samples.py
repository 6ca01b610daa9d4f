import matplotlib.pyplot as plt
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.elements import describe_spec, spec_of

IMAGES = "{image: uint8[28, 28, 1], label: int64}"


@pytest.mark.parametrize(
    ("name", "spec", "sizes", "is_sample"),
    [
        ("mnist", IMAGES, {"train": 4000, "test": 1000}, True),
        ("fashion_mnist", IMAGES, {"train": 5000, "test": 1000}, True),
        ("imdb_reviews", "{label: int64, text: string}", {"train": 4000, "test": 1000}, True),
        ("iris", "{features: float32[4], label: int64}", {"train": 150}, False),
    ],
)
def test_samples_load_without_files(data_dir, name, spec, sizes, is_sample):
    splits, info = dp.catalog.load(name, with_info=True, download=False)
    assert {split: sum(1 for _ in dataset) for split, dataset in splits.items()} == sizes
    assert {split: each.num_examples for split, each in info.splits.items()} == sizes
    assert describe_spec(splits["train"].element_spec) == spec
    assert spec_of(next(iter(splits["train"]))) == splits["train"].element_spec
    assert info.is_sample == ("SAMPLE" in repr(info)) == is_sample
    assert ("SAMPLE" in info._repr_html_()) == is_sample
    assert info.citation and not data_dir.exists()


def test_housing_is_whole_and_keeps_its_gaps():
    features, prices = dp.catalog.load(
        "california_housing", split="train", as_supervised=True, batch_size=-1, full=True
    )
    assert prices.shape == (20640,) and prices.dtype == np.float32
    assert np.isnan(features["total_bedrooms"]).sum() == 207
    assert len(features) == 9 and len(set(features["ocean_proximity"])) == 5


def test_a_slice_of_sorted_data_has_every_class():
    valid = dp.catalog.load("iris", split="train[90%:]", batch_size=-1)
    assert set(valid["label"]) == {0, 1, 2}


def test_labels_stay_with_their_images():
    (images, labels), _ = dp.catalog.load_arrays("mnist")
    label_of = {image.tobytes(): label for image, label in zip(images, labels, strict=True)}
    pairs = dp.catalog.load("mnist", split="train", as_supervised=True)
    assert all(label_of[image.tobytes()] == label for image, label in pairs)


def test_an_epoch_cannot_spoil_the_next():
    flowers = dp.catalog.load("iris", split="train")
    first = next(iter(flowers))
    with pytest.raises(ValueError, match="read-only"):
        first.pop("features")[0] = 0
    assert "features" in next(iter(flowers))


def test_requests_keep_their_structure():
    parts = dp.catalog.load("mnist", split={"a": "test", "b": ("train[:7]",)}, batch_size=4)
    assert (len(parts["a"]), len(parts["b"][0])) == (250, 2)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("mnits", {}, dp.errors.NotFoundError, "Choose from california_housing"),
        ("cifar10", {}, dp.errors.FailedPreconditionError, r"full=True .* \(170 MB\)"),
        ("mnist", {"full": True, "download": False}, dp.errors.FailedPreconditionError, "not prep"),
        ("iris", {"split": "test"}, ValueError, "Choose from train"),
        ("iris", {"split": "train[5:5]"}, ValueError, "holds no examples"),
        ("iris", {"batch_size": 0}, ValueError, "at least 1"),
    ],
)
def test_mistakes_are_explained(name, options, error, message):
    with pytest.raises(error, match=message):
        dp.catalog.load(name, **options)


@pytest.mark.parametrize("options", [{}, {"as_supervised": True, "batch_size": 4}])
def test_show_examples_names_the_classes(options):
    plain, info = dp.catalog.load("fashion_mnist", split="test", with_info=True)
    labels = [example["label"] for example in plain.take(9)]
    figure = dp.catalog.show_examples(info, dp.catalog.load("fashion_mnist", **options)["test"])
    titles = [axes.get_title() for axes in figure.axes]
    assert titles == [f"{info.features['label'].names[label]} ({label})" for label in labels]
    plt.close(figure)


def test_a_table_shows_pictures_and_keeps_text_as_text():
    features = {
        "<i>": dp.catalog.Text(),
        "image": dp.catalog.Image(),
        "label": dp.catalog.ClassLabel(names=["<b>"]),
    }
    row = {"<i>": "</script>é", "image": np.zeros((300, 2, 3), np.uint8), "label": 0}
    dp.catalog.register("odd", lambda: {"train": [row]}, features=features, description="<u>")
    dataset, info = dp.catalog.load("odd", split="train", with_info=True)
    table = dp.catalog.as_dataframe(dataset, info)
    page = table._repr_html_() + info._repr_html_()
    assert table.shape == (1, 3) and table["label"][0] == 0
    assert "<img" in page and "&lt;/script&gt;é" in page and "&lt;b&gt; (0)" in page
    assert not any(tag in page for tag in ["<i>", "<b>", "<u>", "</script>"])
    with pytest.raises(ValueError, match="repeats for ever"):
        dp.catalog.as_dataframe(dataset.repeat())


def test_the_missing_values_of_the_flights_are_nan_or_empty_text():
    flights = dp.catalog.load("flights", split="train", batch_size=-1)
    assert np.isnan(flights["arr_delay"]).any()
    assert b"" in set(flights["tailnum"]) and b"NA" not in set(flights["tailnum"])
