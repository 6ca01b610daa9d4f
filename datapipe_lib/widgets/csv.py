"""The CSV explorer: edit a line and its defaults, and see what `decode_csv` returns."""

import ast
import html
import textwrap
from contextlib import suppress
from typing import Any, NamedTuple

import ipywidgets
import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from datapipe_lib.elements import dtype_name
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.csv.columns import Layout, layout_for
from datapipe_lib.formats.csv.decoding import decode_csv
from datapipe_lib.formats.csv.fields import FieldError, shown, split_fields
from datapipe_lib.widgets.drawing import static_file
from datapipe_lib.widgets.explorer import Code, Explorer, Html, Part
from datapipe_lib.widgets.pictures import MONOSPACE, new_figure

_FLOWER = "[0.0, 0.0, 0.0, 0.0, 0]"
EXAMPLES = {
    "A clean line": ("5.1,3.5,1.4,0.2,0", _FLOWER),
    "A missing value": ("5.1,,1.4,0.2,0", "[0.0, np.nan, 0.0, 0.0, 0]"),
    "A required column": ("5.1,3.5,1.4,0.2,", "[0.0, 0.0, 0.0, 0.0, np.int32]"),
    "NA for a missing value": ("5.1,NA,1.4,0.2,0", _FLOWER),
    "A header": ("width,height,species", "[0.0, 0.0, 0]"),
    "Quotes": ('7,"Paris, Texas","a 5"" nail"', '[0, "", ""]'),
    "Semicolons": ("5.1;3.5;1.4;0.2;0", _FLOWER),
    "A long number": ("20240131001,20240131001,02134", "[0.0, np.int64(0), 0]"),
}
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_NAMES = {
    **{"nan": float("nan"), "inf": float("inf"), "str": str, "bytes": bytes, "string": bytes},
    **{name: np.dtype(name).type for name in ("int32", "int64", "float32", "float64")},
}
_MOST_ROWS = 40


class Cell(NamedTuple):
    """One row of the explorer's table: a field, and what became of it."""

    column: str
    field: str
    default: str
    dtype: str
    value: str
    outcome: str


def csv_explorer(line: str | None = None, defaults: str | None = None) -> "CsvExplorer":
    """Edit a CSV line and its defaults, and see the fields, their dtypes, or the error.

    `defaults` is written as in code, but inside a string.

    >>> dp.widgets.csv_explorer("Ada,,1.65", '["", -1, 0.0]')
    CSV explorer: "Ada,,1.65" with the defaults ["", -1, 0.0]
    """
    if not all(isinstance(each, str | None) for each in (line, defaults)):
        raise TypeError('csv_explorer: pass two strings, as in csv_explorer("1,2.5", "[0, 0.0]").')
    return CsvExplorer(line, defaults)


class CsvExplorer(Explorer):
    """The widget that `csv_explorer` returns."""

    def __init__(self, line: str | None, defaults: str | None) -> None:
        first = next(iter(EXAMPLES.values()))
        start = (first[0] if line is None else line, defaults or first[1])
        examples = EXAMPLES if start == first else {"Your line": start, **EXAMPLES}
        super().__init__(
            example=ipywidgets.Dropdown(options=list(examples.items()), description="Example"),
            field_delim=ipywidgets.Dropdown(options=_DELIMITERS.items(), description="Delimiter"),
            na_value=ipywidgets.Text(
                description="na_value", placeholder="text for a missing value"
            ),
            line=ipywidgets.Text(start[0], description="Line").add_class("dp-wide"),
            defaults=ipywidgets.Text(start[1], description="Defaults").add_class("dp-wide"),
        )
        self.controls["example"].observe(self._load_example, "value")

    def describe(self) -> str:
        line, defaults = self.values["line"], self.values["defaults"]
        return f"CSV explorer: {shown(line)} with the defaults {defaults}"

    def draw(
        self, example: object, field_delim: str, na_value: str, line: str, defaults: str
    ) -> list[Part]:
        options = {"field_delim": field_delim, "na_value": na_value}
        changed = [f", {name}={v!r}" for name, v in options.items() if v not in (",", "")]
        self.call = f"dp.io.decode_csv({line!r}, {defaults}{''.join(changed)})"
        self.cells: list[Cell] = []
        try:
            given = parse_defaults(defaults)
            self.cells = _cells(line, layout_for("decode_csv", given, field_delim, True, na_value))
            self.result = repr(decode_csv(line, given, field_delim, na_value=na_value))
            outcome: Part = Code(self.result)
        except (InvalidArgumentError, TypeError, ValueError) as error:
            self.result = f"{type(error).__name__}: {error}"
            outcome = Html(f'<div class="dp-problem" role="alert">{html.escape(self.result)}</div>')
        return [Code(self.call), Html(_table(self.cells)), outcome]

    def picture(self) -> Figure:
        figure = new_figure(7, 1.1 + 0.28 * (len(self.cells) + 1))
        axes = figure.subplots()
        axes.set_axis_off()
        axes.set_title(textwrap.fill(self.call, 85), loc="left", **MONOSPACE)
        figure.supxlabel(textwrap.fill(self.result, 85), x=0.01, ha="left", **MONOSPACE)
        table = axes.table([Cell._fields, *self.cells], cellLoc="left", bbox=Bbox.unit())
        table.auto_set_font_size(False)
        table.auto_set_column_width(range(len(Cell._fields)))
        for cell in table.get_celld().values():
            cell.set_edgecolor("#cccccc")
            cell.set_text_props(**MONOSPACE)
        return figure

    def _load_example(self, change: Any) -> None:
        line, defaults = change["new"]
        values = {"field_delim": ",", "na_value": "", "line": line, "defaults": defaults}
        for name, value in values.items():
            self.controls[name].value = value


