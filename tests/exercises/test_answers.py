"""Each check refuses the mutants of its solution and other wrong answers, and passes right ones."""

import inspect

import pytest
from mutation import ANSWERS, Solution, listed, tasks_in

import datapipe_lib as dp
from datapipe_lib.exercises import definitions_in, lesson_modules, task

TASKS = [(module, name) for module in lesson_modules() for name in tasks_in(module)]
each_task = pytest.mark.parametrize(("module", "name"), TASKS)


def each_answer(table):
    cases = [
        pytest.param(name, answer, id=f"{module}-{name}-{number}")
        for module in lesson_modules()
        for name, answers in listed(module, table).items()
        for number, answer in enumerate(answers)
    ]
    return pytest.mark.parametrize(("name", "answer"), cases)


def construction(answer):
    """Return what two functions share when only their constants and local names differ."""
    if not inspect.isfunction(answer):
        return answer
    inner = [each.co_code for each in answer.__code__.co_consts if inspect.iscode(each)]
    closure = [id(cell.cell_contents) for cell in answer.__closure__ or ()]
    return answer.__code__.co_code, answer.__code__.co_names, *inner, *closure


@each_task
def test_every_mutant_is_refused_or_equivalent(module, name):
    equivalent = listed(module, "EQUIVALENT").get(name, {})
    assert all(equivalent.values()), "each equivalent mutant needs a reason"
    solution = Solution(name, dp.exercise(name).definition)
    assert solution.mutants
    assert sorted(solution.survivors(equivalent)) == sorted(equivalent)


@each_task
def test_has_two_right_answers_built_differently(module, name):
    built = {construction(answer) for answer in listed(module, "RIGHT").get(name, [])}
    assert len(built - {construction(dp.exercise(name).definition.solution)}) >= 2


@each_answer("RIGHT")
def test_a_right_answer_passes(name, answer):
    verdict = dp.exercise(name).check(answer)
    assert verdict.status == "solved", verdict


@each_answer("WRONG")
def test_a_wrong_answer_is_refused(name, answer):
    answer, words = answer if isinstance(answer, tuple) else (answer, "")
    verdict = dp.exercise(name).check(answer)
    assert verdict.status == "wrong" and words in repr(verdict), verdict


@pytest.mark.parametrize("module", sorted(path.stem for path in ANSWERS.glob("*.py")))
def test_answers_belong_to_the_exercises_of_their_module(module):
    for table in ("RIGHT", "WRONG", "EQUIVALENT"):
        assert listed(module, table).keys() <= definitions_in(module).keys()


@task(inputs=lambda rng: [int(rng.integers(20, 30)), 4], hints=["A check that is too weak."])
def weakly_checked(count, size):
    numbers = dp.Dataset.range(count).cache()
    return numbers.shuffle(count, seed=1).batch(size)


def test_the_mutants_find_what_a_weak_check_misses():
    solution = Solution("weakly_checked", weakly_checked)
    assert {"constant count", "drop .batch", "swap .shuffle .batch"} < solution.mutants.keys()
    assert solution.survivors({}) == [
        "constant size",
        "drop .cache",
        "swap .cache .shuffle",
        "count -> min(count, 1000)",
    ]
