"""Say what is in a TFRecord file that comes with no schema, and write the code that parses it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from datapipe_lib._helpers.wording import counted
from datapipe_lib.elements import dtype_name
from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.compression import WINDOW_BITS
from datapipe_lib.formats.example.messages import DTYPES, SequenceExample
from datapipe_lib.formats.tfrecord import (
    FOOTER_BYTES,
    HEADER_BYTES,
    checksum,
    is_header,
    open_records,
    read_records,
    record_compression,
)
from datapipe_lib.insight.record_bytes import preview

HEADINGS = ("feature", "type", "values", "in records", "first values")
MOST_NAMES = 1000
MOST_LISTS = 500_000  # after this many, only one record in `STRIDE` is decoded
STRIDE = 101  # a prime, so that a repeating pattern in the file does not bias the sample
_MOST_SAMPLES, _SAMPLE_BYTES, _MOST_ERRORS = 10, 1 << 24, 3


@dataclass
class CountRange:
    """The smallest and the largest of some counts.

    >>> lengths = CountRange()
    >>> for length in (3, 1200, 5):
    ...     lengths.add(length)
    >>> str(lengths), lengths.only
    ('3 to 1,200', None)
    """

    low: int = 0
    high: int = -1

    def add(self, count: int) -> None:
        """Include one more count."""
        if self.high < 0 or count < self.low:
            self.low = count
        if count > self.high:
            self.high = count

    @property
    def only(self) -> int | None:
        """The count, if it was always the same."""
        return self.low if self.low == self.high else None

    def __str__(self) -> str:
        return f"{self.low:,}" if self.high <= self.low else f"{self.low:,} to {self.high:,}"


@dataclass
class FeatureSummary:
    """What the records hold under one name. For a feature list, `lengths` are those of its steps.

    >>> found = FeatureSummary()
    >>> found.add(dp.io.Feature(int64_list={"value": [4, 5]}))
    >>> found.kinds, found.lengths.only, found.first
    ({'int64_list'}, 2, [4, 5])
    """

    records: int = 0
    kinds: set[str] = field(default_factory=set)
    lengths: CountRange = field(default_factory=CountRange)
    steps: CountRange = field(default_factory=CountRange)
    first: list[Any] = field(default_factory=list)

    @property
    def dtypes(self) -> list[str]:
        """The names of the dtypes that these kinds parse as."""
        return sorted(dtype_name(DTYPES[kind]) for kind in self.kinds)

    def add(self, feature: Any) -> None:
        """Count one `Feature`."""
        kind = feature.WhichOneof("kind")
        values = getattr(feature, kind).value if kind else ()
        self.lengths.add(len(values))
        if kind:
            self.kinds.add(kind)
        if values and not self.first:  # enough to show, however large the values are
            self.first = [each[:64] if kind == "bytes_list" else each for each in values[:5]]


class StoredRecord(NamedTuple):
    """A record's bytes with its header and footer, or as many of them as could be found."""

    framed: bytes
    is_complete: bool

    @property
    def data(self) -> bytes | None:
        """The content of the record, or `None` if it is damaged."""
        data, footer = self.framed[HEADER_BYTES:-FOOTER_BYTES], self.framed[-FOOTER_BYTES:]
        return data if self.is_complete and footer == checksum(data) else None


