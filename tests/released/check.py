#!/usr/bin/env python3
"""Hold the installed datapipe_lib to what a release offered and stored.

    check.py            check against every release recorded in this folder
    check.py record     write this folder's record of the installed release (done once a release)

A record is `names.json`, every public name with its parameters, and `stored/`, files that the
release wrote together with the values that they must give back.
"""

from __future__ import annotations

import inspect
import json
import pkgutil
import shutil
import sys
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import datapipe_lib as dp

HERE = Path(__file__).resolve().parent
MODULES = """
catalog encoders errors image io layers lesson queues random strings training transform widgets
"""
# What lessons and the manual reach by its path.
PATHS = """
dataset:Stage dataset.batching:batch dataset.shuffling:shuffle dataset.chaining:interleave
catalog.definition:rank catalog.splits:percent_to_count training.embedding:adagrad
layers.statistics:Moments formats.tfrecord:frame formats.proto.wire:read_varint
formats.csv.columns:Column insight.shuffle_quality:most_places_early
insight.shuffle_quality:order_correlation insight.tracing.trace:Station insight.tracing.trace:Token
insight.tracing.trace:Trace insight.tracing.trace:Tray widgets.pictures:new_figure
widgets.explorer:Code widgets.explorer:Explorer exercises:Wrong exercises:choice exercises:elements
exercises:task exercises:value exercises.project:Project compat.v1.graph:Step
"""
HOMES = {
    "rooms": np.array([1.0, 2.0, 4.0, 9.0], "float32"),
    "town": np.array([b"a", b"b", b"a", b"c"]),
}


def parameters(thing: Any) -> list[list[Any]]:
    try:
        signature = inspect.signature(thing)
    except (TypeError, ValueError):
        return []
    return [[p.name, int(p.kind), p.default is p.empty] for p in signature.parameters.values()]


def offered(path: str, thing: Any, depth: int = 0) -> Iterator[str]:
    """Give `path`, and the public paths below it."""
    yield path
    if inspect.isclass(thing) and not hasattr(thing, "DESCRIPTOR"):
        own = [each for each in thing.__mro__ if each.__module__.startswith("datapipe_lib")]
        names = {name for each in own for name in vars(each) if not name.startswith("_")}
        yield from (f"{path}.{name}" for name in sorted(names) if hasattr(thing, name))
    elif isinstance(thing, types.ModuleType) and depth:
        for name in getattr(thing, "__all__", None) or dir(thing):
            child = None if name.startswith("_") or name == "v2" else getattr(thing, name, None)
            home = getattr(child, "__module__", None) or getattr(child, "__name__", "")
            is_spelling = type(child).__name__ == "Namespace"
            if is_spelling or (home.startswith("datapipe_lib") and not inspect.ismodule(child)):
                yield from offered(f"{path}.{name}", child, depth - 1)


def public_paths() -> list[str]:
    roots = [f"datapipe_lib:{n}" for n in dp.__all__ if n not in MODULES.split()]
    roots += [f"datapipe_lib:{m}.{n}" for m in MODULES.split() for n in getattr(dp, m).__all__]
    roots += [f"datapipe_lib.{path}" for path in PATHS.split()]
    roots += [f"datapipe_lib.compat:{name}" for name in ("tf", "tfds", "tft")]
    return [path for root in roots for path in offered(root, pkgutil.resolve_name(root), 5)]


def still_callable(old: list[list[Any]], new: list[list[Any]]) -> bool:
    """Whether each call that fitted `old` fits `new`."""
    named = {name: required for name, kind, required in new if kind in (0, 1, 3)}
    before = {name: required for name, kind, required in old if kind in (0, 1, 3)}
    places = [[name for name, kind, _ in each if kind <= 1] for each in (old, new)]
    takes_any = {kind for _, kind, _ in new} >= {2, 4}
    kept = takes_any or (before.keys() <= named.keys() and places[1][: len(places[0])] == places[0])
    return kept and all(before.get(name) for name, required in named.items() if required)


