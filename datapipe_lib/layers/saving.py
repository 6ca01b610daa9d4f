"""Save a layer to one file and load it again, without pickle: loading runs no code from the file.

The file is an uncompressed zip archive. `layer.json` holds `format`, `version`, `needs` (the names
for `custom_objects`) and `layer`. `arrays/0`, `arrays/1`, ... each hold the bytes of one numeric
array, little-endian and in C order.

Numbers, `str`, lists and `None` are plain JSON, with `NaN` and `Infinity`. Any other value is an
object whose one key names its kind:

- `layer`: `class`, a stored name or your class's own, and `state`, its attributes.
- `again`: a layer that came before, by its number in the order of writing.
- `array`, `scalar`: `dtype`, `shape`, and `file` (a number) or, for text, `items`.
- `bytes`: the text as UTF-8, with other bytes as surrogate escapes.
- `tuple`, `set`, `frozenset`, `dict`: the items, or the `[key, value]` pairs.
- `dtype`, `function`: the name.
"""

import inspect
import json
import os
import pkgutil
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from datapipe_lib.elements import STRING, as_dtype, dtype_name
from datapipe_lib.errors import DataLossError, UnimplementedError
from datapipe_lib.formats.files import local_path, open_file, replacing

FORMAT, VERSION = "datapipe_lib layer", 1
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
# The library's classes, by the name under which files store them. That is also their public name.
# It never changes, wherever the class is defined.
STORED_NAMES = (
    "layers.BytePairTokenizer",
    "layers.CategoryEncoding",
    "layers.CenterCrop",
    "layers.Concatenate",
    "layers.DateParts",
    "layers.Discretization",
    "layers.Embedding",
    "layers.FillMissing",
    "layers.Flatten",
    "layers.HashedCrossing",
    "layers.Hashing",
    "layers.IntegerLookup",
    "layers.Lambda",
    "layers.Layer",
    "layers.Normalization",
    "layers.PooledEmbedding",
    "layers.PreprocessingStage",
    "layers.RandomBrightness",
    "layers.RandomContrast",
    "layers.RandomCrop",
    "layers.RandomFlip",
    "layers.RandomRotation",
    "layers.RandomTranslation",
    "layers.RandomZoom",
    "layers.Rescaling",
    "layers.Resizing",
    "layers.StringLookup",
    "layers.TextVectorization",
    "training.LinearRegression",
    "training.NeuralNetwork",
    "training.SoftmaxRegression",
    "transform.Transform",
)
_BAD_FILE = (zipfile.BadZipFile, EOFError, OSError, RuntimeError)
_BAD_CONTENTS = (LookupError, ValueError, TypeError, AttributeError, OverflowError)
_MOST_PADDED_CHARACTERS = 1 << 28  # in a NumPy array of text, whose items are all made equally long


