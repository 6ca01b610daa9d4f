"""Read shards, and do one task for each: in this process, or on a `concurrent.futures.Executor`."""

import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from typing import Any

import cloudpickle

from datapipe_lib._helpers.progress import progress
from datapipe_lib.dataset import Dataset, stage_of
from datapipe_lib.dataset.threads import result_of
from datapipe_lib.formats.files import current_folder
from datapipe_lib.layers.inputs import is_table
from datapipe_lib.transform.layer import as_columns, row_count

Task = Callable[[], Any]


def shard_list(shards: Any, where: str) -> list[Dataset]:
    """Read a list of shards, or one. A dict of columns or a DataFrame is a shard of one batch."""
    if hasattr(shards, "stage") or is_table(shards) or isinstance(shards, str):
        shards = [shards]
    datasets = [
        Dataset.from_tensors(as_columns(each)) if is_table(each) else Dataset(stage_of(each, where))
        for each in shards
    ]
    if any(each.stage.is_endless for each in datasets):
        raise ValueError(f"{where}: a shard repeats for ever. Leave out repeat().")
    return datasets


def batches_of(shard: Dataset) -> Iterator[dict[str, Any]]:
    """Yield each batch of a shard that has any rows."""
    for element in shard:
        if not isinstance(element, dict):
            raise TypeError(
                f"A shard must give dicts of columns, but gave {element!r:.60}. "
                "Name the parts with map, or load it without as_supervised."
            )
        if row_count(columns := as_columns(element)):
            yield columns


def check_executor(executor: Any, where: str) -> None:
    """Refuse anything that is not an executor, such as Dask's client itself."""
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"{where}: executor must be a concurrent.futures.Executor, but it is "
            f"{executor!r:.60}. For Dask, pass client.get_executor()."
        )


def for_each(
    tasks: Sequence[Task], take: Callable[[Any], None], executor: Executor | None, verbose: bool
) -> None:
    """Call `take` with each result in the order of the tasks, so that merges are repeatable.

    >>> with ThreadPoolExecutor(2) as executor:
    ...     for_each([lambda: "first", lambda: "second"], print, executor, verbose=False)
    first
    second
    """
    with (
        progress(len(tasks), verbose, "shard", "Reading shards") as (advance, _),
        closing(_results(tasks, executor)) as results,
    ):
        for result in results:
            take(result)
            advance()


def _results(tasks: Sequence[Task], executor: Executor | None) -> Generator[Any, None, None]:
    if executor is None:
        yield from (task() for task in tasks)
        return
    shares_memory, folder = isinstance(executor, ThreadPoolExecutor), current_folder()
    waiting: deque[Any] = deque()
    try:
        for task in tasks:
            if shares_memory:
                waiting.append(executor.submit(task))
            else:  # without a unique id, Dask would give the result of an earlier, equal task
                unique_id = uuid.uuid4().hex
                waiting.append(executor.submit(_run_pickled, _pickled(task), folder, unique_id))
        while waiting:
            result = result_of(waiting.popleft())
            yield result if shares_memory else pickle.loads(result)
    finally:
        for future in waiting:
            future.cancel()


def _pickled(task: Task) -> bytes:
    try:
        return cloudpickle.dumps(task)  # unlike pickle, it can send lambdas and a notebook's code
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"The function or a shard cannot be sent to a worker ({error}). Open files, "
            "connections and locks inside the function that uses them, not outside it."
        ) from error


def _run_pickled(task: bytes, folder: str, unique_id: str) -> bytes:
    if os.path.isdir(folder):  # so that a relative path names the same file as in the caller
        os.chdir(folder)
    return cloudpickle.dumps(pickle.loads(task)())
