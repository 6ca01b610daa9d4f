"""However a result reaches another analyzer, the answer is NumPy's, in the fewest passes."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib import transform as t

RANDOM = np.random.default_rng(0)
TABLE = {"x": RANDOM.gamma(2, size=40), "y": RANDOM.normal(5, size=40), "gaps": np.arange(40.0)}
TABLE["gaps"][[17, 33]] = np.nan  # none in the first batch
ON_ALL_ROWS = SimpleNamespace(mean=np.nanmean, var=np.nanvar, max=np.nanmax, min=np.nanmin)


def in_place(a, x, **_):
    copy = x.copy()
    alias = copy
    alias -= a.mean(x)
    return a.max(copy)


def assigned(a, gaps, **_):
    filled = gaps.copy()
    filled[np.isnan(gaps)] = a.max(gaps)
    return a.mean(filled)


def branching(a, x, y, **_):
    return a.mean(x * 2) if a.mean(x) > 2.2 else a.mean(y * 3)


CASES = {
    "none": (0, lambda a, x, **_: x),
    "independent": (1, lambda a, x, y, **_: a.mean(x) + a.var(np.log(y)) + a.max(x * y)),
    "twice the same": (1, lambda a, x, **_: a.mean(x) + a.mean(x)),
    "leaves NumPy": (1, lambda a, x, y, **_: float(a.mean(x)) + np.asarray(a.max(y)) + a.min(x)),
    "chain": (2, lambda a, x, **_: a.mean(np.abs(x - a.mean(x)))),
    "two chains": (2, lambda a, x, y, **_: a.max(x / a.max(x)) + a.var(y * 2 - a.min(y * 2))),
    "three deep": (3, lambda a, x, **_: a.var(x / a.max(x - a.mean(x)))),
    "comparison": (2, lambda a, x, **_: a.mean((x > a.mean(x)).astype(float))),
    "where": (2, lambda a, gaps, **_: a.mean(np.where(np.isnan(gaps), a.max(gaps), gaps))),
    "nan_to_num": (2, lambda a, gaps, **_: a.mean(np.nan_to_num(gaps, nan=a.max(gaps)))),
    "float": (2, lambda a, gaps, **_: a.mean(np.nan_to_num(gaps, nan=float(a.max(gaps))))),
    "pandas": (2, lambda a, gaps, **_: a.mean(pd.Series(gaps).fillna(a.max(gaps)))),
    "list": (2, lambda a, x, **_: a.max(np.array([x - a.mean(x), x]).sum(axis=0))),
    "stack": (2, lambda a, x, **_: a.min(np.stack([x - a.mean(x), x], axis=1)[:, 0])),
    "clip": (2, lambda a, x, **_: a.mean(x.clip(0, a.mean(x)))),
    "mask": (2, lambda a, x, **_: a.mean(x[x > a.mean(x)])),
    "in place": (2, in_place),
    "assigned": (2, assigned),
    "branching": (2, branching),
}


@pytest.mark.parametrize("name", CASES)
def test_results_and_passes(name):
    passes, formula = CASES[name]
    read = []
    shard = dp.Dataset.from_tensor_slices(TABLE).batch(5).map(lambda b: read.append(1) or b)
    layer = t.analyze(lambda batch: {"out": formula(t, **batch)}, [shard])
    np.testing.assert_allclose(layer(TABLE)["out"], formula(ON_ALL_ROWS, **TABLE), atol=1e-12)
    assert (layer.passes, len(read)) == (passes, max(1, 8 * passes))


def test_encoding_a_result_costs_no_pass():
    def preprocess(batch):
        return {
            "town": dp.encoders.one_hot(t.compute_and_apply_vocabulary(batch["town"]), 2),
            "age": t.scale_to_z_score(batch["age"]),
        }

    assert t.analyze(preprocess, [{"town": ["a", "b"], "age": [1, 2]}]).passes == 1


def test_steps_that_vary_with_the_data_are_refused():
    def moody(batch):
        return {"x": t.mean(batch["x"]) if np.isnan(batch["gaps"]).any() else t.max(batch["x"])}

    with pytest.raises(dp.errors.InvalidArgumentError, match="the same analyzers"):
        t.analyze(moody, dp.Dataset.from_tensor_slices(TABLE).batch(5))


def test_a_fault_after_an_analyzer_keeps_its_own_error():
    with pytest.raises(KeyError, match="typo"):
        t.analyze(lambda batch: {"x": t.mean(batch["x"]), "y": batch["typo"]}, TABLE)


@pytest.mark.parametrize(
    ("shards", "message"),
    [
        ([], "no rows"),
        (dp.Dataset.from_tensor_slices(TABLE), r"Add \.batch"),
        (dp.Dataset.range(4).batch(2), "dicts of columns"),
        (dp.Dataset.from_tensors(TABLE).repeat().filter(lambda _: True), "for ever"),
        (["train.csv"], "expected a Dataset"),
    ],
)
def test_bad_shards(shards, message):
    with pytest.raises((TypeError, ValueError), match=message):
        t.analyze(lambda batch: batch, shards)


def test_an_empty_shard_does_no_harm():
    shards = [{"x": np.zeros(0)}, dp.Dataset.from_tensors(TABLE).take(0), pd.DataFrame(TABLE)]
    layer = t.analyze(lambda batch: {"x": t.max(batch["x"])}, shards)
    assert layer({"x": 0})["x"] == TABLE["x"].max()
