"""The folders beside this file were written by version 1 of each format, and must stay readable."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.catalog import ClassLabel, Image, Tensor, Text, registry
from datapipe_lib.errors import DataLossError, UnimplementedError

FEATURES = {
    "big": Tensor(dtype="uint64"),
    "exact": Tensor([2], "float64"),
    "points": Tensor([None, 2], "int16"),
    "text": Text(),
    "icon": Image((1, 2, 1)),
    "photo": Image(),
    "kind": ClassLabel(names=["even", "ödd"]),
}
EXAMPLES = [
    {
        "big": np.uint64(2**64 - 1 - n),
        "exact": np.array([0.1, 1e300]),
        "points": np.full((n, 2), -n, np.int16),
        "text": "é\0".encode() * n,
        "icon": np.full((1, 2, 1), n, np.uint8),
        "photo": np.full((1 + n, 2, 3), 200 + n, np.uint8),
        "kind": np.int64(n % 2),
    }
    for n in range(3)
]
ROWS = [
    {
        "x": np.float32(n / 2),
        "pair": np.int32([n, -n]),
        "flag": np.bool(n),
        "words": np.array([b"a"] * n, object),
    }
    for n in range(3)
]


@pytest.fixture(autouse=True)
def _among_copies(tmp_path, monkeypatch):
    for name in ("prepared_v1", "transformed_v1"):
        shutil.copytree(Path(__file__).with_name(name), tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "DEFINITIONS", {})


def prepared():
    dp.catalog.register("own", lambda: pytest.fail("prepared anew"), features=FEATURES, version="1")
    return list(dp.catalog.load("own", split="train", data_dir="prepared_v1"))


def transformed():
    return list(dp.transform.read("transformed_v1"))


each_manifest = pytest.mark.parametrize(
    ("read", "manifest"),
    [
        (prepared, Path("prepared_v1/own/1/dataset_info.json")),
        (transformed, Path("transformed_v1/transform.json")),
    ],
)


def test_a_prepared_data_set_of_version_1():
    assert repr(prepared()) == repr([EXAMPLES[n] for n in (0, 1, 2)])


def test_transformed_shards_of_version_1():
    assert repr(transformed()) == repr(ROWS)


@each_manifest
def test_a_later_version_asks_for_an_upgrade(read, manifest):
    kind = json.loads(manifest.read_bytes())["format"]
    manifest.write_text(json.dumps({"format": kind, "version": 2}))
    with pytest.raises(UnimplementedError, match=r"json is from a newer datapipe_lib\. Upgrade"):
        read()


@each_manifest
@pytest.mark.parametrize(
    ("old", "new"), [(b'"bytes"', b'"bites"'), (b" 2\n", b" 3\n"), (b"[", b"[" * 100_000)], ids=len
)
def test_a_manifest_with_any_other_contents_is_refused(read, manifest, old, new):
    manifest.write_bytes(manifest.read_bytes().replace(old, new, 1))
    with pytest.raises(DataLossError, match="json is damaged"):
        read()


@each_manifest
def test_a_manifest_with_other_line_ends_is_the_same_manifest(read, manifest):
    manifest.write_bytes(manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert len(read()) == 3


def test_a_cache_of_a_later_version_is_named_as_one():
    Path("a.dpcache").write_bytes(b"datapipe cache 2\nend\n")
    with pytest.raises(DataLossError, match="is from a newer datapipe_lib"):
        list(dp.Dataset.range(1).cache("a"))
