import itertools

import numpy as np

import datapipe_lib as dp
from datapipe_lib.random.philox import block, random_words


def noise(calls=None, seed=None):
    return dp.Dataset.range(30).map(lambda _: dp.random.uniform(seed=seed), calls)


def test_words_made_in_bulk_equal_words_made_one_block_at_a_time():
    one_by_one = [word for number in range(400) for word in block(2**40 + 7, 5, number)]
    assert list(itertools.islice(random_words(2**40 + 7, 5), 1600)) == one_by_one


def test_threads_do_not_change_the_numbers():
    passes = []
    for calls in None, 4:
        dp.set_seed(1)
        dataset = noise(calls)
        passes.append([list(dataset), list(dataset)])
    assert passes[0] == passes[1]


def test_elements_passes_and_stages_all_draw_differently():
    dp.set_seed(1)
    first, second = noise(), noise()
    assert len({*first, *first, *second}) == 90


def test_a_seed_of_its_own_repeats_without_a_global_one():
    assert list(noise(seed=3)) == list(noise(seed=3)) != list(noise(seed=4))
    assert list(noise()) != list(noise())


def test_datasets_built_inside_a_function_differ_from_each_other_but_repeat_with_the_seed():
    def orders():
        dp.set_seed(1)
        inner = dp.Dataset.range(4).flat_map(lambda _: dp.Dataset.range(20).shuffle(20).batch(20))
        return [tuple(order) for order in inner]

    assert orders() == orders()
    assert len(set(orders())) == 4


def test_uniform_never_reaches_maxval():
    assert dp.random.uniform([20_000], dtype=np.float16, seed=0).max() < 1


def test_sampling_goes_on_with_what_is_left_unless_told_to_stop():
    parts = [dp.Dataset.range(2), dp.Dataset.range(100, 200)]
    assert sorted(dp.Dataset.sample_from_datasets(parts, seed=1)) == [0, 1, *range(100, 200)]
    stopping = dp.Dataset.sample_from_datasets(parts, seed=1, stop_on_empty_dataset=True)
    assert len(list(stopping)) < 30
