"""The exercises of `15_exercises`, questions 7 and 8."""

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, task

# 7. Where should preprocessing happen?


def _incomes_and_values(rng):
    incomes = rng.uniform(1, 9, 2000).astype(np.float32)
    return [incomes, incomes * rng.uniform(0.3, 0.9) + rng.uniform(0, 2)]


def _prediction_facts(predict, incomes, values):
    def is_right(rows):
        return np.allclose(np.ravel(predict(incomes[rows])), values[rows], rtol=0, atol=0.1)

    return {
        "many raw incomes get the right values": is_right(slice(None)),
        "a single raw income gets the right value": all(is_right([row]) for row in range(5)),
    }


def _in_some_unit(rng):
    incomes, values = _incomes_and_values(rng)
    return [incomes * np.float32(rng.choice([1, 100, 10_000])), values]


def _model_facts(answer, incomes, values):
    model = answer(incomes, values)
    if not isinstance(model, dp.training.Model):
        raise Wrong("Return the model itself.")
    return _prediction_facts(model.predict, incomes, values)


@task(
    inputs=_in_some_unit,
    observe=_model_facts,
    hints=[
        "Compute the mean and the standard deviation once, from all the training incomes.",
        "`dp.layers.Normalization(axis=None)` learns both in `adapt`. Make it the model's `front`.",
        "Use `LinearRegression(0.05, front=...)`, batches of 100 raw incomes, and five epochs.",
    ],
)
def model_for_raw_incomes(incomes, values):
    """The layer learns its statistics once, from the training data. It is part of the model, so
    the app's incomes get exactly the same preprocessing."""
    scaler = dp.layers.Normalization(axis=None)
    scaler.adapt(incomes)
    examples = dp.Dataset.from_tensor_slices((incomes, values))
    model = dp.training.LinearRegression(0.05, front=scaler)
    model.fit(examples.shuffle(len(values)).batch(100), epochs=5, verbose=0)
    return model


def _fitted(examples, front=None):
    model = dp.training.LinearRegression(0.05, front=front)
    model.fit(examples.batch(100), epochs=5, verbose=0)
    return model


@model_for_raw_incomes.mistake(
    "The model does not understand raw incomes. Standardize them in its `front`, and not before "
    "training or in the pipeline."
)
def _(incomes, values):
    standardized = (incomes - incomes.mean()) / incomes.std()
    return _fitted(dp.Dataset.from_tensor_slices((standardized, values)))


@model_for_raw_incomes.mistake(
    "Your `front` seems to use the statistics of the batch that it gets. That fails for a batch "
    "of one income. Compute them once, from the training incomes."
)
def _(incomes, values):
    examples = dp.Dataset.from_tensor_slices((incomes, values))
    return _fitted(examples, front=lambda batch: (batch - batch.mean()) / (batch.std() + 1e-6))


def _work_and_answers(answer, incomes, values):
    prepared = []

    def prepare(income):
        prepared.append(np.size(income))
        return (income - 5) / 2

    serve = answer(incomes, values, prepare)
    if not callable(serve) or isinstance(serve, dp.training.Model):
        raise Wrong("Return a function for the app to call, such as `lambda raw: ...`.")
    facts = {"times each income is prepared for training": sum(prepared) / len(incomes)}
    return facts | _prediction_facts(serve, incomes, values)


@task(
    inputs=_incomes_and_values,
    observe=_work_and_answers,
    trials=2,
    hints=[
        "Call `prepare` on the whole array before you make the dataset, or `map` it and `cache`.",
        "The model has seen only prepared incomes. What must happen before `model.predict`?",
    ],
)
def prepared_once(incomes, values, prepare):
    """The same function is used in two places: once on all the rows before training, and in the
    app for each request. A transform does this too, and also computes the statistics for you."""
    examples = dp.Dataset.from_tensor_slices((prepare(incomes), values))
    model = dp.training.LinearRegression(0.05)
    model.fit(examples.shuffle(len(values)).batch(100), epochs=5, verbose=0)
    return lambda raw: model.predict(prepare(raw))


