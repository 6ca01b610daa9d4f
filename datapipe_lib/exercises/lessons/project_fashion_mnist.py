"""The steps of `16_project_fashion_mnist`, except its two readers."""

import functools
import os

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.observers import first_unmet, is_fully_shuffled, read_parts
from datapipe_lib.exercises.project import LentSteps, examine_model, given_to_step, is_solution


@functools.cache
def _fashion():
    return dp.catalog.load_arrays("fashion_mnist")


def _some(rng, count):
    """Pick some training images with their labels, sorted by label."""
    (images, labels), _ = _fashion()
    picked = sorted(rng.choice(len(images), count, replace=False), key=lambda row: labels[row])
    return images[picked], labels[picked]


def _pairs(examples):
    """Name each example by its bytes and its label, so that examples can be put in sets."""
    if not all(isinstance(each, tuple) and np.shape(each[0]) == (28, 28) for each in examples):
        raise Wrong("Each element should be one `(image, label)` pair. Do not batch yet.")
    return [(image.tobytes(), int(label)) for image, label in examples]


# Step 1


def _split_facts(answer, order, images, labels, valid_size):
    parts = answer(images, labels, valid_size)
    train, valid = map(_pairs, read_parts(parts, order))
    train_again, valid_again = map(_pairs, read_parts(parts, order))
    given = [(image.tobytes(), label) for image, label in zip(images, labels.tolist(), strict=True)]
    if not set(given) >= {*train, *valid}:
        raise Wrong("Each image should be unchanged, and should keep its own label.")
    if (len(train), len(valid)) != (len(given) - valid_size, valid_size):
        raise Wrong("`valid` should have `valid_size` examples, and `train` all the others.")
    if len({*train, *valid}) < len(given) or {*train_again} & {*valid} or {*valid_again} & {*train}:
        raise Wrong("Some images are in both parts, or appear twice.")
    return {
        "both parts are fully shuffled": is_fully_shuffled(given, valid + train)
        and is_fully_shuffled(given, train)
        and is_fully_shuffled(given, valid)
    }


@task(
    inputs=lambda rng: [(*_some(rng, 300), 70), (*_some(rng, 5000), 500)],
    observe=lambda answer, *cases: first_unmet(
        _split_facts(answer, order, *case) for case in cases for order in ([0, 1], [1, 0])
    ),
    trials=1,
    hints=[
        "Put images and labels into *one* dataset first, so that they move together.",
        "Shuffle, and then cut with `take` and `skip`. How large must the buffer be?",
        "`take` and `skip` each run the shuffle again. Pass `reshuffle_each_iteration=False`.",
    ],
)
def split_images(images, labels, valid_size):
    """A buffer that holds everything mixes even sorted data. The order never changes, so `take`
    and `skip` cut the same sequence in every pass."""
    examples = dp.Dataset.from_tensor_slices((images, labels))
    mixed = examples.shuffle(len(images), seed=42, reshuffle_each_iteration=False)
    return mixed.skip(valid_size), mixed.take(valid_size)


@split_images.mistake(
    "The two parts are cut from different orders, so validation images leak into training. A seed "
    "does not prevent that: `reshuffle_each_iteration=False` does."
)
def _(images, labels, valid_size):
    mixed = dp.Dataset.from_tensor_slices((images, labels)).shuffle(len(images), seed=42)
    return mixed.skip(valid_size), mixed.take(valid_size)


@split_images.mistake(
    "These images are sorted by class, and your parts are not fully shuffled. Shuffle before "
    "you split, with a buffer that holds all the images."
)
def _(images, labels, valid_size):
    examples = dp.Dataset.from_tensor_slices((images, labels))
    return examples.skip(valid_size), examples.take(valid_size)


@split_images.mistake("The parts are good, but swapped. Return the training set first.")
def _(images, labels, valid_size):
    return split_images(images, labels, valid_size)[::-1]


# Step 2


def _examples_to_write(rng):
    examples = dp.Dataset.from_tensor_slices(_some(rng, rng.integers(50, 70)))
    return [examples, str(rng.choice(["train", "valid", "test"])), int(rng.integers(3, 6))]


def _stored_facts(answer, examples, prefix, num_shards):
    paths = answer(examples, prefix, num_shards)
    if not isinstance(paths, list | tuple) or not all(map(os.path.isfile, paths)):
        raise Wrong("Return a list with the path of each file that you wrote.")
    shards = [list(map(dp.io.from_example, dp.TFRecordDataset(path))) for path in paths]
    rows = [row for shard in shards for row in shard]
    if (names := sorted({name for row in rows for name in row})) != ["image", "label"]:
        raise Wrong("The features have other names.", expected=["image", "label"], actual=names)
    if not isinstance(rows[0]["image"][0], bytes):
        raise Wrong("The feature `image` should be one string of bytes, but it holds numbers.")
    stored = [(row["image"][0], row["label"][0]) for row in rows]
    return {
        "files": len(paths),
        "records": len(rows),
        "bytes in an image": len(rows[0]["image"][0]),
        "each image is there, with its label": set(stored) == set(_pairs(elements(examples))),
        "the files have about the same size": max(map(len, shards)) <= 2 * min(map(len, shards)),
        "the names start with the prefix": all(str(path).startswith(prefix) for path in paths),
    }


