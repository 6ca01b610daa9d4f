"""The queue that a TensorFlow 1 pipeline ends with: examples go in, and batches come out."""

from collections.abc import Callable
from typing import Any

from datapipe_lib import queues
from datapipe_lib.compat.lifting import holds_lazy, unwrap
from datapipe_lib.compat.mistakes import spellchecked
from datapipe_lib.compat.v1.graph import STEP, Step
from datapipe_lib.compat.v1.queues import called, filled
from datapipe_lib.compat.v1.tensors import parts
from datapipe_lib.elements import map_structure
from datapipe_lib.errors import UnimplementedError


def _batches(make: Callable[..., Any], tensors: Any, batch_size: Any, **settings: Any) -> Any:
    example = tensors if isinstance(tensors, dict) else tuple(_a_list(tensors))
    settings = unwrap(settings)
    make(dict, 1 if holds_lazy(batch_size) else batch_size, **settings)  # fail here

    def create(step: Step) -> Any:
        session = step.session
        return make(lambda: unwrap(Step(session).evaluate(example)), 1, **settings).queue

    method = "dequeue_up_to" if settings["allow_smaller_final_batch"] else "dequeue_many"
    model = map_structure(lambda _: None, example)
    nodes = parts(called(filled(create, STEP), method, batch_size), model)
    if isinstance(nodes, dict):
        return nodes
    return nodes[0] if len(nodes) == 1 else list(nodes)


def _a_list(tensors: Any) -> Any:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise TypeError(f"tensors must be a list or a dict, as in [x, y], not {tensors!r:.60}.")
    return tensors


@spellchecked
def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Any = None,
    name: str | None = None,
) -> Any:
    """Have threads compute `tensors` again and again, and make nodes for batches of the results.

    >>> features, labels = batch([1.5, 0], batch_size=4)
    """
    if dynamic_pad:
        raise UnimplementedError("batch: dynamic_pad is left out. Use Dataset.padded_batch.")
    return _batches(
        queues.batch,
        tensors,
        batch_size,
        num_threads=num_threads,
        capacity=capacity,
        enqueue_many=enqueue_many,
        allow_smaller_final_batch=allow_smaller_final_batch,
    )


@spellchecked
def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Any = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, but each example is picked at random from more than `min_after_dequeue`.

    >>> features, labels = shuffle_batch([1.5, 0], 4, capacity=20, min_after_dequeue=8)
    """
    return _batches(
        queues.shuffle_batch,
        tensors,
        batch_size,
        capacity=capacity,
        min_after_dequeue=min_after_dequeue,
        num_threads=num_threads,
        seed=seed,
        enqueue_many=enqueue_many,
        allow_smaller_final_batch=allow_smaller_final_batch,
    )
