"""`Builder` prepares and reads one data set, in memory or as shards. `DatasetInfo` describes it."""

import os
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.progress import progress
from datapipe_lib.catalog.definition import Definition, Example, Ranked, fetch
from datapipe_lib.catalog.features import ClassLabel, FeaturesDict
from datapipe_lib.catalog.splits import Piece, SplitDict, SplitInfo, pieces_of
from datapipe_lib.dataset import Dataset, Run, Stage
from datapipe_lib.elements import Element, flatten, map_structure
from datapipe_lib.errors import DataLossError, FailedPreconditionError, OpError
from datapipe_lib.formats.files import local_path
from datapipe_lib.formats.manifest import read_manifest, write_manifest
from datapipe_lib.formats.tfrecord import FRAME_BYTES, read_records
from datapipe_lib.formats.tfrecord_writer import shard_paths, write_records

SHARD_BYTES = 8 << 20
_KIND = "datapipe_lib data set"
_MOST_NAMES = 20


@dataclass(frozen=True, repr=False)
class DatasetInfo:
    """A data set's features, splits and credits. `data_dir` is `None` if it is held in memory.

    >>> info = dp.catalog.builder("fashion_mnist").info
    >>> info.is_sample, info.splits["test"].num_examples, info.features["label"].names[:2]
    (True, 1000, ['T-shirt/top', 'Trouser'])
    """

    name: str
    version: str | None
    description: str
    homepage: str
    citation: str
    features: FeaturesDict
    supervised_keys: Any
    splits: SplitDict
    is_sample: bool
    download_size: int
    data_dir: Path | None

    def __repr__(self) -> str:
        splits = [f"    {name!r}: {split},\n" for name, split in self.splits.items()]
        fields = {
            "name": repr(self.name),
            "is_sample": self.is_sample,
            "description": _quoted(self.description),
            "homepage": repr(self.homepage),
            "features": self.features,
            "supervised_keys": self.supervised_keys,
            "splits": f"{{\n{''.join(splits)}}}" if splits else "{}",
            "citation": _quoted(self.citation),
        }
        lines = "".join(f"{name}={value},\n" for name, value in fields.items())
        return f"DatasetInfo(\n{textwrap.indent(lines, '    ')})"

    def _repr_html_(self) -> str:
        sizes = [f"{name}: {split.num_examples:,}" for name, split in self.splits.items()]
        rows = [
            ("description", self.description),
            *((f"features[{name!r}]", _described(each)) for name, each in self.features.items()),
            ("supervised_keys", str(self.supervised_keys)),
            ("splits", ", ".join(sizes) or "not prepared yet"),
            ("homepage", self.homepage),
            ("citation", self.citation),
        ]
        cell = 'style="text-align:left;vertical-align:top;white-space:pre-line"'
        body = "".join(
            f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(text)}</td></tr>"
            for name, text in rows
            if text
        )
        title = escape(self.name) + (" (a sample)" if self.is_sample else "")
        caption = f'<caption style="text-align:left;font-weight:600">{title}</caption>'
        return f'<table class="tex2jax_ignore" style="margin-left:0">{caption}{body}</table>'


def _quoted(text: str) -> str:
    paragraphs = [textwrap.fill(paragraph, 80) for paragraph in text.splitlines()]
    return "\n".join(['"""', *paragraphs, '"""']) if text else "''"


def _described(feature: Any) -> str:
    if not isinstance(feature, ClassLabel):
        return repr(feature)
    more = ", …" if feature.num_classes > _MOST_NAMES else ""
    return f"{feature}\n{', '.join(feature.names[:_MOST_NAMES])}{more}"


