"""TFRecord files as datasets of bytes."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import TensorSpec
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.record_blocks import read_in_blocks
from datapipe_lib.sources.file_stage import file_stage


class TFRecordDataset(Dataset):
    """The records of one or more TFRecord files, as `bytes`, with both checksums verified.

    At damage, the good records arrive first, and then a `DataLossError` says where it is.
    `num_parallel_reads=n` takes records from n files in turn. `buffer_size` has no effect.

    >>> paths = dp.io.write_shards([b"a", b"b", b"c"], "letters", 2, "GZIP")
    >>> list(dp.TFRecordDataset(paths, "GZIP"))
    [b'a', b'c', b'b']
    >>> list(dp.TFRecordDataset(paths, "GZIP", num_parallel_reads=2))
    [b'a', b'b', b'c']
    """

    def __init__(
        self,
        filenames: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        name = "TFRecordDataset"
        compression = compression_name(compression_type, name)
        if buffer_size is not None:
            integer(name, "buffer_size", buffer_size, minimum=-1)

        def read(path: str, run: Run) -> Iterator[bytes]:
            return read_in_blocks(path, compression, run.fail)

        spec, arguments = TensorSpec((), bytes), {"compression_type": compression}
        super().__init__(file_stage(name, filenames, read, spec, arguments, num_parallel_reads))