class FileSummary:
    """One pass over a file. Every record is counted, and its checksums are verified.

    In a large file only some are decoded, unless `thorough` is set.

    >>> record = dp.io.to_example({"n": 1}).SerializeToString()
    >>> summary = FileSummary(*dp.io.write_shards([record], "a", 1, "ZLIB"))
    >>> summary.compression, summary.count, summary.kind, list(summary.features)
    ('ZLIB', 1, 'Example', ['n'])
    """

    def __init__(self, path: str, thorough: bool = False) -> None:
        found = record_compression(path)
        self.path, self.compression = path, found if found in WINDOW_BITS else ""
        self.count = self.error_count = self._lists = 0
        self.sizes = CountRange()
        self.errors: list[str] = []
        self.messages = self.others = 0  # decoded records that are Examples, and that are not
        self.features: dict[str, FeatureSummary] = {}
        self.feature_lists: dict[str, FeatureSummary] = {}
        self.has_more_names = False
        try:
            self._read(thorough)
        except DataLossError as error:
            if not (self.count or self.error_count):
                raise
            self._note(error)
        self.samples = list(islice(self._stored_records(), _MOST_SAMPLES))

    @property
    def kind(self) -> str:
        """What the records are: "Example", "SequenceExample" or "other"."""
        if self.others > self.messages or not (self.features or self.feature_lists):
            return "other"
        return "SequenceExample" if self.feature_lists else "Example"

    def headline(self) -> str:
        """Say what the file is, in a line."""
        name = os.path.basename(self.path)
        if not self.count:
            return f"{name}: no records"
        records = counted(self.count, "record" if self.kind == "other" else f"{self.kind} record")
        return f"{name}: {records} of {self.sizes} bytes, {self.compression or 'uncompressed'}"

    def notes(self) -> list[str]:
        """List the limits of the summary."""
        found, decoded = [], self.messages + self.others
        if not self.count and not self.error_count:
            found.append("The file is empty. Was its writer closed?")
        if self.error_count > len(self.errors):
            found.append(f"The file is damaged in {self.error_count:,} places.")
        if self.kind == "other":
            if self.count:
                found.append(
                    "These are not Examples: the program that wrote them decides what they mean."
                )
            return found
        if self.others:
            found.append(f"{self.others:,} of the records are not Examples, and will not parse.")
        if decoded < self.count:
            found.append(
                f"The features are those of {decoded:,} records, from all over the file. To decode "
                "every record, call inspect_records(path, thorough=True)."
            )
        if self.has_more_names:
            found.append(f"Only the first {MOST_NAMES:,} names of features are listed.")
        return found

    def table(self) -> list[list[str]]:
        """Give a row for each feature, to go under `HEADINGS`."""
        if self.kind == "other":
            return []

        def row(name: str, feature: FeatureSummary, values: str) -> list[str]:
            present = "all" if feature.records == self.messages else f"{feature.records:,}"
            shown = feature.first[: 1 if "bytes_list" in feature.kinds else 4]
            first = ", ".join([*map(preview, shown), *["..."] * (len(feature.first) > len(shown))])
            return [repr(name)[1:-1], " or ".join(feature.dtypes) or "none", values, present, first]

        return [row(name, t, str(t.lengths)) for name, t in sorted(self.features.items())] + [
            row(name, t, f"{t.steps} steps of {t.lengths}")
            for name, t in sorted(self.feature_lists.items())
        ]

    @property
    def code(self) -> str:
        """The lines that read the file, and parse it if it holds Examples."""
        compression = f', compression_type="{self.compression}"' if self.compression else ""
        reading = f"dp.TFRecordDataset({_literal(self.path)}{compression})"
        if self.kind == "other":
            return f"dataset = {reading}"
        lines = _dict("features", self.features, self.messages)
        call = "dp.io.parse_single_example(record, features)"
        if self.kind == "SequenceExample":
            lines += _dict("feature_lists", self.feature_lists, self.messages)
            call = "dp.io.parse_single_sequence_example(record, features, feature_lists)"
        return "\n".join([*lines, f"dataset = {reading}.map(", f"    lambda record: {call}", ")"])

    def __repr__(self) -> str:
        rows = [list(HEADINGS), *self.table()]
        if len(rows) == 1:
            lines = [
                f"record {number}: {'damaged' if record.data is None else preview(record.data, 60)}"
                for number, record in enumerate(self.samples[:3])
            ]
        else:
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        parts = [[self.headline(), *self.errors, *self.notes()], lines, [self.code]]
        return "\n\n".join("\n".join(part) for part in parts if part)

    def _read(self, thorough: bool) -> None:
        for _, record in read_records(self.path, self.compression, self._note):
            if thorough or self._lists < MOST_LISTS or not self.count % STRIDE:
                self._decode(record)
            self.count += 1
            self.sizes.add(len(record))

    def _stored_records(self) -> Iterator[StoredRecord]:
        """Give the first records as they are in the file, the damaged ones too."""
        bytes_left = max(_SAMPLE_BYTES, self.sizes.high)
        with suppress(DataLossError), open_records(self.path, self.compression) as file:
            while header := file.read(HEADER_BYTES):
                length = int.from_bytes(header[:8], "little")
                if not is_header(header):
                    yield StoredRecord(header, is_complete=False)
                    return
                if (bytes_left := bytes_left - length) < 0:
                    return
                rest = file.read(length + FOOTER_BYTES)
                yield StoredRecord(header + rest, len(rest) == length + FOOTER_BYTES)

    def _note(self, error: Exception) -> None:
        self.error_count += 1
        self.errors[_MOST_ERRORS - 1 :] = [str(error)]  # the last one says how reading ended

    def _decode(self, record: bytes) -> None:
        message = as_example(record)
        self._lists += 1
        if message is None:
            self.others += 1
            return
        self.messages += 1
        features, lists = message.context.feature, message.feature_lists.feature_list
        for name in features:
            found = self._feature(self.features, name)
            if features[name].WhichOneof("kind"):  # a feature with no list counts as missing
                found.records += 1
                found.add(features[name])
        for name in lists:
            found, steps = self._feature(self.feature_lists, name), lists[name].feature
            found.records += 1
            found.steps.add(len(steps))
            self._lists += len(steps)
            for step in steps:
                found.add(step)

    def _feature(self, features: dict[str, FeatureSummary], name: str) -> FeatureSummary:
        self._lists += 1
        if name not in features:
            if len(features) >= MOST_NAMES:
                self.has_more_names = True
                return FeatureSummary()
            features[name] = FeatureSummary()
        return features[name]


