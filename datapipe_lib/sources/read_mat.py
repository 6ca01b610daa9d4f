"""`read_mat`: the variables of a MATLAB file as a dataset with one dict for each row."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from datapipe_lib.dataset import Dataset
from datapipe_lib.elements import to_array
from datapipe_lib.errors import DataLossError, InvalidArgumentError, UnimplementedError
from datapipe_lib.formats.files import local_path, open_file


def read_mat(path: Any, variables: Any = None, *, axis: Any = 0) -> Dataset:
    """Give row `i` of every variable as element `i`. It needs SciPy, and loads the whole file.

    >>> import scipy.io
    >>> scipy.io.savemat("a.mat", {"X": np.eye(2), "y": [7, 8]})
    >>> next(iter(dp.read_mat("a.mat")))
    {'X': array([1., 0.]), 'y': np.int64(7)}

    A vector, whether a row or a column, gives one value for each element, and so does a cell array
    of text. The fields of a struct `s` are called `s.field`. `variables` chooses some by name.
    `axis` is the axis that counts the examples: -1 if they are columns, or a dict with one by name.
    A char matrix gives `bytes`, a cell array of arrays of one shape gives one cell, and a sparse
    matrix is made dense. MATLAB's `table` and `string` objects cannot be read.
    """
    name = local_path(path, "read_mat")
    found = _load(name)
    wanted = [variables] if isinstance(variables, str) else variables
    chosen = found if wanted is None else _chosen(name, found, wanted)
    if not chosen:
        raise InvalidArgumentError(f"{name}: there is no variable to read.")
    by_name = axis if isinstance(axis, dict) else dict.fromkeys(chosen, axis)
    axes = {key: each for prefix, each in by_name.items() for key in _chosen(name, found, [prefix])}
    columns = {key: _rows(f"{name}: {key}", each, axes.get(key, 0)) for key, each in chosen.items()}
    if len({len(column) for column in columns.values()}) > 1:
        sizes = ", ".join(f"{key} is {'×'.join(map(str, a.shape))}" for key, a in chosen.items())
        raise InvalidArgumentError(
            f"{name}: the variables must have equally many rows, but {sizes}. Choose some with "
            "variables=[...], or pass axis=-1 if the examples lie along the last axis."
        )
    stage = Dataset.from_tensor_slices(columns).stage
    return Dataset(replace(stage, name="read_mat", arguments={"filenames": [name]}))


def _load(path: str) -> dict[str, Any]:
    # MATLAB stores small doubles as bytes. SciPy can restore each variable's class, but then it
    # drops imaginary parts, so complex variables are taken as they are stored.
    with warnings.catch_warnings(action="ignore", category=np.exceptions.ComplexWarning):
        restored = _variables(path, restore_class=True)
    stored = _variables(path, restore_class=False)
    return {key: value if _is_complex(value) else restored[key] for key, value in stored.items()}


def _variables(path: str, restore_class: bool) -> dict[str, Any]:
    try:
        from scipy.io import loadmat
    except ImportError:
        raise ImportError("read_mat needs SciPy. Install it with: pip install scipy") from None

    advice = "In MATLAB or Octave, save it again with save('-v7', filename)."
    with open_file(path) as file:
        try:
            contents = loadmat(file, mat_dtype=restore_class)
        except NotImplementedError:
            raise UnimplementedError(f"{path} is in MATLAB's format 7.3. {advice}") from None
        except Exception as error:  # SciPy has no one error class for a damaged file
            raise DataLossError(
                f"{path} is damaged, or is not a MAT file ({error}). Octave writes text unless "
                f"told otherwise. {advice}"
            ) from None
    return _flattened({key: value for key, value in contents.items() if not key.startswith("__")})


def _is_complex(value: Any) -> bool:
    return any(map(_is_complex, value.flat)) if _kind(value) == "O" else _kind(value) == "c"


def _flattened(variables: dict[str, Any]) -> dict[str, Any]:
    """Replace each struct with its fields."""
    flat: dict[str, Any] = {}
    for key, value in variables.items():
        if _kind(value) == "V":
            fields = {f"{key}.{field}": value[field] for field in value.dtype.names or ()}
            flat |= _flattened({k: v.item() if v.size == 1 else v for k, v in fields.items()})
        else:
            flat[key] = value
    return flat


def _chosen(path: str, found: dict[str, Any], wanted: Any) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for name in wanted:
        matches = {key: found[key] for key in found if key == name or key.startswith(f"{name}.")}
        if not matches:
            raise InvalidArgumentError(f"{path} has no variable {name!r}. It has {list(found)}.")
        chosen |= matches
    return chosen


def _rows(place: str, value: Any, axis: int) -> np.ndarray:
    """Make an array whose first axis counts the examples."""
    if _kind(value) == "O" and not _is_cells_of_text(value):
        cells = [_array(place, cell).squeeze() for cell in value.flat]
        if value.size not in value.shape or len({(c.shape, _kind(c) == "O") for c in cells}) > 1:
            raise _unreadable(place)
        return np.stack(cells)
    array = _array(place, value)
    if array.ndim == 1 or (array.ndim == 2 and 1 in array.shape):
        return array.ravel()
    if not -array.ndim <= axis < array.ndim:
        raise InvalidArgumentError(f"{place} has {array.ndim} axes, so there is no axis {axis}.")
    return np.moveaxis(array, axis, 0)


def _array(place: str, value: Any) -> np.ndarray:
    if hasattr(value, "toarray"):  # a sparse matrix
        return _dense(place, value)
    if _kind(value) == "U":  # MATLAB pads the rows of a char matrix with spaces
        return to_array(np.strings.rstrip(value, " "), bytes)
    if _is_cells_of_text(value):
        return to_array(["".join(cell.flat) for cell in value.flat], bytes).reshape(value.shape)
    if _kind(value) not in "biufc":
        raise _unreadable(place)
    return value


def _dense(place: str, matrix: Any) -> np.ndarray:
    try:
        if hasattr(matrix, "check_format"):  # toarray trusts the indices, and writes where they say
            matrix.check_format(full_check=True)
        return matrix.toarray()
    except ValueError as error:
        raise DataLossError(f"{place} is a damaged sparse matrix ({error}).") from None
    except MemoryError:
        raise InvalidArgumentError(
            f"{place} is a sparse matrix of shape {matrix.shape}, which does not fit in memory "
            "as a dense one. Leave it out with variables=[...]."
        ) from None


def _is_cells_of_text(value: Any) -> bool:
    return _kind(value) == "O" and all(_kind(cell) == "U" and cell.size < 2 for cell in value.flat)


def _kind(value: Any) -> str:
    """NumPy's letter for the dtype. SciPy's subclasses hold objects that only MATLAB can read."""
    return value.dtype.kind if type(value) is np.ndarray else "?"


def _unreadable(place: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{place} is neither an array nor a list of cells that are alike. Leave it out with "
        "variables=[...]. Convert a table with table2struct, and strings with cellstr."
    )
