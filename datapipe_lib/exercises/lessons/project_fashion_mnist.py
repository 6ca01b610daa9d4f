"""The steps of `16_project_fashion_mnist`."""

import functools
import os

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, elements, task
from datapipe_lib.exercises.project import LentSteps, is_solution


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
        raise Wrong("Each element should be one `(image, label)` pair. Don't batch yet.")
    return [(image.tobytes(), int(label)) for image, label in examples]


# Step 1


def _split_facts(answer, images, labels, valid_size):
    parts = answer(images, labels, valid_size)
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise Wrong("Return two datasets: `train, valid`.")
    train, valid, valid_again = (_pairs(elements(part)) for part in [*parts, parts[1]])
    given = set(_pairs(list(zip(images, labels, strict=True))))
    train_labels = [label for _, label in train]
    return {
        "sizes of train and valid": (len(train), len(valid)),
        "each image is unchanged and has its label": given >= {*train, *valid},
        "no image is in both": not {image for image, _ in train} & {image for image, _ in valid},
        "valid is the same in each pass": set(valid) == set(valid_again),
        "valid has most classes": len({label for _, label in valid}) > 6,
        "train is mixed": np.count_nonzero(np.diff(train_labels)) > len(train) / 2,
    }


@task(
    inputs=lambda rng: [*_some(rng, 300), int(rng.integers(60, 90))],
    observe=_split_facts,
    trials=2,
    hints=[
        "Put images and labels into *one* dataset first, so that they move together.",
        "Shuffle, and then cut with `take` and `skip`. How large must the buffer be?",
        "`take` and `skip` each run the shuffle anew. Pass `reshuffle_each_iteration=False`.",
    ],
)
def split_images(images, labels, valid_size):
    """A buffer that holds everything mixes even sorted data. The order is frozen, so that `take`
    and `skip` cut the same sequence, in every pass."""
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


@split_images.mistake("These images are sorted, so your cut takes whole classes. Shuffle first.")
def _(images, labels, valid_size):
    examples = dp.Dataset.from_tensor_slices((images, labels))
    return examples.skip(valid_size), examples.take(valid_size)


@split_images.mistake("The parts are good, but swapped. Return the training set first.")
def _(images, labels, valid_size):
    return split_images(images, labels, valid_size)[::-1]


# Step 2


def _examples_to_write(rng):
    examples = dp.Dataset.from_tensor_slices(_some(rng, 20))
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
        "every file has records": all(shards),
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
    """Raw bytes take one byte for each pixel, and are quick to decode. `write_shards` deals the
    records out like cards, so that the files are equally long."""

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
    "bare pixels: `image.tobytes()`."
)
def _(examples, prefix, num_shards):
    return _written_as(dp.io.serialize_tensor, examples, prefix, num_shards)


# Step 3


def _batch_of_records(rng):
    examples = dp.Dataset.from_tensor_slices(_some(rng, rng.integers(3, 7)))
    return [next(iter(dp.TFRecordDataset(write_images(examples, "few", 1)).batch(32)))]


@task(
    inputs=_batch_of_records,
    hints=[
        "There are three moves: parse the records, decode the bytes, restore the shape.",
        'Each feature is a single value: `dp.io.FixedLenFeature([], "string")` or `"int64"`. '
        "`dp.io.parse_example` takes a batch.",
        '`dp.io.decode_raw(strings, "uint8")` gives a row of 784 for each. In `reshape`, -1 '
        "stands for the size of the batch.",
    ],
)
def parse_images(records):
    """To the parser an image is one string. The bytes know neither their dtype nor their shape, so
    we supply both, with -1 for the batch size because an epoch's last batch is short."""
    features = {
        "image": dp.io.FixedLenFeature([], "string"),
        "label": dp.io.FixedLenFeature([], "int64"),
    }
    rows = dp.io.parse_example(records, features)
    pixels = dp.io.decode_raw(rows["image"], "uint8")
    return pixels.reshape(-1, 28, 28), rows["label"]


@parse_images.mistake("Each image is still a flat row of 784. Bytes don't remember their shape.")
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


# Steps 4 and 6 are checked on records that are only numbers, since any `parse` can be passed in.

_SHARDS = 10


def _numbered_shards(rng):
    count = _SHARDS * int(rng.integers(400, 420)) + 1
    return [dp.io.write_shards((b"%d" % number for number in range(count)), "part", _SHARDS)]


