"""A check judges any answer without raising or hanging, and says something useful."""

import itertools
import os
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.exercises import Exercise, Wrong, choice, elements, task, trial, value

SMALLEST = 5


@task(inputs=lambda rng: [int(rng.integers(SMALLEST, 30))], hints=["First.", "Second."])
def evens(n):
    """Keep every other number."""
    return dp.Dataset.range(n).filter(lambda x: x % 2 == 0)


@evens.mistake("Those are odd.")
def _(n):
    return dp.Dataset.range(1, n, 2)


@evens.mistake("There is no such method.")
def _(n):
    return dp.Dataset.range(n).where(lambda x: x % 2 == 0)


def as_ints(dataset):
    return [int(x) for x in dataset]


@task(inputs=lambda rng: [9], hints=["Count."])
def tally(n):
    """Count them."""
    return dict(Counter(as_ints(evens(n))))


@value(hints=["Count."])
def batch_count():
    """The short one counts."""
    batches = dp.Dataset.range(10).batch(3)
    return len(list(batches))


def stub(n):
    """To do."""
    ...


def half_done(n):
    return dp.Dataset.range(n).filter(...)


def spin(n):
    while True:
        pass


def test_any_right_answer_passes_and_a_hard_coded_one_fails():
    assert evens.judge(lambda n: dp.Dataset.range(0, n, 2)).status == "solved"
    first_input = evens.inputs(np.random.default_rng(0))[0]
    assert evens.judge(lambda n: dp.Dataset.range(0, first_input, 2)).status == "wrong"


def test_an_answer_in_tensorflows_spelling_passes():
    from datapipe_lib.compat import tf

    assert evens.judge(lambda n: tf.data.Dataset.range(0, n, 2)).status == "solved"


@pytest.mark.parametrize("answer", [..., None, stub, half_done, lambda n: None])
def test_a_stub_is_not_tried_yet(answer):
    assert evens.judge(answer).status == "untried"


def test_an_ellipsis_in_an_index_is_no_stub():
    def answer(n):
        return np.arange(n)[..., 0]

    assert evens.judge(answer).status == "wrong"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (3, "without calling it"),
        (lambda: 0, "TypeError"),
        (lambda n: 1 / 0, "ZeroDivisionError"),
        (lambda n: sys.exit(1), "SystemExit"),
        (lambda n: list(range(0, n, 2)), "expected a dataset, but got a tuple or list"),
        (lambda n: itertools.count(), "At element 1"),
        (lambda n: evens(n).repeat(), "still going after 1,000 elements"),
        (lambda n: evens(n).take(1), "but got 1 element."),
        (lambda n: evens(n).batch(1), "expected a number, but got an array"),
        (lambda n: evens(n).map(np.int32), "dtype `int64`, but got `int32`"),
        (lambda n: object(), "type `object`"),
        (lambda n: dp.Dataset.range(n).filter(lambda x: x % 2 == 1), "Those are odd."),
        (lambda n: dp.Dataset.range(n).where(bool), "There is no such method."),
    ],
)
def test_says_what_is_wrong(answer, words):
    verdict = evens.judge(answer)
    assert verdict.status == "wrong"
    assert words in repr(verdict)
    assert "0x" not in repr(verdict)


@pytest.mark.parametrize(
    "answer", [spin, lambda n: dp.Dataset.range(n).repeat().filter(lambda x: False)]
)
def test_stops_an_answer_that_never_ends(answer, monkeypatch):
    monkeypatch.setattr(evens, "seconds", 0.2)
    monkeypatch.setattr(evens, "mistakes", [])
    folder = os.getcwd()
    assert evens.judge(answer).message == trial.TOO_SLOW
    assert os.getcwd() == folder
    for thread in threading.enumerate():
        if thread.name == "check":
            thread.join(60)
            assert not thread.is_alive()


def test_gives_up_on_an_answer_that_waits_for_ever():
    release = threading.Event()
    outcome = trial.attempt(release.wait, seconds=0.05)
    release.set()
    assert outcome.problem.message == trial.TOO_SLOW


def test_survives_a_result_that_cannot_be_compared_or_shown():
    class Awkward:
        def __repr__(self):
            raise RuntimeError("no repr")

    assert evens.judge(lambda n: Awkward()).status == "wrong"
    assert batch_count.judge(10**5000).status == "wrong"


def test_a_check_leaves_the_notebooks_random_numbers_alone():
    def order_after(action):
        dp.set_seed(1)
        action()
        return as_ints(dp.Dataset.range(20).shuffle(20)), float(dp.random.uniform([]))

    def shuffles_and_seeds(n):
        dp.set_seed(7)
        return dp.Dataset.range(n).shuffle(n)

    assert order_after(lambda: evens.judge(shuffles_and_seeds)) == order_after(lambda: None)


def test_each_trial_has_its_own_inputs_and_folder():
    def inputs(rng):
        Path("number.txt").write_text(str(rng.integers(100)))
        return ["number.txt", np.zeros(2)]

    @task(inputs=inputs, hints=["Read."])
    def read(path, offsets):
        return int(Path(path).read_text()) + offsets

    def destructive(path, offsets):
        offsets += int(Path(path).read_text())
        os.remove(path)
        return offsets

    assert read.judge(destructive).status == "solved"
    assert not Path("number.txt").exists()


def test_shows_the_elements_of_a_dataset_that_the_answer_was_given():
    @task(inputs=lambda rng: [dp.Dataset.range(3), 2], hints=["Take."])
    def head(dataset, n):
        return dataset.take(n)

    assert "Tried with: dataset=Dataset([0, 1, 2]), n=2" in repr(head.judge(dp.Dataset.skip))


