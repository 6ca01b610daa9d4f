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
    """Analyze the shards with the learner's function, and send it districts that are new."""
    with warnings.catch_warnings(action="ignore"):  # the verdict says what is wrong
        served = dp.transform.analyze(answer, shards, verbose=False)(request)
    return {name: np.asarray(column, float) for name, column in served.items()}  # any width


@task(
    inputs=_two_shards_and_a_request,
    observe=_served,
    hints=[
        'Divide `batch["total_rooms"]` by `batch["households"]` first.',
        "Give the quotient to `dp.transform.scale_to_0_1`, and return it in a dict.",
    ],
)
def rooms_per_household(batch):
    """An analyzer takes anything that you compute from the columns, and sees all the shards."""
    return {"rooms": dp.transform.scale_to_0_1(batch["total_rooms"] / batch["households"])}


@rooms_per_household.mistake(
    "`.min()` and `.max()` see only the batch in hand: that is skew. Use `dp.transform`."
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


@task(
    inputs=lambda rng: [
        int(rng.integers(1, 9)),
        float(rng.uniform(1, 5)),
        int(rng.integers(10, 90)),
        float(rng.uniform(6, 9)),
    ],
    hints=["A count times a mean is a sum.", "Add the two sums, and divide by the whole count."],
)
def merge_means(count_a, mean_a, count_b, mean_b):
    """Each mean counts in proportion to its rows. That is why a summary keeps its count."""
    count = count_a + count_b
    return count, (count_a * mean_a + count_b * mean_b) / count


@merge_means.mistake("The mean of two means is right only when both shards have equally many rows.")
def _(count_a, mean_a, count_b, mean_b):
    return count_a + count_b, (mean_a + mean_b) / 2


@value(hints=["Which analyzers get an input that was computed from another analyzer's result?"])
def passes_needed():
    """The two maxima and the vocabulary need nothing else, so they share the first pass. The
    mean of `rooms` waits for a maximum, and the buckets wait for that mean."""
    return 3


@passes_needed.mistake("That is one pass for each analyzer. Those that wait for nothing share one.")
def _():
    return 5


@passes_needed.mistake("The buckets need `rooms`' mean, which itself has to wait for a maximum.")
def _():
    return 2


@task(
    inputs=_two_shards_and_a_request,
    observe=_served,
    hints=[
        "Two things are taken from the batch alone: the filler, and the divisor.",
        "`dp.transform.mean` and `dp.transform.max` both leave out missing values.",
    ],
)
def bedrooms_without_skew(batch):
    """Every number that describes the data must come from an analyzer, the filler included."""
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), dp.transform.mean(bedrooms), bedrooms)
    return {"bedrooms": filled / dp.transform.max(bedrooms)}


@bedrooms_without_skew.mistake("The divisor is cured, but `np.nanmean` still sees only the batch.")
def _(batch):
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), np.nanmean(bedrooms), bedrooms)
    return {"bedrooms": filled / dp.transform.max(bedrooms)}


@bedrooms_without_skew.mistake("The filler is cured, but `np.nanmax` still sees only the batch.")
def _(batch):
    bedrooms = batch["total_bedrooms"]
    filled = np.where(np.isnan(bedrooms), dp.transform.mean(bedrooms), bedrooms)
    return {"bedrooms": filled / np.nanmax(bedrooms)}


where_to_augment = choice(
    right="b",
    because="Augmentation must be new in each epoch and absent in serving. The pipeline runs in "
    "every epoch, and the server never sees it.",
    wrong={
        "a": "Each photo would be turned once, and every epoch would see that same picture.",
        "c": "The written shards would freeze one turn, and users' photos would be turned too.",
    },
    hints=["Which of these runs again in every epoch, and never on the server?"],
)
