"""What all file readers share: one file or many, one after another or interleaved."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from datapipe_lib.dataset import AUTOTUNE, Run, Stage, effects, stage_of
from datapipe_lib.dataset.chaining import DEFAULT_CYCLE_LENGTH, interleaved
from datapipe_lib.dataset.threads import tunable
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
        effect = effects.ReadFiles(paths=[path])
        return Stage("file", {"filename": path}, partial(read, path), spec=spec, effect=effect)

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
    effect = effects.ReadFiles(paths=paths, can_use_threads=True, keeps_order=workers is None)
    return Stage(name, arguments, produce, inputs, spec, effect=effect)
