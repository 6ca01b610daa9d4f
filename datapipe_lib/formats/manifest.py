"""A small JSON file that says what the shards beside it hold."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from datapipe_lib.errors import DataLossError, UnimplementedError
from datapipe_lib.formats.files import read_file, write_file

VERSION = 1


def write_manifest(path: Path, kind: str, contents: dict[str, Any]) -> None:
    """Write the file in one step, with its kind and the version of its format."""
    write_file(path, json.dumps({"format": kind, "version": VERSION, **contents}, indent=1))


def read_manifest(path: Path, kind: str, keys: Iterable[str]) -> dict[str, Any]:
    """Give what the file holds under `keys`, or an empty dict if there is no such file.

    >>> write_manifest(Path("a.json"), "notes", {"pages": 3})
    >>> read_manifest(Path("a.json"), "notes", ["pages"]), read_manifest(Path("b"), "notes", [])
    ({'pages': 3}, {})
    """
    if not path.exists():
        return {}
    try:
        contents = json.loads(read_file(path))
        if contents["format"] != kind:
            raise ValueError("it has another format")
        if contents["version"] > VERSION:
            raise UnimplementedError(f"{path} is from a newer datapipe_lib. Upgrade to read it.")
        return {key: contents[key] for key in keys}
    except (ValueError, KeyError, TypeError) as error:
        raise DataLossError(
            f"{path} is damaged, or is no {kind} ({error!r:.100}). "
            "Delete it, and the shards beside it will be made anew."
        ) from None
