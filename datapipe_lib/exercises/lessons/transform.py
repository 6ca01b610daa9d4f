"""The exercises of `11_transform`."""

import warnings

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import choice, task, value


def _two_shards_and_a_request(rng):
    def districts(count, scale):
        rooms = rng.uniform(100, 900, count) * scale
        bedrooms = rooms * rng.uniform(0.1, 0.3, count)
        bedrooms[::3] = np.nan
        return {
            "total_rooms": rooms,
            "total_bedrooms": bedrooms,
            "households": rng.uniform(50, 90, count),
        }

    return [[districts(8, 1), districts(5, 3)], districts(4, 2)]


def _served(answer, shards, request):
    """Analyze the shards with the learner's function, and send it new districts."""
    with warnings.catch_warnings(action="ignore"):  # the verdict says what is wrong
        served = dp.transform.analyze(answer, shards, verbose=False)(request)
    return {name: np.asarray(column, float) for name, column in served.items()}  # any width


@task(
    inputs=_two_shards_and_a_request,
    observe=_served,
    hints=[
        'Divide `batch["total_rooms"]` by `batch["households"]` first.',
        "Give the result to `dp.transform.scale_to_0_1`, and return it in a dict.",
    ],
)
def rooms_per_household(batch):
    """An analyzer accepts anything that you compute from the columns, and reads all the shards."""
    return {"rooms": dp.transform.scale_to_0_1(batch["total_rooms"] / batch["households"])}


@rooms_per_household.mistake(
    "`.min()` and `.max()` use only the current batch, which causes skew. Use `dp.transform`."
)
def _(batch):
    rooms = batch["total_rooms"] / batch["households"]
    return {"rooms": (rooms - rooms.min()) / (rooms.max() - rooms.min())}


@rooms_per_household.mistake("The largest becomes 1, but the smallest is not 0. Subtract it first.")
def _(batch):
    rooms = batch["total_rooms"] / batch["households"]
    return {"rooms": rooms / dp.transform.max(rooms)}


@rooms_per_household.mistake("These are z-scores. The question asks for a range from 0 to 1.")
def _(batch):
    return {"rooms": dp.transform.scale_to_z_score(batch["total_rooms"] / batch["households"])}


def _merged(answer, count_a, mean_a, count_b, mean_b):
    return {
        "both shards have rows": answer(count_a, mean_a, count_b, mean_b),
        "the first is empty": answer(0, 0.0, count_b, mean_b),
        "the second is empty": answer(count_a, mean_a, 0, 0.0),
    }


def _two_summaries(rng):
    count_a, count_b = rng.choice(np.arange(1, 90), 2, replace=False).tolist()
    mean_a, mean_b = rng.uniform(-9, 9, 2).round(2).tolist()
    return [count_a, mean_a, count_b, mean_b]


@task(
    inputs=_two_summaries,
    observe=_merged,
    hints=["A count times a mean is a sum.", "Add the two sums, and divide by the total count."],
)
def merge_means(count_a, mean_a, count_b, mean_b):
    """Each mean is weighted by its number of rows. That is why a summary keeps its count."""
    count = count_a + count_b
    return count, (count_a * mean_a + count_b * mean_b) / count


@merge_means.mistake("The mean of two means is right only when both shards have the same size.")
def _(count_a, mean_a, count_b, mean_b):
    return count_a + count_b, (mean_a + mean_b) / 2


@value(hints=["Which analyzers get an input that was computed from another analyzer's result?"])
def passes_needed():
    """The two maxima and the vocabulary need nothing else, so they share the first pass. The
    mean of `rooms` waits for a maximum, and the buckets wait for that mean."""
    return 3


@passes_needed.mistake("That is one pass for each analyzer. But analyzers can share a pass.")
def _():
    return 5


@passes_needed.mistake("The buckets need the mean of `rooms`, and that mean needs a maximum.")
def _():
    return 2


@task(
    inputs=_two_shards_and_a_request,
    observe=_served,
    hints=[
        "Two numbers come from the current batch alone: the mean, and the largest value.",
        "`dp.transform.mean` and `dp.transform.max` both leave out missing values.",
    ],
)
def bedrooms_without_skew(batch):
    """Every statistic must come from an analyzer, including the one for missing values."""
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), dp.transform.mean(bedrooms), bedrooms)
    return {"bedrooms": filled / dp.transform.max(bedrooms)}


@bedrooms_without_skew.mistake("The maximum is right, but `np.nanmean` uses only the batch.")
def _(batch):
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), np.nanmean(bedrooms), bedrooms)
    return {"bedrooms": filled / dp.transform.max(bedrooms)}


@bedrooms_without_skew.mistake("The mean is right, but `np.nanmax` uses only the batch.")
def _(batch):
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), dp.transform.mean(bedrooms), bedrooms)
    return {"bedrooms": filled / np.nanmax(bedrooms)}


where_to_augment = choice(
    right="b",
    because="Augmentation must be different in each epoch, and must not happen in serving. The "
    "pipeline runs in every epoch, and the app does not use it.",
    wrong={
        "a": "Each photo would be rotated once, and every epoch would see that same picture.",
        "c": "The shards would store one fixed rotation, and the app would rotate photos too.",
    },
    hints=["Which of these runs again in every epoch, and never in the app?"],
)
