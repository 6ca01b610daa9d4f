import numpy as np

import datapipe_lib as dp


def by_scipy(path, first_class=lambda classes: 1):
    from scipy.io import loadmat

    contents = loadmat(path)
    classes = contents["classes"].ravel().astype(np.int32)
    return dp.Dataset.from_tensor_slices((contents["signals"].T, classes - first_class(classes)))


def by_zip(path):
    signals = dp.read_mat(path, ["signals"], axis=1).map(lambda row: row["signals"])
    labels = dp.read_mat(path, ["classes"]).map(lambda row: int(row["classes"] - 1))
    return dp.Dataset.zip(signals, labels)


RIGHT = {"signal_pairs": [by_scipy, by_zip]}
WRONG = {"signal_pairs": [lambda path: by_scipy(path, first_class=np.min)]}
