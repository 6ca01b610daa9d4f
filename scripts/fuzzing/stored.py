"""Damaged copies of what the library stores, and of MATLAB files."""

import io
import zipfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from fuzzing.checks import attempt, plain
from fuzzing.damage import damaged, damaged_json

COLUMNS = {"age": [10.0, 35.0, 61.5], "city": ["Oslo", "Lima", "Oslo"]}
FEATURES = {"age": dp.catalog.Tensor(), "city": dp.catalog.Text()}


def preprocess(batch):
    return {
        "age": dp.transform.scale_to_z_score(batch["age"]),
        "city": dp.transform.compute_and_apply_vocabulary(batch["city"]),
    }


@cache
def _transform():
    return dp.transform.analyze(preprocess, [COLUMNS], verbose=False)


@cache
def _saved_layers():
    """Give the bytes of some saved layers, each with its outputs."""
    layers = dp.layers
    ages = [layers.Normalization(), layers.Discretization(num_bins=2)]
    stages = [
        layers.PreprocessingStage({"age": ages, "city": layers.BytePairTokenizer()}),
        layers.PreprocessingStage({"city": [layers.StringLookup(), layers.Embedding(3, 2)]}),
        layers.PreprocessingStage({"city": layers.TextVectorization(output_mode="tf_idf")}),
    ]
    for stage in stages:
        stage.adapt(COLUMNS)
    stages[0].labels = np.array(["young", "old"])
    saved = []
    for layer in [*stages, _transform()]:
        layer.save("whole")
        saved.append((Path("whole").read_bytes(), plain(layer(COLUMNS))))
    return saved


def _load(path):
    try:
        return dp.layers.load(path, [preprocess])
    except ValueError as error:
        if "needs your own" not in str(error):
            raise
        return None


def layer_case(draw):
    """Damage is refused or harmless. An edited file, whose checksums are right, may also load."""
    whole, outputs = draw.choice(_saved_layers())
    if draw.random() < 0.4:
        start = draw.choice([0, len(whole) - 250])  # an archive lists its members at its end
        Path("a").write_bytes(whole[:start] + damaged(draw, whole[start:]))
        layer = attempt(_load, "a")
        assert layer is None or plain(layer(COLUMNS)) == outputs
        return
    with zipfile.ZipFile(io.BytesIO(whole)) as old, zipfile.ZipFile("a", "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        if draw.random() < 0.8:
            members["layer.json"] = damaged_json(draw, members["layer.json"])
        else:
            name = draw.choice(list(members))
            members[name] = damaged(draw, members[name])
        for name, contents in members.items():
            new.writestr(name, contents, draw.choices([0, zipfile.ZIP_DEFLATED], [99, 1])[0])
    attempt(_load, "a")


def cache_case(draw):
    rows = dp.RaggedTensor.from_rows([["a"], []])
    element = {"x": (np.eye(2), b"text", None), "rows": (rows, rows.to_sparse())}
    expected = plain(list(dp.Dataset.from_tensors(element).cache("a")))
    whole = Path("a.dpcache").read_bytes()
    header, line, rest = whole.split(b"\n", 2)
    record = damaged_json(draw, line) + b"\n" + rest[:-8]
    edited = header + b"\n" + record + zlib.crc32(record).to_bytes(4, "little") + rest[-4:]
    Path("a.dpcache").write_bytes(stored := draw.choice([edited, damaged(draw, whole)]))
    found = attempt(dp.Dataset.range(0).cache, "a")
    assert found is None or stored is edited or plain(found) == expected


def _prepared():
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
    dp.catalog.register("people", lambda: {"train": rows}, features=FEATURES, version="1")
    return dp.catalog.load("people", split="train", data_dir="folder")


def _transformed():
    if not Path("folder").exists():
        dp.transform.write(_transform(), [COLUMNS] * 2, "folder", verbose=False)
    return dp.transform.read("folder")


def folder_case(draw):
    """A prepared data set, or transformed shards, with one file damaged."""
    read = draw.choice([_prepared, _transformed])
    expected = list(read())
    path = draw.choice(sorted(each for each in Path("folder").rglob("*") if each.is_file()))
    damage = damaged_json if path.suffix == ".json" and draw.random() < 0.8 else damaged
    path.write_bytes(damage(draw, path.read_bytes()))
    found = attempt(read)
    assert found is None or plain(found) == plain(expected)
    if read is _transformed:
        attempt(dp.transform.write, _transform(), [COLUMNS] * 2, "folder", verbose=False)


def mat_case(draw):
    import scipy.io
    import scipy.sparse

    variables = {"X": np.eye(3), "s": {"y": [1, 2, 3]}, "sparse": scipy.sparse.eye(3).tocsc()}
    variables |= {"names": np.array(["a", "bc", ""], object), "z": np.array([1j, 2, 3])}
    file = io.BytesIO()
    scipy.io.savemat(file, variables, do_compression=draw.random() < 0.5)
    Path("a").write_bytes(file.getvalue()[:124] + damaged(draw, file.getvalue()[124:]))
    attempt(lambda: dp.read_mat("a").take(10))
