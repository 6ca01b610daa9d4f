"""The view of a TFRecord file: its features, its pictures, and its bytes, which can be flipped."""

import io
import math
import os
import warnings
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

import numpy as np
import traitlets
from matplotlib.figure import Figure
from PIL import Image

from datapipe_lib.errors import DataLossError, InvalidArgumentError
from datapipe_lib.formats.example.messages import Example, SequenceExample, decode
from datapipe_lib.formats.tensors import DTYPE_NAMES, TensorProto, parse_tensor
from datapipe_lib.formats.tfrecord import Place, unframe
from datapipe_lib.insight.record_bytes import Piece, explain, image_format, is_text
from datapipe_lib.insight.records import HEADINGS, FileSummary, as_example
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.pictures import COLORS, is_image, new_figure, thumbnail, write_text

_MOST_BYTES = 12  # shown of one piece
_MOST_GALLERIES = 4
_ROLE_COLORS = {"length": 4, "checksum": 3, "tag": 1, "varint": 2, "value": 7}
MAX_PIXELS = 50_000_000
_THUMBNAIL_SIZE = 48


class RecordInspector(Drawing):
    """Shows a file's summary. `record` chooses a record, and `flipped` lists the bytes to damage.

    The damage is done to a copy of the first records, which the library's own reader then reads.

    >>> inspector = dp.inspect_records(*dp.io.write_shards([b"one", b"two"], "a", 1)).widget
    >>> inspector.flipped = [31]
    >>> inspector.outcome["arrived"], inspector.outcome["error"]
    (1, 'DataLossError: copy of ..., record 1 at byte 19: the checksum of its data ...')
    """

    _esm = script("record_inspector.js")
    _css = styles("record_inspector.css")

    summary: Any = traitlets.Dict().tag(sync=True)
    record = traitlets.Int(0).tag(sync=True)
    flipped: Any = traitlets.List(traitlets.Int()).tag(sync=True)
    page: Any = traitlets.Dict().tag(sync=True)
    outcome: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, summary: FileSummary, message_type: Any = None) -> None:
        self._file = summary
        known = {"Example": Example, "SequenceExample": SequenceExample}.get(summary.kind)
        self._descriptor = getattr(message_type or known, "DESCRIPTOR", None)
        self._frames = [record.framed for record in summary.samples]
        self._offsets = list(accumulate(map(len, self._frames), initial=0))
        super().__init__(summary=_overview(summary))
        self._explain_record()
        self._read_copy()

    def describe(self) -> str:
        return self._file.headline()

    def picture(self) -> Figure:
        rows = self.page.get("rows", [])[:16]
        figure = new_figure(8, 0.5 + 0.27 * len(rows))
        axes = figure.add_subplot(xlim=(0, 100), ylim=(len(rows) + 0.1, -0.6))
        axes.set_axis_off()
        axes.set_title(self.describe(), loc="left", parse_math=False)
        for line, row in enumerate(rows):
            left, right = 0.0, 50.0 + 2 * row["depth"]
            for piece in row["pieces"][:5]:
                color = COLORS[_ROLE_COLORS[piece["role"]]]
                box = {"facecolor": color, "alpha": 0.35, "linewidth": 0, "pad": 2}
                stored = bytes.fromhex(piece["hex"])
                digits = stored[:8].hex(" ") + " ..." * (len(stored) > 8)
                label = piece["label"]
                write_text(axes, left + 1, line, digits, bbox=box, size=8, clip_on=True)
                write_text(axes, right, line, label, bbox=box, size=8, clip_on=True)
                left, right = left + 0.9 * len(digits) + 1.5, right + 0.9 * len(label) + 1.5
        return figure

    @traitlets.validate("record")
    def _clip_record(self, proposal: Any) -> int:
        return max(0, min(proposal.value, len(self._frames) - 1))

    def _flipped_copy(self) -> bytes:
        copy = bytearray().join(self._frames)
        for place in self.flipped:
            if 0 <= place < len(copy):
                copy[place] ^= 1
        return bytes(copy)

    @traitlets.observe("record", "flipped")
    def _explain_record(self, change: object = None) -> None:
        if not self._frames:
            return
        framed, is_complete = self._file.samples[self.record]
        offset = self._offsets[self.record]
        # The browser gets the stored bytes and flips them itself. The labels are those of the copy.
        flipped = self._flipped_copy()[offset : offset + len(framed)]
        rows = [
            {"depth": row.depth, "pieces": [_piece(each, framed, offset) for each in row.pieces]}
            for row in explain(flipped, self._descriptor, is_complete)
        ]
        self.page = {"record": self.record, "rows": rows}

    @traitlets.observe("flipped")
    def _read_copy(self, change: object = None) -> None:
        arrived, problem = 0, ""
        try:
            place = Place(f"copy of {os.path.basename(self._file.path)}")
            for _ in unframe(io.BytesIO(self._flipped_copy()), place):
                arrived += 1
        except DataLossError as error:
            problem = f"DataLossError: {error}"
        self.outcome = {"flipped": self.flipped, "arrived": arrived, "error": problem}


