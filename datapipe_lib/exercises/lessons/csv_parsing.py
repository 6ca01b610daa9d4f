"""The exercises of `04_csv_parsing`."""

from dataclasses import replace

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import choice, task
from datapipe_lib.exercises.observers import any_integer_dtype, stopping_at_a_typo

default_for_a_typo = choice(
    right="c",
    because="A default fills a field that is *empty*. A field that is wrong raises an error.",
    wrong={
        "a": "The default is only for an empty field, or one that equals `na_value`.",
        "b": "The default `-1.0` makes this a float32 column, so it cannot hold text.",
        "d": "`decode_csv` never skips a line. To skip bad lines, you must add `ignore_errors()`.",
    },
    hints=["Type the line and the defaults into the explorer above."],
)


def _a_penguin(rng):
    length, mass = round(rng.uniform(32, 59), 1), 25 * rng.integers(110, 250)
    nest = rng.choice(['"Biscoe, nest 12"', "Dream nest 7", '"Torgersen, north, nest 3"'])
    return [f"{nest},{length},{mass},{rng.integers(3)}".encode()]


@task(
    inputs=_a_penguin,
    trials=8,
    observe=any_integer_dtype,
    hints=[
        "There are four fields, so `decode_csv` needs four defaults: text, two floats, an integer.",
        "`np.stack([length, mass])` joins two numbers into one array.",
    ],
)
def parse_penguin(line):
    """`decode_csv` knows that a comma inside quotes is ordinary text. The default `0.0` makes
    the mass a float32, like the length, although it has no decimal point."""
    _, length, mass, species = dp.io.decode_csv(line, ["", 0.0, 0.0, 0])
    return np.stack([length, mass]), species


@parse_penguin.mistake(
    "The mass was read as an integer, and `np.stack` of an int32 and a float32 gives "
    "float64. Make its default `0.0`."
)
def _(line):
    _, length, mass, species = dp.io.decode_csv(line, ["", 0.0, 0, 0])
    return np.stack([length, mass]), species


@parse_penguin.mistake("The species is a class number, so make its default `0`, not `0.0`.")
def _(line):
    _, length, mass, species = dp.io.decode_csv(line, ["", 0.0, 0.0, 0.0])
    return np.stack([length, mass]), species


@parse_penguin.mistake("These are the four fields. Now return the pair `(features, species)`.")
def _(line):
    return dp.io.decode_csv(line, ["", 0.0, 0.0, 0])


def _readings(rng):
    # 0 and -1 are real temperatures, so neither can mark a missing value.
    known = ["0", "-1", *(f"{value:.1f}" for value in rng.uniform(5, 30, rng.integers(2, 6)))]
    values = rng.permutation(known + [""] * rng.integers(1, 4))
    rows = [f"{day},{value}\n" for day, value in enumerate(values, 1)]
    path = f"readings_{rng.integers(1000)}.csv"
    dp.io.write_file(path, "day,temperature\n" + "".join(rows))
    return [path]


def _temperatures(path, default):
    lines = dp.TextLineDataset(path).skip(1)
    return lines.map(lambda line: dp.io.decode_csv(line, [0, default])[1])


@task(
    inputs=_readings,
    hints=[
        "Read the file twice: once to find the mean, and once with the mean as the default.",
        "In the first pass, use the default `np.nan`. `np.nanmean` ignores NaN values.",
    ],
)
def fill_with_mean(path):
    """The first pass marks the missing values with NaN, which `np.nanmean` ignores. The second
    pass uses that mean as the default of the column."""
    lines = dp.TextLineDataset(path).skip(1)
    known = lines.map(lambda line: dp.io.decode_csv(line, [0, np.nan])[1])
    mean = np.nanmean(list(known))
    return lines.map(lambda line: dp.io.decode_csv(line, [0, mean])[1])


@fill_with_mean.mistake(
    "The mean is wrong, because the missing values were 0 when you computed it. "
    "Mark them with `np.nan` in the first pass."
)
def _(path):
    return _temperatures(path, np.mean(list(_temperatures(path, 0.0))))


@fill_with_mean.mistake(
    "The missing values are NaN. One NaN makes `np.mean` NaN too: use `np.nanmean`."
)
def _(path):
    return _temperatures(path, np.nan)


