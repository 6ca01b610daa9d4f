"""Make a function keep the values that its names have now, as TensorFlow's tracing does.

Python looks a name up when the function runs, so `lambda x: x + k` sees the last `k` of a loop.
TensorFlow runs the function once, when `map` is called. To get the same result, `map` is given a
copy of the function, with its own globals and closure. `live` undoes that for `py_function`.

Only the user's own code is copied. A wrapper or layer of this package that contains such code has
the attribute `holds_functions`.
"""

import argparse
import builtins
import copy
import functools
import os
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from datapipe_lib.dataset.variables import OuterNames, instructions, outer_names, outer_values
from datapipe_lib.random.seeds import current_element

_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "<frozen",
)
_MUTATING_METHODS = {
    "add",
    "append",
    "clear",
    "discard",
    "extend",
    "fill",
    "insert",
    "pop",
    "popitem",
    "remove",
    "reverse",
    "setdefault",
    "sort",
    "update",
}
_MUTATING_OPCODES = {"DELETE_ATTR", "DELETE_SUBSCR", "STORE_ATTR", "STORE_SLICE", "STORE_SUBSCR"}
_PYTHON_CALLERS = {"numpy_function", "py_func", "py_function"}
_MAX_COPIED_BYTES = 1 << 24  # a larger array is shared with the caller
_MAX_VISITED_ITEMS = 1000  # the items of a longer list or dict are shared with the caller


@functools.lru_cache(maxsize=1024)
def _uses(code: CodeType) -> set[tuple[str, str]]:
    """Pair each name with the attributes that the code takes from it, and the ways it changes it.

    `seen.append(x)` gives ("seen", "append"), and `count[0] += 1` gives ("count", "STORE_SUBSCR").
    """
    uses = set()
    name_at: dict[Any, Any] = {}  # the name that an expression starts with, by its position
    for step in instructions(code):
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        if step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")):
            name_at[start] = step.argval
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
            uses.add((name_at.get(start, "self"), step.argval))
        elif step.opname in _MUTATING_OPCODES:
            uses.add((name_at.get(start, "self"), step.opname))
    return uses


@functools.lru_cache(maxsize=1024)
def _mutated_names(code: CodeType) -> set[str]:
    return {name for name, use in _uses(code) if use in _MUTATING_METHODS | _MUTATING_OPCODES}


