"""Find, read and write local files, with errors that name the file."""

import errno
import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from glob import escape, iglob
from typing import Any, BinaryIO

import numpy as np

from datapipe_lib.elements import to_bytes
from datapipe_lib.errors import (
    FailedPreconditionError,
    NotFoundError,
    PermissionDeniedError,
    UnimplementedError,
)

_REMOTE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")
_BUFFER_BYTES = 1 << 18  # as in TensorFlow
_WILDCARD = re.compile(r"[*?[]")


def local_path(name: Any, where: str) -> str:
    """Read a file name given as `str`, `bytes` or a `Path`. A `~` at its start is the home folder.

    >>> local_path(b"data/a.csv", "read_file")
    'data/a.csv'
    """
    try:
        path = name if isinstance(name, str) else os.fsdecode(to_bytes(name))
    except TypeError:
        raise TypeError(f"{where}: expected a file name, but got {name!r:.60}.") from None
    if _REMOTE.match(path):
        raise UnimplementedError(
            f"{where}: only local files are read, and {path} is a URL. "
            "Download the file first, and pass its path."
        )
    return os.path.expanduser(path)


def current_folder() -> str:
    """Give the working folder, or "" if it has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def path_from(folder: str, path: str) -> str:
    """Find the file that `path` meant in `folder`. While that is the working folder, keep it short.

    >>> path_from(current_folder(), "a.csv")
    'a.csv'
    """
    if os.path.isabs(path) or folder == current_folder() or not os.path.isdir(folder):
        return path
    return os.path.join(folder, path)


def path_list(names: Any, where: str) -> list[str]:
    """Read one file name, or any collection of them.

    >>> path_list("a.csv", "read"), path_list(("a.csv", b"b.csv"), "read")
    (['a.csv'], ['a.csv', 'b.csv'])
    """
    if hasattr(names, "__array__"):
        names = np.ravel(names).tolist()
    elif isinstance(names, str | bytes) or not hasattr(names, "__iter__"):
        names = [names]
    return [local_path(name, where) for name in names]


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Turn the system's refusal to open `path` into the error that TensorFlow raises."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        folder = os.path.dirname(path)
        if _WILDCARD.search(path):
            advice = "A pattern is not expanded here: use Dataset.list_files(pattern)."
        elif folder and not os.path.isdir(folder):
            advice = f"There is no folder {folder}."
        else:
            advice = "Check the spelling, and the folder that you are in (os.getcwd())."
        raise NotFoundError(f"{path}: no such file. {advice}") from None
    except (IsADirectoryError, PermissionError):
        if os.path.isdir(path):
            raise FailedPreconditionError(f"{path} is a folder. Name a file in it.") from None
        raise PermissionDeniedError(f"{path}: {os.strerror(errno.EACCES)}.") from None


def open_file(path: str, mode: str = "rb") -> BinaryIO:
    """Open a file in a binary mode.

    >>> open_file("missing.txt")
    Traceback (most recent call last):
    datapipe_lib.errors.NotFoundError: missing.txt: no such file. Check the spelling, ...
    """
    with _naming(path):
        return open(path, mode, _BUFFER_BYTES)  # type: ignore[return-value]


@contextmanager
def drafts_of(paths: Sequence[str]) -> Iterator[list[str]]:
    """Give an empty temporary file for each path. They take those names only if the block succeeds.

    >>> with drafts_of(["notes.txt"]) as drafts:
    ...     os.path.exists(drafts[0]), os.path.exists("notes.txt")
    (True, False)
    """
    # A draft's name shares nothing with the real one, so no pattern for finished files matches it.
    targets = list(map(os.path.abspath, paths))
    drafts = [os.path.join(os.path.dirname(t), f".{os.urandom(8).hex()}.partial") for t in targets]
    try:
        for path, draft in zip(paths, drafts, strict=True):
            with _naming(path):
                open(draft, "xb").close()
        yield drafts
        for path, draft, target in zip(paths, drafts, targets, strict=True):
            _replace(draft, target, path)
    finally:
        for draft in drafts:
            with suppress(OSError):
                os.remove(draft)


def _replace(draft: str, target: str, path: str) -> None:
    with _naming(path):
        try:
            os.replace(draft, target)
        except PermissionError:
            if not os.path.isfile(target):
                raise
            raise PermissionDeniedError(
                f"{path} cannot be replaced, and is unchanged. It may be read-only. On Windows, it "
                "may be open in another program, such as Excel, or in a loop that is still reading "
                "it. Close it there and try again, or choose another name."
            ) from None


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Write a file that gets its name only when it is complete. A failure keeps the old one.

    >>> with replacing("notes.txt") as file:
    ...     _ = file.write(b"done")
    >>> read_file("notes.txt")
    b'done'
    """
    with drafts_of([path]) as [draft], open_file(draft, "wb") as file:
        yield file


