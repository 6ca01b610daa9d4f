"""Functions on text, as in `tf.strings`.

Each takes one text, an array of texts or a ragged value. Text is UTF-8 `bytes`, so lengths and
positions count bytes unless you ask for characters, and "é" is two of them.
"""

import re
from collections.abc import Callable
from itertools import chain, starmap
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer, one_of
from datapipe_lib._helpers.values import id_array, on_values, readable, shaped_like, text_array
from datapipe_lib.elements import STRING, RaggedTensor, as_dtype, to_array, to_bytes
from datapipe_lib.encoders import patterns
from datapipe_lib.encoders.hashing import hash_bucket
from datapipe_lib.errors import InvalidArgumentError

__all__ = [
    "as_string",
    "join",
    "length",
    "lower",
    "ngrams",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket_fast",
    "to_number",
    "unicode_split",
    "upper",
]

_UNITS = ("BYTE", "UTF8_CHAR")
_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)  # a byte, and those that continue it


def lower(input: Any, encoding: str = "") -> Any:
    """Lower the case of A to Z, or with `encoding="utf-8"` of every letter.

    >>> dp.strings.lower("ÉCOLE").decode(), dp.strings.lower("ÉCOLE", "utf-8").decode()
    ('École', 'école')
    """
    if one_of("lower", "encoding", encoding, ["", "utf-8"]):
        return each_text("lower", lambda text: _encode(_decode(text).lower()), input)
    return each_text("lower", bytes.lower, input)


def upper(input: Any, encoding: str = "") -> Any:
    """Raise the case of a to z, or with `encoding="utf-8"` of every letter.

    >>> dp.strings.upper("inland")
    b'INLAND'
    """
    if one_of("upper", "encoding", encoding, ["", "utf-8"]):
        return each_text("upper", lambda text: _encode(_decode(text).upper()), input)
    return each_text("upper", bytes.upper, input)


def strip(input: Any) -> Any:
    """Remove ASCII whitespace from both ends.

    >>> dp.strings.strip("  near bay ")
    b'near bay'
    """
    return each_text("strip", bytes.strip, input)


def length(input: Any, unit: str = "BYTE") -> Any:
    """Count the bytes, or with `unit="UTF8_CHAR"` the characters.

    >>> dp.strings.length("café"), dp.strings.length("café", unit="UTF8_CHAR")
    (np.int32(5), np.int32(4))
    """
    if one_of("length", "unit", unit, _UNITS) == "BYTE":
        return each_text("length", len, input, np.int32)
    return each_text("length", lambda text: len(_CHARACTER.findall(text)), input, np.int32)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE") -> Any:
    """Take `len` bytes (or characters) from `pos` on. A negative `pos` counts from the end.

    >>> dp.strings.substr(["photo.jpg", "a.png"], -3, 3).tolist()
    [b'jpg', b'png']
    """
    take = _slice if one_of("substr", "unit", unit, _UNITS) == "BYTE" else _slice_characters
    if type(input) is bytes and type(pos) is int and type(len) is int:
        return take(input, pos, len)
    starts, sizes = id_array(pos, "substr"), id_array(len, "substr")

    def cut(texts: Any) -> np.ndarray:
        triples = np.broadcast(text_array(texts, "substr"), starts, sizes)
        return np.fromiter(starmap(take, triples), STRING, triples.size).reshape(triples.shape)

    return on_values(cut, input)


def split(input: Any, sep: Any = None, maxsplit: int = -1) -> Any:
    """Cut at each `sep`, or at runs of whitespace. Several texts give a ragged value.

    >>> dp.strings.split(["the cat sat", "hi"])
    <RaggedTensor [[b'the', b'cat', b'sat'], [b'hi']]>
    >>> dp.strings.split("a,,b", ",").tolist()
    [b'a', b'', b'b']
    """
    separator = None if sep is None else to_bytes(sep) or None
    cuts = integer("split", "maxsplit", maxsplit)

    def cut(text: bytes) -> list[bytes]:
        pieces = text.split(separator, cuts) if cuts else [text]
        # After its last cut TensorFlow keeps the rest, even where that is nothing.
        return [*pieces, b""] if separator is None and len(pieces) == cuts else pieces

    return pieces_of("split", cut, input)


def unicode_split(input: Any, input_encoding: str = "UTF-8") -> Any:
    """Cut into characters. Bytes that are not UTF-8 become the replacement character, U+FFFD.

    >>> [piece.decode() for piece in dp.strings.unicode_split("数据")]
    ['数', '据']
    """
    one_of("unicode_split", "input_encoding", input_encoding.upper(), ["UTF-8", "UTF8"])
    return pieces_of(
        "unicode_split", lambda text: list(map(str.encode, text.decode(errors="replace"))), input
    )


