import gzip
import io
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp
from datapipe_lib.formats import lines


@pytest.mark.filterwarnings("ignore:.*CR alone")
@given(st.text("a\r\n", max_size=20).map(str.encode), st.integers(1, 9))
def test_lines_are_the_same_wherever_a_block_ends(tmp_path_factory, text, block):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(text)
    expected = [line.removesuffix(b"\n") for line in io.BytesIO(text.replace(b"\r", b""))]
    with mock.patch.object(lines, "_BLOCK_BYTES", block):
        assert list(dp.TextLineDataset(path)) == expected


def test_a_line_past_the_limit_is_refused_after_the_lines_before_it(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 50_000)
    text = b"short\n" + b"a" * 50_000 + b"\r\n" + b"b" * 50_001 + b"\n"
    (tmp_path / "a.gz").write_bytes(gzip.compress(text))
    found = iter(dp.TextLineDataset(tmp_path / "a.gz", "GZIP"))
    assert [len(next(found)), len(next(found))] == [5, 50_000]
    with pytest.raises(dp.errors.DataLossError, match=r"a\.gz, line 3: .* limit of 50,000 bytes"):
        next(found)


def test_the_lines_before_damage_arrive(tmp_path):
    numbers = [b"%d" % number for number in range(20_000)]
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\n".join([*numbers, b"last"]))[:-6])
    seen = []
    with pytest.raises(dp.errors.DataLossError, match="cut short"):
        seen.extend(dp.TextLineDataset(tmp_path / "a.gz", "GZIP"))
    assert seen == numbers
