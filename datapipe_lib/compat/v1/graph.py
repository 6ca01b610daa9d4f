"""The lazy graph: a node is a call that has not been made yet, and a step makes the calls."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from datapipe_lib.compat.nest import is_nested, map_parts
from datapipe_lib.compat.tensor import Lazy
from datapipe_lib.compat.v1.defaults import default_session

if TYPE_CHECKING:
    from datapipe_lib.compat.v1.session import Session


class Node(Lazy):
    """A function and its inputs, some of which are other nodes.

    >>> Node("sum", sum, [1, 2])
    <tf.Operation 'sum'>
    """

    def __init__(self, name: str, function: Callable[..., Any], *inputs: Any) -> None:
        self.name, self.function, self.inputs = name, function, inputs

    def compute(self, step: "Step") -> Any:
        return self.function(*step.evaluate(self.inputs))

    def eval(self, feed_dict: Any = None, session: "Session | None" = None) -> Any:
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

    def __init__(self, session: "Session | None", feeds: Mapping[Node, Any] | None = None) -> None:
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
