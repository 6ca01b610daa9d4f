"""The lazy graph: a node is a call that has not been made yet, and a step makes the calls."""

import operator
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from datapipe_lib.compat.conversion import on_tensors, unwrap
from datapipe_lib.compat.nest import flatten, is_nested, map_keys, map_parts
from datapipe_lib.compat.tensor import Lazy, Operators, Tensor
from datapipe_lib.compat.types import DType, TensorShape
from datapipe_lib.elements import STRING, to_array, to_value
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.files import glob, path_list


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
            # If two threads make one at the same time, both use the one that is stored first.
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
    """Have a one-shot iterator's `get_next` give a value at once. This is the default.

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


def _attribute(name: str) -> Any:
    return property(lambda self: TensorNode(name, getattr, self, name))


class TensorNode(Node, Operators):
    """A tensor that has no value yet. Its dtype (`None`) and shape may be unknown until then.

    >>> 2 * placeholder("int32")
    <tf.Tensor 'mul:0' shape=<unknown> dtype=<unknown>>
    """

    dtype: DType | None = None
    shape = TensorShape(None)
    eager_value: Any = None  # what TensorFlow 2 would have given at once, if anything

    def compute(self, step: Step) -> Any:
        if step.session is None and self.eager_value is not None:
            return self.eager_value
        return super().compute(step)

    def like(self, structure: Any) -> "TensorNode":
        """Take the dtype and shape from `structure`, if it knows them."""
        if getattr(structure, "dtype", None) is not None:
            self.dtype = DType(structure.dtype)
        self.shape = TensorShape(getattr(structure, "shape", None))
        return self

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        self.shape = TensorShape(shape)

    def numpy(self) -> Any:
        """Give the value, if it can be computed without a session."""
        return Step(None).evaluate(self).numpy()

    def to_tensor(self, *args: Any, **kwargs: Any) -> "TensorNode":
        return TensorNode("to_tensor", lambda x, a, k: x.to_tensor(*a, **k), self, args, kwargs)

    def _operate(self, operation: Callable[..., Any], *operands: Any) -> "TensorNode":
        return TensorNode(operation.__name__, operation, *operands)

    def __matmul__(self, other: Any) -> "TensorNode":
        return self._operate(operator.matmul, self, other)

    def __rmatmul__(self, other: Any) -> "TensorNode":
        return self._operate(operator.matmul, other, self)

    def index_into(self, tensor: Any) -> "TensorNode":
        return self._operate(operator.getitem, tensor, self)

    def __getitem__(self, index: Any) -> "TensorNode":
        if isinstance(index, slice):
            index = Node("slice", slice, index.start, index.stop, index.step)
        return self._operate(operator.getitem, self, index)

    def __iter__(self) -> Iterator["TensorNode"]:
        if not self.shape.rank or self.shape[0] is None:
            raise TypeError(
                f"It is not known how many parts {self!r} has until a session runs it. "
                "Take them by index, as in x[0] and x[1]."
            )
        return (self[row] for row in range(self.shape[0]))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.unwrapped  # which explains that there is no value yet

    __bool__ = __float__ = __int__ = __index__ = __array__
    __array_ufunc__ = None

    values, indices = _attribute("values"), _attribute("indices")
    dense_shape = _attribute("dense_shape")

    def __repr__(self) -> str:
        if self.eager_value is not None:
            return repr(self.eager_value)
        dtype = "<unknown>" if self.dtype is None else self.dtype.name
        return f"<tf.Tensor '{self.name}:0' shape={self.shape} dtype={dtype}>"

    def __str__(self) -> str:
        return repr(self) if self.eager_value is None else str(self.eager_value)


class Placeholder(TensorNode):
    """A node that cannot be computed, only fed."""

    def compute(self, step: Step) -> Any:
        raise InvalidArgumentError(
            f"You must feed a value for the placeholder {self.name!r}. "
            "Pass feed_dict={placeholder: value} to sess.run."
        )


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> TensorNode:
    """Make a node whose value comes from `feed_dict`.

    >>> placeholder("float32", [None, 2])
    <tf.Tensor 'Placeholder:0' shape=(None, 2) dtype=float32>
    """
    node = Placeholder(name or "Placeholder", lambda: None)
    node.dtype, node.shape = DType(dtype), TensorShape(shape)
    return node


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> TensorNode:
    """Make a node that is `input` unless it is fed.

    >>> placeholder_with_default(3, shape=[]).numpy()
    np.int32(3)
    """
    default = input if isinstance(input, TensorNode) else Tensor(to_value(unwrap(input)))
    node = TensorNode(name or "PlaceholderWithDefault", lambda value: value, default).like(default)
    node.set_shape(shape)
    return node


def parts(node: Node, structure: Any) -> Any:
    """Split a node whose value is a nest like `structure` into a nest of nodes."""
    if not is_nested(structure):
        return TensorNode(node.name, lambda value: value, node).like(structure)

    def split(key: Any) -> Any:
        return parts(Node(node.name, operator.getitem, node, key), structure[key])

    return map_keys(split, structure)


def needs_feeding(value: Any) -> bool:
    """Say whether a placeholder is among the direct or indirect inputs of a node."""
    nodes = [leaf for leaf in flatten(value) if isinstance(leaf, Node)]
    return any(isinstance(node, Placeholder) or needs_feeding(node.inputs) for node in nodes)


def group(*inputs: Any, name: str | None = None) -> Node:
    """Make one operation that runs several, and gives `None`.

    >>> group(group(), group())
    <tf.Operation 'group_deps'>
    """
    return Node(name or "group_deps", lambda *_: None, *inputs)


def global_variables_initializer() -> Node:
    """Make an operation that does nothing: a `tf.Variable` or a table has its value already.

    >>> global_variables_initializer()
    <tf.Operation 'init'>
    """
    return group(name="init")


def local_variables_initializer() -> Node:
    """Make an operation that initialises each `num_epochs` and `match_filenames_once` so far.

    >>> local_variables_initializer()
    <tf.Operation 'init'>
    """
    first_values = dict(get_default_graph().local_variables)

    def initialise(step: Step) -> None:
        step.resources.update({variable: first() for variable, first in first_values.items()})

    return Node("init", initialise, STEP)


def local_variable(user: str, first_value: Callable[[], Any]) -> TensorNode:
    """Make a node that has a value once `local_variables_initializer()` has been run."""

    def raise_uninitialised() -> None:
        raise FailedPreconditionError(
            f"{user} keeps a local variable, which has no value yet. After building the "
            "pipeline and before starting it, run sess.run(tf.local_variables_initializer()). "
            "The global initializer does not cover it."
        )

    variable = Resource("variable", raise_uninitialised)
    get_default_graph().local_variables[variable] = first_value
    return TensorNode(user, lambda value: value, variable)


def match_filenames_once(pattern: Any, name: str | None = None) -> TensorNode:
    """Make a node for the paths that match when the local variables are initialised.

    >>> match_filenames_once("*.csv").name
    'match_filenames_once'
    """
    patterns = path_list(pattern, "match_filenames_once")
    return local_variable(
        "match_filenames_once", on_tensors(lambda: to_array(glob(patterns), STRING))
    )
