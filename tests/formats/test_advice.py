"""A mistake in a call, or a file of the wrong kind, gets a message that says what is wrong."""

import gzip

import pytest

import datapipe_lib as dp
from datapipe_lib.errors import DataLossError, InvalidArgumentError, NotFoundError

NUMBER = {"n": dp.io.FixedLenFeature([], "int64")}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_batch_for_the_parser_of_one_record():
    with pytest.raises(InvalidArgumentError, match=r"expected one record, .* use parse_example"):
        dp.io.parse_single_example([b"a"], NUMBER)


def test_a_dtype_in_place_of_a_description():
    with pytest.raises(ValueError, match=r"'n' must be described by one of .*, but it is 'int64'"):
        dp.io.parse_example([b""], {"n": "int64"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"ids": 1}, r"'n' is required, but the record has only \['ids'\]. Check the spelling"),
        ({"n": [1, 2, 3]}, r"'n' holds 3 value\(s\), but the shape \[\] takes 1"),
    ],
)
def test_a_record_that_does_not_fit_the_description(row, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.io.parse_single_example(dp.io.to_example(row).SerializeToString(), NUMBER)


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        (b"1,oops", {}, 'decode_csv of "1,oops", column 2: "oops" is not a number'),
        (b"\xef\xbb\xbf1,2", {}, "starts with a UTF-8 byte-order mark"),
        (b"1, 2", {"field_delim": ", "}, "field_delim must be one ASCII character"),
    ],
)
def test_a_line_that_decode_csv_refuses(line, options, message):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.io.decode_csv(line, [0, 0], **options)


def test_a_table_in_another_encoding():
    dp.io.write_file("a.csv", "café".encode("cp1252"))
    with pytest.raises(InvalidArgumentError, match=r"a\.csv is not UTF-8 text: it holds"):
        dp.read_csv("a.csv")


def test_a_missing_file():
    with pytest.raises(NotFoundError, match=r"missing\.txt: no such file\. Check the spelling"):
        dp.io.read_file("missing.txt")


@pytest.mark.parametrize("reader", [dp.TFRecordDataset, dp.TextLineDataset])
def test_a_compressed_file_that_is_read_as_a_plain_one(reader):
    dp.io.write_file("a.gz", gzip.compress(b""))
    with pytest.raises(DataLossError, match=r'looks GZIP-compressed, .* compression_type="GZIP"'):
        list(reader("a.gz"))
    assert list(reader("a.gz", b"GZIP")) == []
