"""Text files as datasets of lines."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import TensorSpec
from datapipe_lib.formats.compression import compression_name, open_decompressed
from datapipe_lib.sources.file_stage import file_stage


class TextLineDataset(Dataset):
    """The lines of one or more files, as `bytes` without their line ends.

    >>> dp.io.write_file("poem.txt", "slow river\\nwide sea\\n")
    >>> list(dp.TextLineDataset("poem.txt"))
    [b'slow river', b'wide sea']
    """

    def __init__(
        self,
        filenames: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        name = "TextLineDataset"
        compression = compression_name(compression_type, name)

        def read(path: str, run: Run) -> Iterator[bytes]:
            with open_decompressed(path, compression) as file:
                for line in file:
                    yield line.removesuffix(b"\n").removesuffix(b"\r")

        spec, arguments = TensorSpec((), bytes), {"compression_type": compression}
        super().__init__(file_stage(name, filenames, read, spec, arguments, num_parallel_reads))
