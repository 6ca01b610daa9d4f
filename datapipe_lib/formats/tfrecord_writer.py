"""Write records to one file, or deal them out to several."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import cycle
from typing import Any, Self

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.files import local_path, open_file, replacing
from datapipe_lib.formats.record_stream import RecordStream, TFRecordOptions

_SUFFIXES = {"": ".tfrecord", "GZIP": ".tfrecord.gz", "ZLIB": ".tfrecord.zlib"}


class TFRecordWriter(RecordStream):
    """Writes records to a new file. `options` is "GZIP", "ZLIB" or a `TFRecordOptions`.

    The file is complete only once the writer is closed, so use it in a `with` block.

    >>> with dp.io.TFRecordWriter("a.tfrecord") as writer:
    ...     writer.write(b"any bytes")
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    [b'any bytes']
    """

    _is_finished = True  # for `__del__`, if the file could not be opened

    def __init__(self, path: Any, options: TFRecordOptions | str | None = None) -> None:
        where = "TFRecordWriter"
        path, options = local_path(path, where), _checked_options(options, where)
        super().__init__(open_file(path, "wb"), options, where)

    def close(self) -> None:
        """Finish the file. Closing it again does nothing."""
        if not self._is_finished:
            with self._file:
                super().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def write_shards(
    records: Iterable[Any],
    prefix: Any,
    num_shards: int,
    options: TFRecordOptions | str | None = None,
) -> list[str]:
    """Deal records out to `num_shards` files like cards, and return the paths.

    No shard appears until every record is written, so a failure leaves no half-written data set.
    Reading with `num_parallel_reads=num_shards` restores the order.

    >>> paths = dp.io.write_shards([b"a", b"b", b"c"], "train", num_shards=2)
    >>> paths
    ['train-00000-of-00002.tfrecord', 'train-00001-of-00002.tfrecord']
    >>> list(dp.TFRecordDataset(paths[0]))
    [b'a', b'c']
    """
    where = "write_shards"
    if isinstance(records, str | bytes):
        raise TypeError(f"{where}: records must be a list or a dataset, but it is {records!r:.60}.")
    total = integer(where, "num_shards", num_shards, minimum=1)
    options = _checked_options(options, where)
    prefix = local_path(prefix, where)
    suffix = _SUFFIXES[compression_name(options.compression_type, where)]
    paths = [f"{prefix}-{shard:05}-of-{total:05}{suffix}" for shard in range(total)]
    os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
    with ExitStack() as stack:
        files = [stack.enter_context(replacing(path)) for path in paths]
        streams = [RecordStream(file, options, where) for file in files]
        for record, stream in zip(records, cycle(streams)):
            stream.write(record)
        for stream in streams:
            stream.close()  # a full disk shows now, before any shard has its name
    return paths


def _checked_options(options: TFRecordOptions | str | None, where: str) -> TFRecordOptions:
    if isinstance(options, TFRecordOptions):
        return options
    return TFRecordOptions(compression_name(options, where))