def parse_defaults(text: str) -> Any:
    """Read a list of defaults as Python would, but without running anything.

    >>> parse_defaults('[0, "?", np.nan, np.int64(-1), np.float32]')
    [0, '?', nan, np.int64(-1), <class 'numpy.float32'>]
    """
    try:
        return _evaluated(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ValueError(
            'Write the defaults as a list, such as [0, 0.0, "", np.nan, np.int64(0), np.float32].'
        ) from None


def _evaluated(node: ast.expr) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return [_evaluated(item) for item in items]
        case ast.Name(name) | ast.Attribute(ast.Name("np" | "tf"), name):
            return _NAMES[name]
        case ast.Call(
            ast.Attribute(_, "int32" | "int64" | "float32" | "float64") as kind, [value], []
        ):
            return _evaluated(kind)(_evaluated(value))
    return ast.literal_eval(node)


def _cells(line: str, layout: Layout) -> list[Cell]:
    """Put each field beside its column, with the value that the column parses from it."""
    try:
        fields = split_fields(line.encode(), layout.delimiter)
    except FieldError:
        return []
    cells = []
    for place in range(min(max(len(fields), len(layout.columns)), _MOST_ROWS)):
        field = shown(fields[place], 24) if place < len(fields) else ""
        default = dtype = value = ""
        outcome = "✗ no default"
        if place < len(layout.columns):
            column = layout.columns[place]
            default = "required" if column.default is None else repr(column)
            dtype, outcome = dtype_name(column.dtype), "✗ refused" if field else "✗ no field"
            with suppress(FieldError, IndexError):
                parsed = column.parse(fields[place], layout.na_value)
                value = repr(parsed) if isinstance(parsed, bytes) else _all_digits(parsed)
                outcome = "○ filled in" if fields[place] in (b"", layout.na_value) else "✓ read"
        cells.append(Cell(str(place + 1), field, default, dtype, value, outcome))
    return cells


def _all_digits(number: np.generic) -> str:
    """Show every digit of a large float, so that what it has lost can be seen."""
    is_large = isinstance(number, np.floating) and 1e7 < abs(number) < 1e22
    return f"{number:.1f}" if is_large else str(number)


def _table(cells: list[Cell]) -> str:
    if not cells:
        return ""
    kinds = {"✓": "read", "○": "filled", "✗": "refused"}
    head = "".join(f"<th>{name}</th>" for name in Cell._fields)
    rows = "".join(
        f'<tr class="dp-csv-{kinds[cell.outcome[0]]}">'
        + "".join(f"<td>{html.escape(text)}</td>" for text in cell)
        + "</tr>"
        for cell in cells
    )
    return (
        f'<style>{static_file("csv.css")}</style><div class="dp-scroll"><table class="dp-csv">'
        f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
    )
