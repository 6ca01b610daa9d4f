import gzip
import io
import json
import random
import subprocess
import sys
import zipfile
from datetime import date, datetime

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib.errors import InvalidArgumentError, NotFoundError
from datapipe_lib.formats.table import csv_files

CLEAN = 'name,age,height\nZoë,36,1.65\n"Bo\nb",7,\n'
ROWS = {"name": ["Zoë".encode(), b"Bo\nb"], "age": [36, 7], "height": [1.65, np.nan]}
MANY = 20_000  # rows: more than are read at once


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", 1 << 14)


def saved(contents, name="a.csv"):
    dp.io.write_file(name, contents)
    return name


def columns_of(paths, *columns, **options):
    [batch] = dp.read_csv(paths, *columns, **options).batch(10**6)
    return {name: column.tolist() for name, column in batch.items()}


def assert_reads(contents, expected, **options):
    assert repr(columns_of(saved(contents), **options)) == repr(expected)  # 1 is not 1.0


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        CLEAN.rstrip("\n"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "\ufeff" + CLEAN,
        '\ufeff"name"' + CLEAN[4:],
        *(CLEAN.replace(",", sep) for sep in [";", "\t", "|", " , ", "; ", " \t "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r"]),
        '\n \nname,age,height\n\nZoë,36,1.65\n,,\n"Bo\nb",7,\n\n\n',
        'name,age,height,\nZoë,36,1.65,\n"Bo\nb",7,,\n',
        'name,age,height\nZoë,36,1.65,\n"Bo\nb",7,,\n',
        'name,age,height,,\nZoë,36,1.65\n"Bo\nb",7,\n',
        '"name" , "age" , "height" \n"Zoë" ,"36","1.65"\n "Bo\nb" , "7" , "" \n',
        'name,age,height\nZoë,+36,165e-2\n"Bo\nb",7,N/A\n',
    ],
)
def test_an_ordinary_file_reads_like_the_clean_one(contents):
    assert_reads(contents, ROWS)


@pytest.mark.parametrize(
    ("contents", "message", "options"),
    [
        ("People\n\n" + CLEAN, "line 1.*title.*skiprows=2", {"skiprows": 2}),
        ("People,,\n" + CLEAN, "title.*skiprows=1", {"skiprows": 1}),
        ("Saved,today,\n" + CLEAN, "title.*skiprows=1", {"skiprows": 1}),
        ("People, May\n" + CLEAN.replace(",", ";"), "title.*skiprows=1", {"skiprows": 1}),
        (CLEAN.replace(",", ";").replace(".", ","), 'line 2.*decimal=","', {"decimal": ","}),
        (CLEAN.encode("cp1252"), 'encoding="cp1252"', {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), 'encoding="utf-16"', {"encoding": "utf-16"}),
        (CLEAN.replace("7,", "7,lost"), r'line 3.*na_values=\["lost"\]', {"na_values": "lost"}),
        (CLEAN.partition("\n")[2], r"names=\[", {"names": list(ROWS)}),
    ],
)
def test_the_message_names_an_argument_that_works(contents, message, options):
    with pytest.raises(InvalidArgumentError, match=message):
        dp.read_csv(saved(contents))
    assert_reads(contents, ROWS, **options)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", "9007199254740993"], [1, 2**53 + 1]),
        (["1", ""], [1.0, np.nan]),
        (["", "9007199254740993"], [b"", b"9007199254740993"]),
        (["0.5", "9007199254740993"], [b"0.5", b"9007199254740993"]),
        (["1", "9223372036854775808"], [b"1", b"9223372036854775808"]),
        (["1", "9" * 5000], [b"1", b"9" * 5000]),
        (["10", "007"], [b"10", b"007"]),
        (["0", "0.5", "−2", "-inf"], [0.0, 0.5, -2.0, -np.inf]),
        (["DE", "NA", ""], [b"DE", b"NA", b""]),
        (["Up", "1984", "Jaws"], [b"Up", b"1984", b"Jaws"]),
        (["01.02.2024", "2024-02-01"], [b"01.02.2024", b"2024-02-01"]),
        (["", ""], [np.nan, np.nan]),
    ],
)
def test_a_column_gets_the_dtype_that_keeps_its_values(texts, expected):
    contents = "k,x\n" + "".join(f"a,{text}\n" for text in texts)
    assert_reads(contents, {"x": expected}, columns="x")


