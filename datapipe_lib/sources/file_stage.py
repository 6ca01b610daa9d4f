"""What all file readers share: one file or many, one after another or interleaved."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

from datapipe_lib.dataset import AUTOTUNE, Run, Stage, stage_of
from datapipe_lib.dataset.function_stages import DEFAULT_CYCLE_LENGTH, interleaved, tunable
from datapipe_lib.elements import Element
from datapipe_lib.formats.files import local_path, path_list


def file_stage(
    name: str,
    filenames: Any,
    read: Callable[[str, Run], Iterator[Element]],
    spec: Element,
    arguments: Mapping[str, Any],
    num_parallel_reads: Any = None,
) -> Stage:
    """Build a stage from `read`, a generator function that yields the elements of one file.

    `filenames` is a name, a list of names or a dataset of them. `read` hands an error that it
    can get past to `run.fail`. One that it raises ends that file, even under `ignore_errors`.

    >>> sizes = file_stage("Sizes", ["a", "bb"], lambda path, run: iter([len(path)]), None, {})
    >>> list(dp.Dataset(sizes))
    [1, 2]
    """
    workers = tunable(name, "num_parallel_reads", num_parallel_reads)
    is_dataset = hasattr(filenames, "stage")
    paths = None if is_dataset else path_list(filenames, name)

    def one_file(path: str) -> Stage:
        return Stage("file", {"filename": path}, lambda run: read(path, run), spec=spec)

    def produce(run: Run) -> Iterator[Element]:
        if paths is not None and len(paths) == 1:
            return read(paths[0], run)
        names = run.input() if paths is None else paths
        files = (run.inner(one_file(local_path(each, name))) for each in names)
        if workers is None:
            return chain.from_iterable(files)
        cycle = DEFAULT_CYCLE_LENGTH if workers == AUTOTUNE else workers
        return interleaved(run, files, cycle, 1, workers)

    inputs = (stage_of(filenames, name),) if is_dataset else ()
    arguments = {"filenames": paths, **arguments, "num_parallel_reads": workers}
    return Stage(name, arguments, produce, inputs, spec)