@task(
    inputs=_examples_to_write,
    observe=_stored_facts,
    trials=2,
    hints=[
        "First turn one image and its label into a record. Then `map` that over the dataset.",
        '`dp.io.to_example({"image": image.tobytes(), "label": label})` makes the message, and '
        "its `SerializeToString()` makes the record.",
        "`dp.io.write_shards(records, prefix, num_shards)` writes the files and returns the paths.",
    ],
)
def write_images(examples, prefix, num_shards):
    """Raw bytes take one byte for each pixel, and are fast to decode. `write_shards` writes to
    the files in turn, so they get about the same number of records."""

    def to_record(image, label):
        example = dp.io.to_example({"image": image.tobytes(), "label": label})
        return example.SerializeToString()

    return dp.io.write_shards(examples.map(to_record), prefix, num_shards)


def _written_as(encode, examples, prefix, num_shards):
    messages = (dp.io.to_example({"image": encode(x), "label": y}) for x, y in examples)
    return dp.io.write_shards((each.SerializeToString() for each in messages), prefix, num_shards)


@write_images.mistake(
    "An array becomes a list of 784 numbers, which is larger and slower to parse. Store "
    "`image.tobytes()`."
)
def _(examples, prefix, num_shards):
    return _written_as(lambda image: image, examples, prefix, num_shards)


@write_images.mistake(
    "These pixels are floats, eight times the size. Store them as they are: step 5 scales them."
)
def _(examples, prefix, num_shards):
    return _written_as(lambda image: (image / 255).tobytes(), examples, prefix, num_shards)


@write_images.mistake(
    "`serialize_tensor` is a good format, but it adds a header, and the next step expects the "
    "raw pixels: `image.tobytes()`."
)
def _(examples, prefix, num_shards):
    return _written_as(dp.io.serialize_tensor, examples, prefix, num_shards)


# Step 3


def _batch_of_records(rng):
    examples = dp.Dataset.from_tensor_slices(_some(rng, rng.integers(1, 7)))
    return [next(iter(dp.TFRecordDataset(write_images(examples, "few", 1)).batch(32)))]


@task(
    inputs=_batch_of_records,
    hints=[
        "There are three steps: parse the records, decode the bytes, restore the shape.",
        'Each feature is a single value: `dp.io.FixedLenFeature([], "string")` or `"int64"`. '
        "`dp.io.parse_example` takes a batch.",
        '`dp.io.decode_raw(strings, "uint8")` gives a row of 784 for each. In `reshape`, -1 '
        "stands for the size of the batch.",
    ],
)
def parse_images(records):
    """For the parser, an image is one string. The bytes do not include a dtype or a shape, so we
    give both. The batch size is -1, because the last batch of an epoch can be short."""
    features = {
        "image": dp.io.FixedLenFeature([], "string"),
        "label": dp.io.FixedLenFeature([], "int64"),
    }
    rows = dp.io.parse_example(records, features)
    pixels = dp.io.decode_raw(rows["image"], "uint8")
    return pixels.reshape(-1, 28, 28), rows["label"]


@parse_images.mistake("Each image is still a flat row of 784. Reshape it to 28 by 28.")
def _(records):
    images, labels = parse_images(records)
    return images.reshape(-1, 784), labels


@parse_images.mistake("Not every batch has 32 records: the last is short. Use -1 in `reshape`.")
def _(records):
    images, labels = parse_images(records)
    return images.reshape(32, 28, 28), labels


@parse_images.mistake("Leave the pixels as `uint8`. In step 5 the model gets a layer for scaling.")
def _(records):
    images, labels = parse_images(records)
    return images / 255, labels


@parse_images.mistake("Each label is a list of one. The shape of a single value is `[]`.")
def _(records):
    images, labels = parse_images(records)
    return images, labels[:, None]


# Step 5


def _batches_and_new_images(rng):
    return [dp.Dataset.from_tensor_slices(_some(rng, 100)).batch(32), _some(rng, 3)[0]]


def _scaled(answer, batches, new_images):
    layer = answer(batches)
    if not isinstance(layer, dp.layers.Layer):
        raise Wrong(f"Return the layer itself. This is of type `{type(layer).__name__}`.")
    return np.asarray(layer(new_images), "float32")


