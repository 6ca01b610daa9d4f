"""The queues of file names or rows that a TensorFlow 1 pipeline starts with."""

from collections.abc import Callable
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.lifting import holds_lazy, lift, unwrap
from datapipe_lib.compat.mistakes import spellchecked
from datapipe_lib.compat.ops import creating
from datapipe_lib.compat.v1.queues import QueueBase, filled
from datapipe_lib.compat.v1.variables import local_variable
from datapipe_lib.elements import TensorSpec, map_structure


def _producer(make: Callable[..., Any], rows: Any, model: Any, *settings: Any) -> QueueBase:
    num_epochs, *others = unwrap(settings)
    make(["stand-in"] if holds_lazy(rows) else unwrap(rows), num_epochs, *others)  # fail here
    epochs = None if num_epochs is None else local_variable("num_epochs", lambda: num_epochs)
    return QueueBase(filled(lift(make), rows, epochs, *others), model)


@spellchecked
def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Any = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> QueueBase:
    """Make a queue of file names. `num_epochs` needs `local_variables_initializer()`.

    >>> string_input_producer(["a.csv"]).dequeue()
    <tf.Tensor 'dequeue:0' shape=<unknown> dtype=string>
    """
    settings = (num_epochs, shuffle, seed, capacity)
    return _producer(queues.string_input_producer, string_tensor, TensorSpec(None, str), *settings)


@spellchecked
def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    name: str | None = None,
) -> QueueBase:
    """Make a queue of the rows of a tensor.

    >>> input_producer([[1, 2], [3, 4]]).dequeue().name
    'dequeue'
    """
    model = map_structure(lambda _: None, input_tensor)
    settings = (num_epochs, shuffle, seed, capacity)
    return _producer(queues.input_producer, input_tensor, model, *settings)


def range_input_producer(limit: Any, *settings: Any, **keywords: Any) -> QueueBase:
    """Make a queue of the numbers below `limit`. It goes on as `string_input_producer` does.

    >>> range_input_producer(5, num_epochs=1).dequeue().name
    'dequeue'
    """
    return input_producer(creating.range(limit), None, *settings, **keywords)


def slice_input_producer(tensor_list: Any, *settings: Any, **keywords: Any) -> list[Any]:
    """Make nodes for one row of each tensor. It goes on as `string_input_producer` does.

    >>> path, label = slice_input_producer([["a.png", "b.png"], [0, 1]], shuffle=False)
    """
    return input_producer(tuple(tensor_list), None, *settings, **keywords).dequeue()
