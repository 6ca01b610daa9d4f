"""Feature descriptions: what to take from each record, and what shape to give it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.elements import as_dtype, dtype_name, to_array
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.example.messages import KINDS


class _Description:
    """Checks the arguments, and works out once what the parsers ask for every record."""

    dtype: Any
    shape: Any
    default_value: Any

    def __post_init__(self) -> None:
        where, dtype = type(self).__name__, as_dtype(self.dtype)
        if dtype not in KINDS:
            raise InvalidArgumentError(
                f"{where}: an Example stores only int64, float32 and string, not "
                f"{dtype_name(dtype)}. Parse as one of those, and convert afterwards."
            )
        self.stored_dtype, self.kind = dtype, KINDS[dtype]
        self.dimensions = _dimensions(getattr(self, "shape", ()), where)
        self.size = math.prod(self.dimensions)

    def _default(self, size: int) -> list[Any] | None:
        if self.default_value is None:
            return None
        where, dtype = type(self).__name__, self.stored_dtype
        given = to_array(self.default_value)
        if given.size and not np.can_cast(given.dtype, dtype, "same_kind"):
            raise TypeError(f"{where}: default_value {self.default_value!r:.60} is no {dtype}.")
        if given.size != size:
            raise InvalidArgumentError(
                f"{where}: default_value must hold {size} value(s), but it holds {given.size}."
            )
        return to_array(self.default_value, dtype).ravel().tolist()


@dataclass
class FixedLenFeature(_Description):
    """The same number of values in every record. Without a default, the feature is required.

    >>> record = dp.io.to_example({"box": [1, 2, 3, 4]}).SerializeToString()
    >>> dp.io.parse_single_example(record, {"box": FixedLenFeature([2, 2], "int64")})["box"]
    array([[1, 2],
           [3, 4]])
    """

    shape: Any
    dtype: Any
    default_value: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.default = self._default(self.size)

    def as_value(self, values: Any) -> Any:
        """Give one record's list of values the described shape and dtype.

        >>> FixedLenFeature([], "int64").as_value([7]), FixedLenFeature([1], "int64").as_value([7])
        (np.int64(7), array([7]))
        """
        if self.dimensions:
            return np.array(values[:], self.stored_dtype).reshape(self.dimensions)
        return values[0] if self.kind == "bytes_list" else self.stored_dtype.type(values[0])


@dataclass
class VarLenFeature(_Description):
    """Any number of values, parsed into a `SparseTensor`.

    >>> record = dp.io.to_example({"ids": [4, 5]}).SerializeToString()
    >>> dp.io.parse_single_example(record, {"ids": VarLenFeature("int64")})["ids"].to_dense()
    array([4, 5])
    """

    dtype: Any


@dataclass
class FixedLenSequenceFeature(_Description):
    """Any number of steps of one shape. A batch is padded to its longest sequence.

    In an `Example` it needs `allow_missing=True`, and `default_value` is the padding.

    >>> records = [dp.io.to_example({"ids": ids}).SerializeToString() for ids in ([4, 5], [6])]
    >>> ids = FixedLenSequenceFeature([], "int64", allow_missing=True, default_value=-1)
    >>> dp.io.parse_example(records, {"ids": ids})["ids"].tolist()
    [[4, 5], [6, -1]]
    """

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.padding = (self._default(1) or [None])[0]


@dataclass
class RaggedFeature(_Description):
    """Any number of values: a vector for one record, and a `RaggedTensor` for a batch.

    `value_key` is the stored name, if it differs from the result's. Each of `partitions`, outermost
    first, cuts the values into rows, as another int64 feature directs. They are always checked.

    >>> record = dp.io.to_example({"ids": [4, 5, 6], "lengths": [2, 1]}).SerializeToString()
    >>> rows = RaggedFeature("int64", "ids", [RaggedFeature.RowLengths("lengths")])
    >>> dp.io.parse_single_example(record, {"rows": rows})
    {'rows': <RaggedTensor [[4, 5], [6]]>}
    """

    class RowLengths(NamedTuple):
        """The feature `key` holds the length of each row."""

        key: str

    class RowSplits(NamedTuple):
        """The feature `key` holds where each row starts, and then where the last one ends."""

        key: str

    class RowStarts(NamedTuple):
        """The feature `key` holds where each row starts."""

        key: str

    class RowLimits(NamedTuple):
        """The feature `key` holds where each row ends."""

        key: str

    class ValueRowIds(NamedTuple):
        """The feature `key` holds the row of each value."""

        key: str

    class UniformRowLength(NamedTuple):
        """Every row has this `length`."""

        length: int

    dtype: Any
    value_key: str | None = None
    partitions: Any = ()
    row_splits_dtype: Any = "int64"
    validate: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for each in self.partitions:
            if isinstance(each, self.UniformRowLength):
                integer("UniformRowLength", "length", each.length, minimum=1)
            elif not isinstance(getattr(each, "key", None), str):
                raise TypeError(
                    "RaggedFeature: a partition looks like RaggedFeature.RowLengths(key), "
                    f"but one is {each!r:.60}."
                )


Description: TypeAlias = FixedLenFeature | VarLenFeature | FixedLenSequenceFeature | RaggedFeature


def _dimensions(shape: Any, where: str) -> tuple[int, ...]:
    sizes = list(shape) if np.iterable(shape) else [shape]
    if any(size is None for size in sizes):
        raise ValueError(
            f"{where}: every size in shape must be known, but it is {shape}. For a length that "
            "varies, use VarLenFeature, RaggedFeature or FixedLenSequenceFeature."
        )
    return tuple(integer(where, "each size in shape", size, minimum=1) for size in sizes)
