"""Store transformed shards as TFRecord files, so that training need not transform them again."""

import hashlib
import inspect
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import flat_values
from datapipe_lib.dataset import Dataset, Stage, effects
from datapipe_lib.elements import STRING, RaggedTensor, SparseTensor, TensorSpec, unstack
from datapipe_lib.errors import (
    DataLossError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
)
from datapipe_lib.formats.files import local_path
from datapipe_lib.formats.manifest import read_manifest, write_manifest
from datapipe_lib.formats.tfrecord import read_records
from datapipe_lib.formats.tfrecord_writer import shard_paths, write_records
from datapipe_lib.sources.files import file_stage
from datapipe_lib.transform.columns import batches_of, shard_list
from datapipe_lib.transform.layer import Transform, output_layout
from datapipe_lib.transform.workers import check_executor, for_each

_MANIFEST, _KIND = "transform.json", "datapipe_lib transformed data"
_KEYS = ["outputs", "shards"]


def write(
    layer: Transform,
    shards: Any,
    folder: Any,
    executor: Executor | None = None,
    *,
    overwrite: bool = False,
    verbose: bool = True,
) -> list[str]:
    """Transform each shard into a TFRecord file in `folder`, and give the paths.

    A file gets its name only when it is complete. After a crash, the same call writes the rest.
    Files from another transform or other data are refused, unless `overwrite` replaces them.

    >>> shards = [{"x": [0, 5]}, {"x": [10]}]
    >>> layer = dp.transform.analyze(lambda b: {"x": dp.transform.scale_to_0_1(b["x"])}, shards)
    >>> [Path(path).name for path in dp.transform.write(layer, shards, "scaled")]
    ['part-00000-of-00002.tfrecord', 'part-00001-of-00002.tfrecord']
    """
    if not isinstance(layer, Transform):
        raise TypeError(f"write: expected the layer that analyze returns, but got {layer!r:.60}.")
    check_executor(executor, "write")
    datasets, place = shard_list(shards, "write"), Path(local_path(folder, "write")).expanduser()
    paths = _paths(place, len(datasets))
    made_by = fingerprint(getattr(layer.function, "__code__", None), layer.function, layer.learned)
    recipes = [fingerprint(made_by, each.stage) for each in datasets]
    _claim(place, recipes, overwrite)
    manifest = {"outputs": layer.outputs, "shards": recipes}
    write_manifest(place / _MANIFEST, _KIND, manifest)
    if wide := [name for name, (dtype, _) in layer.outputs.items() if dtype == "float64"]:
        warnings.warn(
            f"write: an Example holds float32, so the float64 outputs {wide} are rounded, while "
            "served rows are not. End them with .astype(np.float32) in your function.",
            stacklevel=2,
        )
    tasks = [
        partial(_write_shard, layer, shard, str(path.absolute()))
        for shard, path in zip(datasets, paths, strict=True)
        if not path.exists()
    ]
    for_each(tasks, lambda _: None, executor, verbose and bool(tasks))
    sizes = [path.stat().st_size for path in paths]
    write_manifest(place / _MANIFEST, _KIND, manifest | {"bytes": sizes})
    return list(map(str, paths))


def _paths(folder: Path, count: int) -> list[Path]:
    return list(map(Path, shard_paths(folder / "part", count)))


def _claim(folder: Path, wanted: list[str], overwrite: bool) -> None:
    """Make sure that each file in the folder is one that this call would write."""
    manifest = read_manifest(folder / _MANIFEST, _KIND, _KEYS)
    before = manifest.get("shards", [])
    alike = zip(_paths(folder, len(wanted)), wanted, before, strict=False)
    ours = {path for path, new, old in alike if new == old and len(wanted) == len(before)}
    for path in sorted(folder.glob("part-*-of-*.tfrecord")):
        if overwrite:
            path.unlink()
        elif path not in ours:
            raise FailedPreconditionError(
                f"write: {path} was made by another transform, or from other data. "
                "Choose another folder, or pass overwrite=True to replace every shard in it."
            )
    for path in _resized(folder, manifest):
        path.unlink()


def _resized(folder: Path, manifest: dict[str, Any]) -> list[Path]:
    """List the shards whose size has changed. One that is cut between records looks complete."""
    sizes = manifest.get("bytes", [])  # noted once all shards are written
    pairs = zip(_paths(folder, len(sizes)), sizes, strict=True)
    return [path for path, size in pairs if path.exists() and path.stat().st_size != size]


