import pytest

from datapipe_lib._helpers.course_files import course_notebooks, missing_modules
from datapipe_lib.exercises.notebooks import exercises_by_lesson

# The modules that an exercise's lesson needs and cannot find.
LACKING = {
    name: missing_modules(path)
    for path in course_notebooks()
    for name in exercises_by_lesson()[path.name]
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _skip_an_exercise_that_lacks_its_extra(request):
    parameters = getattr(request.node, "callspec", None)
    if parameters and (lacking := LACKING.get(parameters.params.get("name"))):
        pytest.skip(f"needs {lacking}")
