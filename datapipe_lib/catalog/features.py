"""What the fields of an example are. Each kind checks a value, stores it and restores it."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import STRING, TensorSpec, dtype_name, frozen, to_array, to_bytes
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.files import read_file
from datapipe_lib.formats.images import decode_image, encode_png


class Tensor:
    """An array of numbers or text. One of its sizes may be `None`, and then varies.

    >>> dp.catalog.Tensor(shape=[None], dtype="int32").checked([3, 1, 4])
    array([3, 1, 4], dtype=int32)
    """

    def __init__(self, shape: Iterable[int | None] = (), dtype: Any = np.float32) -> None:
        self.spec = TensorSpec(shape, dtype)
        self.shape, self.dtype = self.spec.shape or (), self.spec.dtype
        if self.spec.shape is None or self.shape.count(None) > 1 or self.dtype.kind not in "biufO":
            raise ValueError(
                f"Tensor: needs real numbers or text, and None for one size at most, but got "
                f"shape={self.spec.shape} and dtype={dtype_name(self.dtype)}."
            )

    def checked(self, value: Any) -> Any:
        """Convert a value to this feature's dtype, or say why it does not fit."""
        if type(value) is self.dtype.type and not self.shape:
            return value
        array = to_array(value, self.dtype)
        if self.dtype.kind in "biu" and array is not value and not np.array_equal(array, value):
            raise ValueError(f"{value!r:.60} would change as {self.dtype}.")
        if not self.spec.allows(array.shape):
            raise ValueError(f"expected the shape {self.shape}, but got {array.shape}.")
        return frozen(array)[()]

    def loaded(self, checked: Any) -> Any:
        """Give the value that a dataset yields."""
        return checked

    def stored(self, checked: Any) -> np.ndarray:
        """Give the flat list that an `Example` holds."""
        array = to_array(checked, self.dtype).ravel()
        # An Example has no float64 or uint64, but an int64 holds the same 64 bits.
        return array.view(np.int64) if self.dtype in (np.float64, np.uint64) else array

    def restored(self, stored: np.ndarray) -> Any:
        """Undo `stored`, and give the value that a dataset yields."""
        array = stored.view(np.float64) if self.dtype == np.float64 else stored.astype(self.dtype)
        return array.reshape([-1 if size is None else size for size in self.shape])[()]

    def layout(self) -> dict[str, Any]:
        """Say, in JSON's terms, all that a reader of stored values relies on."""
        kind = type(self).__name__
        return {"kind": kind, "shape": list(self.shape), "dtype": dtype_name(self.dtype)}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={dtype_name(self.dtype)})"


class Text(Tensor):
    """One piece of text, which a dataset yields as UTF-8 `bytes`.

    >>> dp.catalog.Text().checked("hello")
    b'hello'
    """

    def __init__(self) -> None:
        super().__init__((), STRING)

    def checked(self, value: Any) -> bytes:
        """Encode the text."""
        return to_bytes(value)


class ClassLabel(Tensor):
    """The number of a class. An example may give its name instead, or -1 for no label.

    >>> label = dp.catalog.ClassLabel(names=["cat", "dog"])
    >>> label.num_classes, label.str2int("dog"), label.int2str(0)
    (2, 1, 'cat')
    """

    def __init__(self, *, names: Iterable[str] | None = None, num_classes: int | None = None):
        super().__init__((), np.int64)
        if (names is None) == (num_classes is None) or isinstance(names, str):
            raise TypeError("ClassLabel: give either names, as a list, or num_classes.")
        count = integer("ClassLabel", "num_classes", num_classes or 0, minimum=0)
        self.names = [str(name) for name in (range(count) if names is None else names)]
        self.num_classes = len(self.names)
        self._numbers = {name: number for number, name in enumerate(self.names)}
        if len(self._numbers) < self.num_classes:
            raise ValueError(f"ClassLabel: a name occurs twice in {self.names!r:.100}.")

    def str2int(self, name: str | bytes) -> int:
        """Give the number of the class with this name."""
        text = name.decode() if isinstance(name, bytes) else name
        if text not in self._numbers:
            raise ValueError(f"no class is called {text!r:.60}. They are {self.names!r:.200}.")
        return self._numbers[text]

    def int2str(self, number: Any) -> str:
        """Give the name of the class with this number."""
        return self.names[self._in_range(number, lowest=0)]

    def checked(self, value: Any) -> np.int64:
        """Give the number of a class, from its name or its number."""
        is_name = isinstance(value, str | bytes)
        return np.int64(self.str2int(value) if is_name else self._in_range(value, lowest=-1))

    def layout(self) -> dict[str, Any]:
        """Add the names, which give the stored numbers their meaning."""
        return {**super().layout(), "names": self.names}

    def _in_range(self, value: Any, lowest: int) -> int:
        number = integer("ClassLabel", "a label", value)
        if not lowest <= number < self.num_classes:
            raise ValueError(f"the classes are 0 to {self.num_classes - 1}, but got {number}.")
        return number

    def __repr__(self) -> str:
        return f"ClassLabel(shape=(), dtype=int64, num_classes={self.num_classes})"