def test_codes_of_which_many_have_letters_are_text():
    tickets = [str(n) if n % 4 else f"PC {n}" for n in range(100)]
    assert columns_of(saved("\n".join(["ticket", *tickets])))["ticket"][1] == b"1"


@pytest.mark.parametrize(("last", "kind"), [("2.5", np.float64), ("", np.float64), ("01", bytes)])
def test_the_last_row_decides_the_type_of_the_first(last, kind):
    rows = dp.read_csv(saved("k,x\n" + "a,1\n" * MANY + f"a,{last}\n"))
    assert {type(row["x"]) for row in rows} == {kind}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("k,x\n" + "a,1\n" * MANY + "a,oops\n", f'line {MANY + 2}, column "x": "oops"'),
        ("k,x\na,?\nb,?\nc,1\n", r'na_values=\["\?"\]'),
        ('k,x\na,"1,234"\n', r'decimal="," reads it as 1\.234; thousands="," reads it as 1234'),
        ("k;x\na;1.234\nb;12\n", r'decimal="\." or thousands="\."'),
        ("k,x\na,$5\n", "not a plain number"),
        ("k,x\na,1\nb\n", 'line 3: "b" has 1 fields for 2 columns'),
        ("k,x\na,1\nb,1,234\n", "line 3.*needs quotes"),
        ("k,x,note\na,1,ok\nb,1,5,\n", "line 3.*needs quotes"),
        ('k,x\na,"b\nc,d\n', "line 2: a quote in this row never closes"),
        ('k,x\na,"' + "b\n" * 70_000, "line 2: a field is longer than"),
        ("k,x\na,b\nk,x\n", "line 3: the header appears again"),
        ("x,x\n1,2\n", 'more than one column called "x"'),
        ("k,,x\n1,2,3\n", "nameless column, at position 2"),
        ("x\n1,5\n2,5\n", 'sep=";"'),
        ("k,x\n1,2\n".encode("utf-16-le"), "zero bytes"),
        ("\n", "is empty"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_could_be_misread_is_refused_at_the_call(contents, message):
    with pytest.raises(InvalidArgumentError, match=rf"a\.csv.*{message}"):
        dp.read_csv(saved(contents))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,234,567", {"thousands": ","}, 1234567),
        ("1.234,5", {"thousands": "."}, 1234.5),
        ("1\u00a0234,5", {"thousands": " ", "decimal": ","}, 1234.5),
        ("1.234", {"decimal": "."}, 1.234),
        ("-99", {"na_values": [-99]}, np.nan),
        ("1,5", {"dtype": {"X": str}}, b"1,5"),
    ],
)
def test_notations(text, options, expected):
    assert_reads(f"k;x\na;{text}\n", {"k": [b"a"], "x": [expected]}, **options)


def test_a_separator_in_the_wrong_place_is_no_thousands_separator():
    with pytest.raises(InvalidArgumentError, match='"1,5"'):
        dp.read_csv(saved("k;x\na;1,5\n"), thousands=",")


def test_headers_that_pandas_and_statistics_offices_write():
    assert_reads(",0,1\n0,5,6\n", {"index": [0], "0": [5], "1": [6]})
    assert_reads("land,2019\nPeru,5\n", {"land": [b"Peru"], "2019": [5]})
    assert_reads("k,2.5\na,5\n", {"k": [b"a"], "2.5": [5]}, skiprows=0)


def test_a_single_column_is_not_split_at_a_stray_separator():
    assert_reads("note\na\nb; c\nd\n", {"note": [b"a", b"b; c", b"d"]})


def test_files_are_matched_by_name_and_share_their_dtypes():
    saved("x,y\n1,2\n")
    saved(gzip.compress(b"Y;X\n3.5;4\n"), "b.csv.gz")
    assert repr(columns_of("*.csv*")) == repr({"x": [1, 4], "y": [2.0, 3.5]})


