"""Steps that input tutorials take, in which the values once differed or a name was missing."""

# ruff: noqa: B023

import io

import numpy as np
from PIL import Image


def _record(tf):
    def floats(*values):
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))

    features = tf.train.Features(feature={key: floats(ord(key)) for key in "zamqbyc"})
    lists = {key: tf.train.FeatureList(feature=[floats(1.0)]) for key in "zamqbyc"}
    lists = tf.train.FeatureLists(feature_list=lists)
    return (
        tf.train.Example(features=features).SerializeToString(),
        tf.train.SequenceExample(context=features, feature_lists=lists).SerializeToString(),
    )


def _mixed(tf, dense):
    sparse, ragged = tf.io.VarLenFeature(tf.float32), tf.io.RaggedFeature(tf.float32)
    renamed = tf.io.RaggedFeature(tf.float32, value_key="c")
    return {"z": dense, "b": ragged, "A": renamed, "y": sparse, "a": dense, "m": sparse}


def order_of_parsed_keys(tf):
    record, _ = _record(tf)
    dense = tf.io.FixedLenFeature([], tf.float32)
    records, orders = tf.data.Dataset.from_tensors(record), []
    for features in (dict.fromkeys("zma", dense), _mixed(tf, dense)):
        orders += [
            tf.io.parse_single_example(record, features),
            tf.io.parse_example([record] * 2, features),
            tf.io.parse_example([record] * 64, features),
            next(iter(records.map(lambda x: tf.io.parse_single_example(x, features)).batch(1))),
        ]
    return [list(parsed) for parsed in orders]


def order_of_parsed_sequence_keys(tf):
    _, record = _record(tf)
    context = _mixed(tf, tf.io.FixedLenFeature([], tf.float32))
    lists = _mixed(tf, tf.io.FixedLenSequenceFeature([], tf.float32))
    one = tf.io.parse_single_sequence_example(record, context, lists)
    return [list(part) for part in (*one, *tf.io.parse_sequence_example([record], context, lists))]


def order_of_keys_through_stages(tf):
    rows = tf.data.Dataset.from_tensor_slices({"z": [[1], [2]], "a": [[3], [4]]})
    spec = {key: tf.TensorSpec([], tf.int32) for key in "za"}
    tf.io.write_file("a.csv", "z,y,a\n1,2,3\n")
    datasets = [
        rows,
        rows.batch(2).unbatch().shuffle(2).cache().prefetch(1),
        rows.padded_batch(2),
        rows.window(2),
        rows.map(lambda row: {"y": row["z"], "b": row["a"]}),
        tf.data.Dataset.zip({"z": rows, "a": rows}),
        tf.data.Dataset.from_generator(lambda: [{"a": 1, "z": 2}], output_signature=spec),
        tf.data.experimental.make_csv_dataset("a.csv", 1, select_columns=["a", "z"]),
    ]
    stacked = rows.map(lambda row: tf.concat(list(row.values()), 0))
    return [list(next(iter(each))) for each in datasets], stacked


def _file(kind, mode="RGB", frames=1, **options):
    pixels = (np.arange(frames * 24) ** 2 * 7 % 251).astype(np.uint8).reshape(frames, 2, 3, 4)
    pictures = [Image.fromarray(each) for each in pixels]
    if mode == "P":
        pictures = [Image.fromarray((each[..., 0] % 4).copy()).convert("P") for each in pixels]
        for picture in pictures:
            picture.putpalette([200, 10, 20, 30, 220, 40, 50, 60, 240, 90, 80, 70])
    first, *rest = [picture.convert(mode) for picture in pictures]
    more = {"save_all": True, "append_images": rest} if rest else {}
    first.save(file := io.BytesIO(), kind, **options, **more)
    return file.getvalue()


def gif_with_transparency(tf):
    one, two = (_file("GIF", "P", frames, transparency=0) for frames in (1, 2))
    cleared = _file("GIF", "P", 2, transparency=1, disposal=2)
    first = tf.io.decode_image(one, expand_animations=False)
    return [tf.io.decode_image(each) for each in (one, two, cleared)], first


