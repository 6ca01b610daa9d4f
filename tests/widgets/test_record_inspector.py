import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.formats.tensors import TensorProto
from datapipe_lib.formats.tfrecord import frame
from datapipe_lib.insight.record_bytes import MAX_DEPTH, MOST_ROWS, explain
from datapipe_lib.widgets.record_inspector import stored_image


@pytest.fixture
def inspect(tmp_path):
    def inspect(records, compression=None, **options):
        records = [
            dp.io.to_example(each).SerializeToString() if isinstance(each, dict) else each
            for each in records
        ]
        [path] = dp.io.write_shards(records, tmp_path / "it's", 1, compression)
        return dp.inspect_records(path, **options)

    return inspect


def run(report):
    scope = {"dp": dp}
    exec(report.code, scope)
    return list(scope["dataset"])


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_the_printed_code_parses_untidy_examples(inspect, compression):
    odd = "\"'\\\n\x1b"
    rows = [
        {"same": [1, 2], "varies": ["a"], "rare": 0.5, "changes": 1, odd: 1},
        {"same": [3, 4], "varies": ["a", "b"], "changes": "one", "never": None, odd: 2},
    ]
    report = inspect(rows, compression)
    assert (report.count, report.kind, report.compression) == (2, "Example", compression)
    first, second = run(report)
    assert first.keys() == {"same", "varies", "rare", "never", odd}
    assert second["same"].tolist() == [3, 4] and second["rare"].shape == (0,)
    assert '"changes" changes type' in report.code and "\x1b" not in str(report)


def test_the_printed_code_parses_untidy_sequences(inspect):
    lists = [{"even": [1, 2], "uneven": [[1], [], [2, 3]], "rare": [[1, 2]]}, {"even": []}]
    report = inspect([dp.io.to_sequence_example({}, each).SerializeToString() for each in lists])
    (_, first), (_, second) = run(report)
    assert first["uneven"].to_list() == [[1], [], [2, 3]] and second["rare"].shape == (0, 2)


def test_a_large_file_is_counted_in_full_and_decoded_in_part(inspect):
    long = dp.io.to_sequence_example({}, {"steps": [1] * 50_000}).SerializeToString()
    rows = [long] * 10 + [{"n": 1}] * 240 + [{"n": 1, "late": 1}]
    quick, thorough = inspect(rows), inspect(rows, thorough=True)
    assert quick.count == 251 and "those of 12 records" in str(quick) and "late" not in quick.code
    assert "late" in thorough.code and "thorough=True" not in str(thorough)


def test_damage_is_reported_and_another_kind_of_file_is_refused(tmp_path):
    bad = frame(b"bad").replace(b"bad", b"sad")
    (tmp_path / "a").write_bytes(bad * 5 + frame(b"good") + frame(b"cut")[:-1])
    report = dp.inspect_records(tmp_path / "a")
    assert report.count == 1 and "6 places" in str(report)
    assert "record 0 at byte 0" in report.errors[0] and "cut short" in report.errors[-1]
    with pytest.raises(dp.errors.DataLossError, match="not a TFRecord"):
        dp.inspect_records(dp.data_path("iris.csv"))


def test_an_empty_file_is_a_finding(inspect):
    report = inspect([])
    assert "Was its writer closed?" in str(report) and report._repr_mimebundle_()["image/png"]


def test_every_kind_of_picture_gets_thumbnails_and_the_state_stays_small(inspect):
    image = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    row = {
        "png": dp.io.encode_png(image),
        "raw": image.tobytes(),
        "tensor": dp.io.serialize_tensor(image),
        "broken": b"\x89PNG and no more",
        "text": "a" * 784,
        "numbers": np.arange(100_000),
    }
    widget = inspect([row] * 2).widget
    galleries = {each["name"]: len(each["images"]) for each in widget.summary["galleries"]}
    assert galleries == {"png": 2, "raw": 2, "tensor": 2}
    assert len(json.dumps(widget.get_state())) < 100_000