def preprocess(batch: dict[str, Any]) -> dict[str, Any]:
    return {
        "rooms": dp.transform.scale_to_z_score(batch["rooms"]),
        "town": dp.transform.compute_and_apply_vocabulary(batch["town"]),
    }


def layers() -> dict[str, tuple[Any, Any]]:
    texts = np.array(["the cat sat", "the dog sat down", "a cat"])
    return {
        "normalization": (dp.layers.Normalization(axis=None), HOMES["rooms"]),
        "bins": (dp.layers.Discretization(num_bins=2), HOMES["rooms"]),
        "lookup": (dp.layers.StringLookup(output_mode="one_hot"), HOMES["town"]),
        "tfidf": (dp.layers.TextVectorization(output_mode="tf_idf"), texts),
        "byte_pairs": (dp.layers.BytePairTokenizer(262), texts),
        "stage": (
            dp.layers.PreprocessingStage([dp.layers.StringLookup(), dp.layers.Embedding(4, 2)]),
            HOMES["town"],
        ),
    }


def squares(folder: Path, count: int) -> Any:
    rows = {"train": [{"n": n * n} for n in range(count)]}
    features = {"n": dp.catalog.Tensor(dtype="int64")}
    dp.catalog.register("squares", lambda: rows, features=features, version="1.0.0")
    return dp.catalog.load("squares", split="train", data_dir=folder / "catalog")


def store(folder: Path) -> None:
    for name, (layer, data) in layers().items():
        layer.adapt(data)
        layer(data)
        layer.save(folder / f"{name}.dplayer")
    transform = dp.transform.analyze(preprocess, [HOMES], verbose=False)
    transform.save(folder / "transform.dplayer")
    dp.transform.write(transform, [HOMES], folder / "shards", verbose=False)
    list(dp.Dataset.from_tensor_slices(HOMES).cache(str(folder / "cache")))
    list(squares(folder, 5))


def reopen(folder: Path) -> dict[str, Any]:
    """Read everything back. The sources given here differ, so only the stored files can answer."""
    other = {name: column[::-1] for name, column in HOMES.items()}
    found = {n: dp.layers.load(folder / f"{n}.dplayer")(x) for n, (_, x) in layers().items()}
    found["transform"] = dp.layers.load(folder / "transform.dplayer", [preprocess])(HOMES)
    found["shards"] = list(dp.transform.read(folder / "shards"))
    found["cache"] = list(dp.Dataset.from_tensor_slices(other).cache(str(folder / "cache")))
    found["catalog"] = list(squares(folder, 1))

    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            return value.decode()
        return value.to_list() if hasattr(value, "to_list") else value.tolist()

    text = json.dumps(found, default=plain)
    return json.loads(text, parse_float=lambda number: round(float(number), 4))


def record(release: Path) -> None:
    (release / "stored").mkdir(parents=True)
    names = {
        path: [] if "compat:" in path else parameters(pkgutil.resolve_name(path))
        for path in public_paths()
    }
    rows = ",\n".join(f"{json.dumps(path)}: {json.dumps(each)}" for path, each in names.items())
    (release / "names.json").write_text(f"{{\n{rows}\n}}\n")
    store(release / "stored")
    (release / "values.json").write_text(json.dumps(reopen(release / "stored")) + "\n")


def faults(release: Path) -> Iterator[str]:
    for path, old in json.loads((release / "names.json").read_text()).items():
        try:
            new = parameters(pkgutil.resolve_name(path))
        except (ImportError, AttributeError):
            yield f"gone: {path}"
        else:
            if old and not still_callable(old, new):
                yield f"parameters changed: {path}"
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(release / "stored", f"{scratch}/s", copy_function=shutil.copyfile)
        found = reopen(Path(copy))
    for name, value in json.loads((release / "values.json").read_text()).items():
        if found[name] != value:
            yield f"stored {name} gives {found[name]}, not {value}"


if __name__ == "__main__":
    if sys.argv[1:] == ["record"]:
        record(HERE / dp.__version__)
    broken = [fault for names in HERE.glob("*/names.json") for fault in faults(names.parent)]
    print(*broken, f"{len(broken)} promises broken", sep="\n")
    sys.exit(bool(broken))
