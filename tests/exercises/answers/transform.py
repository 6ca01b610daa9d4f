import numpy as np

from datapipe_lib import transform as tft


def by_min_and_max(batch):
    rooms = batch["total_rooms"] / batch["households"]
    return {"rooms": (rooms - tft.min(rooms)) / (tft.max(rooms) - tft.min(rooms))}


def in_two_passes(batch):
    rooms = batch["total_rooms"] / batch["households"]
    shifted = rooms - tft.min(rooms)
    return {"rooms": (shifted / tft.max(shifted)).astype("float32")}


def minimum_of_the_batch(batch):
    rooms = batch["total_rooms"] / batch["households"]
    return {"rooms": (rooms - rooms.min()) / (tft.max(rooms) - tft.min(rooms))}


def moved_towards_b(count_a, mean_a, count_b, mean_b):
    count = count_a + count_b
    return count, mean_a + (mean_b - mean_a) * count_b / count


def by_ratio(count_a, mean_a, count_b, mean_b):
    ratio = count_b / count_a
    return count_a + count_b, (mean_a + ratio * mean_b) / (1 + ratio)


def maximum_after_filling(batch):
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), tft.mean(bedrooms), bedrooms)
    return {"bedrooms": filled / tft.max(filled)}


def divided_first(batch):
    scaled = batch["total_bedrooms"] / tft.max(batch["total_bedrooms"])
    return {"bedrooms": np.where(np.isnan(scaled), tft.mean(scaled), scaled)}


def filled_with_zero(batch):
    return {"bedrooms": np.nan_to_num(batch["total_bedrooms"]) / tft.max(batch["total_bedrooms"])}


RIGHT = {
    "rooms_per_household": [by_min_and_max, in_two_passes],
    "merge_means": [
        moved_towards_b,
        lambda n, a, m, b: [n + m, np.average([a, b], weights=[n, m])],
    ],
    "bedrooms_without_skew": [maximum_after_filling, divided_first],
}
WRONG = {
    "rooms_per_household": [
        minimum_of_the_batch,
        lambda batch: {"rooms": tft.scale_to_0_1(batch["total_rooms"]) / batch["households"]},
    ],
    "merge_means": [by_ratio, lambda n, a, m, b: (n + m, (m * a + n * b) / (n + m))],
    "bedrooms_without_skew": [
        filled_with_zero,
        lambda batch: {"bedrooms": tft.scale_to_0_1(maximum_after_filling(batch)["bedrooms"])},
    ],
}
