"""Downloading and preparing, with each real layout served from a loopback port."""

import io
import tarfile
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.catalog import builders
from datapipe_lib.catalog.standard import IDX_FILES
from datapipe_lib.compat import tf

DEBIAN = Path("/usr/share/datasets/fashion-mnist")


def tar_gz(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def idx_files(folder):
    return [(folder / name).read_bytes() for name in IDX_FILES]


def reviews(count=2):
    return {
        f"aclImdb/{folder}/{number}_7.txt": f"{folder} {number}\n".encode()
        for folder in ["test/neg", "test/pos", "train/neg", "train/pos", "train/unsup"]
        for number in range(count)
    } | {"aclImdb/README": b"no review", "aclImdb/train/urls_pos.txt": b"no review"}


@pytest.fixture
def imdb_site(site):
    site.stand_in_for("imdb_reviews", tar_gz(reviews()))
    return site


def load_reviews(**options):
    return dp.catalog.load("imdb_reviews", full=True, batch_size=-1, **options)


def test_idx_layout_gives_shards_that_read_like_the_sample(site, data_dir, monkeypatch):
    monkeypatch.setattr(builders, "SHARD_BYTES", 1 << 20)
    site.stand_in_for("mnist", *idx_files(dp.data_path("mnist")))
    options = {"split": "train[20%:60%]+test[-9:]", "batch_size": -1}
    full, info = dp.catalog.load("mnist", full=True, with_info=True, **options)
    np.testing.assert_equal(full, dp.catalog.load("mnist", **options))
    assert not info.is_sample and "SAMPLE" not in repr(info)
    shards = sorted(info.data_dir.glob("train-*.tfrecord"))
    assert len(shards) == info.splits["train"].num_shards == 4
    assert sum(1 for _ in dp.TFRecordDataset(shards)) == 4000
    assert info.data_dir.is_relative_to(data_dir)


def test_fashion_mnist_layout(site):
    site.stand_in_for("fashion_mnist", *idx_files(dp.data_path("fashion_mnist")))
    options = {"split": "test", "batch_size": -1}
    full, info = dp.catalog.load("fashion_mnist", full=True, with_info=True, **options)
    np.testing.assert_equal(full, dp.catalog.load("fashion_mnist", **options))
    assert len(site.requests) == 4 and not info.is_sample


@pytest.mark.parametrize("name", ["mnist", "fashion_mnist"])
def test_idx_layout_as_arrays(site, name):
    site.stand_in_for(name, *idx_files(dp.data_path(name)))
    arrays = [dp.io.read_idx(dp.data_path(name) / file) for file in IDX_FILES]
    train, test = dp.catalog.load_arrays(name, full=True)
    np.testing.assert_equal([*train, *test], arrays)
    assert len(site.requests) == 4


@pytest.mark.parametrize(
    ("name", "count"), [("iris", 150), ("california_housing", 20_640), ("flights", 42_097)]
)
def test_a_data_set_that_ships_whole_needs_no_download(name, count):
    rows, info = dp.catalog.load(name, split="train", full=True, download=False, with_info=True)
    assert sum(1 for _ in rows) == count and not info.is_sample


def test_cifar_layout(site):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 2, 32, 32, 3), np.uint8)
    names = [f"data_batch_{n}.bin" for n in range(1, 6)] + ["test_batch.bin"]
    files = {
        f"cifar-10-batches-bin/{names[n]}": b"".join(
            bytes([n]) + b"".join(image[..., plane].tobytes() for plane in range(3))
            for image in pixels[n]
        )
        for n in [3, 0, 5, 2, 1, 4]
    }
    site.stand_in_for("cifar10", tar_gz(files | {"cifar-10-batches-bin/readme.html": b"<p>"}))
    splits = dp.catalog.load("cifar10", full=True)
    assert (len(splits["train"]), len(splits["test"])) == (10, 2)
    for example in splits["train"]:
        file, place = divmod(int(example["id"].removeprefix(b"train_")), 2)
        assert example["label"] == file
        np.testing.assert_array_equal(example["image"], pixels[file, place])
    assert len(dp.catalog.load("cifar10", split="test")) == 2  # prepared, so no need for full=True
    (x, y), _ = tf.keras.datasets.cifar10.load_data(full=True)
    np.testing.assert_array_equal(x, pixels[:5].reshape(10, 32, 32, 3))
    assert y.tolist() == [[n // 2] for n in range(10)]


def test_imdb_layout(imdb_site):
    found = {
        split: dict(zip(each["text"], each["label"], strict=True))
        for split, each in load_reviews().items()
    }
    assert found["train"] == {
        b"train/neg 0": 0,
        b"train/neg 1": 0,
        b"train/pos 0": 1,
        b"train/pos 1": 1,
    }
    assert found["unsupervised"] == {b"train/unsup 0": -1, b"train/unsup 1": -1}
    assert len(found["test"]) == 4


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_all_of_fashion_mnist(site):
    site.stand_in_for("fashion_mnist", *idx_files(DEBIAN))
    splits = dp.catalog.load("fashion_mnist", full=True, as_supervised=True, batch_size=-1)
    originals = dp.catalog.load_arrays("fashion_mnist", full=True)
    assert [len(labels) for _, labels in splits.values()] == [60_000, 10_000]
    for prepared, original in zip(splits.values(), originals, strict=True):
        ours, theirs = (
            sorted(zip(map(np.ndarray.tobytes, images), labels.tolist(), strict=True))
            for images, labels in (prepared, original)
        )
        assert ours == theirs


def test_nothing_is_fetched_or_written_twice(imdb_site, data_dir):
    load_reviews()
    times = {path: path.stat().st_mtime_ns for path in data_dir.rglob("*")}
    load_reviews(download=False)
    load_reviews()
    assert len(imdb_site.requests) == 1
    assert times == {path: path.stat().st_mtime_ns for path in data_dir.rglob("*")}


def test_offline_the_error_says_what_to_put_where(imdb_site, data_dir):
    imdb_site.stop()
    folder = data_dir / "imdb_reviews" / "downloads"
    with pytest.raises(dp.errors.NotFoundError) as error:
        load_reviews()
    assert str(folder) in str(error.value) and "aclImdb_v1.tar.gz (SHA-256" in str(error.value)

    (folder / "aclImdb_v1.tar.gz").write_bytes(b"half of it")
    with pytest.raises(dp.errors.NotFoundError, match="the copy there has another"):
        load_reviews()

    (folder / "aclImdb_v1.tar.gz").write_bytes(imdb_site.files["aclImdb_v1.tar.gz"])
    assert len(load_reviews()["train"]["text"]) == 4


@pytest.mark.parametrize("tells_length", [True, False])
def test_a_cut_download_is_not_kept(imdb_site, data_dir, tells_length):
    imdb_site.cuts, imdb_site.tells_length = True, tells_length
    with pytest.raises(dp.errors.OpError, match="Try again"):
        load_reviews()
    assert not [path for path in data_dir.rglob("*") if path.is_file()]
    imdb_site.cuts = False
    assert len(load_reviews()["train"]["text"]) == 4


def test_an_interrupted_prepare_does_not_count(imdb_site, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(builders, "write_manifest", interrupt)
        with pytest.raises(KeyboardInterrupt):
            load_reviews()
    with pytest.raises(dp.errors.FailedPreconditionError, match="not prepared"):
        load_reviews(download=False)
    assert len(load_reviews()["test"]["text"]) == 4


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_shard_is_noticed_and_made_again(imdb_site, data_dir, damage):
    opened = dp.catalog.load("imdb_reviews", split="train", full=True)
    damage(next(data_dir.rglob("train-*.tfrecord")))
    with pytest.raises(dp.errors.OpError, match="train-00000"):
        list(opened)
    assert len(load_reviews()["train"]["text"]) == 4


def test_no_archive_member_reaches_the_disk(site, tmp_path):
    strays = [
        "../stray.txt",
        "../../stray.txt",
        f"{tmp_path.as_posix()}/stray.txt",
        "out/stray.txt",
    ]
    links = [("out", str(tmp_path)), ("aclImdb/train/pos/link.txt", "../../README")]
    site.stand_in_for("imdb_reviews", tar_gz(reviews() | dict.fromkeys(strays, b"x"), links))
    assert len(load_reviews()["train"]["text"]) == 4
    assert {path.suffix for path in tmp_path.rglob("*.*") if path.is_file()} == {
        ".gz",
        ".json",
        ".tfrecord",
    }


def test_your_own_download(site):
    dp.catalog.register(
        "words",
        lambda path: {"train": ({"word": word} for word in path.read_bytes().split())},
        features={"word": dp.catalog.Text()},
        downloads=[site.offer("words.txt", b"a b c")],
    )
    assert set(dp.catalog.load("words", split="train", batch_size=-1)["word"]) == {b"a", b"b", b"c"}
