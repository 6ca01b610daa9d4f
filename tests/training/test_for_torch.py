import multiprocessing

import numpy as np
import pytest

import datapipe_lib as dp

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")

WORKERS = [{"num_workers": 0}] + [
    {"num_workers": 2, "multiprocessing_context": method, "persistent_workers": persistent}
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods())
    for persistent in [False, True]
]


def loader(dataset, batch_size=None, **options):
    return torch.utils.data.DataLoader(dp.training.for_torch(dataset), batch_size, **options)


def numbers(seed):
    blocks = dp.Dataset.range(0, 50, 10).shuffle(5, seed)
    mixed = blocks.interleave(lambda n: dp.Dataset.range(n, n + 10).shuffle(10), cycle_length=2)
    return mixed.shuffle(20, seed).map(lambda n: (n, dp.random.uniform(dtype="float64"))).batch(4)


@pytest.mark.parametrize("options", sorted(WORKERS, key=str), ids=str)
def test_each_epoch_has_each_element_once_in_a_new_order(options):
    # One loader reads a seeded and an unseeded pipeline, since spawning workers is slow.
    both = dp.Dataset.zip(numbers(seed=1), numbers(seed=None))
    batches = loader(both.prefetch(1), **options)
    epochs = [list(batches) for _ in range(2)]
    for side in range(2):
        orders = [torch.cat([batch[side][0] for batch in epoch]).tolist() for epoch in epochs]
        assert [sorted(order) for order in orders] == [list(range(50))] * 2
        assert orders[0] != orders[1]


@pytest.mark.parametrize("workers", [0, 3])
def test_batches_stay_whole_and_no_random_draw_is_repeated(workers):
    batches = loader(numbers(seed=1), num_workers=workers)
    epochs = [list(batches), list(batches)]
    assert [len(batch[0]) for batch in epochs[1]] == [4] * 12 + [2]
    assert len({draw for epoch in epochs for _, draws in epoch for draw in draws.tolist()}) == 100


def test_seeding_torch_repeats_a_run_with_workers():
    def order():
        torch.manual_seed(0)
        return [int(n) for n in loader(dp.Dataset.range(30).shuffle(30, seed=1), num_workers=2)]

    assert order() == order()


def test_an_abandoned_epoch_does_not_spoil_the_next():
    dataset = dp.Dataset.range(40).shuffle(40).cache().shuffle(40)
    elements = loader(dataset, num_workers=2, persistent_workers=True)
    next(iter(elements))
    assert sorted(int(n) for n in elements) == list(range(40))


@pytest.mark.filterwarnings("error")
def test_the_loader_can_batch_flipped_read_only_and_sparse_values():
    images = np.arange(12).reshape(3, 2, 2)
    dataset = dp.Dataset.from_tensor_slices(images).map(
        lambda x: {"x": x[::-1], "sparse": dp.SparseTensor([[1]], [7], [2]), "text": "a"}
    )
    batches = loader(dataset, batch_size=3)
    [batch] = batches
    assert len(batches) == 1
    assert batch["x"].tolist() == images[:, ::-1].tolist()
    assert (batch["sparse"].tolist(), batch["text"]) == ([[0, 7]] * 3, [b"a"] * 3)