@pytest.mark.parametrize("order", [1, -1])
def test_a_column_that_one_file_lacks_must_be_left_out_on_purpose(order):
    paths = [saved("x\n1\n"), saved("x,y\n2,3\n", "b.csv")][::order]
    with pytest.raises(InvalidArgumentError, match=r'a\.csv has no column "y"'):
        dp.read_csv(paths)
    assert columns_of(paths, ["x"]) == {"x": [1, 2][::order]}


def test_columns_are_chosen_whatever_their_case_and_the_others_are_not_judged():
    name = saved("Age,x,x,Size\n1,2,3,4\n5,?,6,7\n")
    assert list(columns_of(name, ["SIZE", "age"]).items()) == [("SIZE", [4, 7]), ("age", [1, 5])]


@pytest.mark.parametrize(
    ("text", "dtype"), [("", int), ("2.5", int), ("300", "int8"), ("1e39", "f4")]
)
def test_a_value_that_does_not_fit_a_given_dtype_fails_in_its_turn(text, dtype):
    rows = dp.read_csv(saved(f"k,x\na,1\nb,{text}\nc,3\n"), "x", dtype=dtype)
    with pytest.raises(InvalidArgumentError, match='line 3, column "x"'):
        list(rows)
    assert [row["x"] for row in rows.ignore_errors()] == [1, 3]


def test_a_file_that_changes_after_the_call_is_not_misread():
    rows = dp.read_csv(saved("x,y\n1,2\n"))
    for contents, message in [("y,x\n1,2\n", "new header"), ("x,y\n1,2.5\n", "does not fit")]:
        saved(contents)
        with pytest.raises(InvalidArgumentError, match=message):
            list(rows)


def test_the_recipe_knows_its_dtypes_and_survives_pickling():
    rows = cloudpickle.loads(cloudpickle.dumps(dp.read_csv(saved(CLEAN))))
    assert rows.element_spec["age"] == dp.TensorSpec((), np.int64)
    assert [row["age"] for row in rows] == [36, 7]


@pytest.mark.parametrize("sample", ["housing.csv", "imdb_reviews/test.csv.gz"])
def test_agrees_with_pandas_on_real_data(sample):
    path = dp.data_path(sample)
    ours = pd.DataFrame(columns_of(path)).map(lambda x: x.decode() if type(x) is bytes else x)
    pd.testing.assert_frame_equal(ours, pd.read_csv(path))


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ", "},
        {"decimal": ",", "thousands": ","},
        {"columns": []},
        {"columns": [0]},
        {"dtype": complex},
        {"dtype": {"weight": int}},
        {"skiprows": -1},
        {"na_values": {"age": "?"}},
    ],
)
def test_bad_arguments(options):
    with pytest.raises((TypeError, ValueError), match=r"read_csv|no column"):
        dp.read_csv(saved(CLEAN), **options)


def test_a_missing_file():
    with pytest.raises(NotFoundError, match=r"b\.csv"):
        dp.read_csv([saved(CLEAN), "b.csv"])


