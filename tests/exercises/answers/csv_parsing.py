import csv
from pathlib import Path

import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def by_csv_module(line):
    [(_, length, mass, species)] = csv.reader([line.decode()])
    return np.array([length, mass], np.float32), int(species)


def by_selected_columns(line):
    *features, species = dp.io.decode_csv(line, [0.0, 0.0, np.int64], select_cols=[1, 2, 3])
    return np.array(features), species


def after_a_quote(line):
    length, mass, species = line.split(b'",')[1].split(b",")
    return np.float32([float(length), float(mass)]), int(species)


def by_read_csv(path):
    known = np.float32([row["temperature"] for row in dp.read_csv(path)])
    return slices(np.where(np.isnan(known), np.nanmean(known), known))


def marked_with(marker):
    def fill(path):
        known = np.ravel(list(dp.CsvDataset(path, [marker], header=True, select_cols=[1])))
        mean = known[known != marker].mean()
        return slices(known).map(lambda value: mean if value == marker else value)

    return fill


def parse_sale(line):
    return dp.io.decode_csv(line, ["", 0])


def rows_of(path):
    return dp.TextLineDataset(path).skip(1)


def by_hand(path):
    fields = [line.split(";")[1] for line in Path(path).read_text().splitlines()[3:]]
    return sum(float(field.replace(",", ".")) for field in fields if field != "-99")


def amounts(path):
    return [row["RAIN"] for row in dp.read_csv(path, skiprows=2, decimal=",")]


RIGHT = {
    "parse_penguin": [by_csv_module, by_selected_columns],
    "fill_with_mean": [by_read_csv, marked_with(np.inf)],
    "all_sales": [
        lambda paths: slices(paths).flat_map(rows_of).map(parse_sale),
        lambda paths: slices(paths).interleave(rows_of).map(parse_sale),  # as the error advises
        lambda paths: dp.read_csv(paths).map(lambda row: (row["shop"], row["units"])),
    ],
    "total_rain": [by_hand, lambda path: sum(each for each in amounts(path) if each != -99)],
}
WRONG = {
    "parse_penguin": [after_a_quote],
    "fill_with_mean": [marked_with(0.0), marked_with(-1.0)],
    "all_sales": [
        (lambda paths: dp.CsvDataset(paths, ["", 0]).ignore_errors(), "mistyped"),
        lambda paths: dp.CsvDataset(paths[::-1], ["", 0], header=True),
        lambda paths: dp.CsvDataset(paths[:2], ["", 0], header=True),
        lambda paths: dp.CsvDataset(paths, ["", 0], header=True).shuffle(100),
        lambda paths: dp.CsvDataset(paths, ["", ""], header=True),
    ],
    "total_rain": [lambda path: sum(amounts(path)) + 99],
}
EQUIVALENT = {
    "total_rain": {"skiprows=2 -> skiprows=1": "The second line is empty, and read_csv skips it."}
}
