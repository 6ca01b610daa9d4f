"""The lazy graph: a node is a call that has not been made yet, and a step makes the calls."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from datapipe_lib.compat.nest import is_nested, map_parts
from datapipe_lib.compat.tensor import Lazy


class Node(Lazy):
    """A function and its inputs, some of which are other nodes.

    >>> Node("sum", sum, [1, 2])
    <tf.Operation 'sum'>
    """

    def __init__(self, name: str, function: Callable[..., Any], *inputs: Any) -> None:
        self.name, self.function, self.inputs = name, function, inputs

    def compute(self, step: "Step") -> Any:
        return self.function(*step.evaluate(self.inputs))

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Run this node in `session`, or in that of the `with` block."""
        return (session or default_session()).run(self, feed_dict)

    run = eval

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r}>"


class Step:
    """One `sess.run`. It computes each node that is needed once, and no other.

    >>> six = Node("product", lambda a, b: a * b, 2, 3)
    >>> Step(None).evaluate({"six": six, "seven": Node("next", lambda n: n + 1, six)})
    {'six': 6, 'seven': 7}
    """

    def __init__(self, session: Any, feeds: Mapping[Node, Any] | None = None) -> None:
        self.session = session
        self.values = {STEP: self, **(feeds or {})}  # a fed node counts as computed

    @property
    def resources(self) -> dict[Any, Any]:
        """What the session keeps from one step to the next."""
        if self.session is None:
            raise TypeError("This value exists only in a session. Get it with sess.run(...).")
        return self.session.resources

    def evaluate(self, fetch: Any) -> Any:
        """Give the value of a node, or of each in a nest."""
        if is_nested(fetch):
            return map_parts(self.evaluate, fetch)
        if not isinstance(fetch, Node):
            return fetch  # a value already
        if fetch not in self.values:
            self.values[fetch] = fetch.compute(self)
        return self.values[fetch]


STEP = Node("step", Step)  # as an input, it stands for the step that is running


class Resource(Node):
    """A node that each session computes once and then keeps: a queue, a reader or an iterator.

    >>> Step(None).evaluate(Resource("reader", list))
    Traceback (most recent call last):
    TypeError: This value exists only in a session. Get it with sess.run(...).
    """

    def compute(self, step: Step) -> Any:
        if self not in step.resources:
            # Of two threads that get here together, both leave with the first one's resource.
            step.resources.setdefault(self, super().compute(step))
        return step.resources[self]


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
        self.sessions: list[Any] = []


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


def default_session() -> Any:
    """Give the session of the innermost `with` block, or raise an error."""
    if not current.sessions:
        raise ValueError("There is no default session. Pass one, or write `with tf.Session():`.")
    return current.sessions[-1]


def get_default_session() -> Any:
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
