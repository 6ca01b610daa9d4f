"""Where the notebooks and the sample data are: inside an installed wheel, or beside a checkout."""

import importlib.util
import json
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_COURSE = _PACKAGE / "course" if (_PACKAGE / "course").is_dir() else _PACKAGE.parent

DATA = _COURSE / "data"
NOTEBOOKS = _COURSE / "notebooks"
# For each temporary folder that a lesson has moved into: the folder of its notebook.
NOTEBOOK_FOLDERS: dict[Path, Path] = {}


def data_path(name: str = "") -> Path:
    """Return the path of a sample file or folder that ships with the course.

    >>> dp.data_path("iris.csv").is_file()
    True
    >>> dp.data_path("irises.csv")
    Traceback (most recent call last):
    FileNotFoundError: data_path: no sample is called 'irises.csv'. Choose from fashion_mnist, ...
    """
    path = DATA / name
    if not path.exists():
        samples = sorted(sample.name for sample in DATA.iterdir() if sample.suffix != ".md")
        raise FileNotFoundError(
            f"data_path: no sample is called {name!r}. Choose from {', '.join(samples)}."
        )
    return path


def course_notebooks() -> list[Path]:
    """Return the lessons in order, and then the extras."""
    return sorted(NOTEBOOKS.glob("*.ipynb")) + sorted(NOTEBOOKS.glob("extras/*.ipynb"))


def missing_modules(notebook: Path) -> list[str]:
    """Return the modules that a notebook's metadata asks for and that are not installed."""
    needs = json.loads(notebook.read_bytes())["metadata"].get("datapipe", {}).get("needs", [])
    return [module for module in needs if importlib.util.find_spec(module) is None]


def is_hidden(relative: Path) -> bool:
    """Tell whether a path is hidden, as Jupyter's checkpoints are."""
    return any(part.startswith(".") for part in relative.parts)