class Builder:
    """What `dp.catalog.builder` returns.

    >>> iris = dp.catalog.builder("iris")
    >>> iris.download_and_prepare()
    >>> len(iris.as_dataset("train[:10%]"))
    15
    """

    def __init__(self, definition: Definition, data_dir: Any = None, full: bool = False) -> None:
        root = data_dir or os.environ.get("DATAPIPE_DATA_DIR") or "~/datapipe_datasets"
        self.name = definition.name
        self._definition, self._full = definition, full
        self._folder = Path(local_path(root, "data_dir")).absolute() / self.name
        self._is_sample = definition.sample is not None and not full

    @cached_property
    def _storage(self) -> "InMemory | OnDisk":
        definition = self._definition
        if definition.version is not None and not self._is_sample:
            return OnDisk(definition.features, self._folder / str(definition.version))
        storage = InMemory(definition.features)
        if self._is_sample or not definition.downloads:
            storage.fill(definition.read([], self._is_sample))
        return storage

    @property
    def info(self) -> DatasetInfo:
        """The features, the sizes of the splits once they are prepared, and the credits."""
        definition, storage = self._definition, self._storage
        splits = SplitDict({name: SplitInfo(name, each) for name, each in storage.lengths.items()})
        description = definition.description
        if self._is_sample:
            description = (
                f"This is a SAMPLE: {splits.total_num_examples:,} of {definition.sample_of}. "
                f"{self._how_to_fetch()}\n{description}"
            )
        return DatasetInfo(
            self.name,
            definition.version,
            description,
            definition.homepage,
            definition.citation,
            definition.features,
            definition.supervised_keys,
            splits,
            self._is_sample,
            self._download_size(),
            storage.folder,
        )

    def download_and_prepare(self) -> None:
        """Do whichever of the two is still to be done. A shipped sample needs neither."""
        if not self._storage.lengths:
            self._storage.fill(self._definition.read(self.download()))

    def download(self) -> list[Path]:
        """Give the paths of the files that the data set is made from, fetching those not here.

        >>> dp.catalog.builder("cifar10").download()
        Traceback (most recent call last):
        datapipe_lib.errors.FailedPreconditionError: No sample of cifar10 ships with the course. ...
        """
        if self._is_sample:
            return []
        if self._definition.sample_of and not self._full:
            raise FailedPreconditionError(
                f"No sample of {self.name} ships with the course. {self._how_to_fetch()}"
            )
        return fetch(self._definition.downloads, self._folder / "downloads")

    def as_dataset(
        self,
        split: Any = None,
        *,
        batch_size: int | None = None,
        shuffle_files: bool = False,
        as_supervised: bool = False,
    ) -> Any:
        """Give a dataset for a split, a list or dict of them for several, or a dict of all.

        `batch_size=-1` gives the whole split as arrays instead of a dataset.

        >>> dp.catalog.builder("iris").as_dataset("train", batch_size=-1)["features"].shape
        (150, 4)
        """
        if not self._storage.lengths:
            raise FailedPreconditionError(
                f"{self.name} is not prepared in {self._folder}. "
                "Call download_and_prepare(), or load it with download=True."
            )
        if as_supervised and self._definition.supervised_keys is None:
            raise ValueError(f"as_supervised: {self.name} was registered without supervised_keys.")

        def build(request: Any) -> Any:
            if isinstance(request, dict):
                return {key: build(each) for key, each in request.items()}
            if isinstance(request, list | tuple):
                return type(request)(map(build, request))
            return _batched(self._dataset(request, shuffle_files, as_supervised), batch_size)

        return build({name: name for name in self._storage.lengths} if split is None else split)

    def _dataset(self, request: str, shuffle_files: bool, as_supervised: bool) -> Dataset:
        storage, keys = self._storage, self._definition.supervised_keys
        pieces = pieces_of(request, storage.lengths)
        if not pieces:
            raise ValueError(f"The split {request!r} of {self.name} holds no examples.")

        def arranged(example: dict[str, Any]) -> Element:
            return map_structure(example.get, keys) if as_supervised else example

        def produce(run: Run) -> Iterator[Element]:
            for index in run.input() if run.stage.inputs else range(len(pieces)):
                yield from map(arranged, storage.read(pieces[index], run.fail))

        is_shuffled = shuffle_files and len(pieces) > 1
        stage = Stage(
            "catalog.load",
            {"name": self.name, "split": request},
            produce,
            (Dataset.range(len(pieces)).shuffle(len(pieces)).stage,) if is_shuffled else (),
            arranged({name: feature.spec for name, feature in storage.features.items()}),
            sum(piece.stop - piece.start for piece in pieces),
        )
        return Dataset(stage)

    def _download_size(self) -> int:
        return sum(each.size for each in self._definition.downloads)

    def _how_to_fetch(self) -> str:
        return f"Pass full=True to download the whole set ({self._download_size() / 1e6:.0f} MB)."

    def __repr__(self) -> str:
        return f"<Builder of {self.name}{' (a sample)' if self._is_sample else ''}>"


def _batched(dataset: Dataset, batch_size: int | None) -> Any:
    if batch_size is None:
        return dataset
    is_uneven = any(None in spec.shape for spec in flatten(dataset.element_spec))
    batch = dataset.padded_batch if is_uneven else dataset.batch
    if batch_size == -1:
        return next(iter(batch(len(dataset))))
    return batch(integer("load", "batch_size", batch_size, minimum=1))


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