@pytest.mark.parametrize("size", [1, 7, 30])
def test_where_a_block_ends_changes_nothing(size, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", size)
    assert_reads(CLEAN + "\n\n", ROWS)
    with pytest.raises(InvalidArgumentError, match='line 7, column "age": "old"'):
        dp.read_csv(saved(CLEAN + "\nAl,1,2\nDi,old,2\n"))


@pytest.mark.parametrize("size", [1, 12, 40])
def test_reading_ahead_keeps_the_order_of_rows_and_errors(size, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", size)
    notes = ["two\nlines" if n % 9 == 7 else "one line" for n in range(60)]
    rows = "".join(f'{n},"{note}"\n' + "\n" * (n % 9 == 5) for n, note in enumerate(notes))
    expected = {"n": list(range(60)), "note": [note.encode() for note in notes]}
    assert_reads(f"n,note\n{rows}", expected)
    line = rows.count("\n") + 2
    with pytest.raises(InvalidArgumentError, match=f"line {line}: .* 1 fields for 2"):
        dp.read_csv(saved(f"n,note\n{rows}short\n" + "1,a\n" * 20 + '2,"never closed\n'))


def test_a_thread_can_read_after_the_main_thread_has_ended():
    saved("n\n1\n2\n")
    script = (
        "import threading, datapipe_lib as dp\n"
        "from datapipe_lib.formats.table import csv_files\n"
        "csv_files._BLOCK_CHARACTERS = 1\n"  # a file of one block needs no threads
        "rows = dp.read_csv('a.csv')\n"
        "def train():\n"
        "    threading.main_thread().join()\n"
        "    print(sum(row['n'] for row in rows))\n"
        "threading.Thread(target=train).start()\n"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("3\n", "")


@pytest.mark.parametrize("first", ["1", "0.25"])
@pytest.mark.parametrize(
    "text",
    [
        "007",
        "-0",
        "+1",
        "1 2",
        "1_0",
        "1.",
        ".5",
        "1e5",
        "1e",
        "-",
        "",
        "NA",
        "٣",
        "9" * 16,
        "1.500",
        "0x1F",
        " 07",
        "NAN",
        "inf",
        "-" + "9" * 16,
    ],
)
def test_a_value_is_judged_alike_at_the_start_and_among_many(first, text):
    def outcome(texts):
        try:
            column = columns_of(saved("k;x\n" + "".join(f"a;{each}\n" for each in texts)))["x"]
        except InvalidArgumentError as error:
            return str(error).partition("column")[2]
        return repr(column[texts.index(text)])

    assert outcome([first] * MANY + [text]) == outcome([text, first, first])


def test_a_last_row_that_looks_like_totals_gets_a_warning():
    with pytest.warns(UserWarning, match='line 5: the last row starts with "Total"'):
        dp.read_csv(saved(CLEAN + "Total,43,\n"))


@pytest.mark.parametrize(
    "contents", ['x\n1.0\n""\n3.0\n', "x\n1.0\n\n3.0\n\n\n", 'x\r\r\n1.0\r\r\n""\r\r\n3.0\r\r\n']
)
@pytest.mark.parametrize("size", [1, 1000])
def test_a_single_column_keeps_its_missing_values(contents, size, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", size)
    assert_reads(contents, {"x": [1.0, np.nan, 3.0]})


@pytest.mark.parametrize("last", ['so "good" really', 'he told me so"', "dull"])
def test_stray_quotes_do_not_merge_rows(last):
    texts = ["fine", '"never again', "slow", last]
    contents = "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts)
    with pytest.raises(InvalidArgumentError, match=r"line 3.*use_quote_delim=False"):
        dp.read_csv(saved(contents))
    expected = {"text": [text.encode() for text in texts]}
    assert_reads(contents, expected, columns="text", use_quote_delim=False)


def test_quotes_that_may_be_right_can_be_confirmed():
    contents, expected = 'k,x\n1,"a\nb,c"\n', {"k": [1], "x": [b"a\nb,c"]}
    with pytest.warns(UserWarning, match="line 2: a quote joins 2 lines"):
        assert_reads(contents, expected)
    assert_reads(contents.replace(",", "\t"), {"k": [1]}, columns="k", use_quote_delim=True)


@pytest.mark.parametrize("name", ["Artikel", "Artikel, Sorte"])
def test_commas_in_a_file_with_semicolons_do_not_split(name):
    expected = {name: [name.encode()], "Preis, EUR": [3.5]}
    assert_reads(f"{name};Preis, EUR\n{name};3,50\n", expected, decimal=",")


def test_the_error_for_another_encoding_names_the_usual_ones():
    contents = "姓名,年龄\r\n张三,25\r\n".encode("gbk")
    with pytest.raises(InvalidArgumentError, match=r'not UTF-8.*"CSV UTF-8".*"gb18030".*Chinese'):
        dp.read_csv(saved(contents))
    assert_reads(contents, {"姓名": ["张三".encode()], "年龄": [25]}, encoding="gb18030")


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return data.getvalue()


def test_a_zip_archive_with_one_table():
    assert_reads(zipped("data/a.csv", "__MACOSX/data/._a.csv", "README.txt"), ROWS)
    for names, message in [(["a.csv", "b.csv"], "one table"), (["xl/workbook.xml"], "Excel")]:
        with pytest.raises(InvalidArgumentError, match=message):
            dp.read_csv(saved(zipped(*names)))


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["TRUE", "no", "1"], {"dtype": bool}, [True, False, True]),
        (["2024-02-29", "", "NA"], {"dtype": "datetime64[D]"}, [date(2024, 2, 29), None, None]),
        (["2024-01-01T01:00+01:00"], {"dtype": "datetime64"}, [datetime(2024, 1, 1)]),
        (["1/2/2024"], {"dtype": "M8[D]", "date_format": "%d/%m/%Y"}, [date(2024, 2, 1)]),
    ],
)
def test_booleans_and_dates_on_request(texts, options, expected):
    contents = "k,x\n" + "".join(f"a,{text}\n" for text in texts)
    assert_reads(contents, {"x": expected}, columns="x", **options)


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("", bool),
        ("01/02/2024", "M8[D]"),
        ("2023-02-29", "M8[D]"),
        ("2024-01-01 10:00", "M8[D]"),
        ("9999-12-31", "M8[ns]"),
        ("0x1F", int),
    ],
)
def test_a_boolean_date_or_integer_is_never_guessed(text, dtype):
    with pytest.raises(InvalidArgumentError, match='line 2, column "x"'):
        list(dp.read_csv(saved(f"k,x\na,{text}\n"), "x", dtype=dtype))


