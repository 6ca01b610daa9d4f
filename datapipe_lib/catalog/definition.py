"""What a data set is made of, before anything has been read: its downloads and its examples."""

import hashlib
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from datapipe_lib._helpers.arguments import function_argument
from datapipe_lib.catalog.features import FeaturesDict
from datapipe_lib.elements import flatten
from datapipe_lib.errors import DataLossError, InvalidArgumentError, NotFoundError

Example: TypeAlias = dict[str, Any]
Splits: TypeAlias = Mapping[str, Iterable[Any]]
Ranked: TypeAlias = Iterator[tuple[bytes, Example]]

_NAME = re.compile(r"\w[\w-]*")  # names become folders and files


@dataclass(frozen=True)
class Download:
    """A file that a data set is made from: its URL, its SHA-256 and, if known, its bytes.

    >>> dp.catalog.Download("https://example.org/data/cats.tar.gz", "0" * 64).filename
    'cats.tar.gz'
    """

    url: str
    sha256: str
    size: int = 0

    def __post_init__(self) -> None:
        is_named = re.fullmatch(r"\w[^\\:]*", self.filename)
        if urlsplit(self.url).scheme not in ("http", "https") or not is_named:
            raise ValueError(f"Download: {self.url!r} must be the http(s) address of a file.")
        if not re.fullmatch("[0-9a-fA-F]{64}", str(self.sha256)):
            raise ValueError(f"Download: sha256 must be 64 hex digits, but it is {self.sha256!r}.")

    @property
    def filename(self) -> str:
        """The name that it has on disk."""
        return urlsplit(self.url).path.rpartition("/")[2]


@dataclass(frozen=True)
class Definition:
    """A data set's description, and `examples`, which reads its splits from its downloads.

    With a `version` it is prepared as TFRecord shards, and without one held in memory.
    `sample` reads the part that ships with the course, and `sample_of` says what that is part of.
    """

    name: str
    examples: Callable[..., Splits]
    features: FeaturesDict
    supervised_keys: Any = None
    version: str | None = None
    downloads: tuple[Download, ...] = ()
    description: str = ""
    homepage: str = ""
    citation: str = ""
    sample: Callable[[], Splits] | None = None
    sample_of: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not _NAME.fullmatch(self.name):
            raise ValueError(f"register: a name has letters, digits, _ and -, not {self.name!r}.")
        function_argument("register", "examples", self.examples)
        if self.version is not None and not re.fullmatch(r"\d+(\.\d+)*", str(self.version)):
            raise ValueError(f'register: a version looks like "1.0.0", not {self.version!r}.')
        keys = self.supervised_keys
        are_names = all(key in list(self.features) for key in flatten(keys))
        if keys is not None and not (isinstance(keys, tuple) and are_names):
            raise ValueError(
                "register: supervised_keys must be a tuple of (input, label) names from "
                f"{list(self.features)}, but it is {keys!r:.100}."
            )
        filenames = {each.filename for each in self.downloads if isinstance(each, Download)}
        if len(filenames) < len(self.downloads):
            raise ValueError(
                "register: downloads must be Download(url, sha256)s of distinct names."
            )

    def read(self, paths: list[Path], sample: bool = False) -> dict[str, Ranked]:
        """Give each split's checked examples in their source's order, each with its rank."""
        splits = self.sample() if sample and self.sample else self.examples(*paths)
        if not isinstance(splits, Mapping) or not splits:
            raise TypeError(
                f"{self.name}: its function must return a dict from the names of splits to their "
                f'examples, such as {{"train": rows}}, but it returned {splits!r:.60}.'
            )
        for split in splits:
            if not isinstance(split, str) or not _NAME.fullmatch(split) or split == "all":
                raise ValueError(f'{self.name}: {split!r} cannot name a split. Try "train".')
        return {split: self._ranked(split, examples) for split, examples in splits.items()}

    def _ranked(self, split: str, examples: Iterable[Any]) -> Ranked:
        number = -1
        for number, item in enumerate(examples):
            is_keyed = isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping)
            key, example = item if is_keyed else (number, item)
            where = f"{self.name}, {split} example {key}"
            yield rank(split, key), self.features.checked(example, where)
        if number < 0:
            raise InvalidArgumentError(
                f"{self.name}: the split {split!r} has no examples. If they come from a "
                "generator, create it inside the function, so that each call gets a new one."
            )


def rank(split: str, key: Any) -> bytes:
    """Give the hash that a split's examples are sorted by.

    >>> sorted(range(6), key=lambda key: rank("train", key))
    [5, 4, 0, 3, 1, 2]
    """
    text = f"{split}{key}".encode(errors="surrogateescape")
    return hashlib.md5(text, usedforsecurity=False).digest()


def fetch(downloads: tuple[Download, ...], folder: Path) -> list[Path]:
    """Give the path of each file, downloading any that `folder` lacks or holds damaged."""
    if not downloads:
        return []
    import pooch  # slow to import, and not needed for the samples
    import requests

    for each in downloads:
        try:
            # pooch writes to a temporary name, and renames the file only if its checksum is right.
            pooch.retrieve(each.url, each.sha256, each.filename, folder, progressbar=True)
        except requests.RequestException as error:
            problem = f"Could not download {each.url} ({type(error).__name__})."
            raise NotFoundError(f"{problem} {_by_hand(downloads, folder)}") from error
        except ValueError as error:
            problem = f"{each.url} arrived cut short or changed: its checksum is wrong."
            raise DataLossError(f"{problem} {_by_hand(downloads, folder)}") from error
    return [folder / each.filename for each in downloads]


def _by_hand(downloads: tuple[Download, ...], folder: Path) -> str:
    import pooch

    lines = [f"Try again, or fetch these on another machine and put them, unopened, in {folder}"]
    for each in downloads:
        path = folder / each.filename
        if not path.exists():
            lines.append(f"  {each.url} (SHA-256 {each.sha256})")
        elif pooch.file_hash(str(path)) != each.sha256.lower():
            lines.append(f"  {each.url} (SHA-256 {each.sha256}; the copy there has another)")
    return "\n".join(lines)


def archive_files(path: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the bytes of each file in a .tar.gz whose name matches `pattern`.

    Nothing is unpacked to disk, so a member called `../../x` can do no harm.
    """
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            if member.isfile() and re.fullmatch(pattern, member.name):
                yield member.name, archive.extractfile(member).read()  # type: ignore[union-attr]
