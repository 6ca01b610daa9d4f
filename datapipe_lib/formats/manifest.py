"""A small, checked JSON file, such as the one that says what the shards beside it hold."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from datapipe_lib.errors import DataLossError, UnimplementedError
from datapipe_lib.formats.files import read_file, write_file

VERSION = 1


def write_manifest(path: Path, kind: str, contents: dict[str, Any]) -> None:
    """Write the file in one step, with its kind, the version of its format, and a checksum."""
    contents = {"format": kind, "version": VERSION, **contents}
    write_file(path, json.dumps({"crc32": _checksum(contents), **contents}, indent=1))


def read_manifest(path: Path, kind: str, keys: Iterable[str]) -> dict[str, Any]:
    """Give what the file holds, which must include `keys`, or an empty dict if there is no file.

    >>> write_manifest(Path("a.json"), "notes", {"pages": 3})
    >>> read_manifest(Path("a.json"), "notes", ["pages"])["pages"], read_manifest(Path("b"), "", [])
    (3, {})
    """
    if not path.exists():
        return {}
    try:
        contents = json.loads(read_file(path))
        if contents["format"] != kind:
            raise ValueError("it has another format")
        if contents["version"] > VERSION:
            raise UnimplementedError(f"{path} is from a newer datapipe_lib. Upgrade to read it.")
        if "crc32" in contents and contents.pop("crc32") != _checksum(contents):
            raise ValueError("its checksum does not match")
        if lacking := set(keys) - set(contents):
            raise ValueError(f"it lacks {sorted(lacking)}")
        return contents
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DataLossError(
            f"{path} is damaged, or is no {kind} ({error!r:.100}). "
            "Delete it, and run the code that wrote it again."
        ) from None


def _checksum(contents: dict[str, Any]) -> int:
    """It covers the values, so a copy with other line ends or indentation still matches."""
    return zlib.crc32(json.dumps(contents).encode())
