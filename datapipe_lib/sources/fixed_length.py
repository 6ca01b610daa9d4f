"""Binary files whose records all have one size, as datasets."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import TensorSpec
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.raw import read_fixed_length
from datapipe_lib.sources.file_stage import file_stage


class FixedLengthRecordDataset(Dataset):
    """Each run of `record_bytes` bytes between a file's header and its footer.

    >>> dp.io.write_file("pairs.bin", bytes([255, 1, 2, 3, 4]))
    >>> records = dp.FixedLengthRecordDataset("pairs.bin", 2, header_bytes=1)
    >>> print(*records.map(lambda record: dp.io.decode_raw(record, "uint8")))
    [1 2] [3 4]
    """

    def __init__(
        self,
        filenames: Any,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: int | None = None,
        compression_type: str | None = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        name = "FixedLengthRecordDataset"
        size = integer(name, "record_bytes", record_bytes, minimum=1)
        header = integer(name, "header_bytes", header_bytes or 0, minimum=0)
        footer = integer(name, "footer_bytes", footer_bytes or 0, minimum=0)
        compression = compression_name(compression_type, name)

        def read(path: str, run: Run) -> Iterator[bytes]:
            return read_fixed_length(path, size, header, footer, compression)

        arguments = {
            "record_bytes": size,
            "header_bytes": header or None,
            "footer_bytes": footer or None,
            "compression_type": compression,
        }
        spec = TensorSpec((), bytes)
        super().__init__(file_stage(name, filenames, read, spec, arguments, num_parallel_reads))
