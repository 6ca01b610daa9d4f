"""Modules such as `tf.io`, which find their names in the library when they are first used."""

from importlib import import_module
from types import ModuleType
from typing import Any

from datapipe_lib.compat.lifting import lift
from datapipe_lib.dataset import Dataset


def spelt_for_tensorflow(value: Any) -> Any:
    """Lift a function or a dataset class. Other classes and constants serve as they are."""
    if isinstance(value, type):
        return lift(value) if issubclass(value, Dataset) else value
    return lift(value) if callable(value) else value


class Namespace(ModuleType):
    """Holds `members`, and mirrors the public names of one of the library's modules.

    >>> print(Namespace("tf.random", mirrors="random").uniform([], 5, 6, "int32"))
    tf.Tensor(5, shape=(), dtype=int32)
    """

    def __init__(self, name: str, mirrors: str | None = None, only: str = "", **members: Any):
        super().__init__(name)
        self._mirrors, self._only = mirrors, only.split()
        vars(self).update(members)

    def _mirrored(self) -> ModuleType:
        return import_module(f"datapipe_lib.{self._mirrors}".rstrip("."))

    def _mirrored_names(self) -> list[str]:
        return [] if self._mirrors is None else self._only or self._mirrored().__all__

    def __dir__(self) -> list[str]:
        return [name for name in (*vars(self), *self._mirrored_names()) if name[0] != "_"]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._mirrored_names():
            raise AttributeError(f"{self.__name__} has no {name!r} here.")
        vars(self)[name] = value = spelt_for_tensorflow(getattr(self._mirrored(), name))
        return value
