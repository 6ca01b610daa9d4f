"""Nodes that stand for tensors: placeholders, local variables and the results of operators."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from datapipe_lib.compat.conversion import on_tensors, unwrap
from datapipe_lib.compat.nest import flatten, is_nested, map_keys
from datapipe_lib.compat.tensor import Tensor
from datapipe_lib.compat.types import DType, TensorShape
from datapipe_lib.compat.v1.graph import Node, Resource, Step, get_default_graph
from datapipe_lib.elements import STRING, to_array, to_value
from datapipe_lib.errors import FailedPreconditionError, InvalidArgumentError
from datapipe_lib.formats.files import glob, path_list


def _operator(operation: Callable[..., Any]) -> Any:
    return lambda *operands: TensorNode(operation.__name__, operation, *operands)


def _both_ways(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _operator(operation), lambda self, other: _operator(operation)(other, self)


def _attribute(name: str) -> Any:
    return property(lambda self: TensorNode(name, getattr, self, name))


class TensorNode(Node):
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
        """Give the value, if it takes no session to know it."""
        return Step(None).evaluate(self).numpy()

    def to_tensor(self, *args: Any, **kwargs: Any) -> "TensorNode":
        return TensorNode("to_tensor", lambda x, a, k: x.to_tensor(*a, **k), self, args, kwargs)

    def index_into(self, tensor: Any) -> "TensorNode":
        return _operator(operator.getitem)(tensor, self)

    def __getitem__(self, index: Any) -> "TensorNode":
        if isinstance(index, slice):
            index = Node("slice", slice, index.start, index.stop, index.step)
        return _operator(operator.getitem)(self, index)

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
    __array_priority__ = 2 * Tensor.__array_priority__
    __array_ufunc__ = None

    values, indices = _attribute("values"), _attribute("indices")
    dense_shape = _attribute("dense_shape")
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __matmul__, __rmatmul__ = _both_ways(operator.matmul)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)
    __neg__, __abs__ = _operator(operator.neg), _operator(operator.abs)
    __invert__ = _operator(operator.invert)

    def __repr__(self) -> str:
        if self.eager_value is not None:
            return repr(self.eager_value)
        dtype = "<unknown>" if self.dtype is None else self.dtype.name
        return f"<tf.Tensor '{self.name}:0' shape={self.shape} dtype={dtype}>"

    def __str__(self) -> str:
        return repr(self) if self.eager_value is None else str(self.eager_value)


class Placeholder(TensorNode):
    """A node that cannot be computed, only fed."""


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> TensorNode:
    """Make a node whose value comes from `feed_dict`.

    >>> placeholder("float32", [None, 2])
    <tf.Tensor 'Placeholder:0' shape=(None, 2) dtype=float32>
    """
    name = name or "Placeholder"

    def raise_unfed() -> None:
        raise InvalidArgumentError(
            f"You must feed a value for the placeholder {name!r}. "
            "Pass feed_dict={placeholder: value} to sess.run."
        )

    node = Placeholder(name, raise_unfed)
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


def parts(whole: Node, structure: Any) -> Any:
    """Split a node whose value is a nest like `structure` into a nest of nodes.

    >>> parts(Node("pair", tuple, [1, 2]), (None, None))[1].name
    'pair'
    """
    if not is_nested(structure):
        return TensorNode(whole.name, lambda value: value, whole).like(structure)

    def split(key: Any) -> Any:
        return parts(Node(whole.name, operator.getitem, whole, key), structure[key])

    return map_keys(split, structure)


def needs_feeding(value: Any) -> bool:
    """Say whether a placeholder is among the inputs of a node, however far back.

    >>> needs_feeding(placeholder("int32") + 1)
    True
    """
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


@dataclass
class _Slot:
    first_value: Callable[[], Any]
    value: Any = None

    def initialise(self) -> None:
        self.value = self.first_value()


def local_variables_initializer() -> Node:
    """Make an operation that initialises each `num_epochs` and `match_filenames_once` so far.

    >>> local_variables_initializer()
    <tf.Operation 'init'>
    """
    slots = get_default_graph().local_variables
    return group(*(Node("assign", _Slot.initialise, slot) for slot in slots), name="init")


def local_variable(user: str, first_value: Callable[[], Any]) -> TensorNode:
    """Make a node that has a value once `local_variables_initializer()` has been run.

    >>> local_variable("num_epochs", int).name
    'num_epochs'
    """

    def read(slot: _Slot) -> Any:
        if slot.value is None:
            raise FailedPreconditionError(
                f"{user} keeps a local variable, which has no value yet. After building the "
                "pipeline and before starting it, run sess.run(tf.local_variables_initializer()). "
                "The global initializer does not cover it."
            )
        return slot.value

    slot = Resource("variable", _Slot, first_value)
    get_default_graph().local_variables[slot] = None
    return TensorNode(user, read, slot)


def match_filenames_once(pattern: Any, name: str | None = None) -> TensorNode:
    """Make a node for the paths that match when the local variables are initialised.

    >>> match_filenames_once("*.csv").name
    'match_filenames_once'
    """
    patterns = path_list(pattern, "match_filenames_once")
    return local_variable(
        "match_filenames_once", on_tensors(lambda: to_array(glob(patterns), STRING))
    )