def join(inputs: Any, separator: Any = "") -> Any:
    """Join several arrays of texts, place by place.

    >>> dp.strings.join([["a", "b"], "csv"], separator=".").tolist()
    [b'a.csv', b'b.csv']
    """
    arrays = np.broadcast_arrays(*[text_array(part, "join") for part in inputs])
    rows = zip(*(array.ravel().tolist() for array in arrays), strict=True)
    return shaped_like(arrays[0], map(to_bytes(separator).join, rows), STRING)[()]


def reduce_join(
    inputs: Any, axis: int | None = None, keepdims: bool = False, separator: Any = ""
) -> Any:
    """Join the texts along one axis, or all of them. It undoes `split`.

    >>> dp.strings.reduce_join(dp.strings.split(["a b", "c"]), axis=-1, separator="+").tolist()
    [b'a+b', b'c']
    """
    glue = to_bytes(separator).join
    if isinstance(inputs, RaggedTensor):
        if axis not in (None, 1, -1) or len(inputs.shape) != 2:
            raise ValueError("reduce_join: needs ragged rows of texts, joined along axis 1.")
        inputs = np.fromiter(map(glue, inputs), STRING)[:, None] if axis else inputs.values
    array = text_array(inputs, "reduce_join")
    rows = array.ravel() if axis is None else np.moveaxis(array, axis, -1)
    joined = np.empty(rows.shape[:-1], STRING)
    for place in np.ndindex(joined.shape):
        joined[place] = glue(rows[place])
    axes = tuple(range(array.ndim)) if axis is None else axis
    return np.expand_dims(joined, axes) if keepdims else joined[()]


def regex_replace(input: Any, pattern: Any, rewrite: Any, replace_global: bool = True) -> Any:
    r"""Replace every match of `pattern`, or only the first. `\1` in `rewrite` is the first group.

    >>> dp.strings.regex_replace("Good.<br />Go!", r"<br\s*/?>", " ")
    b'Good. Go!'
    """
    regex = patterns.compiled(_decode(to_bytes(pattern)), "regex_replace")
    rewrite = _decode(to_bytes(rewrite))

    def replace(text: bytes) -> bytes:
        return _encode(patterns.replace(regex, rewrite, _decode(text), replace_global))

    return each_text("regex_replace", replace, input)


def regex_full_match(input: Any, pattern: Any) -> Any:
    r"""Say whether the whole text matches `pattern`.

    >>> dp.strings.regex_full_match(["a.csv", "a.csv.gz"], r".*\.csv").tolist()
    [True, False]
    """
    regex = patterns.compiled(_decode(to_bytes(pattern)), "regex_full_match")
    return each_text("regex_full_match", lambda t: bool(regex.fullmatch(_decode(t))), input, bool)


def to_number(input: Any, out_type: Any = "float32") -> Any:
    """Read numbers that are written as text.

    >>> dp.strings.to_number(["1.5", " -2 ", "1e3"]).tolist()
    [1.5, -2.0, 1000.0]
    """
    dtype = as_dtype(out_type)
    kinds = ["float32", "float64", "int32", "int64", "uint32", "uint64"]
    one_of("to_number", "out_type", dtype.name, kinds)
    read = float if dtype.kind == "f" else int

    def number(text: bytes) -> Any:
        try:
            return dtype.type(read(text.replace(b"_", b"?")))  # Python alone would read 1_000
        except (ValueError, OverflowError):
            raise InvalidArgumentError(
                f"to_number: {readable(text)!r:.60} is not a valid {dtype}. Replace or filter "
                "out such values first, or choose another out_type."
            ) from None

    with np.errstate(over="ignore"):  # too large for float32 is infinity
        return each_text("to_number", number, input, dtype)


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> Any:
    """Write numbers as text. A float gets `precision` decimals, or else six.

    >>> dp.strings.as_string([7, 12], width=3, fill="0").tolist(), dp.strings.as_string(0.5)
    ([b'007', b'012'], b'0.500000')
    """
    if scientific and shortest:
        raise InvalidArgumentError("as_string: choose scientific or shortest, not both.")
    flag = one_of("as_string", "fill", fill, ["", " ", "+", "-", "0", "#"])
    start = f"%{flag}{width if width >= 0 else ''}"
    decimals = f".{precision}" if precision >= 0 else ""
    formats = {"f": decimals + ("e" if scientific else "g" if shortest else "f"), "O": "s"}

    def write(values: Any) -> np.ndarray:
        array = to_array(values)
        if array.dtype == bool:
            return np.where(array, b"true", b"false").astype(STRING)
        if array.dtype.kind != "f" and (decimals or scientific or shortest):
            raise InvalidArgumentError(
                f"as_string: precision, scientific and shortest are for floats, not {array.dtype}."
            )
        pattern = (start + formats.get(array.dtype.kind, "d")).encode()
        texts = (pattern % each for each in array.ravel().tolist())
        if array.dtype.kind == "f" and fill == "0":  # "inf" and "nan" are padded with spaces
            texts = (re.sub(rb"0(?=0*[in])", b" ", text) for text in texts)
        return shaped_like(array, texts, STRING)

    return on_values(write, input)


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: Any = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
) -> Any:
    """Join each run of `ngram_width` neighbours along the last axis. It may be a list of widths.

    `pad_values` is one text, or a pair for the left and the right end. With
    `preserve_short_sequences`, a row that is too short gives itself, joined.

    >>> dp.strings.ngrams(["the", "cat", "sat"], 2).tolist()
    [b'the cat', b'cat sat']
    """
    widths = [integer("ngrams", "ngram_width", n, minimum=1) for n in np.ravel(ngram_width)]
    if padding_width is not None and pad_values is None:
        raise ValueError("ngrams: padding_width needs pad_values.")
    ends = pad_values if isinstance(pad_values, list | tuple) else [pad_values or ""] * 2
    left, right = map(to_bytes, ends)
    padding = 0 if pad_values is None else max(widths) if padding_width is None else padding_width
    join_words = to_bytes(separator).join

    def of_row(words: list[bytes]) -> list[bytes]:
        found = []
        for width in widths:
            count = min(padding, width - 1)
            row = [left] * count + words + [right] * count
            found += [join_words(row[i : i + width]) for i in range(len(row) - width + 1)]
        if preserve_short_sequences and words and not found:
            return [join_words([left] * padding + words + [right] * padding)]
        return found

    return _replace_rows(of_row, data)


