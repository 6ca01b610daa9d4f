"""The exercises of `04_csv_parsing`."""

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
        "d": "A reader never drops a line unasked. That takes `ignore_errors()`.",
    },
    hints=["Type the line and the defaults into the explorer above."],
)


def _a_penguin(rng):
    length, mass = round(rng.uniform(32, 59), 1), 25 * rng.integers(110, 250)
    return [f'"Biscoe, nest {rng.integers(1, 99)}",{length},{mass},{rng.integers(3)}'.encode()]


@task(
    inputs=_a_penguin,
    observe=any_integer_dtype,
    hints=[
        "There are four fields, so `decode_csv` needs four defaults: text, two floats, an integer.",
        "`np.stack([length, mass])` joins two numbers into one array.",
    ],
)
def parse_penguin(line):
    """`decode_csv` knows that the comma inside the quotes separates nothing. The default `0.0`
    makes the mass a float32 like the length, although it is written without a point."""
    _, length, mass, species = dp.io.decode_csv(line, ["", 0.0, 0.0, 0])
    return np.stack([length, mass]), species


@parse_penguin.mistake(
    "The mass was read as an integer, and stacking it with a float32 gave float64. "
    "Make its default `0.0`."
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
    values = [str(value) for value in rng.integers(10, 30, 6)]
    values[rng.integers(3)] = values[3 + rng.integers(3)] = ""
    rows = [f"{day},{value}\n" for day, value in enumerate(values, 1)]
    dp.io.write_file("readings.csv", "day,temperature\n" + "".join(rows))
    return ["readings.csv"]


def _temperatures(path, filler):
    lines = dp.TextLineDataset(path).skip(1)
    return lines.map(lambda line: dp.io.decode_csv(line, [0, filler])[1])


@task(
    inputs=_readings,
    hints=[
        "Read the file twice: once to find the mean, and once with the mean as the default.",
        "On the first pass use the default `np.nan`. `np.nanmean` leaves those out.",
    ],
)
def fill_with_mean(path):
    """The first pass marks the gaps with NaN, which `np.nanmean` ignores. The second pass uses
    that mean as the column's default."""
    lines = dp.TextLineDataset(path).skip(1)
    known = lines.map(lambda line: dp.io.decode_csv(line, [0, np.nan])[1])
    mean = np.nanmean(list(known))
    return lines.map(lambda line: dp.io.decode_csv(line, [0, mean])[1])


@fill_with_mean.mistake(
    "The mean is too low, because the gaps counted as 0 while you computed it. "
    "Mark them with `np.nan` on the first pass."
)
def _(path):
    return _temperatures(path, np.mean(list(_temperatures(path, 0.0))))


@fill_with_mean.mistake("The gaps are NaN. One NaN makes `np.mean` NaN too: use `np.nanmean`.")
def _(path):
    return _temperatures(path, np.nan)


@fill_with_mean.mistake("The gaps are still 0. The default is what fills them: pass the mean.")
def _(path):
    return _temperatures(path, 0.0)


@fill_with_mean.mistake("The gaps hold the median. This time we want the mean: `np.nanmean`.")
def _(path):
    return _temperatures(path, np.nanmedian(list(_temperatures(path, np.nan))))


@fill_with_mean.mistake(
    "`CsvDataset` gives a tuple for each record, even of one column. Take the number out of it, "
    "with `.map(lambda temperature: temperature)`."
)
def _(path):
    mean = np.nanmean(list(_temperatures(path, np.nan)))
    return dp.CsvDataset(path, [mean], header=True, select_cols=[1])


def _monthly_files(rng):
    paths = [f"month_{number}.csv" for number in range(rng.integers(2, 5))]
    for path in paths:
        rows = [f"shop {rng.integers(9)},{rng.integers(1, 99)}\n" for _ in range(2)]
        dp.io.write_file(path, "shop,units\n" + "".join(rows))
    return [paths]


@task(
    inputs=_monthly_files,
    observe=stopping_at_a_typo("shop,units", "shop 1,5", "shop 2,1O"),
    hints=[
        "`skip(1)` skips the first line of the *dataset*. How many headers are there?",
        "`CsvDataset` takes a list of files, and its `header=True` applies to each.",
    ],
)
def all_sales(paths):
    """`header=True` skips the first line of every file, where `skip(1)` skips one line in all."""
    return dp.CsvDataset(paths, ["", 0], header=True)


@all_sales.mistake("The first sale is lost. `header=True` has skipped the header: drop `skip(1)`.")
def _(paths):
    return dp.CsvDataset(paths, ["", 0], header=True).skip(1)


@all_sales.mistake("These are the rows of the first file only. Pass the whole list.")
def _(paths):
    return dp.CsvDataset(paths[0], ["", 0], header=True)


_TURNS = "The right rows, but `interleave` has the files take turns. `flat_map` keeps their order."


def _taking_turns(paths, cycle_length):
    files = dp.Dataset.from_tensor_slices(paths)
    return files.interleave(lambda path: dp.CsvDataset(path, ["", 0], header=True), cycle_length)


# Two files may be open at once, or all of them.
all_sales.mistake(_TURNS)(lambda paths: _taking_turns(paths, 2))
all_sales.mistake(_TURNS)(lambda paths: _taking_turns(paths, len(paths)))


@all_sales.mistake("Each row is a dict. `map` it to the pair of its shop and its units.")
def _(paths):
    return dp.read_csv(paths)


def _rain_report(rng):
    amounts = [f"{rng.integers(40)},{rng.integers(1, 10)}" for _ in range(5)]
    amounts[rng.integers(1, 4)] = "-99"
    rows = [f"Gauge {number};{amount}\r\n" for number, amount in enumerate(amounts, 1)]
    dp.io.write_file("rain.csv", "Rainfall in mm\r\n\r\nPlace;RAIN\r\n" + "".join(rows))
    return ["rain.csv"]


@task(
    inputs=_rain_report,
    hints=[
        "Start with `dp.read_csv(path)`, and let each message tell you the next argument.",
        "No reader can know that -99 is no measurement. Pass `na_values`, then look for NaN.",
    ],
)
def total_rain(path):
    """The messages lead to `skiprows` and `decimal`. But -99 is a perfectly good number, so only
    you, who know what the data means, can say that it marks a gap."""
    rows = dp.read_csv(path, ["rain"], skiprows=2, decimal=",", na_values=["-99"])
    return np.nansum([row["rain"] for row in rows])


@total_rain.mistake("The broken gauge's -99 was added in. Name it in `na_values`.")
def _(path):
    return sum(row["RAIN"] for row in dp.read_csv(path, skiprows=2, decimal=","))


@total_rain.mistake("The gap is now NaN, which makes the whole sum NaN. Use `np.nansum`.")
def _(path):
    return np.float64("nan")
