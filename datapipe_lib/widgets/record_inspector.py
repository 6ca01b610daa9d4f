"""The view of a TFRecord file: its features, its pictures, and its bytes, which can be flipped."""

import io
import os
from itertools import accumulate, islice
from typing import Any

import traitlets
from matplotlib.figure import Figure

from datapipe_lib.errors import DataLossError
from datapipe_lib.formats.example.messages import Example, SequenceExample
from datapipe_lib.formats.tfrecord import Place, frame, unframe
from datapipe_lib.insight.records import report as record_report
from datapipe_lib.insight.records.layout import Piece, explain
from datapipe_lib.insight.records.survey import Survey, as_example
from datapipe_lib.widgets.drawing import Drawing, script, styles
from datapipe_lib.widgets.pictures import COLORS, new_figure
from datapipe_lib.widgets.stored_images import stored_image

_MOST_BYTES = 12  # shown of one piece
_MOST_GALLERIES = 4
_ROLE_COLORS = {"length": 4, "checksum": 3, "tag": 1, "varint": 2, "value": 7}


class RecordInspector(Drawing):
    """Shows a survey. `record` chooses a record, and `flipped` lists the bytes to damage.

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

    def __init__(self, survey: Survey, message_type: Any = None) -> None:
        self._survey = survey
        known = {"Example": Example, "SequenceExample": SequenceExample}.get(survey.kind)
        self._descriptor = getattr(message_type or known, "DESCRIPTOR", None)
        self._frames = [frame(record) for record in survey.samples]
        self._offsets = list(accumulate(map(len, self._frames), initial=0))
        super().__init__(summary=_summary(survey))
        self._turn_page()
        self._read_copy()

    def describe(self) -> str:
        return record_report.headline(self._survey)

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
                look: Any = {"family": "monospace", "size": 8, "parse_math": False, "clip_on": True}
                stored = bytes.fromhex(piece["hex"])
                digits = stored[:8].hex(" ") + " ..." * (len(stored) > 8)
                label = piece["label"].encode("ascii", "replace").decode()
                axes.text(left + 1, line, digits, bbox=box, va="center", **look)
                axes.text(right, line, label, bbox=box, va="center", **look)
                left, right = left + 0.9 * len(digits) + 1.5, right + 0.9 * len(label) + 1.5
        return figure

    @traitlets.validate("record")
    def _among_the_samples(self, proposal: Any) -> int:
        return max(0, min(proposal.value, len(self._frames) - 1))

    @traitlets.observe("record")
    def _turn_page(self, change: object = None) -> None:
        if not self._frames:
            return
        framed, offset = self._frames[self.record], self._offsets[self.record]
        rows = [
            {"depth": row.depth, "pieces": [_piece(each, framed, offset) for each in row.pieces]}
            for row in explain(framed, self._descriptor)
        ]
        self.page = {"record": self.record, "rows": rows}

    @traitlets.observe("flipped")
    def _read_copy(self, change: object = None) -> None:
        copy, arrived, problem = bytearray().join(self._frames), 0, ""
        for place in self.flipped:
            if 0 <= place < len(copy):
                copy[place] ^= 1
        try:
            place = Place(f"copy of {os.path.basename(self._survey.path)}")
            for _ in unframe(io.BytesIO(copy), place):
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


def _summary(survey: Survey) -> dict[str, Any]:
    return {
        "headline": record_report.headline(survey),
        "errors": survey.errors,
        "notes": record_report.notes(survey),
        "headings": list(record_report.HEADINGS),
        "table": record_report.table(survey),
        "code": record_report.code(survey),
        "galleries": _galleries(survey),
        "samples": len(survey.samples),
        "compressed": bool(survey.compression),
    }


def _galleries(survey: Survey) -> list[dict[str, Any]]:
    """Give the thumbnails of each feature that holds pictures, or of the records themselves."""
    columns: dict[str, list[bytes]] = {}
    for record in survey.samples:
        if survey.kind == "other" or (message := as_example(record)) is None:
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
