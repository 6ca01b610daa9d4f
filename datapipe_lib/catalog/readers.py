"""Turn the files of each built-in data set, in whatever format its authors chose, into examples."""

import csv
import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.catalog.definition import Example, Splits
from datapipe_lib.catalog.downloads import archive_files
from datapipe_lib.formats.idx import read_idx

IDX_FILES = [
    f"{split}-{part}-ubyte.gz"
    for split in ("train", "t10k")
    for part in ("images-idx3", "labels-idx1")
]


def idx_images(*paths: Path) -> Splits:
    """Read MNIST's layout: a file of images and a file of labels for each of two splits."""

    def examples(images: Path, labels: Path) -> Iterator[Example]:
        for image, label in zip(read_idx(images)[..., None], read_idx(labels), strict=True):
            yield {"image": image, "label": label}

    return {"train": examples(*paths[:2]), "test": examples(*paths[2:])}


def idx_sample(name: str) -> Splits:
    """Read a shipped sample in MNIST's layout."""
    return idx_images(*(data_path(name) / file for file in IDX_FILES))


def cifar10(archive: Path) -> Splits:
    """Read records of 3,073 bytes: a label, then a red, a green and a blue plane."""

    def examples(split: str, names: str) -> Iterator[Example]:
        files = sorted(archive_files(archive, rf"cifar-10-batches-bin/{names}\.bin"))
        records = (row for _, data in files for row in np.frombuffer(data, "u1").reshape(-1, 3073))
        for number, record in enumerate(records):
            image = record[1:].reshape(3, 32, 32).transpose(1, 2, 0)
            yield {"id": f"{split}_{number:05}", "image": image, "label": record[0]}

    return {"train": examples("train", r"data_batch_\d"), "test": examples("test", "test_batch")}


def imdb(archive: Path) -> Splits:
    """Read one text file for each review. The name of its folder is the label."""

    def examples(folders: str) -> Iterator[tuple[str, Example]]:
        for name, text in archive_files(archive, rf"aclImdb/{folders}/.+\.txt"):
            label = name.split("/")[2]
            yield name, {"label": -1 if label == "unsup" else label, "text": text.strip()}

    return {
        "train": examples("train/(neg|pos)"),
        "test": examples("test/(neg|pos)"),
        "unsupervised": examples("train/unsup"),
    }


def imdb_sample() -> Splits:
    """Read the shipped reviews."""

    def examples(split: str) -> Iterator[Example]:
        for row in _csv_rows(f"imdb_reviews/{split}.csv.gz"):
            yield {"label": int(row["label"]), "text": row["text"]}

    return {"train": examples("train"), "test": examples("test")}


def housing() -> Splits:
    """Read the districts. An empty field is a missing number."""

    def district(row: dict[str, str]) -> Example:
        ocean = row.pop("ocean_proximity")
        numbers = {name: np.float32(text or "nan") for name, text in row.items()}
        return {**numbers, "ocean_proximity": ocean}

    return {"train": map(district, _csv_rows("housing.csv"))}


def iris() -> Splits:
    """Read the flowers: four measurements and a species."""
    rows = (list(row.values()) for row in _csv_rows("iris.csv"))
    return {"train": ({"features": np.array(r[:4], "f4"), "label": int(r[4])} for r in rows)}


def _csv_rows(name: str) -> Iterator[dict[str, str]]:
    opener: Any = gzip.open if name.endswith(".gz") else open
    with opener(data_path(name), "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)
