"""Text files as datasets of lines."""

from collections.abc import Iterator
from typing import Any

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import Dataset, Run
from datapipe_lib.elements import TensorSpec
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.sources.file_stage import file_stage


class TextLineDataset(Dataset):
    """The lines of one or more files, as `bytes` without their line ends.

    >>> dp.io.write_file("poem.txt", "slow river\\nwide sea\\n")
    >>> list(dp.TextLineDataset("poem.txt"))
    [b'slow river', b'wide sea']

    `num_parallel_reads=n` takes a line from each of `n` files in turn. `buffer_size` is accepted
    for TensorFlow's sake, and changes nothing.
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
        if buffer_size is not None:
            integer(name, "buffer_size", buffer_size, minimum=-1)

        def read(path: str, run: Run) -> Iterator[bytes]:
            return read_lines(path, compression)

        spec, arguments = TensorSpec((), bytes), {"compression_type": compression}
        super().__init__(file_stage(name, filenames, read, spec, arguments, num_parallel_reads))
