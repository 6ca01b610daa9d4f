"""Every exercise of the course keeps the promises that a check makes."""

import inspect
import linecache
import operator
from collections import defaultdict

import nbformat
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib._helpers.course_files import course_notebooks
from datapipe_lib.elements import flatten
from datapipe_lib.exercises import definitions_in, lesson_modules
from datapipe_lib.exercises.kinds import Task
from datapipe_lib.exercises.notebooks import exercise_tags

DEFINED = [(module, name) for module in lesson_modules() for name in definitions_in(module)]
TAGGED = defaultdict(list)
for path in course_notebooks():
    for cell in nbformat.read(path, as_version=4).cells:
        for tag in exercise_tags(cell):
            TAGGED[tag].append((path.stem, cell.source))

each_exercise = pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name,
            id="-".join([*(stem for stem, _ in TAGGED[name]), module, name]),
        )
        for module, name in DEFINED
    ],
)


def run_cell(code, monkeypatch):
    """Run an exercise's cell with only `dp` and `np` at hand, and return its verdict."""
    # As in a notebook, the source of what the cell defines can be read back.
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, code.splitlines(True), "<cell>"))
    body, start, check = code.rpartition("dp.exercise(")
    namespace = {"dp": dp, "np": np, "__name__": "__main__"}
    exec(compile(body, "<cell>", "exec"), namespace)
    return eval(start + check, namespace)


@each_exercise
def test_has_one_definition_and_one_cell(name):
    assert [defined for _, defined in DEFINED].count(name) == 1
    assert len(TAGGED[name]) == 1
    assert (
        "".join(TAGGED[name][0][1].split())
        .replace(",)", ")")
        .endswith(f'dp.exercise("{name}").check({name})')
    )


@each_exercise
def test_the_solution_passes(name, monkeypatch):
    verdict = run_cell(dp.exercise(name).solved_cell(), monkeypatch)
    assert verdict.status == "solved", verdict


@each_exercise
def test_the_stub_is_not_tried_yet(name, monkeypatch):
    [(_, stub)] = TAGGED[name]
    verdict = run_cell(stub, monkeypatch)
    assert verdict.status == "untried", verdict


@each_exercise
def test_each_known_mistake_gets_its_own_message(name):
    mistakes = dp.exercise(name).definition.known_mistakes()
    assert mistakes, "an exercise knows at least one usual mistake"
    for answer, message in mistakes:
        verdict = dp.exercise(name).check(answer)
        assert (verdict.status, verdict.message) == ("wrong", message), verdict


@each_exercise
def test_has_hints_and_an_explanation(name):
    definition = dp.exercise(name).definition
    assert definition.hints and not isinstance(definition.hints, str)
    assert definition.explanation


def test_every_tag_names_an_exercise():
    assert {tag for tag, cells in TAGGED.items() if cells} <= {name for _, name in DEFINED}


def test_the_course_has_at_least_sixty_exercises():
    assert len(DEFINED) >= 60


@each_exercise
def test_the_doctor_finds_nothing_in_a_solution(name):
    definition = dp.exercise(name).definition
    results = []

    def examined(*arguments, **options):
        result = definition.solution(*arguments, **options)
        results[:] = [result]
        return result

    if isinstance(definition, Task) and inspect.isfunction(definition.solution):
        arguments = definition.inputs(np.random.default_rng(0)) if definition.inputs else []
        (definition.observe or operator.call)(examined, *arguments)
    datasets = [leaf for result in results for leaf in flatten(result) if hasattr(leaf, "stage")]
    assert not datasets or not dp.doctor(*datasets).findings, dp.doctor(*datasets)
