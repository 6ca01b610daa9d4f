"""`tf.keras.utils.get_file`: download a file once, and unpack it."""

import os
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from datapipe_lib.errors import DataLossError, NotFoundError


def get_file(
    fname: Any = None,
    origin: str | None = None,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: Any = "datasets",
    *,
    extract: bool = False,
    cache_dir: Any = None,
    force_download: bool = False,
) -> str:
    """Give the path of a download in `cache_dir` (~/.keras), or of the folder it is unpacked into.

    The names are those of Keras 3. A file that is already there is used without the network.

    >>> dp.io.write_file("datasets/a.csv", "1,2")
    >>> Path(get_file("a.csv", "https://example.com/a.csv", cache_dir=".")).read_text("utf-8")
    '1,2'
    """
    if origin is None:
        raise ValueError("get_file: pass the address to download from, as origin=.")
    name = os.fspath(fname or PurePosixPath(urlsplit(origin).path).name)
    if name in ("", "..") or Path(name).name != name:
        raise ValueError(f"get_file: fname must be a name without a folder, but it is {name!r}.")
    home = cache_dir or os.environ.get("KERAS_HOME", "~/.keras")
    path = Path(home, cache_subdir, name).expanduser()
    folder = None
    if (extract or untar) and fname and "." in name:
        folder = path.with_name(f"{name.partition('.')[0]}_extracted")
    elif extract or untar:
        folder, path = path, path.with_name(f"{name}_archive")
    _download(origin, path, file_hash or md5_hash, force_download)
    if folder and (not folder.exists() or folder.stat().st_mtime < path.stat().st_mtime):
        _unpack(path, folder)
    return str(folder or path)


def _download(origin: str, path: Path, checksum: str | None, again: bool) -> None:
    import pooch
    import requests

    known = checksum and f"{'md5' if len(checksum) == 32 else 'sha256'}:{checksum}"
    # pooch gives a download its name only when it is complete and its checksum is right.
    fetched = path.with_name(f"{path.name}.new") if again else path
    try:
        pooch.retrieve(origin, known, fetched.name, path.parent, progressbar=True)
    except requests.RequestException as error:
        raise NotFoundError(
            f"Could not download {origin} ({type(error).__name__}). Try again, or fetch it on "
            f"another machine and save it as {path}."
        ) from error
    except ValueError as error:
        raise DataLossError(f"get_file: {error}") from error
    os.replace(fetched, path)


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack beside the folder and rename, so that half an archive is never taken for the whole."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
        (contents := Path(draft, "contents")).mkdir()
        try:
            if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
                shutil.unpack_archive(archive, contents, "zip")
            else:  # the filter refuses members that would land outside the folder
                shutil.unpack_archive(archive, contents, "tar", filter="data")
        except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError) as error:
            raise DataLossError(
                f"{archive} cannot be unpacked ({error}). Pass force_download=True to fetch it "
                "again, or leave out extract=True if it is no archive."
            ) from error
        if folder.exists():  # from an earlier download; files that were added to it stay
            shutil.copytree(contents, folder, dirs_exist_ok=True)
        else:
            contents.rename(folder)
    os.utime(folder)
