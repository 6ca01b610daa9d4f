"""The code that an explorer shows runs, and gives what the explorer shows."""

from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.widgets.csv import EXAMPLES
from datapipe_lib.widgets.explorer import Code


def run(explorer, **names):
    """Evaluate the first code of the view. `names` stand for the reader's own data."""
    code = next(part for part in explorer.parts if isinstance(part, Code))
    return eval(code, {"dp": dp, "np": np, **names})


@pytest.mark.parametrize("spacing", ["equally full", "equally wide"])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_bins(spacing, scale):
    values = (scale * np.random.default_rng(0).lognormal(size=500)).astype("float32")
    explorer = dp.widgets.bins_explorer(values, num_bins=20)
    explorer.controls["spacing"].value = spacing
    assert np.bincount(run(explorer)(values)).tolist() == explorer.counts.tolist()


@pytest.mark.parametrize("tokens", ["words", "words and pairs", "characters", "subwords"])
def test_text(tokens):
    corpus = ["to be or not to be"]
    explorer = dp.widgets.text_explorer("Not to see!", corpus, tokens)
    layer = run(explorer)
    layer.adapt(corpus)
    assert list(layer(["Not to see!"])[0]) == [chip.text for chip in explorer.cards[3].rows[0]]


@pytest.mark.parametrize("example", EXAMPLES)
def test_csv(example):
    explorer = dp.widgets.csv_explorer(*EXAMPLES[example])
    try:
        result = repr(run(explorer))
    except dp.errors.InvalidArgumentError as error:
        result = f"InvalidArgumentError: {error}"
    assert result == explorer.result


def test_shuffle_and_mixing():
    small = dp.widgets.shuffle_explorer(epochs=2, batch_size=1, reshuffle=False, large=False)
    trace = small.wheel.trace
    assert list(run(small)) == [token.element for token in trace.tray(trace.last).tokens]
    large = dp.widgets.mixing_explorer()
    assert str([batch.tolist() for batch in run(large)]).replace(" ", "") in large.mixing.chosen


def test_interleave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, length in zip("abc", [3, 1, 4], strict=True):
        Path(name).write_text("".join(f"{name}{line + 1}\n" for line in range(length)))
    explorer = dp.widgets.interleave_explorer([3, 1, 4], block_length=2)
    lines = run(
        explorer, files=dp.Dataset.from_tensor_slices(list("abc")), read_lines=dp.TextLineDataset
    )
    assert [line.decode() for line in lines] == explorer.order


def test_prefetch():
    explorer = dp.widgets.prefetch_timeline(workers=2, depth=1)
    assert list(run(explorer, batches=dp.Dataset.range(3), prepare=np.negative)) == [0, -1, -2]


def test_queues():
    lines = dp.queues.string_input_producer(list("abcdef"), num_epochs=1)
    batches = run(dp.widgets.queue_explorer(), read_line=lines.dequeue)
    with dp.queues.Coordinator() as coord:
        dp.queues.start_queue_runners(lines, batches, coord=coord)
        assert sorted(np.concatenate(list(batches))) == [each.encode() for each in "abcdef"]
