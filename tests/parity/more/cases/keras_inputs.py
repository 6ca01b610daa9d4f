"""Keras's models, image layers and readers of class folders."""

import os

import numpy as np


def _image(*shape, dtype=np.uint8):
    return (np.arange(np.prod(shape)) ** 2 * 7 % 251 + 1).reshape(shape).astype(dtype)


def input_of_shape_one_takes_flat_columns(tf):
    a, b = tf.keras.Input((1,)), tf.keras.Input((1,))
    model = tf.keras.Model([a, b], tf.keras.layers.Concatenate()([a, b]))
    return model([np.array([1.0, 2, 3]), np.array([4.0, 5, 6])])


def input_of_no_axes_takes_a_column(tf):
    x = tf.keras.Input(())
    return tf.keras.Model(x, x * 2)(np.array([[1.0], [2.0]]))


def input_of_another_rank_raises(tf):
    x = tf.keras.Input((2, 2))
    return tf.keras.Model(x, x * 2)(np.array([1.0, 2.0]))


def input_of_another_width_raises(tf):
    x = tf.keras.Input((2,))
    return tf.keras.Model(x, x * 2)(np.ones((2, 3)))


def arithmetic_on_inputs(tf):
    x, y = tf.keras.Input((2,)), tf.keras.Input((2,), dtype="int32")
    outputs = [2 * x + 1, (1 - x) / x**2, -x, abs(x) % 2, x > 1, x[:, 0], x * y, y / 2, y // 2]
    outputs += [y * 0.5, x - np.array([1.0, 2.0], np.float32)]
    return tf.keras.Model([x, y], outputs)([np.array([[1.0, 3.0]]), np.array([[3, 4]])])


def shapes_and_dtypes_of_symbolic_tensors(tf):
    layers = tf.keras.layers
    x, text = tf.keras.Input((3,)), tf.keras.Input((1,), dtype=tf.string)
    image = tf.keras.Input((None, None, 3), batch_size=4)
    ids = layers.StringLookup(vocabulary=["a", "b"])(text)
    nodes = [x, text, image, x * 2, layers.Concatenate()([x, x]), ids, layers.Resizing(5, 6)(image)]
    nodes += [layers.CategoryEncoding(num_tokens=3)(ids), layers.Embedding(3, 2)(ids)]
    return [(node.shape, node.dtype) for node in nodes]


def table_of_mixed_columns(tf):
    layers = tf.keras.layers
    table = {"sex": np.array(["m", "f", "f"]), "fare": np.array([7, 70, 8]), "age": np.ones(3)}
    inputs = {
        name: tf.keras.Input((1,), name=name, dtype=tf.string if name == "sex" else tf.float32)
        for name in table
    }
    numeric = [each for each in inputs.values() if each.dtype == tf.float32]
    normalization = layers.Normalization()
    normalization.adapt(np.array([[1.0, 2.0], [3.0, 6.0]]))
    lookup = layers.StringLookup(vocabulary=np.unique(table["sex"]))
    encoded = layers.CategoryEncoding(num_tokens=lookup.vocabulary_size())(lookup(inputs["sex"]))
    joined = layers.Concatenate()([normalization(layers.Concatenate()(numeric)), encoded])
    model = tf.keras.Model(inputs, joined)
    table["sex"] = table["sex"].astype(object)
    batches = tf.data.Dataset.from_tensor_slices(table).batch(2)
    return model({name: tf.constant(values) for name, values in table.items()}), batches.map(model)


def dict_of_inputs_takes_a_list_in_sorted_order(tf):
    inputs = {"a": tf.keras.Input((1,)), "b": tf.keras.Input((1,))}
    return tf.keras.Model(inputs, inputs["a"] - inputs["b"])([np.ones((1, 1)), np.zeros((1, 1))])


def sequential_casts_to_float(tf):
    layers, pixels = tf.keras.layers, _image(1, 3, 3, 1)
    firsts = [layers.Resizing(2, 2), layers.Flatten(), layers.Reshape((9,))]
    firsts += [layers.Lambda(lambda x: x * 2), layers.IntegerLookup(vocabulary=[1, 8])]
    firsts += [layers.Hashing(5), layers.Discretization([9.0])]
    return [tf.keras.Sequential([layer])(pixels) for layer in firsts]


def resizing_alone_or_in_a_pipeline_rounds(tf):
    layers, pixels = tf.keras.layers, _image(1, 3, 3, 1)
    return layers.Resizing(2, 2)(pixels), layers.Pipeline([layers.Resizing(2, 2)])(pixels)


def sequential_follows_its_input(tf):
    layers = tf.keras.layers
    typed = [tf.keras.Input((3, 3, 1), dtype="uint8"), layers.Resizing(2, 2)]
    column = [layers.InputLayer(shape=(1,)), layers.Rescaling(2.0)]
    return (
        tf.keras.Sequential(typed)(_image(1, 3, 3, 1)),
        tf.keras.Sequential(column)(np.array([1.0, 2.0])),
    )


def _with_each_fill(make):
    modes = ("reflect", "wrap", "nearest", "constant")
    options = [{"fill_mode": mode, "fill_value": 9.0} for mode in modes]
    results = [make(**each)(_image(3, 4, 1)) for each in [*options, {"interpolation": "nearest"}]]
    return [np.round(result.numpy(), 2) for result in results]


def random_zoom(tf):
    zoom = tf.keras.layers.RandomZoom
    return (
        _with_each_fill(lambda **options: zoom((0.75, 0.75), **options)),
        zoom((-0.5, -0.5), (0.25, 0.25))(_image(2, 3, 3, 1)),
    )


def random_translation(tf):
    translation = tf.keras.layers.RandomTranslation
    return _with_each_fill(lambda **options: translation((0.25, 0.25), (-0.6, -0.6), **options))


def random_rotation(tf):
    rotation = tf.keras.layers.RandomRotation
    return _with_each_fill(lambda **options: rotation((0.1, 0.1), **options))


def random_crop(tf):
    crop = tf.keras.layers.RandomCrop
    places = crop(2, 2)(np.tile(_image(1, 9, 9, 1), (8, 1, 1, 1))).numpy()
    cut = [crop(*size)(_image(4, 6, 1)) for size in [(4, 2), (8, 8), (4, 6), (2, 8)]]
    return places.shape, len(np.unique(places, axis=0)), cut


def random_brightness(tf):
    brightness = tf.keras.layers.RandomBrightness
    unit = brightness((-0.25, -0.25), value_range=(0, 1))
    return brightness((0.5, 0.5))(_image(2, 3, 1, dtype=np.float32)), unit(_image(2, 3, 1) / 255)


def random_contrast(tf):
    contrast = tf.keras.layers.RandomContrast
    pairs = np.tile(np.float32([[[[100], [120]]]]), (2000, 1, 1, 1))
    ratios = [np.ptp(contrast(each)(pairs).numpy(), axis=2) / 20 for each in (0.5, (0.2, 0.4))]
    return (
        contrast((-0.5, 0.5))(_image(2, 2, 3, 2, dtype=np.float32)),
        [(round(float(each.min()), 1), round(float(each.max()), 1)) for each in ratios],
    )


def random_layers_outside_training(tf):
    layers = tf.keras.layers
    made = [layers.RandomZoom(0.5), layers.RandomTranslation(0.5, 0.5), layers.RandomCrop(2, 2)]
    made += [layers.RandomBrightness(0.5), layers.RandomContrast(0.5)]
    return [layer(_image(3, 4, 1, dtype=np.float32), training=False) for layer in made]


def training_given_to_a_layer_of_a_model_stays(tf):
    x, turn = tf.keras.Input((3, 3, 1)), tf.keras.layers.RandomRotation((0.25, 0.25))
    models = {flag: tf.keras.Model([x], [turn(x, training=flag)]) for flag in (False, True)}
    return [np.round(m(_image(1, 3, 3, 1), training=not flag)) for flag, m in models.items()]


def _folders(tf, ending, classes=("dog", "cat", "Yak")):
    number = 0
    for name in (*classes, ".hidden"):
        for file in ("b", "a", "10", "9", "deeper/c", "C"):
            number += 1
            picture = tf.io.encode_png(_image(2 + number % 2, 5, 3) // 2 + number)
            contents = picture if ending == "png" else f"text {number}"
            tf.io.write_file(f"data/{name}/{file}.{ending}", contents)
        tf.io.write_file(f"data/{name}/notes.md", "not an example")
    return "data"


def _relative(paths):
    return [path.replace(os.sep, "/") for path in paths]


def images_are_split_and_shuffled(tf):
    folder, read = _folders(tf, "png"), tf.keras.utils.image_dataset_from_directory
    options = {"validation_split": 0.25, "seed": 123, "image_size": (1, 2), "batch_size": 4}
    parts = [read(folder, subset=subset, **options) for subset in ("training", "validation")]
    parts += read(folder, subset="both", **options)
    return [
        (
            part,
            part,
            part.class_names,
            _relative(part.file_paths),
            len(part),
            str(part.element_spec),
        )
        for part in parts
    ]


def images_with_other_options(tf):
    folder, read = _folders(tf, "png"), tf.keras.utils.image_dataset_from_directory
    return [
        read(folder, image_size=(2, 2), **{"seed": 1, "batch_size": None, **options}).take(2)
        for options in (
            {"label_mode": "categorical", "shuffle": False},
            {"label_mode": "binary", "class_names": ["dog", "cat"], "color_mode": "grayscale"},
            {"labels": None, "color_mode": "rgba"},
            {"label_mode": None, "interpolation": "nearest"},
            {"labels": list(range(24)), "crop_to_aspect_ratio": True},
            {"pad_to_aspect_ratio": True},
        )
    ]


def texts_are_split_and_shuffled(tf):
    folder, read = _folders(tf, "txt", ("pos", "neg")), tf.keras.utils.text_dataset_from_directory
    train, validation = read(folder, batch_size=1, validation_split=0.2, subset="both", seed=42)
    cut = read(folder, label_mode="binary", max_length=3, shuffle=False)
    return train, train, validation, train.class_names, cut


def split_without_a_seed_raises(tf):
    read = tf.keras.utils.text_dataset_from_directory
    return read(_folders(tf, "txt"), validation_split=0.2, subset="training")


def folder_without_images_raises(tf):
    return tf.keras.utils.image_dataset_from_directory(_folders(tf, "txt"))


def binary_labels_for_three_classes_raises(tf):
    return tf.keras.utils.text_dataset_from_directory(_folders(tf, "txt"), label_mode="binary")


def image_data_generator(tf):
    generator = tf.keras.preprocessing.image.ImageDataGenerator(rescale=1 / 255)
    tf.io.gfile.rmtree(_folders(tf, "png") + "/.hidden")
    flow = generator.flow_from_directory("data", (2, 3), batch_size=16, shuffle=False)
    return [next(flow) for _ in range(3)], flow.class_indices, len(flow), flow.samples