class Image(Tensor):
    """uint8 pixels, `[height, width, channels]`. An example gives an array or a file's path.

    >>> photo = dp.catalog.Image()
    >>> photo.loaded(photo.checked(dp.data_path("photos/china.jpg"))).shape
    (427, 640, 3)
    """

    def __init__(self, shape: Iterable[int | None] = (None, None, 3)) -> None:
        self.spec = TensorSpec(shape, np.uint8)
        self.shape, self.dtype = self.spec.shape or (), self.spec.dtype
        if len(self.shape) != 3 or self.shape[2] not in (1, 3, 4):
            raise ValueError(
                "Image: shape must be (height, width, channels), with 1, 3 or 4 channels, but it "
                f"is {self.spec.shape}. The height and the width may be None."
            )

    def checked(self, value: Any) -> Any:
        """Check an array. A path stays a path until its pixels are needed."""
        is_path = isinstance(value, str | os.PathLike)
        return os.path.abspath(value) if is_path else super().checked(value)

    def loaded(self, checked: Any) -> np.ndarray:
        """Give the pixels, reading the file if there is one."""
        if not isinstance(checked, str):
            return checked
        try:
            return super().checked(self._decoded(read_file(checked)))
        except ValueError as error:
            raise InvalidArgumentError(f"{checked}: {error}") from None

    def stored(self, checked: Any) -> np.ndarray:
        """Give raw pixels if all images have one size, and otherwise an image file's bytes."""
        pixels = self.loaded(checked)
        if None not in self.shape:
            return to_array([pixels.tobytes()])
        return to_array([read_file(checked) if isinstance(checked, str) else encode_png(pixels)])

    def restored(self, stored: np.ndarray) -> np.ndarray:
        """Undo `stored`."""
        if None in self.shape:
            return self._decoded(stored[0])
        return np.frombuffer(stored[0], np.uint8).reshape(self.shape)  # type: ignore[arg-type]

    def _decoded(self, contents: bytes) -> np.ndarray:
        return decode_image(contents, self.shape[2], expand_animations=False)


class FeaturesDict(dict[str, Any]):
    """The features of a data set, by name.

    >>> dp.catalog.FeaturesDict({"text": dp.catalog.Text()})
    FeaturesDict({
        'text': Text(shape=(), dtype=string),
    })
    """

    def __init__(self, features: Mapping[str, Tensor]) -> None:
        super().__init__(features)
        for name, feature in self.items():
            if not isinstance(name, str) or not isinstance(feature, Tensor):
                raise TypeError(
                    f"features: {name!r:.60} is {feature!r:.60}. Give each name a Tensor(...), "
                    "Text(), ClassLabel(...) or Image() from dp.catalog."
                )

    def checked(self, example: Any, where: str) -> dict[str, Any]:
        """Convert every field of an example. An error names the example and the field."""
        if not isinstance(example, Mapping) or example.keys() != self.keys():
            found = list(example) if isinstance(example, Mapping) else example
            raise InvalidArgumentError(
                f"{where}: expected a dict with the keys {list(self)}, but got {found!r:.200}."
            )
        fields = {}
        for name, feature in self.items():
            try:
                fields[name] = feature.checked(example[name])
            except (TypeError, ValueError, OverflowError) as error:
                raise InvalidArgumentError(f"{where}, feature {name!r}: {error}") from None
        return fields

    def __repr__(self) -> str:
        lines = [f"    {name!r}: {feature},\n" for name, feature in self.items()]
        return f"FeaturesDict({{\n{''.join(lines)}}})"
