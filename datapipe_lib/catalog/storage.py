"""Where a prepared data set lives: in memory, or in TFRecord shards with a file that lists them."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from datapipe_lib._helpers.progress import progress
from datapipe_lib.catalog.definition import Example, Ranked
from datapipe_lib.catalog.features import FeaturesDict
from datapipe_lib.catalog.splits import Piece
from datapipe_lib.errors import DataLossError, FailedPreconditionError, OpError
from datapipe_lib.formats.manifest import read_manifest, write_manifest
from datapipe_lib.formats.tfrecord import FRAME_BYTES, read_records
from datapipe_lib.formats.tfrecord_writer import shard_paths, write_records

SHARD_BYTES = 8 << 20
_KIND = "datapipe_lib data set"


class InMemory:
    """Holds each split as one list. `lengths` is empty until it is filled."""

    folder = None

    def __init__(self, features: FeaturesDict) -> None:
        self.features = features
        self.lengths: dict[str, list[int]] = {}
        self._examples: dict[str, list[Example]] = {}

    def fill(self, splits: Mapping[str, Ranked]) -> None:
        """Store every example, in order of rank."""
        for split, ranked in splits.items():
            self._examples[split] = [example for _, example in sorted(ranked, key=itemgetter(0))]
        self.lengths = {split: [len(examples)] for split, examples in self._examples.items()}

    def read(self, piece: Piece, fail: Callable[[Exception], None]) -> Iterator[Example]:
        """Yield the examples of one piece. An unreadable image is reported to `fail`."""
        for example in self._examples[piece.split][piece.start : piece.stop]:
            try:
                yield {name: self.features[name].loaded(value) for name, value in example.items()}
            except OpError as error:
                fail(error)


class OnDisk:
    """Holds each split as shards. The manifest is written last: shards without it are ignored."""

    def __init__(self, features: FeaturesDict, folder: Path) -> None:
        self.features, self.folder = features, folder
        self._manifest = folder / "dataset_info.json"
        self._shards: dict[str, list[dict[str, Any]]] = {}

    @property
    def lengths(self) -> dict[str, list[int]]:
        """The number of examples in each shard of each split, or nothing if one is incomplete."""
        self._shards = self._shards or self._finished_shards()
        return {
            split: [each["examples"] for each in shards] for split, shards in self._shards.items()
        }

    def fill(self, splits: Mapping[str, Ranked]) -> None:
        """Write every example, in order of rank."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._manifest.unlink(missing_ok=True)
        with progress(None, True, "example", "Preparing") as (advance, _):
            shards = {}
            for split, ranked in splits.items():
                # The records wait in a file, so that only their ranks and places need memory.
                with tempfile.TemporaryFile(dir=self.folder) as waiting:
                    places = []
                    for rank, example in ranked:
                        places.append((rank, waiting.tell(), waiting.write(self._record(example))))
                        advance()
                    shards[split] = self._write_shards(split, waiting, sorted(places))
        write_manifest(self._manifest, _KIND, {"features": self._layout(), "splits": shards})

    def read(self, piece: Piece, fail: Callable[[Exception], None]) -> Iterator[Example]:
        """Yield the examples of one piece. A shard that is too short is reported to `fail`."""
        from datapipe_lib.formats.example.dicts import from_example  # loads protobuf

        path = self._path(piece.split, piece.shard, len(self._shards[piece.split]))
        left = piece.stop - piece.start
        for _, record in islice(read_records(str(path)), piece.start, piece.stop):
            stored = from_example(record)
            yield {name: each.restored(stored[name]) for name, each in self.features.items()}
            left -= 1
        if left:
            fail(DataLossError(f"{path} has lost records. Load the data set again to repair it."))

    def _record(self, example: Example) -> bytes:
        from datapipe_lib.formats.example.dicts import to_example  # loads protobuf

        stored = {name: self.features[name].stored(value) for name, value in example.items()}
        return to_example(stored).SerializeToString(deterministic=True)

    def _write_shards(self, split: str, waiting: IO[bytes], places: list[Any]) -> list[Any]:
        def records(share: list[Any]) -> Iterator[bytes]:
            for _, offset, size in share:
                waiting.seek(offset)
                yield waiting.read(size)

        count = min(1 + (waiting.tell() + FRAME_BYTES * len(places)) // SHARD_BYTES, len(places))
        shards = []
        for shard, path in enumerate(shard_paths(self.folder / split, count)):
            share = places[len(places) * shard // count : len(places) * (shard + 1) // count]
            write_records(records(share), [path])
            shards.append({"examples": len(share), "bytes": Path(path).stat().st_size})
        return shards

    def _finished_shards(self) -> dict[str, Any]:
        if not (manifest := read_manifest(self._manifest, _KIND, ["features", "splits"])):
            return {}
        if manifest["features"] != self._layout():
            raise FailedPreconditionError(
                f"{self.folder} was prepared with other features or class names. "
                "Register the data set with a new version, or delete that folder."
            )
        for split, shards in manifest["splits"].items():
            for number, shard in enumerate(shards):
                path = self._path(split, number, len(shards))
                if not path.is_file() or path.stat().st_size != shard["bytes"]:
                    return {}
        return manifest["splits"]

    def _layout(self) -> dict[str, Any]:
        return {name: feature.layout() for name, feature in self.features.items()}

    def _path(self, split: str, shard: int, count: int) -> Path:
        return Path(shard_paths(self.folder / split, count)[shard])
