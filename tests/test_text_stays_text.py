"""Whatever shows a user's text, in a notebook or on a saved page, must not let it become markup."""

import csv
import html
import io
from pathlib import Path

import ipywidgets
import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.exercises import notebooks

MARKUP = r"""</script></style></title>"'><oops>$\oops$"""


def records():
    example = dp.io.to_sequence_example({MARKUP: MARKUP}, {MARKUP: [MARKUP]})
    return dp.inspect_records(*dp.io.write_shards([example.SerializeToString()], "a", 1))


def pipeline():
    def step(row):
        return row

    step.__name__ = step.__qualname__ = "<oops>"
    return dp.Dataset.from_tensor_slices({"<oops>": ["<oops>", MARKUP]}).map(step).batch(2)


def findings():
    paths = dp.io.write_csv_shards({"<oops>": [1, 2]}, "a", 2)
    return dp.doctor(dp.TextLineDataset(paths).skip(1))


def embedding_map():
    embedding = dp.layers.Embedding(2, 2, vocabulary=[MARKUP, "b"])
    model = dp.training.SoftmaxRegression(2, front=embedding)
    batches = dp.Dataset.from_tensors(([0, 1], [1, 0]))
    return dp.widgets.embedding_map(model, batches, {MARKUP: [MARKUP, "b"]})


def queue():
    return dp.widgets.watch_queues(dp.queues.string_input_producer(["<oops>"], 1))


VIEWS = {
    "dataset": pipeline,
    "watch": lambda: dp.watch(pipeline()),
    "profile": lambda: dp.profile(pipeline()),
    "doctor": findings,
    "inspector": lambda: records().widget,
    "queues": queue,
    "embedding map": embedding_map,
    "bins": lambda: dp.widgets.bins_explorer({MARKUP: np.arange(9)}),
    "csv": lambda: dp.widgets.csv_explorer("<oops>,</script>", '["", ""]'),
    "csv error": lambda: dp.widgets.csv_explorer(MARKUP, "[0]"),
    "csv defaults": lambda: dp.widgets.csv_explorer("1", MARKUP),
    "encoding": lambda: dp.widgets.encoding_explorer(["<oops>", MARKUP], MARKUP),
    "text": lambda: dp.widgets.text_explorer(MARKUP, [MARKUP, "a <oops>"]),
    "subwords": lambda: dp.widgets.text_explorer(MARKUP, [MARKUP] * 3, tokens="subwords"),
}


def markup_in(view):
    """Yield all the HTML that a view hands to a browser."""
    if hasattr(view, "_repr_mimebundle_"):
        yield view._repr_mimebundle_().get("text/html", "")
    if hasattr(view, "_repr_html_"):
        yield view._repr_html_()
    if hasattr(view, "save") and not isinstance(view, dp.Dataset):  # which saves data, not a page
        view.save("page.html")
        yield Path("page.html").read_text("utf-8")
    if isinstance(view, ipywidgets.HTML):
        yield view.value
    for child in getattr(view, "children", ()):
        yield from markup_in(child)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_shows_markup_as_text(name):
    page = "".join(markup_in(VIEWS[name]()))
    assert "<oops" not in page
    assert "<oops" in html.unescape(page).replace(r"\u003c", "<")


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-1+1", "@A1", "\t=1", "\r=1", " =1+1"])
def test_no_csv_writer_leaves_a_formula(formula):
    columns = {formula: [formula], "bytes": [formula.encode()]}
    shard = dp.io.read_file(*dp.io.write_csv_shards(columns, "a", 1)).decode()
    assert list(csv.reader(io.StringIO(shard, newline=""))) == [
        [f"'{formula}", "bytes"],
        [f"'{formula}"] * 2,
    ]
    grade = notebooks.Grade(Path("a"), {formula: notebooks.Mark("", formula)})
    assert (
        list(csv.reader(io.StringIO(notebooks.as_csv([grade]), newline="")))[1][1::2]
        == [f"'{formula}"] * 2
    )