def _mean_of_doubles(answer, count):
    values = np.arange(count) * 2
    return float(answer(values, scale=10))


@task(inputs=lambda rng: [3], observe=_mean_of_doubles, hints=["Average."])
def scaled_mean(values, scale):
    return values.mean() * scale


def test_shows_the_arguments_that_the_answer_really_got():
    def destructive(numbers, scale):
        numbers[:] = 0
        return 0

    assert "Tried with: values=[0 2 4], scale=10" in repr(scaled_mean.judge(destructive))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (np.zeros(3), "an array of shape `(3,)`"),
        ((1, "a"), "a tuple of 2 items (a number, a `str`)"),
        (dp.Dataset.range(2), "a dataset whose first element is a number"),
    ],
)
def test_a_result_that_the_check_cannot_convert_is_described(result, words):
    verdict = scaled_mean.judge(lambda values, scale: result)
    assert (verdict.message, verdict.error) == (f"I expected a number, but got {words}.", "")


def test_an_error_is_the_answers_only_when_its_code_raised_it():
    @task(observe=lambda answer: int(answer()(2)), hints=["Return a function."])
    def doubler():
        return lambda x: 2 * x

    assert doubler.judge(lambda: lambda x: x / 0).message == "Your answer raised an error."
    assert "could not use your answer" in doubler.judge(lambda: lambda x: [x]).message
    assert "raised an error" in evens.judge(lambda n: evens(n).map(len)).message

    @value(observe=sorted, hints=["A list."])
    def letters():
        return ["a", "b"]

    assert letters.judge(3).message == "I expected a tuple or list, but got a number."


def test_an_error_in_an_inherited_method_is_the_answers():
    @task(observe=lambda answer: len(answer()), hints=["Write `__len__`."])
    class Pair:
        def __len__(self):
            return 2

    class Parent:
        def __len__(self):
            return 2 // 0

    class Child(Parent):
        pass

    assert Pair.judge(Child).message == "Your answer raised an error."


def test_trials_do_not_share_the_catalog_or_the_learners_data_folder(monkeypatch):
    monkeypatch.setenv("DATAPIPE_DATA_DIR", str(Path("mine").absolute()))
    names = dp.catalog.list_builders()

    def stored(text):
        features = {"text": dp.catalog.Text()}
        rows = {"train": [{"text": text}]}
        dp.catalog.register("notes", lambda: rows, features=features, version="1.0.0")
        return dp.catalog.load("notes", split="train")

    @task(inputs=lambda rng: [str(rng.integers(1000))], hints=["Register."])
    def notes(text):
        return dp.Dataset.from_tensors({"text": text})

    assert notes.judge(stored).status == "solved"
    assert dp.catalog.list_builders() == names
    assert os.listdir() == [] and os.environ["DATAPIPE_DATA_DIR"].endswith("mine")


def test_observe_reports_facts_and_its_own_findings():
    def observe(answer):
        numbers = elements(answer())
        if len(numbers) != 9:
            raise Wrong("Some are lost.", expected=9, actual=len(numbers))
        return {"mixed": numbers != sorted(numbers)}

    @task(observe=observe, hints=["Shuffle."])
    def mixed():
        return dp.Dataset.range(9).shuffle(9, seed=1)

    assert mixed.judge(lambda: dp.Dataset.range(9).shuffle(5, seed=2)).status == "solved"
    assert "mixed: expected True, yours False" in repr(mixed.judge(lambda: dp.Dataset.range(9)))
    assert "expected 9, yours 2" in repr(mixed.judge(lambda: dp.Dataset.range(2)))
    assert "Does it ever end?" in repr(mixed.judge(lambda: dp.Dataset.range(2).repeat()))


def test_a_wrong_prediction_does_not_give_the_answer_away():
    assert batch_count.judge(4.0).status == "solved"
    assert "4" not in repr(batch_count.judge(3))
    assert "I expected a number" in repr(batch_count.judge("4"))


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (" (B) ", "solved", "Yes."),
        ("a", "wrong", "No."),
        (2, "wrong", '"b"'),
        (..., "untried", '"a"'),
    ],
)
def test_multiple_choice(answer, status, words):
    verdict = choice(right="b", because="Yes.", wrong={"a": "No."}, hints=["Think."]).judge(answer)
    assert verdict.status == status
    assert words in verdict.message


def test_hints_come_one_at_a_time():
    exercise = Exercise("evens", evens)
    assert "Second." not in exercise.hint()
    assert "Second." in exercise.hint()
    assert ".solution()" in exercise.hint()


def test_a_solution_comes_with_what_it_needs_and_nothing_else():
    assert tally.solution_code("tally") == (
        "from collections import Counter\n\n\n"
        "def evens(n):\n    return dp.Dataset.range(n).filter(lambda x: x % 2 == 0)\n\n\n"
        "def as_ints(dataset):\n    return [int(x) for x in dataset]\n\n\n"
        "def tally(n):\n    return dict(Counter(as_ints(evens(n))))"
    )
    assert Exercise("batch_count", batch_count).solution() == (
        "```python\nbatches = dp.Dataset.range(10).batch(3)\nbatch_count = len(list(batches))\n```"
        "\n\nThe short one counts."
    )


def test_the_output_keeps_data_as_text():
    bundle = Exercise("evens", evens).check(lambda n: "<script>")._repr_mimebundle_()
    assert "&lt;script&gt;" in bundle["text/html"]
    assert "<script>" not in bundle["text/html"]


def test_images_are_shown_as_pictures():
    @task(inputs=lambda rng: [rng.random((28, 28))], hints=["Turn."])
    def turn(image):
        return np.rot90(image)

    assert turn.judge(np.flipud)._repr_mimebundle_()["text/html"].count("<img") == 3