def bmp_of_each_depth(tf):
    files = [_file("BMP", mode) for mode in ("P", "L", "RGB", "RGBA")]
    return [[tf.io.decode_image(file, channels) for channels in (0, 3, 4)] for file in files]


def png_of_each_kind(tf):
    files = [_file("PNG", mode) for mode in ("P", "L", "LA", "1", "RGBA")]
    files.append(_file("PNG", "P", transparency=0))
    return [[tf.io.decode_image(file, channels) for channels in (0, 1, 3, 4)] for file in files]


def webp(tf):
    files = [_file("WEBP", mode, lossless=True, exact=True) for mode in ("RGB", "RGBA")]
    still = [tf.io.decode_image(file, expand_animations=False) for file in files]
    return [tf.io.decode_image(file) for file in files], still, tf.io.decode_image(files[0], 3)


def webp_animation(tf):
    return tf.io.decode_image(_file("WEBP", "RGB", 2, lossless=True))


def numbers_as_strings(tf):
    floats, as_string = [0.5, -1234.56789, 1e-7, 1e10, np.inf, np.nan], tf.strings.as_string
    return [
        as_string([[1, -20]]),
        as_string(7, width=3, fill="0"),
        as_string([-7], width=4),
        as_string([True, False]),
        as_string(floats),
        as_string(np.array(floats)),
        as_string(floats, precision=2),
        as_string(floats, precision=1, scientific=True),
        as_string(floats, shortest=True),
        as_string(floats, precision=1, width=7, fill="0"),
        as_string(["text"]),
        tf.as_string(tf.ragged.constant([[1], [2, 3]])),
    ]


def ngrams(tf):
    words, ngrams = tf.strings.split(["a b c", "d", ""]), tf.strings.ngrams
    return [
        ngrams(["a", "b", "c"], 2),
        ngrams([["a", "b", "c"], ["d", "e", "f"]], [1, 2], separator="_"),
        ngrams(["a"], 2),
        ngrams(words, 2),
        ngrams(words, [3, 1], preserve_short_sequences=True),
        ngrams(words, 3, preserve_short_sequences=True),
        ngrams(words, 3, pad_values=("<", ">")),
        ngrams(words, [2, 4], pad_values="#", padding_width=1),
        ngrams(words, 2, pad_values="#", padding_width=3),
        ngrams(words, 5, pad_values="#", padding_width=1, preserve_short_sequences=True),
    ]


def substr_by_characters_with_a_negative_length(tf):
    return [tf.strings.substr("héllo", 1, -1, unit=unit) for unit in ("BYTE", "UTF8_CHAR")]


def py_function_as_a_decorator(tf):
    @tf.py_function(Tout=tf.float32)
    def scaled(x, factor=2.0):
        return x.numpy() * factor

    @tf.numpy_function(Tout=[tf.int64, tf.int64])
    def halves(x):
        return x // 2, x % 2

    numbers = tf.data.Dataset.range(3)
    return scaled(tf.constant(1.5)), scaled(1.0, 3.0), numbers.map(halves)


def py_function_with_one_dtype_and_a_list(tf):
    numbers = tf.data.Dataset.range(2)
    return numbers.map(lambda x: tf.py_function(lambda v: [v, v + 5], [x], tf.int64))


def value_types(tf):
    sparse = tf.SparseTensor([[0, 0]], [1], [3, 4])
    specs = [
        tf.data.Dataset.from_tensors(each).element_spec
        for each in (sparse, tf.ragged.constant([[1], []]), [1])
    ]
    kinds = (tf.SparseTensor, tf.RaggedTensor, tf.Tensor)
    return [spec.value_type is kind for spec, kind in zip(specs, kinds, strict=True)]