class Savable:
    """An object whose attributes can be saved, such as a layer.

    >>> dp.layers.Rescaling(0.5).save("half.dplayer")
    >>> zipfile.ZipFile("half.dplayer").namelist()
    ['layer.json', 'arrays/0', 'arrays/1']
    """

    def get_state(self) -> dict[str, Any]:
        """Give the attributes that are saved: all but those of a `functools.cached_property`."""
        kind = type(self)
        return {
            name: value
            for name, value in vars(self).items()
            if not hasattr(getattr(kind, name, None), "attrname")
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Take the attributes that `get_state` gave. `load` calls this instead of `__init__`."""
        vars(self).update(state)

    def save(self, path: Any) -> None:
        """Write the settings and learned state to one file. A failure keeps the old file."""
        writer = _Writer()
        layer = writer.write(self, type(self).__name__)
        contents = {
            "format": FORMAT,
            "version": VERSION,
            "layer": layer,
            "needs": sorted(writer.own),
        }
        with replacing(local_path(path, "save")) as file, zipfile.ZipFile(file, "w") as archive:
            # A ZipInfo carries no date, so equal layers give equal files.
            archive.writestr(zipfile.ZipInfo("layer.json"), json.dumps(contents))
            for number, array in enumerate(writer.arrays):
                archive.writestr(zipfile.ZipInfo(f"arrays/{number}"), array.tobytes())


def load(path: Any, custom_objects: Mapping[str, Any] | Iterable[Any] = ()) -> Any:
    """Read a saved layer or model. Pass your own functions and classes in a list, or by name.

    >>> def double(x):
    ...     return 2 * x
    >>> dp.layers.Lambda(double).save("double.dplayer")
    >>> dp.layers.load("double.dplayer", [double])([1, 2]).tolist()
    [2, 4]
    >>> dp.layers.load("double.dplayer")
    Traceback (most recent call last):
    ValueError: double.dplayer holds no code, and needs your own double. Define or import ...
    """
    path, own = local_path(path, "load"), _by_name(custom_objects)
    with open_file(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            contents = _contents(archive, path)
            if not (missing := [name for name in contents["needs"] if name not in own]):
                return _Reader(archive, own).read_layer(contents["layer"]["layer"])
        except (*_BAD_FILE, *_BAD_CONTENTS) as error:
            raise DataLossError(
                f"{path} is not a saved layer, or it is damaged ({error!s:.200}). "
                "Copy it again, or write it again with layer.save(path)."
            ) from error
    listed = ", ".join(missing)
    raise ValueError(
        f"{path} holds no code, and needs your own {listed}. Define or import what is missing, "
        f"and write load(path, custom_objects=[{', '.join(contents['needs'])}])."
    )


def _by_name(objects: Any) -> dict[str, Any]:
    if isinstance(objects, Mapping):
        return dict(objects)
    listed = [objects] if callable(objects) else list(objects or ())
    if not all(hasattr(each, "__name__") for each in listed):
        raise TypeError(f"load: custom_objects must be functions and classes, not {objects!r:.60}.")
    return {each.__name__: each for each in listed}


def _contents(archive: zipfile.ZipFile, path: str) -> dict[str, Any]:
    # With nothing compressed, what is loaded cannot be much larger than the file.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("it has been compressed")
    if sum(member.compress_size for member in archive.infolist()) > os.path.getsize(path):
        raise ValueError("its parts claim more bytes than it has")
    contents = json.loads(archive.read("layer.json"))
    if contents["format"] != FORMAT:
        raise ValueError("it has another format")
    if contents["version"] > VERSION:
        raise UnimplementedError(
            f"{path} has version {contents['version']} of the format, and this datapipe_lib reads "
            f"up to version {VERSION}. Upgrade datapipe_lib."
        )
    if not all(name.isidentifier() for name in contents["needs"]):
        raise ValueError("it lists a name that no function can have")
    return contents


def _library_class(name: str) -> Any:
    """Find a class such as "layers.Normalization" among the library's public names."""
    return pkgutil.resolve_name(f"datapipe_lib:{name}") if name in STORED_NAMES else None


class _Writer:
    """Turns values into JSON. What JSON lacks becomes a dict with one key, which names its kind."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.own: dict[str, Any] = {}  # the learner's functions and classes, by name
        self.layers: list[Savable] = []  # one that comes again is written as its place in this list

    def write(self, value: Any, where: str) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufc":
            return {"scalar": self._array(np.asarray(value), where)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, bytes):
            return {"bytes": value.decode(errors="surrogateescape")}
        if isinstance(value, list):
            return [self.write(item, where) for item in value]
        if type(value) in _COLLECTIONS.values():
            return {type(value).__name__: self.write(list(value), where)}
        if type(value) is dict:
            return {"dict": [self.write(list(pair), where) for pair in value.items()]}
        if isinstance(value, np.ndarray):
            return {"array": self._array(value, where)}
        if isinstance(value, np.dtype):
            return {"dtype": dtype_name(value)}
        if isinstance(value, Savable):
            if value in self.layers:
                return {"again": self.layers.index(value)}
            self.layers.append(value)
            return {"layer": self._layer(value)}
        if callable(value):
            return {"function": self._own_name(value, where)}
        raise _cannot_store(value, where)

    def _array(self, array: np.ndarray, where: str) -> dict[str, Any]:
        if array.dtype.kind in "OSU":
            _check_padding(items := array.ravel().tolist(), array.dtype.kind, f"save: {where}")
            items = self.write(items, where)
            return {"dtype": array.dtype.kind, "shape": array.shape, "items": items}
        if array.dtype.kind not in "biufc":
            raise _cannot_store(array.dtype, where)
        self.arrays.append(array.astype(array.dtype.newbyteorder("<"), copy=False))
        return {"dtype": array.dtype.name, "shape": array.shape, "file": len(self.arrays) - 1}

    def _layer(self, layer: Savable) -> dict[str, Any]:
        kind = type(layer)
        name = next((each for each in STORED_NAMES if each.endswith(f".{kind.__name__}")), "")
        if _library_class(name) is not kind:
            name = self._own_name(kind, "save")
        state = layer.get_state().items()
        return {
            "class": name,
            "state": {k: self.write(v, f"{kind.__name__}.{k}") for k, v in state},
        }

    def _own_name(self, code: Any, where: str) -> str:
        code = code if isinstance(code, type) else inspect.unwrap(code)
        name = getattr(code, "__name__", "")
        if not name.isidentifier():
            raise ValueError(
                f"save: {where} is a function without a name. Functions are stored by name, and "
                "passed to load: write it with def."
            )
        if self.own.setdefault(name, code) != code:
            raise ValueError(
                f"save: two different functions or classes are called {name}, and load could not "
                "tell them apart. Rename one, or build the layers again after redefining it."
            )
        return name


def _check_padding(items: list[Any], kind: str, where: str) -> None:
    if kind != "O" and len(items) * max(map(len, items), default=0) > _MOST_PADDED_CHARACTERS:
        raise ValueError(
            f"{where} is padded past the limit of {_MOST_PADDED_CHARACTERS:,} characters. "
            "Give it the dtype object."
        )


def _cannot_store(value: Any, where: str) -> TypeError:
    return TypeError(
        f"save: {where} holds a {type(value).__name__}, which cannot be stored. Keep numbers, "
        "text, arrays, layers and functions, in lists, tuples, sets or dicts."
    )


class _Reader:
    """Undoes `_Writer`."""

    def __init__(self, archive: zipfile.ZipFile, own: dict[str, Any]) -> None:
        self.archive, self.own = archive, own
        self.unread = set(archive.namelist())
        self.layers: list[Savable] = []

    def read(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self.read(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        [(kind, body)] = stored.items()
        match kind:
            case "bytes":
                return body.encode(errors="surrogateescape")
            case "dict":
                return dict(self.read(body))
            case "array":
                return self._array(body)
            case "scalar":
                return self._array(body)[()]
            case "dtype":
                return as_dtype(body)
            case "layer":
                return self.read_layer(body)
            case "again":
                return self.layers[body]
            case "function":
                return self.own[body]
        return _COLLECTIONS[kind](self.read(body))

    def read_layer(self, body: dict[str, Any]) -> Savable:
        name = body["class"]
        kind = _library_class(name) if "." in name else self.own[name]
        if not (isinstance(kind, type) and issubclass(kind, Savable)):
            raise TypeError(f"{name} is not a class of layer that is known here")
        self.layers.append(layer := kind.__new__(kind))
        layer.set_state({key: self.read(value) for key, value in body["state"].items()})
        return layer

    def _array(self, body: dict[str, Any]) -> np.ndarray:
        if "items" in body:
            _check_padding(items := self.read(body["items"]), body["dtype"], "an array")
            kind: Any = {"O": STRING, "S": bytes, "U": str}[body["dtype"]]
            return np.fromiter(items, STRING, len(items)).astype(kind).reshape(body["shape"])
        self.unread.remove(member := f"arrays/{body['file']}")
        dtype = np.dtype(body["dtype"])
        values = np.frombuffer(self.archive.read(member), dtype.newbyteorder("<"))
        return values.astype(dtype).reshape(body["shape"])
