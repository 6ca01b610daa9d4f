"""Import a library that comes only with one of the project's extras."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any


def optional_module(name: str, extra: str, where: str) -> Any:
    """Give the module, or say which extra installs it.

    >>> optional_module("no_such_library", "hub", "load")
    Traceback (most recent call last):
    ModuleNotFoundError: load needs no_such_library, which is not installed. ... ".[hub]"
    """
    library = name.partition(".")[0]
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"{where} needs {library}, which is not installed. "
            f'In the folder of datapipe_lib, run: pip install ".[{extra}]"'
        )
    return import_module(name)
