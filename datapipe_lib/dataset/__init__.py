"""The `Dataset` recipe, the algorithms behind its stages, and the `Run` that carries them out."""

from datapipe_lib.dataset.cardinality import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY
from datapipe_lib.dataset.dataset import Dataset
from datapipe_lib.dataset.look import Look, Observer
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import AUTOTUNE, Stage, stage_of

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "Look",
    "Observer",
    "Run",
    "Stage",
    "stage_of",
]