def other_shards(prefix: str, ending: str, paths: Sequence[str]) -> list[str]:
    """List the files named `prefix` plus the regular expression `ending`, apart from `paths`.

    >>> write_file("train_7.csv", "")
    >>> other_shards("train", "_[0-9]+.csv", ["train_0.csv"])
    ['train_7.csv']
    """
    folder, name = os.path.split(prefix)
    found = filter(re.compile(re.escape(name) + ending).fullmatch, os.listdir(folder or os.curdir))
    others = set(found) - set(map(os.path.basename, paths))
    return [os.path.join(folder, each) for each in sorted(others)]


def read_file(filename: Any) -> bytes:
    """Give all the bytes of a file.

    >>> dp.io.read_file(dp.data_path("iris.csv"))[:5]
    b'sepal'
    """
    with open_file(local_path(filename, "read_file")) as file:
        return file.read()


def write_file(filename: Any, contents: Any) -> None:
    """Write bytes or text to a file, making its folder if necessary.

    >>> dp.io.write_file("notes/a.txt", "café")
    >>> dp.io.read_file("notes/a.txt").decode()
    'café'
    """
    path, data = local_path(filename, "write_file"), to_bytes(contents)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with replacing(path) as file:
        file.write(data)


def glob(pattern: Any) -> list[str]:
    """List the paths that match, sorted. As in TensorFlow, `*` also matches hidden files.

    `?` is any one character, `[a-c]` one of some, and `[^a]` any other. None crosses a `/`.

    >>> dp.io.write_file("shards/a.csv", "")
    >>> [os.path.basename(path) for path in dp.io.glob("shards/*.csv")]
    ['a.csv']
    """
    return sorted(path for each in path_list(pattern, "glob") for path in _matches(each))


def _matches(pattern: str) -> list[str]:
    if _is_exact(pattern):
        return [pattern] if os.path.exists(pattern) else []
    folder, name = os.path.split(pattern)
    found = []
    for parent in filter(os.path.isdir, _matches(folder or os.curdir)):
        names = fnmatch.filter(os.listdir(parent), name.replace("[^", "[!"))
        found += [os.path.join(parent, each) for each in names]
    return found


def _is_exact(pattern: str) -> bool:
    """A name that exists means itself, even if it holds brackets, as in "data [2024]/a.csv"."""
    is_root = os.path.dirname(pattern) == pattern  # on Windows, a drive can hold a question mark
    return is_root or not _WILDCARD.search(pattern) or os.path.exists(pattern)


def matching_files(patterns: Any, where: str) -> list[str]:
    """List the files for names and patterns, where `**` is any depth and `*` skips hidden files.

    >>> for name in "logs/a.csv", "logs/.b.csv", "logs/old/c.csv":
    ...     write_file(name, "")
    >>> [os.path.basename(path) for path in matching_files("logs/**/*.csv", "read_csv")]
    ['a.csv', 'c.csv']
    """
    paths = []
    for pattern in path_list(patterns, where):
        exact = pattern
        while not _is_exact(exact):
            exact = os.path.dirname(exact)
        if exact == pattern:
            found = [pattern] if os.path.exists(pattern) else []
        else:
            rest = pattern[len(exact) :].replace("[^", "[!")
            found = sorted(set(filter(os.path.isfile, iglob(escape(exact) + rest, recursive=True))))
        if not found:
            raise NotFoundError(
                f"{where}: no file matches {pattern}. "
                "Check the spelling, and the folder that you are in (os.getcwd())."
            )
        paths += found
    if not paths:
        raise ValueError(f"{where}: the list of paths is empty.")
    return paths