def _piece(piece: Piece, framed: bytes, offset: int) -> dict[str, Any]:
    stop = min(piece.stop, piece.start + _MOST_BYTES)
    return {
        "role": piece.role,
        "start": offset + piece.start,
        "hex": framed[piece.start : stop].hex(),
        "hidden": piece.stop - stop,
        "label": piece.label,
        "explanation": piece.explanation,
    }


def _overview(summary: FileSummary) -> dict[str, Any]:
    return {
        "headline": summary.headline(),
        "errors": summary.errors,
        "notes": summary.notes(),
        "headings": list(HEADINGS),
        "table": summary.table(),
        "code": summary.code,
        "galleries": _galleries(summary),
        "samples": len(summary.samples),
        "compressed": bool(summary.compression),
    }


def _galleries(summary: FileSummary) -> list[dict[str, Any]]:
    """Give the thumbnails of each feature that holds pictures, or of the records themselves."""
    columns: dict[str, list[bytes]] = {}
    for record in filter(None, (sample.data for sample in summary.samples)):
        if summary.kind == "other" or (message := as_example(record)) is None:
            columns.setdefault("records", []).append(record)
            continue
        lists = message.feature_lists.feature_list
        first_steps = [(name, step) for name in lists for step in lists[name].feature[:1]]
        for name, feature in [*message.context.feature.items(), *first_steps]:
            columns.setdefault(name, []).extend(feature.bytes_list.value[:1])
    galleries = (
        {"name": name, "caption": images[0][1], "images": [image for image, _ in images]}
        for name in sorted(columns)
        if (images := list(filter(None, map(stored_image, columns[name]))))
    )
    return list(islice(galleries, _MOST_GALLERIES))


def stored_image(value: bytes) -> tuple[str, str] | None:
    """Give a thumbnail and a caption, if these bytes are an image file, a tensor or raw pixels.

    >>> stored_image(bytes(784))[1], stored_image(b"a review")
    ('raw bytes, if they are 28×28', None)
    """
    if name := image_format(value):
        return _from_file(value, name)
    with suppress(InvalidArgumentError):
        tensor = decode(TensorProto, value, "")
        if tensor.tensor_content and tensor.dtype in DTYPE_NAMES:
            array = np.asarray(parse_tensor(value, DTYPE_NAMES[tensor.dtype]))
            caption = f"{array.dtype} tensor, {'×'.join(map(str, array.shape))}"
            return (thumbnail(array, _THUMBNAIL_SIZE), caption) if is_image(array) else None
    for channels in (1, 3):
        side = math.isqrt(len(value) // channels)
        is_square = side >= 16 and side * side * channels == len(value)
        if is_square and not is_text(value[:256].decode(errors="replace")[:64]):
            pixels = np.frombuffer(value, np.uint8).reshape(side, side, channels)
            return thumbnail(pixels, _THUMBNAIL_SIZE), f"raw bytes, if they are {side}×{side}"
    return None


def _from_file(value: bytes, name: str) -> tuple[str, str] | None:
    # Pillow has many errors for a damaged file. Such an image gets no thumbnail.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(value), formats=[name])
        if image.width * image.height <= MAX_PIXELS:
            caption = f"{name}, {image.width} wide and {image.height} high"
            image.thumbnail((_THUMBNAIL_SIZE, _THUMBNAIL_SIZE))
            return thumbnail(np.asarray(image.convert("RGB")), _THUMBNAIL_SIZE), caption
    return None
