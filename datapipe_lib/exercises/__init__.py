"""Exercises that check a learner's answer. `docs/writing-lessons.md` shows how to write one."""

from datapipe_lib.exercises.course import Exercise, exercise
from datapipe_lib.exercises.kinds import choice, task, value
from datapipe_lib.exercises.results import elements
from datapipe_lib.exercises.verdict import Verdict, Wrong

__all__ = ["Exercise", "Verdict", "Wrong", "choice", "elements", "exercise", "task", "value"]
