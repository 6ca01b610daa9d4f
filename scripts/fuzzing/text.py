"""Damaged CSV and text. What a reader accepts is compared with Python's own `csv` module."""

import csv
import io
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from fuzzing.checks import attempt, plain
from fuzzing.damage import bomb, compressed, damaged, unpacked

TOKENS = [bytes([byte]) for byte in b",;\t|\"\n\r \0\xff-+.0e_'"]
TOKENS += [
    b'""',
    b'","',
    b'" ',
    b"\r\n",
    b"\xef\xbb\xbf",
    b"NA",
    b"inf",
    b"nan",
    b"1e999",
    b"0x1p9",
]
TOKENS += [b"9" * 19, b"2147483648", b"16777217", b"1,234", "−".encode(), "٣".encode()]
CELLS = {
    "whole": (0, [b"0", b"7", b"-12", b"123456"]),
    "long": (np.int64(0), [b"1", b"9007199254740993"]),
    "real": (0.0, [b"1.5", b"-0.25", b"", b"3", b"122.23"]),
    "exact": (np.float64(0), [b"0.30000000000000004", b"1e-3", b"2.5"]),
    "word": ("", [b"INLAND", b"NEAR BAY", b"", "Zoë".encode()]),
    "quoted": ("", [b'"a, b"', b'"say ""hi"""', b'"two\nlines"', b'""']),
}


def csv_case(draw):
    kinds = draw.choices(list(CELLS), k=draw.randint(1, 4))
    kinds = draw.choice([kinds, kinds, kinds[:1] * len(kinds)])
    sep, end = draw.choice(",,,;\t "), draw.choice([b"\n", b"\n", b"\r\n"])
    count = draw.choices([3, 70, 3000], [60, 20, 1])[0]
    rows = [[b"c%d" % place for place in range(len(kinds))]]
    rows += [[draw.choice(CELLS[kind][1]) for kind in kinds] for _ in range(count)]
    whole = b"".join(sep.encode().join(row) + end for row in rows)
    data, defaults = damaged(draw, whole, TOKENS), [CELLS[kind][0] for kind in kinds]
    compression = draw.choice(["", "", "GZIP", "ZLIB"])
    if compression and draw.random() < 0.003:
        filler = draw.choice(
            [b"a", b",", b'"', b" ", b"a" * 999 + b"\n", b'","' + b"a" * 996 + b"\n"]
        )
        Path("a").write_bytes(bomb(whole + b'"', filler, compression))
        attempt(lambda: dp.TextLineDataset("a", compression).take(count + 9))
        assert attempt(dp.CsvDataset, "a", defaults, compression) is None
        assert attempt(dp.read_csv, "a") is None
        return
    stored = compressed(data, compression)
    if compression and draw.random() < 0.2:
        data = unpacked(stored := damaged(draw, stored), compression)
    Path("a").write_bytes(stored)
    if data is None:
        assert attempt(dp.TextLineDataset, "a", compression) is None
        assert attempt(dp.CsvDataset, "a", defaults, compression) is None
        attempt(dp.read_csv, "a")  # which may take the remains of a header for plain text
        return
    _lines(data, compression)
    _decode(draw, data.split(end)[1:-1][:5000], defaults, sep)
    _strict(data, compression, defaults, sep)
    _forgiving(draw, data, sep)


def _lines(data, compression):
    if (lines := attempt(dp.TextLineDataset, "a", compression)) is not None:
        assert lines == data.replace(b"\r", b"").splitlines()


def _decode(draw, lines, defaults, sep):
    """A batch, which may take a shortcut, gives what its lines give one by one."""
    options = {"field_delim": sep, "na_value": draw.choice(["", "", "NA", "7"])}
    options["use_quote_delim"] = draw.random() < 0.8
    if draw.random() < 0.2:
        defaults, options["select_cols"] = defaults[-1:], [len(defaults) - 1]
    rows = [attempt(dp.io.decode_csv, line, defaults, **options) for line in lines]
    batch = attempt(dp.io.decode_csv, np.array(lines, object), defaults, **options)
    assert (batch is None) == any(row is None for row in rows)
    assert batch is None or plain(list(zip(*batch, strict=True))) == plain(rows)


def _strict(data, compression, defaults, sep):
    options = {"compression_type": compression, "field_delim": sep}
    texts = attempt(dp.CsvDataset, "a", [""] * len(defaults), **options)
    if texts is not None:
        expected = _split(data.decode("latin-1"), sep)
        assert [[field.decode("latin-1") for field in row] for row in texts] == [
            row or [""] for row in expected
        ]
    rows = attempt(dp.CsvDataset, "a", defaults, header=True, **options)
    if rows is not None and texts is not None:
        for row, fields in zip(rows, texts[1:], strict=True):
            assert all(map(_stands_for, fields, row))
    batches = attempt(dp.make_csv_dataset, "a", 50, num_epochs=1, shuffle=False, **options)
    if batches is not None and texts is not None:
        assert sum(len(next(iter(batch.values()))) for batch in batches) == len(texts) - 1


def _forgiving(draw, data, sep):
    options = draw.choice([{}, {}, {"dtype": str}, {"dtype": float}, {"na_values": ["7"]}])
    attempt(dp.read_csv, "a", **draw.choice([{}, {"decimal": ","}, {"encoding": "utf-16"}]))
    rows = attempt(dp.read_csv, "a", sep=sep, **options)
    if rows is not None and b'" ' not in data:
        text = data.decode().removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        lines = [[each.strip() for each in row] for row in _split(text, sep, skipinitialspace=True)]
        if rows and len(rows[0]) == 1:  # there an empty line is a row with a missing value
            return
        for row, fields in zip(rows, list(filter(any, lines))[1:], strict=True):
            assert not any(fields[len(row) :])
            for value, field in zip(row.values(), fields, strict=False):
                if field in options.get("na_values", ()):
                    assert value == b"" or np.isnan(value)
                elif field not in ("NA", "nan") and not field.startswith("'"):
                    assert _stands_for(field.encode(), value)


def _split(text, sep, **options):
    usual = csv.field_size_limit(len(text) + 1)
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=sep, **options))
    finally:
        csv.field_size_limit(usual)


def _stands_for(field, value):
    if isinstance(value, bytes):
        return value == field
    if not field or b"x" in field.lower():  # a gap, or hexadecimal
        return True
    number = field.replace("−".encode(), b"-")
    return plain(value) == plain(type(value)((int if value.dtype.kind == "i" else float)(number)))
