"""Modules such as `tf.io`, which find their names in the library when they are first used."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any, cast

from datapipe_lib.compat.conversion import on_tensors
from datapipe_lib.compat.data import dataset_class
from datapipe_lib.compat.unknown_names import missing
from datapipe_lib.dataset import Dataset


def for_tensorflow(value: Any) -> Any:
    """Make a function or a dataset class work on tensors. Other values need no change."""
    if isinstance(value, type):
        return dataset_class(cast(Any, value)) if issubclass(value, Dataset) else value
    return on_tensors(value) if callable(value) else value


def _public_names(module: Any) -> list[str]:
    """Give a module's `__all__`, or a namespace's names, or else what the module itself defines."""
    if "__all__" in vars(module):
        return module.__all__
    if "__getattr__" in vars(module) or isinstance(module, SimpleNamespace):
        return dir(module)
    homes = {name: getattr(value, "__module__", None) for name, value in vars(module).items()}
    return [name for name, home in homes.items() if home == module.__name__]


class Namespace(ModuleType):
    """Holds `members`, and mirrors the public names of the library's modules named in `mirrors`.

    A mirror is a path below `datapipe_lib`, "." for the package itself, or "module:attribute".
    Whatever comes from outside `compat` is made to work on tensors, and `only` narrows those names.

    >>> print(Namespace("example", mirrors="random").uniform([], 5, 6, "int32"))
    tf.Tensor(5, shape=(), dtype=int32)
    """

    def __init__(self, label: str, /, mirrors: str = "", only: str = "", **members: Any) -> None:
        super().__init__(f"datapipe_lib.compat.{label}")
        self._label, self._mirrors, self._only = label, mirrors.split(), only.split()
        # A module asks its own `__getattr__` for what it lacks. A method would slow every lookup.
        vars(self).update(members, __getattr__=self._find)
        sys.modules.setdefault(self.__name__, self)  # for `from ...tf.train import Example`

    def _names_in(self, mirror: str) -> tuple[ModuleType, list[str]]:
        path, _, member = mirror.partition(":")
        module = import_module(f"datapipe_lib.{path}".rstrip("."))
        module = getattr(module, member) if member else module
        narrowed = self._only and not mirror.startswith("compat.")
        return module, self._only if narrowed else _public_names(module)

    def __dir__(self) -> list[str]:
        mirrored = (name for mirror in self._mirrors for name in self._names_in(mirror)[1])
        return sorted(name for name in {*vars(self), *mirrored} if name[0] != "_")

    def _find(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        for mirror in self._mirrors:
            module, names = self._names_in(mirror)
            if name in names:
                value = getattr(module, name)
                is_ours = mirror.startswith("compat.")
                vars(self)[name] = value if is_ours else for_tensorflow(value)
                return vars(self)[name]
        raise missing(self._label, name, dir(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.__name__,)

    def __repr__(self) -> str:
        return f"<module {self._label!r}>"
