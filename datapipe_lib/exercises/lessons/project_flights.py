"""The exercise of `23_project_flights`. Its check is in `exercises.flights`."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import flights as check
from datapipe_lib.exercises.flights import write_raw_files
from datapipe_lib.insight.scores import auc


def trained(rows, columns, seed=0):
    """Train a model that one-hot encodes the columns itself."""
    lookups = {
        name: dp.layers.IntegerLookup(output_mode="one_hot")
        if rows[name].dtype.kind == "i"
        else dp.layers.StringLookup(output_mode="one_hot")
        for name in columns
    }
    front = dp.layers.PreprocessingStage([lookups, dp.layers.Concatenate()])
    front.adapt(rows[columns])
    rows = rows.sample(frac=1, random_state=seed)  # The file is sorted by date.
    examples = dp.Dataset.from_tensor_slices((dict(rows[columns]), rows.late.astype(int)))
    model = dp.training.SoftmaxRegression(2, learning_rate=0.5, front=front)
    model.fit(examples.batch(256), epochs=3, verbose=0)
    return model


@check.saved_model(
    hints=[
        "For each column, ask when its value becomes known. Ask that about the weather too.",
        "The test flights come after all of yours. Make your validation set in the same way.",
        "Start small: one-hot encode a few columns with a `PreprocessingStage` (lesson 9), and "
        "pass it as `front=` to `dp.training.SoftmaxRegression(2)`. Shuffle the training rows.",
        "`auc(labels, model.predict(rows)[:, 1])` scores a DataFrame of validation rows. Compare "
        "it with the baseline's AUC on the same rows, and then add one column at a time.",
    ]
)
def flight_model():
    """The solution makes five decisions.

    1. **The label.** We drop the flights with no `arr_delay`. `NaN > 15` is false,
       so keeping it would teach the model that a cancelled flight is on time.
    2. **The columns.** The real times, delays and weather are measured on the day of the
       flight, so we use none of them. The date of a past storm says nothing about November.
    3. **The split.** The test set is the next two months, so we validate on our last two.
    4. **The choice.** We add one column at a time, with three seeds. `carrier` raises the
       validation AUC from the baseline's 0.63 to about 0.655. `dest` and `origin` change it less
       than the seeds do, so we leave them out.
    5. **The estimate.** We report the validation score, and train again on all ten months. The
       lookups are in the model's `front`, so the saved file needs only raw columns.

    The test score is 0.63, a little below the estimate, because months differ: the baseline also
    falls, to 0.61. That is a modest result, but it is a true one. A score near 0.9 needs columns
    that nobody knows at booking."""
    import pandas as pd

    write_raw_files()
    flights = pd.read_csv("flights.csv").dropna(subset="arr_delay")
    flights["late"] = flights.arr_delay > 15
    train, validation = flights[flights.month <= 8], flights[flights.month > 8]

    by_hour = validation.hour.map(train.groupby("hour").late.mean())
    print(f"validation AUC of the baseline: {auc(validation.late, by_hour):.3f}")
    columns, estimate = ["hour"], auc(validation.late, by_hour)
    for candidate in ["carrier", "dest", "origin"]:
        models = [trained(train, [*columns, candidate], seed) for seed in range(3)]
        scores = [auc(validation.late, model.predict(validation)[:, 1]) for model in models]
        print(f"with {candidate}:", *[f"{score:.3f}" for score in scores])
        if np.mean(scores) - estimate > np.ptp(scores):  # a gain larger than the seeds' spread
            columns, estimate = [*columns, candidate], np.mean(scores)

    trained(flights, columns).save("flights.dpmodel")
    return {"path": "flights.dpmodel", "estimate": estimate}


def _hand_in(columns, estimate):
    path = f"{'_'.join(columns)}.dpmodel"
    trained(check.labelled_flights()[0][::3], columns).save(path)
    return {"path": path, "estimate": estimate}


@flight_model.mistake(check.WEAK)
def _():
    return _hand_in(["origin"], 0.52)


@flight_model.mistake(check.TOO_HIGH)
def _():
    return _hand_in(["hour", "carrier"], 0.76)  # its accuracy
