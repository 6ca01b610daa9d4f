"""Named data sets, as in TensorFlow Datasets."""

from datapipe_lib.catalog.arrays import load_arrays

__all__ = ["load_arrays"]
