"""Which bytes a read touches: one question, asked of a real CSV file and a real Parquet file."""

import io
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.widgets.explorer import Code, Explorer, Part, menu, slider
from datapipe_lib.widgets.pictures import COLORS, new_figure

_WHERE = "bytes_explorer"
_COLUMNS = [
    *("month", "day", "carrier", "flight", "tailnum"),
    *("origin", "dest", "distance", "dep_delay", "arr_delay"),
]
_SELECTIONS = [["arr_delay"], ["carrier"], ["carrier", "distance", "arr_delay"], _COLUMNS]
_GROUP_SIZES = [1000, 2000, 5000, 10_000, 50_000]
_UNREAD: dict[str, Any] = {"facecolor": "#e3e3e3", "label": "not read"}
_DATA: dict[str, Any] = {"facecolor": COLORS[0], "label": "read"}
_END: dict[str, Any] = {"facecolor": COLORS[1], "hatch": "////", "label": "read to get the footer"}


class WatchedFile(io.BytesIO):
    """A file in memory that notes the positions of each read.

    >>> file = WatchedFile(b"abcdef")
    >>> file.seek(4), file.read(9), file.reads
    (4, b'ef', [range(4, 6)])
    """

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.size = len(content)
        self.reads: list[range] = []

    def read(self, size: int | None = -1) -> bytes:
        start, data = self.tell(), super().read(size)
        self.reads.append(range(start, start + len(data)))
        return data

    read1 = read  # A reader of text calls this one.

    def touched(self) -> int:
        """Count the bytes that were read at least once."""
        was_read = np.zeros(self.size, bool)
        for span in self.reads:
            was_read[span.start : span.stop] = True
        return int(was_read.sum())


class BytesExplorer(Explorer):
    """What `bytes_explorer` returns. `csv` and `parquet` are the files that it read last."""

    def __init__(self, month: int, size: int, shuffled: bool) -> None:
        flights = pd.read_csv(data_path("flights/flights.csv.gz"), usecols=_COLUMNS)[_COLUMNS]
        flights = flights.dropna().astype({"dep_delay": int, "arr_delay": int})
        by_date = flights.sort_values(["month", "day"], kind="stable")
        self._tables = {False: by_date, True: by_date.sample(frac=1, random_state=0)}
        self._texts = {
            key: table.to_csv(index=False, lineterminator="\n").encode()
            for key, table in self._tables.items()
        }
        names = {"all ten" if each is _COLUMNS else ", ".join(each): each for each in _SELECTIONS}
        super().__init__(
            columns=ipywidgets.Dropdown(options=list(names.items()), description="Columns"),
            month=slider(_WHERE, "month", month, 0, 12, "Month (0: all)"),
            row_group_size=menu(_WHERE, "row_group_size", size, _GROUP_SIZES, "Group size"),
            shuffled=ipywidgets.Dropdown(
                options={"sorted by date": False, "shuffled": True},
                value=bool(shuffled),
                description="Row order",
            ),
        )

    def describe(self) -> str:
        return f"Bytes explorer: row groups of {self.values['row_group_size']:,} flights"

    def draw(
        self, columns: list[str], month: int, row_group_size: int, shuffled: bool
    ) -> list[Part]:
        """Read both files, and colour the bytes that the readers asked for."""
        self.csv = WatchedFile(self._texts[shuffled])
        pd.read_csv(self.csv, usecols=[*columns, "month"] if month else columns)
        content = self._tables[shuffled].to_parquet(index=False, row_group_size=row_group_size)
        self.parquet = WatchedFile(content)
        filters = [("month", "==", month)] if month else None
        # With pre_buffer, pyarrow joins reads that are near each other, and the bytes between them.
        found = pq.read_table(self.parquet, columns=columns, filters=filters, pre_buffer=False)

        figure = new_figure(8, 4.6)
        files, groups = figure.subplots(2, height_ratios=[1, 4.5])
        _draw_files(files, self.csv, self.parquet)
        _draw_row_groups(groups, self.parquet, pq.read_metadata(io.BytesIO(content)))
        legend = [Patch(**style) for style in (_DATA, _END, _UNREAD)]
        figure.legend(handles=legend, loc="outside upper center", ncols=3)
        csv, parquet = (
            f"{file.touched() / 1000:,.0f} of {file.size / 1000:,.0f} kB"
            for file in (self.csv, self.parquet)
        )
        return [
            Code(f"pq.read_table(file, columns={columns}, filters={filters}, pre_buffer=False)"),
            figure,
            f"To get {len(found):,} rows, the readers touch {csv} of the CSV file "
            f"and {parquet} of the Parquet file.",
        ]