@fill_with_mean.mistake("The missing values are still 0. Pass the mean as the default.")
def _(path):
    return _temperatures(path, 0.0)


@fill_with_mean.mistake("That is the median. This exercise asks for the mean: `np.nanmean`.")
def _(path):
    return _temperatures(path, np.nanmedian(list(_temperatures(path, np.nan))))


@fill_with_mean.mistake(
    "`CsvDataset` gives a tuple for each record, even for one column. Get the number from it "
    "with `.map(lambda temperature: temperature)`."
)
def _(path):
    mean = np.nanmean(list(_temperatures(path, np.nan)))
    return dp.CsvDataset(path, [mean], header=True, select_cols=[1])


def _monthly_files(rng):
    shops = ["Central", "Station", '"Park, north"', "shop 4"]
    paths = [f"month_{number}.csv" for number in range(1, rng.integers(3, 7))]
    for number, path in enumerate(paths, 1):
        units = 100 * number + rng.permutation(100)[: rng.integers(1, 5)]  # Hundreds name the file.
        rows = [f"{rng.choice(shops)},{each}\n" for each in units]
        dp.io.write_file(path, "shop,units\n" + "".join(rows))
    return [paths]


def _file_by_file(answer, paths):
    """Observe the rows, grouped by their file, so that an answer may interleave the files."""
    sales = stopping_at_a_typo("shop,units", "shop 1,5", "shop 2,1O")(answer, paths)
    match getattr(sales, "elements", None):
        case [(_, np.integer() | int()), *_] as rows:
            files = [units // 100 for _, units in rows]
            return replace(sales, elements=sorted(rows, key=lambda row: files.index(row[1] // 100)))
    return sales


@task(
    inputs=_monthly_files,
    observe=_file_by_file,
    hints=[
        "`skip(1)` skips the first line of the *dataset*. How many headers are there?",
        "`CsvDataset` takes a list of files, and its `header=True` applies to each.",
    ],
)
def all_sales(paths):
    """`header=True` skips the first line of every file, but `skip(1)` skips only one line."""
    return dp.CsvDataset(paths, ["", 0], header=True)


@all_sales.mistake("The first sale is lost. `header=True` skips the header, so remove `skip(1)`.")
def _(paths):
    return dp.CsvDataset(paths, ["", 0], header=True).skip(1)


@all_sales.mistake("These are the rows of the first file only. Pass the whole list.")
def _(paths):
    return dp.CsvDataset(paths[0], ["", 0], header=True)


@all_sales.mistake("Each row is a dict. `map` it to the pair of its shop and its units.")
def _(paths):
    return dp.read_csv(paths)


def _rain_report(rng):
    known = [f"{rng.integers(120)},{rng.integers(10)}" for _ in range(rng.integers(2, 8))]
    amounts = rng.permutation(known + ["-99"] * rng.integers(1, 4))
    rows = [f"Gauge {number};{amount}\r\n" for number, amount in enumerate(amounts, 1)]
    path = f"rain_{rng.integers(1000)}.csv"
    dp.io.write_file(path, "Rainfall in mm\r\n\r\nPlace;RAIN\r\n" + "".join(rows))
    return [path]


@task(
    inputs=_rain_report,
    hints=[
        "Start with `dp.read_csv(path)`, and add the argument that each message names.",
        "`read_csv` cannot know that -99 is a missing value. Pass `na_values`, and then skip NaN.",
    ],
)
def total_rain(path):
    """The error messages name `skiprows` and `decimal`. But -99 is a valid number, so only you
    can know that it marks a missing value."""
    rows = dp.read_csv(path, ["rain"], skiprows=2, decimal=",", na_values=["-99"])
    return np.nansum([row["rain"] for row in rows])


@total_rain.mistake("The sum includes the -99 of a broken gauge. Put it in `na_values`.")
def _(path):
    return sum(row["RAIN"] for row in dp.read_csv(path, skiprows=2, decimal=","))


@total_rain.mistake("A missing value is NaN, which makes the whole sum NaN. Use `np.nansum`.")
def _(path):
    return np.float64("nan")
