"""A dataset as an `IterableDataset` for PyTorch."""

from collections.abc import Iterator

import cloudpickle
import torch.utils.data

from datapipe_lib.dataset import Dataset, Stage
from datapipe_lib.elements import Element
from datapipe_lib.training.plain import plain
from datapipe_lib.training.sharing import share_of


class TorchElements(torch.utils.data.IterableDataset):
    """Gives one pass each time a `DataLoader` is looped over, with or without workers."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.epochs_here = 0

    def __iter__(self) -> Iterator[Element]:
        stage, worker = self.stage, torch.utils.data.get_worker_info()
        if worker is not None:
            # New workers get a fresh copy of us and a new common seed. Persistent ones keep both.
            self.epochs_here += 1
            epoch = (worker.seed - worker.id) % 2**64 + self.epochs_here * 2**64
            stage = share_of(stage, worker.id, worker.num_workers, epoch)
        return map(plain, Dataset(stage))

    def __len__(self) -> int:
        return len(Dataset(self.stage))

    # Workers that are not forked receive a pickle, and plain pickle cannot send a lambda.
    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))