@given(st.binary(max_size=60), st.booleans(), st.booleans())
def test_every_byte_is_explained_once(data, wrapped, named):
    if wrapped:
        data = dp.io.to_example({"s": data, "n": list(data), "x": -0.5}).SerializeToString()
    rows = explain(frame(data), dp.io.Example.DESCRIPTOR if named else None)
    covered = [at for row in rows for piece in row.pieces for at in range(piece.start, piece.stop)]
    assert covered == list(range(len(data) + 16))


def test_values_are_decoded_by_their_type():
    kind = dp.io.define_messages("message M { sint32 a = 1; int64 b = 2; repeated float c = 3; }")
    data = kind["M"](a=-3, b=-1, c=[0.5, 2]).SerializeToString()
    rows = explain(frame(data), kind["M"].DESCRIPTOR)[2:-1]
    labels = [[piece.label for piece in row.pieces] for row in rows]
    assert labels == [["a", "-3"], ["b", "-1"], ["c", "8 bytes", "0.5", "2"]]


def test_deep_and_long_records_are_cut_off():
    data = b"\x08\x01"
    for _ in range(2000):
        data = dp.io.BytesList(value=[data]).SerializeToString()
    assert max(row.depth for row in explain(frame(data))) == MAX_DEPTH
    assert len(explain(frame(b"\x08\x01" * 10_000 + b"\xff"))) == MOST_ROWS + 4


def test_the_text_report_loads_no_widget(tmp_path):
    Path(tmp_path, "a").write_bytes(frame(b"one"))
    code = "import sys, datapipe_lib as dp; str(dp.inspect_records('a')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "numpy" in modules and not {"ipywidgets", "matplotlib"} & set(modules)


def test_a_stored_tensor_of_one_text_is_no_picture():
    tensor = TensorProto.FromString(dp.io.serialize_tensor(b"words"))
    tensor.tensor_content = b"stray"
    assert stored_image(tensor.SerializeToString()) is None


def labels(widget, record):
    widget.record = record
    return [piece["label"] for row in widget.page["rows"] for piece in row["pieces"]]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_damaged_record_keeps_its_number_and_offset(tmp_path, compress):
    stored = b"".join(map(frame, [b"one", b"two", b"three"])).replace(b"two", b"too")
    (tmp_path / "a").write_bytes(compress(stored))
    report = dp.inspect_records(tmp_path / "a")
    assert "record 1: damaged\nrecord 2: 'three'" in str(report)
    assert labels(report.widget, 1)[-2:] == ["'too'", "checksum of the data: does not match"]
    assert report.widget.page["rows"][0]["pieces"][0]["start"] == 19
    assert (report.widget.outcome["arrived"], report.widget.summary["samples"]) == (1, 3)
    assert "record 1 at byte 19" in report.widget.outcome["error"]


@pytest.mark.parametrize("place", range(19, 38))
def test_a_record_that_is_cut_or_changed_anywhere_gets_the_readers_error(tmp_path, place):
    stored = bytearray(frame(b"one") + frame(b"two"))
    stored[place] ^= 1
    for damaged in (stored, stored[: max(place, 20)]):
        (tmp_path / "a").write_bytes(damaged)
        report = dp.inspect_records(tmp_path / "a")
        assert labels(report.widget, 1) and report.widget.page["record"] == 1
        assert report.widget.outcome["error"].endswith(report.errors[0].partition(", record")[2])


def test_any_flipped_byte_is_decoded_again(inspect):
    widget = inspect([{"n": 300}]).widget
    before = labels(widget, 0)
    for place in range(widget.page["rows"][-1]["pieces"][0]["start"] + 4):
        widget.flipped = [place]
        assert labels(widget, 0) != before


@pytest.mark.filterwarnings("error")
def test_chinese_names_are_shown_without_a_warning(tmp_path):
    record = dp.io.to_example({"价格": "便宜"}).SerializeToString()
    report = dp.inspect_records(*dp.io.write_shards([record], tmp_path / "房价", 1))
    assert "房价" in report._repr_mimebundle_()["text/plain"]
    assert "'价格'" in labels(report.widget, 0)