def _is_users_file(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return not is_installed and not path.startswith(_LIBRARY_FOLDERS)


def _is_users_class(kind: type) -> bool:
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        return False
    return _is_users_file(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")


class _FallbackGlobals(dict[str, Any]):
    """Globals that look up what they lack in the real ones. A plain dict is faster."""

    def __missing__(self, name: str) -> Any:
        return self["__live_globals__"][name]


class Snapshot:
    """A copy of a function, and of the user's functions and data that it reaches through names.

    Whatever those functions assign or change in place is shared, so a counter still counts.

    >>> def adders():
    ...     return [Snapshot(lambda x: x + k).function for k in (1, 2)]
    >>> [add(10) for add in adders()]
    [11, 12]
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.calls_python = False  # through `py_function` or `numpy_function`
        self.draws_in_python = False  # from NumPy's or Python's random numbers
        self._shared: set[int] = set()  # the ids of the values and cells that are changed
        self._copies: dict[int, Any] = {}
        self._changes_state = False
        # Inside another stage's function, the outer snapshot has copied the data already.
        self._copies_data = not current_element.get()
        self.function = self.of(function)
        if not self._shared.isdisjoint(self._copies):  # copied before its change was seen
            self._copies = {}
            self.function = self.of(function)

    @property
    def has_side_effects(self) -> bool:
        """Whether calling the function may change something outside it."""
        return self.calls_python or self._changes_state or bool(self._shared)

    def of(self, value: Any) -> Any:
        """Give the copy of a value, or the value itself if it needs none."""
        if id(value) in self._copies:
            return self._copies[id(value)]
        if id(value) in self._shared:
            return value
        kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is BuiltinMethodType and isinstance(value.__self__, list):
            self._shared.add(id(value.__self__))  # as in `log = seen.append`
        if kind is MethodType:
            return MethodType(self.of(value.__func__), self.of(value.__self__))
        if kind is functools.partial:
            return _map_partial(self.of, value)
        home = value.__name__ if kind is ModuleType else kind.__module__  # np.random loads slowly
        self.draws_in_python |= home == "random" or home.startswith("numpy.random")
        return self._data(value) if self._copies_data else value

    def _data(self, value: Any) -> Any:
        kind = type(value)
        if kind is tuple and len(value) <= _MAX_VISITED_ITEMS:
            return tuple(map(self.of, value))
        if kind is np.ndarray and value.nbytes <= _MAX_COPIED_BYTES:
            return self._remember(value, value.copy())
        if kind in (list, dict, SimpleNamespace, argparse.Namespace):
            copied = self._remember(value, copy.copy(value))
            self._replace_items(getattr(copied, "__dict__", copied))
            return copied
        if _is_users_class(kind) and _can_subclass(kind):
            return self._instance(value)
        return value.snapshot(self.of) if hasattr(kind, "holds_functions") else value

    def _remember(self, value: Any, copied: Any) -> Any:
        self._copies[id(value)] = copied
        return copied

    def _replace_items(self, items: Any) -> None:
        if len(items) <= _MAX_VISITED_ITEMS:
            for key in list(items) if isinstance(items, dict) else range(len(items)):
                items[key] = self.of(items[key])

    def _instance(self, value: Any) -> Any:
        """Copy an object into a subclass of its class, which holds copies of the methods."""
        kind = type(value)
        methods = {
            name: member
            for base in reversed(kind.__mro__)
            for name, member in vars(base).items()
            if type(member) is FunctionType and member is getattr(kind, name) and name != "__init__"
        }
        subclass = type(kind.__name__, (kind,), {"__module__": kind.__module__})
        copied = self._remember(value, object.__new__(subclass))
        subclass.__original__ = (value,)  # type: ignore[attr-defined]
        for name, method in methods.items():
            setattr(subclass, name, self.of(method))
        is_mutated = any("self" in _mutated_names(method.__code__) for method in methods.values())
        self._changes_state |= is_mutated and all(map(_is_users_class, kind.__mro__[:-1]))
        attributes = vars(value) if is_mutated else self.of(vars(value))
        object.__setattr__(copied, "__dict__", attributes)
        return copied

    def _function(self, function: Any) -> Any:
        self.calls_python |= hasattr(function, "calls_python")
        is_users = _is_users_file(function.__code__.co_filename)
        is_followed = is_users or hasattr(function, "holds_functions")
        if not is_followed or _original(function) is not function:
            return function
        names, scope = outer_names(function.__code__), function.__globals__
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        values = outer_values(function)
        self._note(function.__code__, _defaults(function) | values, cells)

        new_cells = {
            name: cell if id(cell) in self._shared or name not in values else CellType()
            for name, cell in cells.items()
        }
        new_scope = _scope_like(scope, names, cells, new_cells) if is_users else scope
        copied = _rebuilt(function, new_scope, tuple(new_cells.values()))
        result = _assigning_globals(copied, names) if names.globals_assigned else copied
        result.__original__ = (function, result.__code__)
        self._remember(function, result)  # before its names are followed, as it may call itself

        for name, value in values.items():
            if name in cells and new_cells[name] is not cells[name]:
                new_cells[name].cell_contents = self.of(value)
            elif name not in cells and name not in names.globals_assigned and is_users:
                new_scope[name] = self.of(value)
        copied.__defaults__ = self.of(function.__defaults__)
        copied.__kwdefaults__ = self.of(function.__kwdefaults__)
        return result

    def _note(self, code: CodeType, values: dict[str, Any], cells: dict[str, CellType]) -> None:
        """Record what a function changes, and how it calls Python and draws random numbers."""
        names = outer_names(code)
        mutated = [values[name] for name in _mutated_names(code) & values.keys()]
        self._shared.update(id(each) for each in mutated if not isinstance(each, ModuleType))
        self._shared.update(id(cells[name]) for name in names.cells_assigned if name in cells)
        self._changes_state |= bool(names.globals_assigned)
        self.calls_python |= not _PYTHON_CALLERS.isdisjoint(names.globals_read)
        for name, use in _uses(code):
            self.calls_python |= use in _PYTHON_CALLERS
            self.draws_in_python |= use == "random" and values.get(name) is np


def _defaults(function: Any) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    positional = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    return dict(positional) | (function.__kwdefaults__ or {})


def _can_subclass(kind: type) -> bool:
    """Say whether a class is ordinary enough that a subclass and a copy behave the same."""
    members = {name for base in kind.__mro__[:-1] for name in vars(base)}
    has_slots = any("__slots__" in vars(base) for base in kind.__mro__ if _is_users_class(base))
    special = {"__del__", "__init_subclass__", "__new__"}
    return type(kind) is type and not has_slots and members.isdisjoint(special)


def _scope_like(scope: Any, names: OuterNames, cells: Any, new_cells: Any) -> dict[str, Any]:
    """Make the globals of a copy. They remember the real globals and cells, for `live`."""
    is_complete = all(name in scope or hasattr(builtins, name) for name in names.globals_read)
    new = {} if is_complete and not names.globals_assigned else _FallbackGlobals()
    for name in ("__builtins__", "__name__", "__package__", "__spec__"):
        if name in scope:
            new[name] = scope[name]
    live_cells = scope.get("__live_cells__", {})
    new["__live_globals__"] = scope.get("__live_globals__", scope)
    new["__live_cells__"] = live_cells | {
        id(new_cells[name]): live_cells.get(id(cell), cell) for name, cell in cells.items()
    }
    new["__cells__"] = (new_cells, scope.get("__cells__"))  # kept, so their ids are not reused
    return new


def _rebuilt(function: Any, scope: dict[str, Any], closure: tuple[CellType, ...]) -> Any:
    new = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, closure)
    new.__kwdefaults__, new.__qualname__ = function.__kwdefaults__, function.__qualname__
    vars(new).update(vars(function))
    return new


def _assigning_globals(function: Any, names: OuterNames) -> Any:
    """Move what a copy assigns with `global` into the real globals."""
    scope = function.__globals__

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        finally:
            for name in names.globals_assigned:
                with suppress(KeyError):  # not assigned in this call
                    scope["__live_globals__"][name] = scope.pop(name)

    return call


def _map_partial(change: Callable[[Any], Any], partial: Any) -> Any:
    keywords = {name: change(value) for name, value in partial.keywords.items()}
    return functools.partial(change(partial.func), *map(change, partial.args), **keywords)


def _original(value: Any) -> Any:
    if type(value) is FunctionType:  # `functools.wraps` copies attributes, so check the code too
        original, code = getattr(value, "__original__", (value, None))
        return original if code is value.__code__ else value
    return vars(type(value)).get("__original__", (value,))[0]


def live(function: Any) -> Any:
    """Give a function that looks its names up when it runs, even if a snapshot made it.

    >>> def add_one(x):
    ...     return x + 1
    >>> live(Snapshot(add_one).function) is add_one
    True
    """
    function = _original(function)
    if type(function) is MethodType:
        return MethodType(live(function.__func__), live(function.__self__))
    if type(function) is functools.partial:
        return _map_partial(live, function)
    if type(function) is FunctionType and "__live_globals__" in function.__globals__:
        scope = function.__globals__  # it was defined inside a copy
        cells = tuple(scope["__live_cells__"].get(id(c), c) for c in function.__closure__ or ())
        return _rebuilt(function, scope["__live_globals__"], cells)
    return function
