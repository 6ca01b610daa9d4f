"""The exercises of `extras/matlab`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task
from datapipe_lib.exercises.observers import any_integer_dtype


def _signals_in_columns(rng):
    from scipy.io import savemat

    count = int(rng.integers(4, 7))
    classes = rng.integers(1, 4, count).astype(float)
    savemat(
        "signals.mat", {"signals": rng.normal(size=(3, count)), "classes": classes, "rate": 50.0}
    )
    return ["signals.mat"]


@task(
    inputs=_signals_in_columns,
    observe=any_integer_dtype,
    hints=[
        "`variables=` leaves out `rate`, and `axis=-1` makes each column an example.",
        "`map` receives a dict. Subtract 1 from the class, and convert it with `np.int64`.",
    ],
)
def signal_pairs(path):
    """Three habits of MATLAB are undone here: examples in columns, classes that count from 1,
    and whole numbers stored as doubles."""
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], np.int64(row["classes"]) - 1))


@signal_pairs.mistake("The classes still count from 1, as in MATLAB. Subtract 1.")
def _(path):
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], np.int64(row["classes"])))


@signal_pairs.mistake("The labels are still floats. Convert them with `np.int64`.")
def _(path):
    rows = dp.read_mat(path, ["signals", "classes"], axis=-1)
    return rows.map(lambda row: (row["signals"], row["classes"] - 1))
