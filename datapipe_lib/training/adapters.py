"""Hand a dataset to Keras or PyTorch. Neither library is imported until it is asked for."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from datapipe_lib.dataset import stage_of


def for_keras(dataset: Any) -> Any:
    """Wrap a dataset of batches for a Keras 3 model's `fit`, `evaluate` and `predict`.

    Each epoch is a new pass, so `shuffle` gives a new order. It needs the `keras` extra.

    >>> batches = dp.Dataset.range(10).batch(4)
    >>> dp.training.for_keras(batches).num_batches  # doctest: +SKIP
    3
    """
    stage = stage_of(dataset, "for_keras")
    return _adapter_module("keras").KerasBatches(stage)


def for_torch(dataset: Any) -> Any:
    """Wrap a dataset for `torch.utils.data.DataLoader`. Pass it `batch_size=None` for batches.

    Each epoch is a new pass, which the loader's workers share out. It needs the `torch` extra.

    >>> batches = dp.Dataset.range(10).batch(4)
    >>> len(dp.training.for_torch(batches))  # doctest: +SKIP
    3
    """
    stage = stage_of(dataset, "for_torch")
    return _adapter_module("torch").TorchElements(stage)


def _adapter_module(library: str) -> Any:
    if find_spec(library) is None:
        raise ModuleNotFoundError(
            f"for_{library} needs {library}, which is not installed. "
            f'In the folder of datapipe_lib, run: pip install ".[{library}]"'
        )
    return import_module(f"datapipe_lib.training.{library}_adapter")
