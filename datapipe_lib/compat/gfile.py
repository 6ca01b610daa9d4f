"""`tf.io.gfile`, for local files."""

import io
import os
import shutil
from typing import IO, Any

from datapipe_lib.errors import NotFoundError
from datapipe_lib.formats import files

__all__ = ["GFile", "exists", "glob", "isdir", "join", "listdir", "makedirs", "remove", "rmtree"]

glob = files.glob
join = os.path.join


def GFile(name: Any, mode: str = "r") -> IO[Any]:
    """Open a file. Without a "b" in `mode`, it holds UTF-8 text.

    >>> with GFile("a.txt", "w") as file:
    ...     file.write("café")
    4
    """
    file = files.open_file(files.local_path(name, "GFile"), mode.replace("b", "") + "b")
    return file if "b" in mode else io.TextIOWrapper(file, "utf-8", newline="\n")


def exists(path: Any) -> bool:
    """Say whether there is such a file or folder.

    >>> exists("missing.txt")
    False
    """
    return os.path.exists(files.local_path(path, "exists"))


def isdir(path: Any) -> bool:
    """Say whether there is such a folder.

    >>> isdir(".")
    True
    """
    return os.path.isdir(files.local_path(path, "isdir"))


def makedirs(path: Any) -> None:
    """Make a folder, and those above it, unless they exist.

    >>> makedirs("a/b")
    """
    os.makedirs(files.local_path(path, "makedirs"), exist_ok=True)


def listdir(path: Any) -> list[str]:
    """List the names in a folder.

    >>> makedirs("a/b")
    >>> listdir("a")
    ['b']
    """
    return sorted(os.listdir(_existing(path, "listdir")))


def remove(path: Any) -> None:
    """Delete a file.

    >>> remove("missing.txt")
    Traceback (most recent call last):
    datapipe_lib.errors.NotFoundError: remove: there is no missing.txt.
    """
    os.remove(_existing(path, "remove"))


def rmtree(path: Any) -> None:
    """Delete a folder with all that it holds.

    >>> makedirs("a/b")
    >>> rmtree("a")
    """
    shutil.rmtree(_existing(path, "rmtree"))


def _existing(name: Any, where: str) -> str:
    path = files.local_path(name, where)
    if not os.path.exists(path):
        raise NotFoundError(f"{where}: there is no {path}.")
    return path
