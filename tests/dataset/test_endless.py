from itertools import islice, product

import pytest

import datapipe_lib as dp

THREE = dp.Dataset.range(3)
INPUTS = {
    "finite": THREE,
    "endless": THREE.repeat(),
    "hidden finite": THREE.filter(bool),
    "hidden endless": THREE.repeat().filter(bool),
}
BUILDS = {
    "zip": dp.Dataset.zip,
    "concatenate": dp.Dataset.concatenate,
    "sample": lambda a, b: dp.Dataset.sample_from_datasets([a, b], seed=0),
    "sample of one": lambda a, b: dp.Dataset.sample_from_datasets([a, b], [1, 0], seed=0),
    "sample until one ends": lambda a, b: dp.Dataset.sample_from_datasets(
        [a, b], seed=0, stop_on_empty_dataset=True
    ),
    "take": lambda a, b: a.take(5).concatenate(b),
    "take all": lambda a, b: a.take(-1).concatenate(b),
    "take_while": lambda a, b: a.take_while(lambda x: x < 2).concatenate(b),
    "flat_map": lambda a, b: a.concatenate(b).flat_map(lambda _: THREE).batch(2),
}


@pytest.mark.parametrize("build", BUILDS.values(), ids=BUILDS)
def test_the_recipe_tells_what_running_shows(build):
    for names in product(INPUTS, repeat=2):
        dataset = build(*map(INPUTS.get, names))
        assert dataset.stage.is_endless == (len(list(islice(dataset, 200))) == 200), names


def test_an_endless_side_of_a_concatenate_is_refused_or_reported():
    dataset = THREE.concatenate(INPUTS["hidden endless"])
    assert [finding.code for finding in dp.doctor(dataset.cache()).findings] == ["endless-cache"]
    with pytest.raises(ValueError, match="for ever"):
        dp.catalog.as_dataframe(dataset)


def test_a_model_refuses_a_zip_of_two_endless_sides():
    side = INPUTS["hidden endless"]
    with pytest.raises(ValueError, match="Pass steps="):
        dp.training.LinearRegression().evaluate(dp.Dataset.zip(side, side).batch(2))