def _write_shard(layer: Transform, shard: Dataset, path: str) -> None:
    from datapipe_lib.formats.example.dicts import to_example  # loads protobuf

    def records() -> Iterator[bytes]:
        for batch in batches_of(shard):
            outputs = layer(batch)
            if _as_stored(found := output_layout(outputs)) != _as_stored(layer.outputs):
                raise InvalidArgumentError(
                    f"write: the outputs were {layer.outputs} for the first batch, and now are "
                    f"{found}. Give each one dtype and shape, or leave it ragged."
                )
            for row in unstack(outputs):
                example = to_example({name: flat_values(value) for name, value in row.items()})
                yield example.SerializeToString(deterministic=True)

    write_records(records(), [path])


def _as_stored(layout: dict[str, Any]) -> dict[str, TensorSpec]:
    """Say what `read` will give for each output. An `Example` has only one kind of float."""
    return {
        name: TensorSpec(shape, "float32" if dtype.startswith("float") else dtype)
        for name, (dtype, shape) in layout.items()
    }


def read(folder: Any) -> Dataset:
    """Give the rows that `write` stored, as dicts. A ragged or sparse output becomes a vector.

    >>> layer = dp.transform.analyze(lambda b: {"x": b["x"] * 2}, [{"x": [1, 2]}])
    >>> _ = dp.transform.write(layer, [{"x": [1, 2]}], "doubled")
    >>> list(dp.transform.read("doubled"))
    [{'x': np.int32(2)}, {'x': np.int32(4)}]
    """
    from datapipe_lib.formats.example.dicts import from_example  # loads protobuf

    place = Path(local_path(folder, "read")).expanduser()
    if not (manifest := read_manifest(place / _MANIFEST, _KIND, _KEYS)):
        raise NotFoundError(f"read: {place} has no {_MANIFEST}. Name the folder given to write.")
    paths = _paths(place, len(manifest["shards"]))
    if lacking := [path for path in paths if not path.exists()]:
        raise FailedPreconditionError(
            f"read: {place} lacks {len(lacking)} of its {len(paths)} shards. "
            "Call dp.transform.write again to finish them."
        )
    if resized := _resized(place, manifest):
        raise DataLossError(
            f"read: {resized[0]} has changed in size since it was written. "
            "Call dp.transform.write again to repair it."
        )
    spec = _as_stored(manifest["outputs"])

    def rows(path: str, run: Any) -> Any:
        for _, record in read_records(path, on_error=run.fail):
            stored = from_example(record)
            yield {name: _shaped(stored[name], each) for name, each in spec.items()}

    return Dataset(file_stage("transform.read", paths, rows, spec, {}))


def _shaped(vector: np.ndarray, spec: TensorSpec) -> Any:
    shape = [-1 if size is None else size for size in spec.shape or ()]
    return vector.astype(spec.dtype).reshape(shape)[()]


def fingerprint(*values: Any) -> str:
    """Hash numbers, text, arrays, code and stages, in any nest.

    >>> three, also_three, four = (dp.Dataset.range(n).stage for n in (3, 3, 4))
    >>> fingerprint(three) == fingerprint(also_three) != fingerprint(four)
    True
    """
    digest = hashlib.sha256()
    for fact in _facts(values):
        digest.update(fact.tobytes() if isinstance(fact, np.ndarray) else ascii(fact).encode())
    return digest.hexdigest()[:32]


def _facts(value: Any) -> Iterator[Any]:
    if isinstance(value, np.ndarray) and value.dtype != STRING:
        yield from (value.shape, value.dtype.str, value)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tolist()
    elif isinstance(value, str | bytes | int | float | range | os.PathLike | None):
        yield value
    else:
        yield type(value).__name__
        for part in _parts(value):
            yield from _facts(part)


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, RaggedTensor | SparseTensor):
        return vars(value).values()
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, Stage):
        return (
            value.name,
            value.cardinality,
            dict(value.arguments),
            _files_read(value),
            _data_in(value.produce),
            value.inputs,
        )
    return _data_in(value)


def _files_read(stage: Stage) -> list[tuple[int, int]]:
    """The size and the time of each file, which change when it is written again."""
    effect, names = stage.effect, []
    if isinstance(effect, effects.ReadFiles):
        names = list(effect.paths or ())
    elif isinstance(effect, effects.InMemory) and getattr(effect.arrays, "dtype", None) == STRING:
        names = effect.arrays.ravel().tolist()
    paths = [name for name in names if isinstance(name, str | bytes) and os.path.isfile(name)]
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


def _data_in(function: Any) -> list[Any]:
    """The arrays and the file names that a function has captured: a generator's data, say."""
    if not inspect.isfunction(function):
        return []
    captured = [
        *inspect.getclosurevars(function).nonlocals.values(),
        *(function.__defaults__ or ()),
    ]
    return [each for each in captured if _is_data(each)]


def _is_data(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return any(isinstance(part, np.ndarray | np.generic | bytes) for part in parts)
    return isinstance(value, np.ndarray | str | os.PathLike)
