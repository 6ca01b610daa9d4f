"""`inspect_records`: a report that prints in a terminal, and becomes a widget in a notebook."""

import functools
import os
from typing import TYPE_CHECKING, Any

from datapipe_lib.formats.files import local_path
from datapipe_lib.insight.records import FileSummary

if TYPE_CHECKING:
    from datapipe_lib.widgets.record_inspector import RecordInspector


def inspect_records(path: Any, message_type: Any = None, *, thorough: bool = False) -> "Inspection":
    """Open any TFRecord file with no schema, and show what it holds and how to parse it.

    `message_type` is a protobuf class, to name the fields of records that are not Examples.
    Every record is counted and verified. After 500,000 records and lists, only every 101st record
    is decoded, so a rare feature can be missed. `thorough` decodes all.

    The result has `count`, `kind` ("Example", "SequenceExample" or "other"), `compression`, up to
    three `errors`, the parsing `code`, and `save(path)`, which writes the view as one page.

    >>> with dp.io.TFRecordWriter("birds.tfrecord", "GZIP") as writer:
    ...     writer.write(dp.io.to_example({"name": "wren", "eggs": [4, 5]}).SerializeToString())
    >>> print(dp.inspect_records("birds.tfrecord"))
    birds.tfrecord: 1 Example record of 36 bytes, GZIP
    <BLANKLINE>
    feature  type    values  in records  first values
    eggs     int64   2       all         4, 5
    name     string  1       all         'wren'
    <BLANKLINE>
    features = {
        "eggs": dp.io.FixedLenFeature([2], "int64"),
        "name": dp.io.FixedLenFeature([], "string"),
    }
    dataset = dp.TFRecordDataset("birds.tfrecord", compression_type="GZIP").map(
        lambda record: dp.io.parse_single_example(record, features)
    )
    """
    if message_type is not None and not hasattr(message_type, "DESCRIPTOR"):
        raise TypeError(
            f"inspect_records: message_type must be a protobuf class, but it is "
            f"{message_type!r:.60}. The compression is recognized without being named."
        )
    return Inspection(local_path(path, "inspect_records"), thorough, message_type)


class Inspection(FileSummary):
    """What `inspect_records` returns. `count` is the number of valid records.

    >>> report = dp.inspect_records(*dp.io.write_shards([b"one", b"two"], "words", 1))
    >>> report.count, report.kind, report.compression, report.errors
    (2, 'other', '', [])
    """

    def __init__(self, path: str, thorough: bool, message_type: Any) -> None:
        super().__init__(path, thorough)
        self._message_type = message_type

    @functools.cached_property
    def widget(self) -> "RecordInspector":
        """The notebook's view, which a terminal never has to load."""
        from datapipe_lib.widgets.record_inspector import RecordInspector

        return RecordInspector(self, self._message_type)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the view as one self-contained HTML page."""
        self.widget.save(path)

    def _ipython_display_(self) -> None:
        from datapipe_lib.widgets.drawing import show_widget

        show_widget(self._repr_mimebundle_())

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        return {**self.widget._repr_mimebundle_(**kwargs), "text/plain": repr(self)}
