"""Operations that are run for their effect, and the local variables that input code needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datapipe_lib.compat.lifting import lift
from datapipe_lib.compat.v1.defaults import get_default_graph
from datapipe_lib.compat.v1.graph import Node, Resource
from datapipe_lib.compat.v1.tensors import TensorNode
from datapipe_lib.elements import STRING, to_array
from datapipe_lib.errors import FailedPreconditionError
from datapipe_lib.formats.files import glob, path_list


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
    """Make an operation that readies each `num_epochs` and `match_filenames_once` so far.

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
    return local_variable("match_filenames_once", lift(lambda: to_array(glob(patterns), STRING)))
