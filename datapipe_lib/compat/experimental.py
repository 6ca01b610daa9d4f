"""`tf.data.experimental`'s older spellings of what are now methods, most for `dataset.apply`."""

import functools
from collections.abc import Callable
from operator import methodcaller
from typing import Any, TypeAlias

import datapipe_lib as dp
from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.data import Dataset

__all__ = [
    "Counter",
    "TFRecordWriter",
    "bucket_by_sequence_length",
    "cardinality",
    "choose_from_datasets",
    "dense_to_ragged_batch",
    "get_single_element",
    "group_by_window",
    "ignore_errors",
    "load",
    "map_and_batch",
    "parallel_interleave",
    "rejection_resample",
    "sample_from_datasets",
    "save",
    "scan",
    "shuffle_and_repeat",
    "snapshot",
    "take_while",
    "unbatch",
    "unique",
]

Step: TypeAlias = Callable[[Any], Any]


def _step(method: str) -> Callable[..., Step]:
    def step(*args: Any, **kwargs: Any) -> Step:
        return methodcaller(method, *args, **kwargs)

    step.__doc__ = f"Give `Dataset.{method}` as a function for `Dataset.apply`."
    return step


cardinality = Dataset.cardinality
get_single_element = Dataset.get_single_element
sample_from_datasets = Dataset.sample_from_datasets
bucket_by_sequence_length = _step("bucket_by_sequence_length")
ignore_errors = _step("ignore_errors")
take_while = _step("take_while")
unbatch = _step("unbatch")
Counter = Dataset.counter
choose_from_datasets = functools.partial(Dataset.choose_from_datasets, stop_on_empty_dataset=False)
load, save = Dataset.load, Dataset.save
dense_to_ragged_batch = _step("ragged_batch")
group_by_window = _step("group_by_window")
rejection_resample = _step("rejection_resample")
scan = _step("scan")
snapshot = _step("snapshot")
unique = _step("unique")


class TFRecordWriter:
    """Writes a whole dataset of serialized records to one file.

    >>> TFRecordWriter("a.tfrecord").write(Dataset.from_tensors(b"record"))
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    [b'record']
    """

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._arguments = unwrap((filename, compression_type))

    def write(self, dataset: Dataset) -> None:
        with dp.io.TFRecordWriter(*self._arguments) as writer:
            for record in unwrap(dataset):
                writer.write(record)


def shuffle_and_repeat(buffer_size: int, count: int | None = None, seed: int | None = None) -> Step:
    """Shuffle, then repeat.

    >>> len(Dataset.range(3).apply(shuffle_and_repeat(3, count=2)))
    6
    """
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: int,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    num_parallel_calls: int | None = None,
) -> Step:
    """Map, then batch.

    >>> print(*Dataset.range(2).apply(map_and_batch(lambda x: x + 5, 2)))
    tf.Tensor([5 6], shape=(2,), dtype=int64)
    """
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(
        batch_size, drop_remainder
    )


def parallel_interleave(
    map_func: Callable[..., Any], cycle_length: int, block_length: int = 1, sloppy: bool = False
) -> Step:
    """Interleave, with a thread for each input.

    >>> len(list(Dataset.range(3).apply(parallel_interleave(Dataset.range, 2))))
    3
    """
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length, cycle_length)
