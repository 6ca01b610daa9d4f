import numpy as np

import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices


def split_with_numpy(images, labels, valid_size):
    order = np.random.default_rng(7).permutation(len(images))
    parts = order[valid_size:], order[:valid_size]
    return [slices((images[rows], labels[rows])) for rows in parts]


def valid_at_the_end(images, labels, valid_size, buffer=10_000):
    mixed = slices((images, labels)).shuffle(buffer, reshuffle_each_iteration=False)
    size = len(images) - valid_size
    return mixed.take(size).shuffle(buffer), mixed.skip(size)


def relies_on_a_cache(images, labels, valid_size):
    mixed = slices((images, labels)).shuffle(len(images)).cache()
    return mixed.skip(valid_size).shuffle(len(images)), mixed.take(valid_size)


def shuffles_after_the_split(images, labels, valid_size):
    examples = slices((images, labels))
    return examples.skip(valid_size).shuffle(5000), examples.take(valid_size).shuffle(5000)


def record_of(image, label):
    return dp.io.to_example({"image": image.tobytes(), "label": label}).SerializeToString()


def write_one_shard_at_a_time(examples, prefix, num_shards, compression=None):
    paths = [f"{prefix}_{shard}.tfrecord" for shard in range(num_shards)]
    for shard, path in enumerate(paths):
        with dp.io.TFRecordWriter(path, compression) as writer:
            for image, label in examples.shard(num_shards, shard):
                writer.write(record_of(image, label))
    return paths


def parse_each(records):
    rows = [dp.io.from_example(record) for record in records]
    images = [np.frombuffer(row["image"][0], np.uint8).reshape(28, 28) for row in rows]
    return np.stack(images), np.array([row["label"][0] for row in rows], np.int64)


def parse_joined(records):
    features = {
        "image": dp.io.FixedLenFeature([1], "string"),
        "label": dp.io.FixedLenFeature([1], "int64"),
    }
    rows = dp.io.parse_example(records, features)
    pixels = np.frombuffer(b"".join(rows["image"][:, 0]), np.uint8)
    return pixels.reshape(len(records), 28, 28), rows["label"][:, 0]


def scaler_of(pixels):
    return dp.layers.Normalization(axis=None, mean=pixels.mean(), variance=pixels.var())


def adapted_to_images(batches):
    scaler = dp.layers.Normalization(None)
    scaler.adapt(batches.map(lambda images, labels: images))
    return scaler


def through_files(steps, examples, prefix):
    return steps.cached_images(steps.write_images(examples, prefix, 2), steps.parse_images)


def network(steps, images, labels):
    train, valid = steps.split_images(images, labels, 200)
    train_set = through_files(steps, train, "train")
    model = dp.training.NeuralNetwork(10, 0.03, front=steps.pixel_scaler(train_set))
    model.fit(train_set.repeat(), 4, 200, valid.batch(100), verbose=0)
    return model


def trains_on_validation_too_at_the_end(steps, images, labels):
    train, valid = steps.split_images(images, labels, 1000)
    train_set = through_files(steps, train, "train")
    model = dp.training.SoftmaxRegression(10, 0.01, front=steps.pixel_scaler(train_set))
    model.fit(train_set, validation_data=valid.batch(100), verbose=0)
    model.fit(slices((images, labels)).shuffle(5000).batch(32), epochs=10, verbose=0)
    return model


def briefly_trained(steps, images, labels, validation):
    train, valid = steps.split_images(images[:300], labels[:300], 50)
    train_set = through_files(steps, train, "train")
    model = dp.training.SoftmaxRegression(10, 0.01, front=steps.pixel_scaler(train_set))
    model.fit(train_set, validation_data=validation(train, valid).batch(50), verbose=0)
    return model


def with_other_images(part):
    def answer(steps, images, labels):
        other = dp.catalog.load_arrays("fashion_mnist")[part]
        return briefly_trained(steps, *other, lambda train, valid: valid)

    return answer


def validates_on_the_test_set(*given):
    _, test = dp.catalog.load_arrays("fashion_mnist")
    return briefly_trained(*given, lambda train, valid: slices(test))


RIGHT = {
    "split_images": [split_with_numpy, valid_at_the_end],
    "write_images": [
        write_one_shard_at_a_time,
        lambda examples, *rest: dp.io.write_shards([record_of(*e) for e in examples], *rest),
    ],
    "parse_images": [parse_each, parse_joined],
    "pixel_scaler": [
        adapted_to_images,
        lambda batches: scaler_of(np.concatenate([images for images, _ in batches])),
    ],
    "fashion_model": [network, trains_on_validation_too_at_the_end],
}
WRONG = {
    "split_images": [
        (relies_on_a_cache, "in both parts"),
        (lambda *given: valid_at_the_end(*given, buffer=1000), "holds all the images"),
        (shuffles_after_the_split, "Shuffle before"),
    ],
    "write_images": [
        lambda *given: write_one_shard_at_a_time(*given, compression="GZIP"),
        lambda examples, *rest: write_one_shard_at_a_time(examples.take(32), *rest),
    ],
    "parse_images": [lambda records: (parse_each(records)[0].mT, parse_each(records)[1])],
    "pixel_scaler": [lambda batches: adapted_to_images(batches.take(1))],
    "fashion_model": [
        (with_other_images(0), "was not given"),
        (with_other_images(1), "was not given"),
        (validates_on_the_test_set, "was not given"),
        (lambda *given: briefly_trained(*given, lambda train, valid: train), "shares no example"),
        (lambda *given: briefly_trained(*given, lambda train, valid: valid), "too low"),
    ],
}
EQUIVALENT = {
    "fashion_model": dict.fromkeys(
        [
            "500 -> 250",
            "10 -> 5",
            "learning_rate=0.01 -> learning_rate=0.005",
            "epochs=12 -> epochs=6",
        ],
        "The task leaves this setting free, and the model still reaches the goal.",
    )
}