def test_the_types_of_training_are_used_when_serving():
    train = dp.read_csv(saved("zip,country,age,label\n01067,DE,1.5,1\n"))
    for types in train.element_spec, json.loads(json.dumps(dp.column_types(train))):
        expected = {"country": [b"NA"], "zip": [b"80331"], "age": [7.0]}
        assert_reads("country,zip,age\nNA,80331,7\n", expected, dtype=types)


@pytest.mark.parametrize("drop_remainder", [False, True])
@pytest.mark.parametrize("size", [1, 3, 20])
def test_batches_cut_from_blocks_equal_batches_of_rows(size, drop_remainder, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK_CHARACTERS", 20)
    text = "k,x\n" + "".join(f"w{n},{'bad' if n == 9 else n}\n" for n in range(14))
    rows = dp.read_csv([saved(text), saved(text, "b.csv")], dtype={"x": int})
    fast, plain = (
        list(each.batch(size, drop_remainder).ignore_errors()) for each in (rows, rows.map(dict))
    )
    assert repr(fast) == repr(plain)
    assert sum(len(batch["x"]) for batch in fast) == (26 - 26 % size if drop_remainder else 26)


@pytest.mark.filterwarnings("ignore")
def test_arrow_and_the_csv_module_agree(monkeypatch):
    def outcome(contents):
        try:
            return repr(list(dp.read_csv(saved(contents), dtype=str, sep=",", skiprows=0)))
        except InvalidArgumentError as error:
            return str(error)

    draw = random.Random(0)
    fields = ["a", "x", "y", "", " ", " b\t", '"c,d"', '""', '"e""', ' "f"', '"g"h', 'i"', "\x1f"]
    files = [
        "x,y\n" + "\n".join(",".join(draw.choices(fields, k=2)) for _ in range(2))
        for _ in range(300)
    ]
    with_arrow = list(map(outcome, files))
    monkeypatch.setattr(csv_files.CsvFile, "_is_simple", lambda *_: False)
    assert with_arrow == list(map(outcome, files))


def test_the_first_odd_value_is_named_when_threads_share_a_block(tmp_path):
    values = [str(n) for n in range(250_000)]
    values[120_000], values[240_000] = "unknown", "absent"
    (tmp_path / "a.csv").write_text("\n".join(["x", *values]))
    with pytest.raises(dp.errors.InvalidArgumentError, match=r'line 120002.*"unknown"'):
        dp.read_csv(tmp_path / "a.csv")
