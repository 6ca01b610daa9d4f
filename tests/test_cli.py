"""The `datapipe` command, on the real course."""

import csv
import re
import tomllib
from pathlib import Path

import nbformat
import pytest

import datapipe_lib as dp
from datapipe_lib._helpers import course_files
from datapipe_lib.cli import main
from datapipe_lib.exercises.notebooks import exercise_tags, exercises_by_lesson

LESSON = "01_chaining.ipynb"
IMPORTS = "import numpy as np\nimport datapipe_lib as dp"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_notebook(name, *cells):
    Path(name).parent.mkdir(exist_ok=True)
    cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in (IMPORTS, *cells)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), name)


def read_grades():
    with open("grades.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_lab_copies_the_course_and_never_overwrites():
    assert main(["lab", "--copy-only", "my course"]) == 0
    edited, deleted = Path("my course", LESSON), Path("my course/00_start_here.ipynb")
    edited.write_text("my work")
    deleted.unlink()
    assert main(["lab", "--copy-only", "my course"]) == 0
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == (course_files.NOTEBOOKS / deleted.name).read_bytes()


def test_lab_leaves_no_half_copied_notebook_on_a_full_disk():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        status = main(["lab", "--copy-only", "course"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, main(["lab", "--copy-only", "course"])) == (1, 0)
    for path in course_files.NOTEBOOKS.glob("*.ipynb"):
        assert Path("course", path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "options",
    [["--port=8890"], ["--port", "8890"], ["--port", "8890", "--ServerApp.token", "word"]],
)
def test_lab_opens_the_first_lesson_and_passes_options_on(options, monkeypatch):
    launches = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launches.append)
    assert main(["lab", *options]) == 0
    assert set(launches[0]) >= {
        f"--ServerApp.root_dir={Path('datapipe-course').resolve()}",
        "--LabApp.default_url=/lab/tree/00_start_here.ipynb",
        "--port=8890",
    }


def test_lab_finds_its_folder_after_an_option_without_a_value():
    assert main(["lab", "--copy-only", "--no-browser", "mine"]) == 0
    assert Path("mine", LESSON).exists()


def test_solutions_replace_the_stubs_and_never_someones_work(capsys):
    assert main(["solutions", "solved"]) == 0
    cells = nbformat.read(Path("solved", LESSON), 4).cells
    solved = {name: cell.source for cell in cells for name in exercise_tags(cell)}
    assert solved == {n: dp.exercise(n).solved_cell() for n in exercises_by_lesson()[LESSON]}
    for project in ["16_project_fashion_mnist.ipynb", "17_project_imdb.ipynb"]:
        cells = nbformat.read(Path("solved", project), 4).cells
        outputs = str([cell.get("outputs") for cell in cells])
        assert ": yours" in outputs and "borrowed" not in outputs and "'error'" not in outputs
    assert main(["solutions", "solved"]) == 1
    assert "not empty" in capsys.readouterr().err


def test_grade_tells_solved_from_wrong_and_untried(capsys):
    first, second, third, *others = exercises_by_lesson()[LESSON]
    forged = nbformat.v4.new_code_cell("pass", metadata={"tags": [third]})
    forged.outputs = [nbformat.v4.new_output("display_data", {"text/plain": "✓ Correct."})]
    wrong = f'dp.exercise("{second}").check(lambda *arguments: "no")'
    write_notebook("=ada.ipynb", "1 / 0", dp.exercise(first).solved_cell(), wrong, forged)
    before = Path("=ada.ipynb").read_bytes()

    assert main(["grade", "=ada.ipynb", "--csv", "grades.csv", "--strict"]) == 1
    assert {row["exercise"]: row["status"] for row in read_grades()} == {
        first: "solved",
        second: "wrong",
        **dict.fromkeys([third, *others], "untried"),
    }
    assert {(row["notebook"], row["problem"]) for row in read_grades()} == {("'=ada.ipynb", "")}
    assert f"1 solved, 1 wrong, {len(others) + 1} untried" in capsys.readouterr().out
    assert Path("=ada.ipynb").read_bytes() == before


def test_grade_counts_the_best_attempt_however_it_is_shown():
    *_, printed, not_last, retried = names = exercises_by_lesson()[LESSON]
    head, start, check = dp.exercise(printed).solved_cell().rpartition("dp.exercise(")
    write_notebook(
        "ada.ipynb",
        f"{head}print({start}{check})",
        dp.exercise(not_last).solved_cell() + "\nprint('done')",
        dp.exercise(retried).solved_cell(),
        f'dp.exercise("{retried}").check(lambda *arguments: "an experiment")',
        'dp.exercise("iris_fold").check(lambda fold: {}["my key"])',
    )
    assert main(["grade", "ada.ipynb", "--csv", "grades.csv"]) == 0
    rows = {row["exercise"]: row for row in read_grades()}
    assert [rows[name]["status"] for name in names[-3:]] == ["solved"] * 3
    assert "KeyError: 'my key'" in rows["iris_fold"]["message"]


def test_grade_keeps_the_old_table_when_a_name_is_mistyped(capsys):
    Path("grades.csv").write_text("last week")
    assert main(["grade", "typo", "--csv", "grades.csv"]) == 1
    assert "typo" in capsys.readouterr().err
    assert Path("grades.csv").read_text() == "last week"


def test_broken_notebooks_do_not_stop_the_others():
    name = exercises_by_lesson()[LESSON][0]
    write_notebook("class/b_crashes.ipynb", "import os; os._exit(1)")
    write_notebook("class/c_typo.ipynb", f'def (:\ndp.exercise("{name}").check({name})')
    write_notebook("class/.ipynb_checkpoints/ignored.ipynb")
    Path("class/a_damaged.ipynb").write_text("{ not a notebook")

    assert main(["grade", "class", "--csv", "grades.csv"]) == 1
    damaged, crashed, typo, *_ = rows = read_grades()
    assert "cannot be read" in damaged["problem"]
    assert "died in code cell 2" in crashed["problem"]
    assert (typo["status"], typo["problem"]) == ("wrong", "")
    assert "SyntaxError" in typo["message"]
    assert len({row["notebook"] for row in rows}) == 3


def test_grade_stops_a_notebook_at_its_time_limit(capsys):
    write_notebook("endless.ipynb", "while True: print('more')")
    assert main(["grade", "endless.ipynb", "--timeout", "2"]) == 1
    assert "after the limit of 2 s" in capsys.readouterr().out


def test_grade_does_not_write_its_table_over_a_notebook():
    write_notebook("ada.ipynb")
    assert main(["grade", "--csv", "ada.ipynb", "bob.ipynb"]) == 1
    assert nbformat.read("ada.ipynb", 4).cells


def test_the_help_of_grade_warns_that_it_runs_code(capsys):
    with pytest.raises(SystemExit):
        main(["grade", "--help"])
    assert "runs the notebooks' code" in " ".join(capsys.readouterr().out.lower().split())


def test_inspect_describes_a_file(capsys):
    with dp.io.TFRecordWriter("words.tfrecord") as writer:
        writer.write(b"hello")
    assert main(["inspect", "words.tfrecord"]) == 0
    assert capsys.readouterr().out == f"{dp.inspect_records('words.tfrecord')}\n"


@pytest.mark.parametrize(
    "arguments",
    [["inspect", "missing.tfrecord"], ["inspect", "empty"], ["grade", "empty"], ["lab", "file"]],
)
def test_a_bad_path_gets_one_line_that_names_it(arguments, capsys):
    Path("empty").mkdir()
    Path("file").touch()
    assert main(arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert arguments[1] in line


def test_the_conda_environment_has_the_projects_dependencies():
    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    conda = (root / "environment.yml").read_text("utf-8").replace("matplotlib-base", "matplotlib")
    assert set(project["dependencies"]) <= set(re.findall(r"- (\S+)", conda))


def test_lab_names_the_lessons_that_have_a_newer_version(capsys):
    main(["lab", "--copy-only", "course"])
    for name, is_old in [("01_chaining.ipynb", False), ("02_shuffling.ipynb", True)]:
        notebook = nbformat.read(f"course/{name}", 4)
        notebook.cells[0].source = "my work"
        if is_old:
            del notebook.metadata["datapipe"]
        nbformat.write(notebook, f"course/{name}")
    main(["lab", "--copy-only", "course"])
    assert re.findall(r"\w+\.ipynb", capsys.readouterr().out) == ["02_shuffling.ipynb"]
    assert "my work" in Path("course/02_shuffling.ipynb").read_text("utf-8")
