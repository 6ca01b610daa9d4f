import json
import os

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.catalog import ClassLabel, Image, Tensor, Text, builders

FEATURES = {
    "id": Tensor(dtype="int64"),
    "big": Tensor(dtype="uint64"),
    "exact": Tensor([2], "float64"),
    "flag": Tensor(dtype=bool),
    "points": Tensor([None, 2], "int16"),
    "words": Tensor([None], str),
    "text": Text(),
    "photo": Image(),
    "kind": ClassLabel(names=["even", "odd"]),
}


def example(n):
    return {
        "id": n,
        "big": np.uint64(2**64 - 1 - n),
        "exact": [0.1, 1e300],
        "flag": n > 1,
        "points": np.full((n % 3, 2), -n),
        "words": ["é\0"] * (n % 3),
        "text": "",
        "photo": np.full((1 + n % 3, 2, 3), n, np.uint8),
        "kind": ["even", "odd"][n % 2],
    }


def register(rows, features=FEATURES, **details):
    dp.catalog.register("own", lambda: {"train": rows}, features=features, **details)


def test_every_feature_survives_the_disk():
    register([example(n) for n in range(4)])
    in_memory = list(dp.catalog.load("own", split="train"))
    register([example(n) for n in range(4)], version="1.0.0")
    on_disk = dp.catalog.load("own", split="train")
    for one, other in zip(in_memory, on_disk, strict=True):
        assert repr(one) == repr(other) and one["exact"].tolist() == [0.1, 1e300]
    assert dp.catalog.load("own", split="train", batch_size=-1)["photo"].shape == (4, 3, 2, 3)


def test_only_a_version_keeps_old_examples():
    def count(rows, **details):
        register([example(n) for n in range(rows)], **details)
        return len(dp.catalog.load("own", split="train"))

    assert [count(2), count(3)] == [2, 3]
    assert [count(2, version="1"), count(3, version="1"), count(3, version="2")] == [2, 2, 3]
    with pytest.raises(dp.errors.FailedPreconditionError, match="new version"):
        count(3, version="2", features=FEATURES | {"kind": ClassLabel(names=["odd", "even"])})


def test_shuffle_files_moves_whole_shards(monkeypatch):
    monkeypatch.setattr(builders, "SHARD_BYTES", 200)
    register([{"id": n} for n in range(60)], {"id": FEATURES["id"]}, version="1")
    dp.set_seed(0)
    plain, info = dp.catalog.load("own", split="train", with_info=True)
    mixed = dp.catalog.load("own", split="train", shuffle_files=True)
    fixed, first, second = ([int(x["id"]) for x in each] for each in (plain, mixed, mixed))
    assert fixed != first != second and sorted(first) == sorted(second) == list(range(60))
    start, length = first.index(fixed[0]), info.splits["train"].shard_lengths[0]
    assert first[start : start + length] == fixed[:length]


def test_a_manifest_that_is_damaged_or_newer_is_refused(data_dir):
    register([example(0)], version="1")
    manifest = dp.catalog.load("own", with_info=True)[1].data_dir / "dataset_info.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": 2}))
    with pytest.raises(dp.errors.UnimplementedError, match="Upgrade"):
        dp.catalog.load("own")
    manifest.write_text("{")
    with pytest.raises(dp.errors.DataLossError, match="Delete it"):
        dp.catalog.load("own")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": 1.5}, "example 1, feature 'id': 1.5 would change"),
        ({"kind": "prime"}, "no class is called 'prime'"),
        ({"kind": 2}, "classes are 0 to 1"),
        ({"photo": np.zeros((2, 2))}, r"expected the shape \(None, None, 3\)"),
        ({"photo": np.full((2, 2, 3), 0.5)}, "would change as uint8"),
        ({"text": None}, "missing value"),
        ({"extra": 1}, "expected a dict with the keys"),
    ],
)
def test_a_bad_example_is_named(change, message):
    register([example(0), example(1) | change])
    with pytest.raises(dp.errors.InvalidArgumentError, match=message):
        dp.catalog.load("own")


@pytest.mark.parametrize(
    "change",
    [{"name": "../up"}, {"name": "mnist"}, {"version": "../1"}, {"supervised_keys": ("x", "id")}],
)
def test_a_bad_registration_fails_at_once(change):
    with pytest.raises(ValueError, match="register"):
        dp.catalog.register(**{"name": "own", "examples": dict, "features": FEATURES} | change)


def folder_of(root, *names):
    for name in names:
        dp.io.write_file(root / name, dp.io.encode_png(np.full((2, 3, 1), len(name), np.uint8)))
    return root


@pytest.mark.parametrize("version", [None, "1.0.0"])
def test_an_image_folder_as_people_save_it(tmp_path, version):
    images = ["train/1.PNG", "bus/a.jpeg", os.fsdecode("bus/2024/é.png".encode())]
    clutter = ["bus/._a.jpeg", ".ipynb_checkpoints/a.png", "bus/Thumbs.db", "LICENSE.txt"]
    root = folder_of(tmp_path / "vehicles [new]", *images, *clutter)
    dp.catalog.register_image_folder("vehicles", root, version=version)
    pairs, info = dp.catalog.load("vehicles", split="train", as_supervised=True, with_info=True)
    assert info.features["label"].names == ["bus", "train"]
    assert sorted((image[0, 0].tolist(), label) for image, label in pairs) == sorted(
        ([len(name)] * 3, name.startswith("train")) for name in images
    )


def test_an_image_folder_with_splits(tmp_path):
    root = folder_of(tmp_path / "pets", "train/cat/1.png", "train/dog/1.png", "val/dog/1.png")
    dp.catalog.register_image_folder("pets", root, shape=(2, 3, 1))
    splits = dp.catalog.load("pets", batch_size=-1)
    assert splits["val"]["label"].tolist() == [1] and splits["train"]["image"].shape == (2, 2, 3, 1)


def test_problems_in_an_image_folder_are_named(tmp_path):
    with pytest.raises(dp.errors.NotFoundError, match="is not a folder"):
        dp.catalog.register_image_folder("pets", tmp_path / "pets")
    root = folder_of(tmp_path / "pets", "cat/1.png", "cat/2.HEIC")
    (root / "cat/3.jpg").write_bytes(b"<html>")
    with pytest.warns(UserWarning, match="Left out 1 of the images"):
        dp.catalog.register_image_folder("pets", root)
        pets = dp.catalog.load("pets", split="train")
    with pytest.raises(dp.errors.InvalidArgumentError, match=r"3\.jpg"):
        list(pets)
    assert len(list(pets.ignore_errors())) == 1
    with pytest.raises(ValueError, match="has no class"):
        dp.catalog.register_image_folder("loose", folder_of(tmp_path / "loose", "1.png"))
