"""The exercises of `extras/matlab`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task
from datapipe_lib.exercises.observers import any_integer_dtype


def _signals_in_columns(rng):
    from scipy.io import savemat

    path, count = f"signals_{rng.integers(1000)}.mat", int(rng.integers(3, 7))
    signals = rng.normal(size=(rng.integers(2, 6), count))
    classes = rng.integers(1, 6, count).astype(float)
    savemat(path, {"signals": signals, "classes": classes, "rate": 50.0})
    return [path]


@task(
    inputs=_signals_in_columns,
    observe=any_integer_dtype,
    hints=[
        "Use `variables=` to omit `rate`. With `axis=-1`, each column is an example.",
        "`map` receives a dict. Subtract 1 from the class, and convert it with `np.int64`.",
    ],
)
def signal_pairs(path):
    """This converts three conventions of MATLAB: examples in columns, classes that start at 1,
    and integers that are stored as floats."""
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], np.int64(row["classes"]) - 1))


@signal_pairs.mistake("The classes still start at 1, as in MATLAB. Subtract 1.")
def _(path):
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], np.int64(row["classes"])))


@signal_pairs.mistake("The labels are still floats. Convert them with `np.int64`.")
def _(path):
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], row["classes"] - 1))