@task(
    inputs=_batches_and_new_images,
    observe=_scaled,
    trials=2,
    tolerance=1e-3,
    hints=[
        "Make a `dp.layers.Normalization`, let it `adapt`, and return it.",
        "`adapt` takes the whole dataset, and ignores the labels. It returns nothing.",
        "`axis` names the axes that get statistics of their own. Here none does: `axis=None`.",
    ],
)
def pixel_scaler(batches):
    """With `axis=None` all pixels share one mean and one variance, learned in one streaming pass.
    The layer keeps them, and so treats every later image as it treated the training set."""
    scaler = dp.layers.Normalization(axis=None)
    scaler.adapt(batches)
    return scaler


def _adapted(data, axis):
    scaler = dp.layers.Normalization(axis=axis)
    scaler.adapt(data)
    return scaler


@pixel_scaler.mistake(
    "By default the last axis gets statistics of its own: here, each of the 28 columns of an "
    "image. Pass `axis=None`."
)
def _(batches):
    return _adapted(batches, axis=-1)


@pixel_scaler.mistake(
    "Each pixel has its own variance here. In a corner it is almost 0, so one bright pixel there "
    "becomes a huge number. Pass `axis=None`."
)
def _(batches):
    return _adapted(batches, axis=(1, 2))


@pixel_scaler.mistake(
    "The layer knows only the last batch, because each `adapt` starts again. Call it once, with "
    "the whole dataset."
)
def _(batches):
    return _adapted(list(batches)[-1][0], axis=None)


@pixel_scaler.mistake("The layer has learned nothing yet. Call `adapt` before you return it.")
def _(batches):
    return dp.layers.Normalization(axis=None)


# Step 7

_NEEDED = ("split_images", "write_images", "parse_images", "pixel_scaler")
_HELD_OUT = 1000  # training images that only the check sees


def _most_images(rng):
    (images, labels), _ = _fashion()
    steps = LentSteps(*_NEEDED, "streamed_images", "cached_images")
    return [steps, images[_HELD_OUT:], labels[_HELD_OUT:]]


def _must_split_its_arguments(answer, steps, images, labels):
    to_split = given_to_step("split_images", answer, steps, images, labels)[:2]
    given = _pairs(list(zip(images, labels, strict=True)))
    if not set(_pairs(list(zip(*to_split, strict=False)))) <= set(given):
        raise Wrong(
            "`split_images` got examples that your function was not given. Pass it the arguments "
            "`images` and `labels`, unchanged."
        )


def _examined(answer, steps, images, labels):
    if not is_solution(answer, "fashion_model"):
        (all_images, all_labels), (test_images, _) = _fashion()
        _must_split_its_arguments(answer, steps, all_images[:-_HELD_OUT], all_labels[:-_HELD_OUT])
        examine_model(
            lambda: answer(steps, images, labels),
            steps,
            _NEEDED,
            (all_images[:_HELD_OUT], all_labels[:_HELD_OUT]),
            test_images,
            "Is the scaler the model's `front`? If it is, look at your own validation accuracy. "
            "Train for more epochs while it rises. Lower the learning rate if it is unstable.",
        )
    return True


@task(
    inputs=_most_images,
    observe=_examined,
    trials=1,
    seconds=120,
    hints=[
        "The cells after steps 1 to 6 already contain most of the calls. Copy them in order.",
        "Write `train` and `valid` with different prefixes, and read each with "
        "`steps.cached_images(paths, steps.parse_images)`.",
        "Try `dp.training.SoftmaxRegression(10, learning_rate=0.01, front=scaler)` for 12 epochs.",
    ],
)
def fashion_model(steps, images, labels):
    """The split comes first, so the scaler and the weights learn nothing from the validation
    images. The scaler is the model's `front`, so the model takes raw images. The learning rate is
    the one with the best validation accuracy."""
    train, valid = steps.split_images(images, labels, 500)
    train_paths = steps.write_images(train, "final_train", 10)
    valid_paths = steps.write_images(valid, "final_valid", 1)
    train_set = steps.cached_images(train_paths, steps.parse_images)
    valid_set = steps.cached_images(valid_paths, steps.parse_images)

    scaler = steps.pixel_scaler(train_set)
    model = dp.training.SoftmaxRegression(10, learning_rate=0.01, front=scaler)
    model.fit(train_set, epochs=12, validation_data=valid_set, verbose=2)
    return model


@fashion_model.mistake("`fit` returns the history of the training. Return the model itself.")
def _(steps, images, labels):
    return dp.training.SoftmaxRegression(10).fit(
        dp.Dataset.from_tensors((images[:32] / 255, labels[:32])), verbose=0
    )


@fashion_model.mistake(
    "The model needs its scaler, as `front=steps.pixel_scaler(train_set)`. It will get raw "
    "images, so scaling them in the pipeline is not enough."
)
def _(steps, images, labels):
    train, _ = steps.split_images(images[:64], labels[:64], 32)
    train_set = steps.cached_images(steps.write_images(train, "train", 1), steps.parse_images)
    model = dp.training.SoftmaxRegression(10)
    model.fit(train_set.map(lambda x, y: (x / 255, y)), verbose=0)
    return model
