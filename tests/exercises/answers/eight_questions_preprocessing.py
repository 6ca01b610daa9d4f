import numpy as np

import datapipe_lib as dp


def trained(inputs, values, front=None):
    model = dp.training.LinearRegression(0.3, front=front)
    model.fit(dp.Dataset.from_tensors((inputs, values)), epochs=30, verbose=0)
    return model


def with_a_function(incomes, values):
    mean, std = incomes.mean(), incomes.std()
    return trained(incomes, values, front=lambda raw: (raw - mean) / std)


def with_rescaling(incomes, values):
    scale = 1 / float(incomes.std())
    return trained(incomes, values, dp.layers.Rescaling(scale, -float(incomes.mean()) * scale))


def with_a_cache(incomes, values, prepare):
    batches = dp.Dataset.from_tensor_slices((incomes, values)).batch(100)
    model = dp.training.LinearRegression(0.05)
    model.fit(batches.map(lambda x, y: (prepare(x), y)).cache(), epochs=5, verbose=0)
    return lambda raw: model.predict(prepare(raw))


def with_numpy(incomes, values, prepare):
    line = np.polyfit(prepare(incomes), values, 1)
    return lambda raw: np.polyval(line, prepare(raw))


def only_the_first_income(incomes, values, prepare):
    serve = with_numpy(incomes, values, prepare)
    return lambda raw: serve(raw[:1])


RIGHT = {
    "model_for_raw_incomes": [with_a_function, with_rescaling],
    "prepared_once": [with_a_cache, with_numpy],
}
WRONG = {
    "model_for_raw_incomes": [
        lambda incomes, values: trained(incomes, values, lambda raw: (raw - 5) / 2),
        lambda incomes, values: trained(incomes, values, lambda x: (x - x.mean()) / incomes.std()),
    ],
    "prepared_once": [only_the_first_income],
}
FREE_SETTINGS = dict.fromkeys(
    ["0.05 -> 0.025", "100 -> 50", "100 -> 99"],
    "The task leaves the settings free, and the predictions are still within 0.1.",
) | dict.fromkeys(
    [
        "drop .shuffle",
        "len(values) -> min(len(values), 10)",
        "len(values) -> min(len(values), 1000)",
        "swap .shuffle .batch",
    ],
    "The task asks for no shuffle: the districts are already in random order.",
)
EQUIVALENT = {
    "model_for_raw_incomes": FREE_SETTINGS
    | {"drop axis=": "A vector of incomes has one feature, so it gets one mean either way."},
    "prepared_once": FREE_SETTINGS | {"epochs=5 -> epochs=2": FREE_SETTINGS["100 -> 50"]},
}