def as_example(record: bytes) -> Any:
    """Decode a record, or give `None` if it is some other message, or none at all.

    An `Example` is stored like a `SequenceExample` that has only a context, so one type reads both.

    >>> as_example(b"hello"), as_example(b"\\x08\\x01")
    (None, None)
    """
    try:
        message = SequenceExample.FromString(record)
    except DecodeError:
        return None
    if message.context.feature or message.feature_lists.feature_list:
        return message
    message.DiscardUnknownFields()  # protobuf accepts unknown fields without an error
    return message if message.ByteSize() == len(record) else None


# The code that parses the file


def _literal(text: str) -> str:
    """Spell a str as Python does, but with the double quotes that the course uses."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'


def _dict(variable: str, features: dict[str, FeatureSummary], records: int) -> list[str]:
    lines = []
    for name, feature in sorted(features.items()):
        if len(feature.kinds) > 1:
            lines.append(f"    # {_literal(name)} changes type, so no description fits it.")
        else:
            is_list, always = variable == "feature_lists", feature.records == records
            lines.append(f"    {_literal(name)}: dp.io.{_description(feature, is_list, always)},")
    return [f"{variable} = {{", *lines, "}"] if lines else [f"{variable} = {{}}"]


def _description(feature: FeatureSummary, is_list: bool, always_present: bool) -> str:
    dtype, length = _literal((feature.dtypes or ["string"])[0]), feature.lengths.only
    shape = [] if length == 1 else [length]
    if not is_list:
        # A default for a feature that is sometimes missing would invent data, so none is offered.
        is_fixed = length and always_present
        return f"FixedLenFeature({shape}, {dtype})" if is_fixed else f"VarLenFeature({dtype})"
    if not length:
        return f"RaggedFeature({dtype})"
    missing = "" if always_present else ", allow_missing=True"
    return f"FixedLenSequenceFeature({shape}, {dtype}{missing})"
