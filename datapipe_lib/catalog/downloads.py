"""Fetch a file once, and prove by its checksum that it is the right one, and complete."""

import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from datapipe_lib.errors import DataLossError, NotFoundError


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
