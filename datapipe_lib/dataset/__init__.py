"""`Dataset`, the algorithm of each of its stages, and the `Run` that executes them."""

from datapipe_lib.dataset.dataset import Dataset
from datapipe_lib.dataset.run import DryRun, Observer, Run
from datapipe_lib.dataset.stage import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY,
    Stage,
    stage_of,
)

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "DryRun",
    "Observer",
    "Run",
    "Stage",
    "stage_of",
]
