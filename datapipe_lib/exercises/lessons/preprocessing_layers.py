"""The exercises of `09_preprocessing_layers`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import task, value


@value(hints=["The layer learned a mean of 20. Both values differ from it by 10."])
def normalized_forty():
    """The mean is 20 and the standard deviation 10, so 40 becomes (40 - 20) / 10."""
    return 2.0


@normalized_forty.mistake("That uses the new batch's mean. The layer keeps what it learned.")
def _():
    return -1.0


@normalized_forty.mistake("Divide by the standard deviation: the square root of the variance.")
def _():
    return 0.2


def _training_and_new_rows(rng):
    rows, columns = rng.integers([4, 2], [8, 4])
    mean, spread = np.array([[-5, 300, 20], [1, 50, 4]])[:, :columns]
    train, new = rng.normal(mean, spread, (rows, columns)), rng.normal(mean, spread, (3, columns))
    new[:2] += [-6 * spread, 6 * spread]  # below and above the training range
    return [train.astype("float32"), new.astype("float32")]


def _adapted_then_called(kind, train, new):
    layer = kind()
    layer.adapt(train)
    return np.asarray(layer(new), float)


@task(
    inputs=_training_and_new_rows,
    observe=_adapted_then_called,
    hints=[
        "In `adapt`, keep `np.min(data, axis=0)` and the maximum in attributes.",
        "In `call`, subtract the minimum and divide by the range.",
    ],
)
class MinMax(dp.layers.Layer):
    """`adapt` stores each column's range, and `call` uses that range for every batch."""

    def adapt(self, data):
        self.low, self.high = np.min(data, axis=0), np.max(data, axis=0)

    def call(self, inputs):
        return (inputs - self.low) / (self.high - self.low)


# mypy takes a decorated class for the class itself, and not for the exercise that it has become.
_mistake = MinMax.mistake  # type: ignore[attr-defined]


@_mistake("This is one range for the whole table. Pass `axis=0`, for one in each column.")
class _OneRange(dp.layers.Layer):
    def adapt(self, data):
        self.low, self.high = np.min(data), np.max(data)

    def call(self, inputs):
        return (inputs - self.low) / (self.high - self.low)


@_mistake("This uses the range of each new batch. Learn the range in `adapt`.")
class _EachBatch(dp.layers.Layer):
    def adapt(self, data):
        pass

    def call(self, inputs):
        return (inputs - inputs.min(axis=0)) / np.ptp(inputs, axis=0)


def _rentals(rng):
    import pandas as pd

    cities = ["Oslo", "Lima", "Pune", "Kyiv", "Wuhan"][: rng.integers(2, 6)]
    area, city = rng.uniform(20, 200, 30), rng.choice(cities, 30)
    return [pd.DataFrame({"area": area, "city": city, "rent": 12 * area})]


def _on_new_rentals(answer, table):
    return answer(table)({"area": [35.0, 80.0, 150.0], "city": ["Lima", "Cork", "Oslo"]})


def _stage(area, city, table):
    stage = dp.layers.PreprocessingStage([{"area": area, "city": city}, dp.layers.Concatenate()])
    stage.adapt(table)
    return stage


@task(
    inputs=_rentals,
    observe=_on_new_rentals,
    hints=[
        "The stage is a list of two things: a dict of columns, and `Concatenate()`.",
        "The area needs a list of its own: `Lambda(np.log)`, then `Normalization()`.",
    ],
)
def rental_stage(table):
    """The dict sends each column to its layers. It leaves out the rent, which is the label."""
    columns = {
        "area": [dp.layers.Lambda(np.log), dp.layers.Normalization()],
        "city": dp.layers.StringLookup(output_mode="one_hot"),
    }
    stage = dp.layers.PreprocessingStage([columns, dp.layers.Concatenate()])
    stage.adapt(table)
    return stage


@rental_stage.mistake("Take the logarithm of the area before you normalize it.")
def _(table):
    return _stage(dp.layers.Normalization(), dp.layers.StringLookup(output_mode="one_hot"), table)


@rental_stage.mistake('The city is still an index. Pass `output_mode="one_hot"`.')
def _(table):
    return _stage([np.log, dp.layers.Normalization()], dp.layers.StringLookup(), table)


@rental_stage.mistake("Take the logarithm first. A normalized area can be negative.")
def _(table):
    area = [dp.layers.Normalization(), dp.layers.Lambda(np.log)]
    return _stage(area, dp.layers.StringLookup(output_mode="one_hot"), table)


def _days_and_hours(rng):
    days = rng.choice(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], 24)
    return [days.tolist(), rng.permutation(24)]


@task(
    inputs=_days_and_hours,
    observe=lambda answer, days, hours: np.asarray(answer(days, hours)).tolist(),
    hints=["`Discretization([6, 12, 18])` needs no adapting.", "`HashedCrossing` takes a tuple."],
)
def day_and_hour(days, hours):
    """With bins, 8 and 9 o'clock on Monday share a weight, which learns from more examples."""
    part_of_day = dp.layers.Discretization([6, 12, 18])(hours)
    return dp.layers.HashedCrossing(100)((days, part_of_day))


@day_and_hour.mistake("This crosses the exact hour. Put the hours into bins first.")
def _(days, hours):
    return dp.layers.HashedCrossing(100)((days, hours))


@day_and_hour.mistake("The order of the two inputs changes the hash. Put the day first.")
def _(days, hours):
    return dp.layers.HashedCrossing(100)((dp.layers.Discretization([6, 12, 18])(hours), days))