def _read_twice(answer, paths):
    """Return the dataset, the numbers in each batch of two epochs, and how many were parsed."""
    parsed = []

    def parse(records):
        if np.ndim(records) != 1:
            raise Wrong("`parse` takes a batch of records, but it was given a single one.")
        parsed.extend(records)
        numbers = np.array([int(record) for record in records])
        return numbers, numbers % 10

    dataset = answer(paths, parse)
    epochs = [elements(dataset), elements(dataset)]
    if not all(isinstance(batch, tuple) for batch in epochs[0]):
        raise Wrong("Each element should be what `parse` gives: `(images, labels)`.")
    first, second = ([numbers for numbers, _ in epoch] for epoch in epochs)
    if not first or any(np.shape(batch) != (32,) for batch in first[:-1]):
        raise Wrong(
            "Every batch but the last should have 32 examples. (A `shuffle` after `batch` moves "
            "the short one, and mixes no examples.)"
        )
    count = sum(1 for _ in dp.TFRecordDataset(paths))
    if sorted(np.concatenate(second)) != list(range(count)):
        raise Wrong("One pass should give every record once, the last few too.")
    return dataset, first, second, len(parsed) / count


def _mixing_facts(dataset, first, second):
    opening = first[0]
    by_file = [opening[opening % _SHARDS == shard] for shard in range(_SHARDS)]
    return {
        "a file's records leave their order": any((np.diff(each) < 0).any() for each in by_file),
        "new batches in the second epoch": set(opening) not in map(set, second),
        "prefetches last": dataset.stage.name == "prefetch",
    }


def _streaming_facts(answer, paths):
    dataset, first, second, _ = _read_twice(answer, paths)
    stages = list(dataset.stage.walk())
    buffers = [stage.arguments["buffer_size"] for stage in stages if stage.name == "shuffle"]
    caches = any(stage.name == "cache" for stage in stages)
    is_small = not caches and all(0 < size <= 1000 for size in buffers)
    return {
        "the first batch draws on four files or more": len(set(first[0] % _SHARDS)) >= 4,
        "keeps at most 1,000 records": is_small,
    } | _mixing_facts(dataset, first, second)


@task(
    inputs=_numbered_shards,
    observe=_streaming_facts,
    trials=1,
    seconds=30,
    hints=[
        "Think of names, then records, then mixed records, then batches, then arrays.",
        "`dp.Dataset.list_files(paths).interleave(dp.TFRecordDataset, cycle_length=5)` gives the "
        "records of five files in turn.",
        "After that come `shuffle`, `batch`, `map` and `prefetch`, in this order.",
    ],
)
def streamed_images(paths, parse):
    """`list_files` and `interleave` mix far apart, and the buffer mixes nearby. Parsing comes after
    `batch`, to pay its fixed cost once for 32 records. On a local disk, reading threads would cost
    more than they gain; for a distant one, give `interleave` a `num_parallel_calls`."""
    files = dp.Dataset.list_files(paths)
    records = files.interleave(dp.TFRecordDataset, cycle_length=5)
    return records.shuffle(1000).batch(32).map(parse).prefetch(1)


def _interleaved(paths):
    return dp.Dataset.list_files(paths).interleave(dp.TFRecordDataset, cycle_length=5)


@streamed_images.mistake("Put `batch` before `map(parse)`: one call then serves 32 records.")
def _(paths, parse):
    return _interleaved(paths).shuffle(1000).map(parse).batch(32).prefetch(1)


@streamed_images.mistake(
    "The files are read one after another, so the buffer sees only a few of them at a time. Open "
    "several at once with `interleave`."
)
def _(paths, parse):
    return dp.TFRecordDataset(paths).shuffle(1000).batch(32).map(parse).prefetch(1)


@streamed_images.mistake(
    "The files take turns, but neighbours in a file stay neighbours. Shuffle the records, "
    "*before* `batch`."
)
def _(paths, parse):
    return _interleaved(paths).batch(32).map(parse).prefetch(1)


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
        "`adapt` takes the dataset as it is, and leaves the labels aside. It returns nothing.",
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
    "Each pixel has its own variance here. In a corner that is almost 0, so a faint speck becomes "
    "a huge number. Pass `axis=None`."
)
def _(batches):
    return _adapted(batches, axis=(1, 2))


@pixel_scaler.mistake(
    "The layer knows only the last batch, because each `adapt` starts afresh. Call it once, with "
    "the whole dataset."
)
def _(batches):
    return _adapted(list(batches)[-1][0], axis=None)


@pixel_scaler.mistake("The layer has learned nothing yet. Call `adapt` before you return it.")
def _(batches):
    return dp.layers.Normalization(axis=None)


# Step 6


def _caching_facts(answer, paths):
    dataset, first, second, parses = _read_twice(answer, paths)
    return {"parses of each record in two epochs": parses} | _mixing_facts(dataset, first, second)


