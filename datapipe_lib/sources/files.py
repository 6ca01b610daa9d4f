"""Datasets of the lines, the TFRecord records or the fixed-length records in files."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from datapipe_lib._helpers.arguments import integer, optional_integer
from datapipe_lib.dataset import AUTOTUNE, Dataset, Run, Stage, effects, stage_of
from datapipe_lib.dataset.chaining import DEFAULT_CYCLE_LENGTH, interleaved
from datapipe_lib.dataset.mapping import noting_origin
from datapipe_lib.dataset.threads import tunable
from datapipe_lib.elements import Element, TensorSpec
from datapipe_lib.formats.compression import compression_name
from datapipe_lib.formats.files import current_folder, local_path, path_from, path_list
from datapipe_lib.formats.lines import read_lines
from datapipe_lib.formats.raw import read_fixed_length
from datapipe_lib.formats.tfrecord import fast_read_records


def file_stage(
    name: str,
    filenames: Any,
    read: Callable[[str, Run], Iterator[Element]],
    spec: Element,
    arguments: Mapping[str, Any],
    num_parallel_reads: Any = None,
    effect: effects.ReadFiles | None = None,
) -> Stage:
    """Build a stage from `read`, a generator function that yields the elements of one file.

    `filenames` is a name, a list of names or a dataset of them. If `read` can continue after an
    error, it gives it to `run.fail`. An error that it raises always ends that file.

    >>> sizes = file_stage("Sizes", ["a", "bb"], lambda path, run: iter([len(path)]), None, {})
    >>> list(dp.Dataset(sizes))
    [1, 2]
    """
    workers = tunable(name, "num_parallel_reads", num_parallel_reads)
    is_dataset = hasattr(filenames, "stage")
    paths = None if is_dataset else path_list(filenames, name)
    folder = current_folder()

    def read_file(path: str, run: Run) -> Iterator[Element]:
        return noting_origin(run, path, read(path_from(folder, path), run))

    def one_file(path: str) -> Stage:
        effect = effects.ReadFiles(paths=[path])
        return Stage("file", {"filename": path}, partial(read_file, path), spec=spec, effect=effect)

    def produce(run: Run) -> Iterator[Element]:
        if paths is not None and len(paths) == 1:
            return read_file(paths[0], run)
        names = run.input() if paths is None else paths
        files = (run.inner(one_file(local_path(each, name))) for each in names)
        if workers is None:
            return chain.from_iterable(files)
        cycle = DEFAULT_CYCLE_LENGTH if workers == AUTOTUNE else workers
        return interleaved(run, files, cycle, 1, workers)

    inputs = (stage_of(filenames, name),) if is_dataset else ()
    arguments = {"filenames": paths, **arguments, "num_parallel_reads": workers}
    effect = replace(
        effect or effects.ReadFiles(),
        paths=paths,
        can_use_threads=True,
        keeps_order=workers is None,
    )
    return Stage(name, arguments, produce, inputs, spec, effect=effect)


class TextLineDataset(Dataset):
    """The lines of one or more files, as `bytes` without their line ends.

    >>> dp.io.write_file("poem.txt", "slow river\\nwide sea\\n")
    >>> list(dp.TextLineDataset("poem.txt"))
    [b'slow river', b'wide sea']

    `num_parallel_reads=n` takes a line from each of `n` files in turn. `buffer_size` is accepted
    for compatibility, and changes nothing.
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
        optional_integer(name, "buffer_size", buffer_size, minimum=-1)

        def read(path: str, run: Run) -> Iterator[bytes]:
            return read_lines(path, compression)

        spec, arguments = TensorSpec((), bytes), {"compression_type": compression}
        effect = effects.ReadLines(compression=compression)
        super().__init__(
            file_stage(name, filenames, read, spec, arguments, num_parallel_reads, effect)
        )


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
        optional_integer(name, "buffer_size", buffer_size, minimum=-1)

        def read(path: str, run: Run) -> Iterator[bytes]:
            return fast_read_records(path, compression, run.fail)

        spec, arguments = TensorSpec((), bytes), {"compression_type": compression}
        super().__init__(file_stage(name, filenames, read, spec, arguments, num_parallel_reads))


class FixedLengthRecordDataset(Dataset):
    """Each block of `record_bytes` bytes between a file's header and its footer.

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
