"""Store transformed shards as TFRecord files, so that training need not transform them again."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import flat_values, warn
from datapipe_lib.dataset import Dataset
from datapipe_lib.dataset.fingerprint import fingerprint
from datapipe_lib.elements import TensorSpec, unstack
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
from datapipe_lib.transform.layer import Transform, output_layout
from datapipe_lib.transform.workers import batches_of, check_executor, for_each, shard_list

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
    datasets, place = shard_list(shards, "write"), Path(local_path(folder, "write"))
    paths = _paths(place, len(datasets))
    made_by = fingerprint(getattr(layer.function, "__code__", None), layer.function, layer.learned)
    recipes = [fingerprint(made_by, each.stage) for each in datasets]
    _claim(place, recipes, overwrite)
    manifest = {"outputs": layer.outputs, "shards": recipes}
    write_manifest(place / _MANIFEST, _KIND, manifest)
    if wide := [name for name, (dtype, _) in layer.outputs.items() if dtype == "float64"]:
        warn(
            f"write: an Example holds float32, so the float64 outputs {wide} are rounded, while "
            "served rows are not. End them with .astype(np.float32) in your function."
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

    place = Path(local_path(folder, "read"))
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
