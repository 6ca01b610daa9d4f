"""The projects: steps are borrowed only when needed, and the solutions are healthy and accurate."""

import copy

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.exercises import definitions_in, lesson_modules
from datapipe_lib.exercises.lessons import eight_questions, project_imdb
from datapipe_lib.exercises.project import LentSteps, Project, is_solution


def right(plain_mb, packed_mb, unpack_seconds):
    return max(0, (plain_mb - packed_mb) / unpack_seconds)


@pytest.mark.parametrize("answer", [..., lambda *_: ..., lambda *_: 1.0, lambda *_: 1 / 0])
def test_a_step_is_borrowed_until_the_answer_is_correct(answer):
    steps = Project()
    steps.use("break_even_speed", answer)
    assert steps.break_even_speed(10, 4, 2) == 3
    assert repr(steps) == "break_even_speed: borrowed, until yours is correct"

    steps.use("break_even_speed", right)
    assert steps.break_even_speed is right
    assert repr(steps) == "break_even_speed: yours"


def test_a_missing_step_names_the_cell_to_run():
    with pytest.raises(AttributeError, match=r'steps\.use\("split_images"'):
        _ = copy.copy(Project()).split_images


def test_a_choice_is_no_step():
    with pytest.raises(ValueError, match="not a function"):
        Project().use("why_example", "c")


def test_only_the_solution_itself_is_spared_its_training():
    assert is_solution(eight_questions.break_even_speed.solution, "break_even_speed")
    assert not is_solution(right, "break_even_speed")


def solved_steps(module):
    modules = [each for each in lesson_modules() if each.startswith(module)]
    return LentSteps(*(name for each in modules for name in definitions_in(each)))


def test_the_fashion_solution_reaches_80_percent():
    dp.set_seed(0)
    steps = solved_steps("project_fashion_mnist")
    train, (images, labels) = dp.catalog.load_arrays("fashion_mnist")
    model = steps.fashion_model(steps, *train)
    accuracy = np.mean(model.predict(images).argmax(axis=1) == labels)
    assert len(labels) == 1000 and accuracy >= 0.8


def imdb_folder():
    return project_imdb._write_folder("train", project_imdb._reviews("train"))


def test_the_imdb_solution_reaches_80_percent():
    dp.set_seed(0)
    steps = solved_steps("project_imdb")
    model = steps.review_model(steps, imdb_folder())
    test = dp.catalog.load("imdb_reviews", split="test", as_supervised=True)
    accuracy = model.evaluate(test.batch(100))["accuracy"]
    assert len(test) == 1000 and accuracy >= 0.8


def test_a_failed_check_shows_a_score_that_is_not_the_test_accuracy():
    models = []

    def hasty(steps, images, labels):
        train, valid = steps.split_images(images[:200], labels[:200], 20)
        batches = steps.cached_images(steps.write_images(train, "train", 2), steps.parse_images)
        models.append(dp.training.SoftmaxRegression(10, 0.005, front=steps.pixel_scaler(batches)))
        models[0].fit(batches, validation_data=valid.batch(20), verbose=0)
        return models[0]

    verdict = repr(dp.exercise("fashion_model").check(hasty))
    (images, labels), test = dp.catalog.load_arrays("fashion_mnist")
    on_validation, on_test = (
        f"{models[0].evaluate(dp.Dataset.from_tensors(part))['accuracy']:.1%}"
        for part in [(images[:1000], labels[:1000]), test]
    )
    assert on_validation in verdict and on_test not in verdict


def test_the_doctor_finds_nothing_in_the_fashion_pipelines():
    steps = solved_steps("project_fashion_mnist")
    (images, labels), _ = dp.catalog.load_arrays("fashion_mnist")
    train, valid = steps.split_images(images, labels, 500)
    assert dp.doctor(train, valid).findings == []
    paths = steps.write_images(train, "train", 10)
    for read in [steps.streamed_images, steps.cached_images]:
        assert dp.doctor(read(paths, steps.parse_images)).findings == []


def test_the_doctor_finds_nothing_in_the_imdb_pipelines():
    steps = solved_steps("project_imdb")
    parts = steps.split_reviews(steps.review_files(imdb_folder()), 400)
    assert dp.doctor(*map(steps.review_batches, parts)).findings == []
    assert dp.doctor(*steps.reviews_from_catalog(400)).findings == []


def test_the_doctor_finds_nothing_in_the_repaired_slow_pipeline():
    assert dp.doctor(eight_questions.well_fed(48, lambda number: number).repeat(3)).findings == []