def _replace_rows(function: Callable[[list[bytes]], list[bytes]], texts: Any) -> Any:
    """Apply a function to each row along the last axis."""
    if isinstance(texts, RaggedTensor):
        if len(texts.shape) > 2:
            return RaggedTensor(_replace_rows(function, texts.values), texts.row_splits)
        return RaggedTensor.from_rows([function(row.tolist()) for row in texts], STRING)
    array = text_array(texts, "ngrams")
    if not array.ndim:
        raise ValueError("ngrams: needs a row of words, but got one text. Split it first.")
    rows = [function(array[index].tolist()) for index in np.ndindex(array.shape[:-1])]
    return np.array(rows, STRING).reshape(*array.shape[:-1], len(rows[0]) if rows else 0)


def to_hash_bucket_fast(input: Any, num_buckets: int) -> Any:
    """Give each text one of `num_buckets` buckets, the same one on every machine.

    >>> dp.strings.to_hash_bucket_fast(["Hello", "TensorFlow", "2.x"], 3).tolist()
    [0, 2, 2]
    """
    texts = on_values(lambda values: text_array(values, "to_hash_bucket_fast"), input)
    return hash_bucket(texts, num_buckets)


def pieces_of(where: str, cut: Callable[[bytes], list[bytes]], texts: Any) -> Any:
    """Cut each text into pieces, which adds a ragged axis. One text gives a plain array.

    >>> pieces_of("lines", bytes.splitlines, ["a", "b"])
    <RaggedTensor [[b'a'], [b'b']]>
    """
    if type(texts) is bytes:
        return np.fromiter(cut(texts), STRING)
    if isinstance(texts, RaggedTensor):
        return RaggedTensor(pieces_of(where, cut, texts.values), texts.row_splits)
    array = text_array(texts, where)
    rows = list(map(cut, array.ravel().tolist()))
    lengths = list(map(len, rows))
    pieces: Any = np.fromiter(chain.from_iterable(rows), STRING, sum(lengths))
    if array.ndim:
        pieces = RaggedTensor.from_row_lengths(pieces, lengths)
    for axis in range(array.ndim - 1, 0, -1):
        pieces = RaggedTensor.from_row_lengths(
            pieces, np.full(array.shape[:axis], array.shape[axis]).ravel()
        )
    return pieces


def each_text(where: str, function: Callable[[bytes], Any], texts: Any, dtype: Any = STRING) -> Any:
    """Apply a function to each text, and keep the layout: dense, ragged or sparse."""
    if type(texts) is bytes and dtype is STRING:  # one text, as in a `map`, needs no array
        return function(texts)

    def apply(values: Any) -> np.ndarray:
        array = text_array(values, where)
        return shaped_like(array, map(function, array.ravel().tolist()), dtype)

    return on_values(apply, texts)


def _slice(units: Any, start: int, size: int) -> Any:
    if abs(start) > len(units):
        raise InvalidArgumentError(
            f"substr: pos {start} lies outside a text of length {len(units)}. "
            "Filter out the short texts first, by their length."
        )
    rest = units[start:]
    return rest if size < 0 else rest[:size]


def _slice_characters(text: bytes, start: int, size: int) -> bytes:
    return b"".join(_slice(_CHARACTER.findall(text), start, max(size, 0)))  # as in TensorFlow


def _decode(text: bytes) -> str:
    """Bytes that are not UTF-8, such as half a character left by `substr`, survive the trip."""
    return text.decode(errors="surrogateescape")


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