def element_spec_after_map(tf):
    images = tf.data.Dataset.from_tensor_slices((np.zeros((10, 4, 4, 1), np.uint8), range(10)))
    resized = images.shuffle(10).map(lambda x, y: (tf.image.resize(x, [2, 3]), {"y": y}))
    words = tf.data.Dataset.from_tensor_slices(["a b", "c", "d e f"]).map(tf.strings.split)
    datasets = [
        resized,
        resized.batch(5).prefetch(1),
        resized.batch(5, drop_remainder=True),
        resized.repeat().batch(4).unbatch(),
        images.batch(5).map(lambda x, y: (tf.cast(x, tf.float32), tf.reduce_sum(y))),
        words,
        words.padded_batch(2),
        tf.data.Dataset.zip((images, words)),
        tf.data.Dataset.range(9).window(3).flat_map(lambda window: window),
    ]
    return [str(each.element_spec) for each in datasets]


def resize_images_of_tensorflow_1(tf):
    image = (np.arange(12) ** 2).reshape(3, 4, 1)
    resize = tf.compat.v1.image.resize_images
    return [
        resize(image, size, method, align_corners)
        for size in ([2, 3], [5, 7], [1, 1])
        for method in (0, 1)
        for align_corners in (False, True)
    ]


def random_ops_in_a_graph_draw_on_each_run(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session() as sess:
        draws = [tf.random.uniform([4]), tf.compat.v1.random.normal([4])]
        return [bool((sess.run(each) != sess.run(each)).any()) for each in draws]


def list_as_an_index_has_one_item_for_each_axis(tf):
    return tf.constant([[1, 2], [3, 4]])[[0, 1]]


def label_from_a_path(tf):
    names = np.array(["cat", "dog"])
    paths = tf.data.Dataset.from_tensor_slices(["data/dog/1.png", "data/cat/2.png"])
    return paths.map(lambda path: tf.argmax(tf.strings.split(path, "/")[-2] == names))


def counting_classes(tf):
    def count(totals, labels):
        totals["ones"] += tf.reduce_sum(tf.cast(labels == 1, tf.int32))
        return totals

    labels = tf.data.Dataset.from_tensor_slices([0, 1, 1]).batch(2)
    return labels.reduce(initial_state={"ones": 0}, reduce_func=count)


def examples_written_from_tensors(tf):
    def serialized(flag, text, size):
        if isinstance(text, type(tf.constant(0))):
            text = text.numpy()
        feature = {
            "flag": tf.train.Feature(int64_list=tf.train.Int64List(value=[flag])),
            "text": tf.train.Feature(bytes_list=tf.train.BytesList(value=[text])),
            "size": tf.train.Feature(float_list=tf.train.FloatList(value=[size])),
        }
        return tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString()

    rows = tf.data.Dataset.from_tensor_slices(([0, 1], [b"a", b"b"], np.array([0.5, 2.0])))
    records = rows.map(lambda *row: tf.reshape(tf.py_function(serialized, row, tf.string), ()))
    tf.data.experimental.TFRecordWriter("a.tfrecord").write(records)
    kinds = {"flag": tf.int64, "text": tf.string, "size": tf.float32}
    features = {key: tf.io.FixedLenFeature([], kind) for key, kind in kinds.items()}
    return tf.data.TFRecordDataset("a.tfrecord").map(
        lambda record: tf.io.parse_single_example(record, features)
    )


def _jpeg(mode="RGB", **options):
    file, pixels = io.BytesIO(), np.random.default_rng(0).integers(0, 256, (9, 11, 3), np.uint8)
    Image.fromarray(pixels).convert(mode).save(file, "JPEG", **options)
    return file.getvalue()


def pixels_of_a_jpeg(tf):
    files = [_jpeg(quality=100), _jpeg(subsampling=0), _jpeg(progressive=True), _jpeg("L")]
    return [tf.io.decode_image(file, channels) for file in files for channels in (0, 1)]


def pixels_of_a_jpeg_by_each_method(tf):
    methods = ["", "INTEGER_FAST", "INTEGER_ACCURATE"]
    return [tf.io.decode_jpeg(_jpeg(), n, dct_method=each) for each in methods for n in (1, 3)]


def resizing_that_skips_most_rows(tf):
    images = np.random.default_rng(0).integers(0, 256, (2, 41, 7, 2), np.uint8)
    return tf.image.resize(images, [3, 9]), tf.image.resize(images[0], [20, 2])
