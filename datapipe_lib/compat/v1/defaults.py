"""What TensorFlow 1 code takes for granted: the default graph, the default session and the mode."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from datapipe_lib.compat.v1.graph import Resource
    from datapipe_lib.compat.v1.session import Session


class Graph:
    """Collects the queues to fill and the variables to initialise.

    >>> with Graph().as_default() as graph:
    ...     get_default_graph() is graph
    True
    """

    def __init__(self) -> None:
        # Held weakly, so that running a notebook's cell again does not also run its old pipeline.
        self.queues: WeakKeyDictionary[Resource, Any] = WeakKeyDictionary()
        self.local_variables: WeakKeyDictionary[Resource, Any] = WeakKeyDictionary()
        self.runners: list[Any] = []

    def as_default(self) -> Any:
        """Put what is built in a `with` block into this graph."""
        return entered(current.graphs, self)

    def finalize(self) -> None:
        """Do nothing: more nodes cost nothing here."""


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Session] = []


current = _Defaults()
_global_graph = Graph()
_eager = True


@contextmanager
def entered(stack: list[Any], value: Any) -> Iterator[Any]:
    """Make `value` the default for the length of a `with` block."""
    stack.append(value)
    try:
        yield value
    finally:
        stack.pop()


def get_default_graph() -> Graph:
    """Give the graph of the innermost `with` block, or else the global one.

    >>> get_default_graph() is get_default_graph()
    True
    """
    return current.graphs[-1] if current.graphs else _global_graph


def reset_default_graph() -> None:
    """Forget every queue that was built outside a `with` block.

    >>> reset_default_graph()
    >>> get_default_graph().runners
    []
    """
    global _global_graph
    _global_graph = Graph()


def default_session() -> "Session":
    """Give the session of the innermost `with` block, which there has to be."""
    if not current.sessions:
        raise ValueError("There is no default session. Pass one, or write `with tf.Session():`.")
    return current.sessions[-1]


def get_default_session() -> "Session | None":
    """Give the session of the innermost `with` block, if there is one.

    >>> print(get_default_session())
    None
    """
    return current.sessions[-1] if current.sessions else None


def executing_eagerly() -> bool:
    """Say whether TensorFlow would compute values at once here. Sessions work either way.

    >>> with Graph().as_default():
    ...     executing_eagerly()
    False
    """
    return _eager and not current.graphs


def enable_eager_execution(config: Any = None) -> None:
    """Have a one-shot iterator's `get_next` give a value at once, as it does at first.

    >>> enable_eager_execution()
    """
    global _eager
    _eager = True


def disable_eager_execution() -> None:
    """Have `get_next` read nothing until a session runs it.

    >>> disable_eager_execution()
    >>> executing_eagerly(), enable_eager_execution()
    (False, None)
    """
    global _eager
    _eager = False