@prepared_once.mistake(
    "An uncached `map` runs again in every epoch, and the app does not use it. Prepare the "
    "incomes before training, and call `prepare` in your function too."
)
def _(incomes, values, prepare):
    examples = dp.Dataset.from_tensor_slices((incomes, values))
    return _fitted(examples.map(lambda income, value: (prepare(income), value))).predict


@prepared_once.mistake(
    "The work is done once, but the app's raw incomes reach a model that expects prepared ones. "
    "That is training/serving skew. Call `prepare` in your function too."
)
def _(incomes, values, prepare):
    return _fitted(dp.Dataset.from_tensor_slices((prepare(incomes), values))).predict


@prepared_once.mistake(
    "The app gets the right answers, but a `front` or an uncached `map` runs again in every epoch. "
    "Prepare the incomes before training."
)
def _(incomes, values, prepare):
    return _fitted(dp.Dataset.from_tensor_slices((incomes, values)), front=prepare).predict


where_to_preprocess = choice(
    right="d",
    because="Only the transform does its work before training and also gives the app a layer.",
    wrong={
        "a": "The work is done once, but the app's raw rows would reach a model that expects "
        "prepared ones. The app would need its own copy of the preprocessing.",
        "b": "That repeats the slow work in all 50 epochs. A `cache` could fix this, but the "
        "app would still need its own copy of the code.",
        "c": "The app gets right answers, but the slow work is repeated in all 50 epochs. It is "
        "part of the training step, so `prefetch` does not help.",
    },
    hints=["You need no work during training *and* a right answer for a raw row."],
)

# 8. How can you encode categories and text?

encode_income_band = choice(
    right="ordinal",
    because="The bands have a real order, so one number does about as well as five.",
    wrong={
        "one-hot": "It works, but it needs five inputs, and the experiment shows almost no "
        "benefit. Which encoding keeps the order?",
        "embedding": "It would have to learn the order, which you already know.",
        "hashing": "That loses the order, and may put the poorest band with the richest.",
    },
    hints=["Does it make sense to say that one band lies *between* two others?"],
)

encode_ocean_proximity = choice(
    right="one-hot",
    because="There are few values and no clear order, so each can have a weight of its own.",
    wrong={
        "ordinal": "Is ISLAND more than INLAND, or less? That order gave a larger error above.",
        "embedding": "It works, but it is meant for many categories. Here there are only five.",
        "hashing": "Five known values are easy to list. Hashing could put two in one bucket.",
    },
    hints=["How many values are there, and can you put them in an order that means something?"],
)

encode_review_word = choice(
    right="embedding",
    because="With a short, learned vector for each word, similar words can get similar vectors.",
    wrong={
        "ordinal": "Word 501 is not a little more than word 500. The index is only a name.",
        "one-hot": "Each word would need thousands of inputs, and *superb* would be as "
        "far from *excellent* as from *dull*.",
        "hashing": "Words would share buckets by chance, not by meaning.",
    },
    hints=["In which encoding can the distance between two values be *learned*?"],
)

encode_map_square = choice(
    right="hashing",
    because="A hash needs no list of the squares. It works here because most 20 km squares appear "
    "in training. It tells the model nothing about a new square.",
    wrong={
        "ordinal": "A map has two directions, so no single order keeps all neighbours together.",
        "one-hot": "A one-hot vector needs an index. How do you get one without a list?",
        "embedding": "That can be the second step, but it needs an index too. How do you get one "
        "without a list?",
    },
    hints=["Which encoding works without `adapt`, and without a vocabulary?"],
)

encode_word_order = choice(
    right="c",
    because="*not good* becomes a token with its own weight. The vocabulary gets larger.",
    wrong={
        "a": "TF-IDF changes how much each word counts. Both reviews still have the same words.",
        "b": "A sum is the same in any order, and so is an average. Both get the same vector.",
        "d": "Every word of these two is in the vocabulary already. It is their order that is "
        "lost.",
    },
    hints=["Change the arguments in the experiment, and see when the two rows differ."],
)
