"""A session runs nodes, and owns all that lasts from one run to the next."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple, Self

from datapipe_lib.compat import nest
from datapipe_lib.compat.composite import SparseTensor
from datapipe_lib.compat.conversion import unwrap, wrap
from datapipe_lib.compat.tensor import Tensor, Wrapper
from datapipe_lib.compat.unknown_names import checks_keywords
from datapipe_lib.compat.v1.graph import (
    Graph,
    Node,
    Step,
    TensorNode,
    current,
    entered,
    get_default_graph,
)
from datapipe_lib.elements import to_value
from datapipe_lib.errors import FailedPreconditionError, OutOfRangeError
from datapipe_lib.queues import Coordinator


class SparseTensorValue(NamedTuple):
    """What `sess.run` gives for a sparse tensor.

    >>> SparseTensorValue([[0]], [7], [2]).values
    [7]
    """

    indices: Any
    values: Any
    dense_shape: Any


class Session:
    """Runs nodes and gives NumPy values. Closing it stops its threads and closes its files.

    >>> from datapipe_lib.compat import tf
    >>> x = tf.placeholder(tf.int32)
    >>> with Session() as sess:
    ...     sess.run([x + 1, x * x], feed_dict={x: 5})
    [np.int32(6), np.int32(25)]
    """

    @checks_keywords
    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        self.graph = graph or get_default_graph()
        self.resources: dict[Any, Any] = {}
        self.threads: list[threading.Thread] = []
        self._own_coordinator = Coordinator()
        self._coordinators = [self._own_coordinator]
        self._exits = ExitStack()
        self._closed = False

    @checks_keywords
    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None) -> Any:
        """Compute a node, or a list, tuple or dict of them, in one step."""
        if self._closed:
            raise RuntimeError("This session is closed. Run inside its `with` block.")
        for fetch in nest.flatten(fetches):
            _check_fetch(fetch)
        try:
            values = Step(self, dict(_feeds(feed_dict or {}))).evaluate(fetches)
        except Exception as error:
            self._explain(error)
            raise
        return nest.map_structure(_as_numpy, values)

    def coordinator(self, given: Coordinator | None) -> Coordinator:
        """Give the coordinator for new threads: the user's, or else the session's own."""
        self._coordinators.append(given or self._own_coordinator)
        return self._coordinators[-1]

    def close(self) -> None:
        """Stop and join the threads. Raise the error of one that failed, if nothing else has."""
        self._closed = True
        for coord in self._coordinators:
            coord.request_stop()
        for thread in filter(threading.Thread.is_alive, self.threads):
            thread.join()
        for resource in self.resources.values():
            if hasattr(resource, "close"):
                resource.close()
        unreported = [each.error for each in self._coordinators if each.error and not each.joined]
        self.resources, self.threads, self._coordinators = {}, [], []
        self._exits.close()
        if unreported:
            raise unreported[0]

    def as_default(self) -> AbstractContextManager[Self]:
        """Have `node.run()` and `node.eval()` use this session in a `with` block."""
        return entered(current.sessions, self)

    def __enter__(self) -> Self:
        self._exits.enter_context(self.graph.as_default())
        return self._exits.enter_context(self.as_default())

    def __exit__(self, *_: object) -> None:
        self.close()

    def _explain(self, error: Exception) -> None:
        """As in TensorFlow, end the user's loop when a thread fails, and let `join` say why."""
        for coord in self._coordinators:
            if error is not coord.error:
                continue
            if coord is self._own_coordinator or isinstance(error, FailedPreconditionError):
                coord.joined = True  # the error is raised now, so `close` need not raise it
            else:
                raise OutOfRangeError(
                    f"The queue closed because a thread failed, as coord.join will report: {error}"
                ) from error


class InteractiveSession(Session):
    """A session that is the default one until it is closed.

    >>> sess = InteractiveSession()
    >>> print(Node("answer", int, "42").eval())
    42
    >>> sess.close()
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        self._exits.enter_context(self.as_default())


def _check_fetch(fetch: Any) -> None:
    if not isinstance(fetch, Wrapper):
        raise TypeError(
            f"sess.run takes tensors and operations, but got {fetch!r:.60}. Did an earlier line, "
            "such as x = sess.run(x), replace the tensor by its value?"
        )
    if hasattr(type(fetch), "element_spec"):
        raise TypeError("sess.run cannot run a dataset. Run the get_next() of its iterator.")


def _feeds(feed_dict: dict[Any, Any]) -> Iterator[tuple[Node, Any]]:
    for node, value in feed_dict.items():
        if isinstance(node, tuple):
            yield from _feeds(dict(zip(node, value, strict=True)))
        elif not isinstance(node, TensorNode):
            raise TypeError(f"The keys of feed_dict are placeholders, but one is {node!r:.60}.")
        else:
            fed = wrap(to_value(unwrap(value), node.dtype))
            if not node.shape.is_compatible_with(fed.shape):
                raise ValueError(f"Cannot feed a value of shape {fed.shape} for {node!r}.")
            yield node, Tensor(fed.numpy())  # a copy, since an iterator may keep it


def _as_numpy(value: Any) -> Any:
    if isinstance(value, SparseTensor):
        return SparseTensorValue(*map(_as_numpy, (value.indices, value.values, value.dense_shape)))
    return value.numpy() if isinstance(value, Tensor) else unwrap(value)