def _draw_bytes(axes: Axes, row: int, part: range, data: list[range], end: list[range]) -> None:
    """Draw a part of a file as a bar, with the pieces of the reads that are inside it."""
    for spans, style in [([part], _UNREAD), (end, _END), (data, _DATA)]:
        edges = np.array([(span.start, span.stop) for span in spans]).reshape(-1, 2)
        inside = np.clip(edges - part.start, 0, len(part)) / 1000
        if bars := [(left, right - left) for left, right in inside if right > left]:
            # Snapping to pixels would hide some of the reads that are narrower than one.
            axes.broken_barh(bars, (row - 0.42, 0.84), linewidth=0, snap=False, **style)


def _data_and_end(file: WatchedFile) -> tuple[list[range], list[range]]:
    """Separate the reads of a Parquet file. Only those for the footer reach its last 8 bytes."""
    end = [span for span in file.reads if span.stop >= file.size - 8]
    return [span for span in file.reads if span not in end], end


def _draw_files(axes: Axes, csv: WatchedFile, parquet: WatchedFile) -> None:
    _draw_bytes(axes, 0, range(csv.size), [range(csv.touched())], [])  # Read from its start.
    _draw_bytes(axes, 1, range(parquet.size), *_data_and_end(parquet))
    axes.set_yticks([0, 1], ["CSV", "Parquet"])
    axes.set(xlim=(0, csv.size / 1000), ylim=(1.5, -0.5), xlabel="position in the file (kB)")
    axes.grid(False)


def _draw_row_groups(axes: Axes, file: WatchedFile, metadata: pq.FileMetaData) -> None:
    """Draw the Parquet file again, larger, with a new line for each row group."""
    count, reads = metadata.num_row_groups, _data_and_end(file)
    footer_size = metadata.serialized_size + 8
    for row in range(count):
        chunks = map(metadata.row_group(row).column, range(metadata.num_columns))
        sizes = np.array([chunk.total_compressed_size for chunk in chunks])
        start = metadata.row_group(row).column(0).dictionary_page_offset
        _draw_bytes(axes, row, range(start, start + sizes.sum()), *reads)
        ends = sizes.cumsum() / 1000
        axes.vlines(ends, row - 0.42, row + 0.42, color="white", linewidth=0.8)
        if row == 0:
            top = axes.secondary_xaxis("top")
            middles, width = ends - sizes / 2000, max(ends[-1], footer_size / 1000)
            apart = np.diff(middles, append=np.inf) > 0.03 * width  # Nearer names would overlap.
            names = np.array(_COLUMNS)[apart]
            top.set_xticks(middles[apart], names, rotation=40, ha="left", size=9)
    _draw_bytes(axes, count, range(file.size - footer_size, file.size), *reads)
    ticks = range(0, count, 1 + count // 12)
    ticks = ticks[:-1] if count > 12 else ticks
    axes.set_yticks([*ticks, count], [*(f"group {row}" for row in ticks), "footer"], size=9)
    axes.set(ylim=(count + 0.5, -0.5), xlim=0, xlabel="position in the Parquet row group (kB)")
    axes.grid(False)


def bytes_explorer(
    month: int = 0, row_group_size: int = 5000, shuffled: bool = False
) -> BytesExplorer:
    """Show which bytes of a CSV and a Parquet file are read for some columns of one `month`.

    >>> dp.widgets.bytes_explorer(month=7)
    Bytes explorer: row groups of 5,000 flights
    """
    return BytesExplorer(month, row_group_size, shuffled)
