"""A recipe can be sent to a worker."""

import cloudpickle

import datapipe_lib as dp


def test_a_generator_dataset_survives_cloudpickle():
    squares = dp.Dataset.from_generator(lambda stop: (n * n for n in range(stop)), args=[4])
    assert list(cloudpickle.loads(cloudpickle.dumps(squares))) == [0, 1, 4, 9]