@task(
    inputs=_numbered_shards,
    observe=_caching_facts,
    trials=1,
    seconds=30,
    hints=[
        "Reading and parsing give the same in every epoch, so they go before `cache`. Shuffling "
        "must not, so it goes after.",
        "`parse` needs batches, but the shuffle needs single examples. `unbatch` undoes a `batch`.",
        "Read, `batch`, `map`, `unbatch`, `cache`, `shuffle`, `batch`, `prefetch`.",
    ],
)
def cached_images(paths, parse):
    """The first `batch` only serves the parser, so it may be large. The cache holds single
    examples, which a buffer with room for all of them deals into new batches in every epoch. With
    such a buffer there is no need to interleave."""
    examples = dp.TFRecordDataset(paths).batch(500).map(parse).unbatch().cache()
    return examples.shuffle(5000).batch(32).prefetch(1)


@cached_images.mistake(
    "The cache holds finished batches, so every epoch gets the same ones. `unbatch` before the "
    "cache, and shuffle and batch after it."
)
def _(paths, parse):
    return _interleaved(paths).shuffle(1000).batch(32).map(parse).cache().prefetch(1)


@cached_images.mistake(
    "Every epoch still parses every record. The cache belongs after `map(parse)`."
)
def _(paths, parse):
    return dp.TFRecordDataset(paths).cache().shuffle(5000).batch(32).map(parse).prefetch(1)


# Step 7

_NEEDED = ("split_images", "write_images", "parse_images", "pixel_scaler")


def _all_the_images(rng):
    (images, labels), _ = _fashion()
    return [LentSteps(*_NEEDED, "streamed_images", "cached_images"), images, labels]


def _examined(answer, steps, images, labels):
    if is_solution(answer, "fashion_model"):
        return True
    model = answer(steps, images, labels)
    if not isinstance(model, dp.training.Model):
        raise Wrong(f"Return the model. This is of type `{type(model).__name__}`.")
    if unused := [name for name in _NEEDED if name not in steps.used]:
        raise Wrong(f"Build on the earlier steps: `steps.{unused[0]}` was never used.")
    _, test = _fashion()
    accuracy = model.evaluate(dp.Dataset.from_tensors(test))["accuracy"]
    if accuracy < 0.8:
        raise Wrong(
            "The model falls short on raw test images. Is the scaler its `front`? If so, watch "
            "the validation accuracy: train for longer while it rises, and lower the learning "
            "rate if it jumps about.",
            expected="80% or more",
            actual=f"{accuracy:.1%}",
        )
    return True


@task(
    inputs=_all_the_images,
    observe=_examined,
    trials=1,
    seconds=120,
    hints=[
        "The cells after steps 1 to 6 have made most of the calls already. Gather them in order.",
        "Write `train` and `valid` under different prefixes, and read each back with "
        "`steps.cached_images(paths, steps.parse_images)`.",
        "Try `dp.training.SoftmaxRegression(10, learning_rate=0.005, front=scaler)` for 15 epochs.",
    ],
)
def fashion_model(steps, images, labels):
    """The split comes first, so that neither the scaler nor the weights learn anything from the
    validation images. The scaler is the model's `front`, so the model takes raw images. Many
    small steps end nearer to the best weights than a few large ones, which jump about."""
    train, valid = steps.split_images(images, labels, 500)
    train_paths = steps.write_images(train, "final/train", 10)
    valid_paths = steps.write_images(valid, "final/valid", 2)
    train_set = steps.cached_images(train_paths, steps.parse_images)
    valid_set = steps.cached_images(valid_paths, steps.parse_images)

    scaler = steps.pixel_scaler(train_set)
    model = dp.training.SoftmaxRegression(10, learning_rate=0.005, front=scaler)
    model.fit(train_set, epochs=15, validation_data=valid_set, verbose=2)
    return model


@fashion_model.mistake("`fit` returns the history of the training. Return the model itself.")
def _(steps, images, labels):
    return dp.training.SoftmaxRegression(10).fit(
        dp.Dataset.from_tensors((images[:32] / 255, labels[:32])), verbose=0
    )


@fashion_model.mistake(
    "The model needs its scaler, as `front=steps.pixel_scaler(train_set)`. It is tested on raw "
    "images, so scaling them in the pipeline is not enough."
)
def _(steps, images, labels):
    train, _ = steps.split_images(images[:64], labels[:64], 32)
    train_set = steps.cached_images(steps.write_images(train, "train", 1), steps.parse_images)
    model = dp.training.SoftmaxRegression(10)
    model.fit(train_set.map(lambda x, y: (x / 255, y)), verbose=0)
    return model
