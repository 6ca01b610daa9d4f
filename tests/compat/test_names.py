"""Every name that the popular tutorials and the book's chapter use is there, and works."""

import importlib
import subprocess
import sys
import zipfile
from operator import attrgetter

import cloudpickle
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp
from datapipe_lib import compat
from datapipe_lib.compat import tf, tf1

TF1 = {
    "": "Session disable_v2_behavior enable_eager_execution global_variables_initializer "
    "local_variables_initializer Operation.run placeholder gfile.Glob ReaderBase TextLineReader "
    "TextLineReader.read TextLineReader.read_up_to TFRecordReader FixedLengthRecordReader "
    "decode_csv decode_raw parse_single_example",
    "data.": "make_one_shot_iterator make_initializable_iterator Iterator.from_structure "
    "Iterator.from_string_handle Dataset.range",
    "train.": "string_input_producer start_queue_runners batch shuffle_batch match_filenames_once",
}
TF2 = {
    "": "__version__ constant reshape stack group int32 int64 uint8 float32 float64 string range "
    "cast sqrt reduce_sum reduce_mean one_hot transpose shape function math.count_nonzero "
    "math.sqrt random.set_seed image.rot90 sparse.to_dense SparseTensor.values "
    "RaggedTensor.from_sparse errors.OutOfRangeError errors.InvalidArgumentError "
    "lookup.KeyValueTensorInitializer lookup.StaticVocabularyTable.lookup",
    "data.": "TextLineDataset TFRecordDataset FixedLengthRecordDataset AUTOTUNE Iterator "
    "experimental.AUTOTUNE experimental.CsvDataset experimental.SqlDataset",
    "data.Dataset.": "from_tensor_slices range from_tensors from_generator list_files concatenate "
    "map shuffle prefetch batch take skip repeat zip filter cache enumerate as_numpy_iterator "
    "unbatch interleave",
    "train.": "Coordinator.should_stop Coordinator.request_stop Coordinator.join Example Features "
    "Feature BytesList Int64List FloatList SequenceExample FeatureLists FeatureList",
    "io.": "decode_csv TFRecordWriter TFRecordOptions FixedLenFeature VarLenFeature parse_example "
    "parse_single_example parse_single_sequence_example parse_sequence_example serialize_tensor "
    "parse_tensor serialize_sparse encode_jpeg decode_jpeg decode_image decode_proto",
    "strings.": "substr lower regex_replace split",
    "keras.": "datasets.mnist.load_data datasets.fashion_mnist.load_data utils.get_file "
    "backend.epsilon backend.clear_session Sequential",
    "keras.layers.": "Layer Normalization Discretization TextVectorization PreprocessingStage "
    "CategoryEncoding StringLookup IntegerLookup Hashing CenterCrop Embedding Lambda Flatten "
    "InputLayer Input concatenate",
}
OTHERS = {
    "tfds.": "load builder show_examples list_builders core.DatasetInfo features.FeaturesDict "
    "features.Image features.ClassLabel",
    "tft.": "scale_to_z_score mean compute_and_apply_vocabulary",
    "keras.": "layers.Layer utils.get_file",
}
NAMES = [
    root + prefix + name
    for root, table in [
        *((root, table) for root in ["tf.", "tf.compat.v1.", "tf1."] for table in [TF1, TF2]),
        ("", OTHERS),
    ]
    for prefix, names in table.items()
    for name in names.split()
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(dataset):
    return [np.asarray(element).tolist() for element in dataset.as_numpy_iterator()]


def test_every_listed_name_resolves():
    assert all(attrgetter(name)(compat) is not None for name in NAMES)


@pytest.mark.parametrize("where", ["tf", "tf1", "tf.data", "tf1.data", "tf.io", "tf.train"])
def test_every_name_that_dir_lists_resolves(where):
    namespace = attrgetter(where)(compat)
    assert [name for name in dir(namespace) if not hasattr(namespace, name)] == []


def test_every_dataset_member_has_a_docstring():
    names = [name for name in dir(tf.data.Dataset) if not name.startswith("_")]
    assert "map" in names and all(getattr(tf.data.Dataset, name).__doc__ for name in names)


def test_sources():
    data = tf.data.Dataset
    frame = pd.DataFrame({"name": ["a"], "age": [3]})
    assert next(data.from_tensor_slices(dict(frame)).as_numpy_iterator()) == {
        "name": b"a",
        "age": 3,
    }
    assert values(data.from_tensor_slices(np.array(["a"], object))) == [b"a"]
    assert values(data.concatenate(data.range(1), data.range(2))) == [0, 0, 1]
    assert values(data.zip((data.from_tensors(7), data.from_tensor_slices(tf.range(2))))) == [
        [7, 0]
    ]
    counted = data.from_generator(range, args=[2], output_types=tf.int32, output_shapes=())
    assert isinstance(counted, data) and values(counted) == [0, 1] and "generator" in repr(counted)


def test_a_chain_with_keywords():
    dataset = tf.data.Dataset.range(6).map(lambda x: x * 2, num_parallel_calls=tf.data.AUTOTUNE)
    dataset = dataset.filter(lambda x: x > 0).cache().shuffle(buffer_size=1, seed=1).repeat(None)
    dataset = dataset.batch(2).unbatch().skip(1).take(2).enumerate()
    assert values(dataset.prefetch(buffer_size=tf.data.experimental.AUTOTUNE)) == [[0, 4], [1, 6]]


def test_files():
    tf.io.write_file("a.csv", "1,x\n2,y\n")
    files = tf.data.Dataset.list_files(["a.csv"], seed=42)
    lines = files.interleave(tf.data.TextLineDataset, cycle_length=2, num_parallel_calls=None)
    options = {"compression_type": "", "buffer_size": 100, "num_parallel_reads": 2}
    assert values(lines) == values(tf.data.TextLineDataset(files, **options)) == [b"1,x", b"2,y"]
    fixed = tf.data.FixedLengthRecordDataset("a.csv", 3, header_bytes=4, footer_bytes=1, **options)
    assert values(fixed) == [b"2,y"] and isinstance(fixed, tf.data.FixedLengthRecordDataset)
    rows = tf.data.experimental.CsvDataset("a.csv", [tf.int32, tf.string])
    assert list(rows.as_numpy_iterator()) == [(1, b"x"), (2, b"y")]
    open("empty.db", "wb").close()
    rows = tf.data.experimental.SqlDataset("sqlite", "empty.db", "SELECT 5", (tf.int32,))
    assert values(rows) == [[5]]
    defaults = [0, np.nan, tf.constant(np.nan, dtype=tf.float64), "Hello", tf.constant([])]
    fields = tf.io.decode_csv(",,,,5", record_defaults=defaults)
    assert [each.dtype for each in fields] == [np.int32, np.float32, np.float64, tf.string, "f4"]
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.decode_csv(",,,,", defaults)


def test_records():
    train = importlib.import_module("datapipe_lib.compat.tf.train")
    jpeg = tf.io.encode_jpeg(np.zeros((4, 6, 3), np.uint8))
    feature = {
        "photo": train.Feature(bytes_list=train.BytesList(value=[jpeg.numpy()])),
        "words": train.Feature(bytes_list=train.BytesList(value=np.array([b"a", b"b"]))),
        "label": train.Feature(int64_list=train.Int64List(value=[tf.constant(7)])),
        "share": train.Feature(float_list=train.FloatList(value=[tf.constant(0.5)])),
    }
    example = train.Example(features=train.Features(feature=feature))
    assert 'key: "label"' in str(example)
    with tf.io.TFRecordWriter("a", tf.io.TFRecordOptions(compression_type="GZIP")) as writer:
        writer.write(tf.constant(example.SerializeToString()))
    records = tf.data.TFRecordDataset(["a"], compression_type="GZIP", buffer_size=9)
    wanted = {
        "photo": tf.io.FixedLenFeature([], tf.string),
        "words": tf.io.VarLenFeature(tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
        "age": tf.io.FixedLenFeature([], tf.int64, default_value=tf.constant(3, tf.int64)),
    }
    one = tf.io.parse_single_example(next(iter(records)), wanted)
    assert (one["label"], one["age"]) == (7, 3)
    assert tf.io.decode_jpeg(one["photo"]).shape == tf.io.decode_image(jpeg).shape == (4, 6, 3)
    words = tf.io.parse_example(next(iter(records.batch(2))), wanted)["words"]
    assert tf.sparse.to_dense(words, default_value=b"").numpy().tolist() == [[b"a", b"b"]]
    assert words.values.shape == (2,) and tf.io.serialize_sparse(words).shape == (3,)
    assert tf.io.parse_tensor(tf.io.serialize_tensor(tf.constant(1.5)), out_type=tf.float32) == 1.5

    steps = train.FeatureLists(feature_list={"w": train.FeatureList(feature=[feature["words"]])})
    data = train.SequenceExample(context=example.features, feature_lists=steps).SerializeToString()
    described = {"label": wanted["label"]}, {"w": wanted["words"]}
    _, lists = tf.io.parse_single_sequence_example(data, *described)
    assert tf.RaggedTensor.from_sparse(lists["w"]).to_list() == [[b"a", b"b"]]
    assert tf.io.parse_sequence_example([data], *described)[0]["label"].shape == (1,)
    decoded = tf.io.decode_proto(
        bytes=train.Int64List(value=[4]).SerializeToString(),
        message_type="tensorflow.Int64List",
        field_names=["value"],
        output_types=[tf.int64],
        descriptor_source="local://",
    )
    assert decoded.values[0].numpy().tolist() == [4]


def test_tensors():
    x = tf.reshape(tf.range(4, dtype=tf.float32), shape=[2, 2])
    assert ((x + np.ones(2) - 1) * 4 / 2 % 4 > 1).numpy().tolist() == [[False, True]] * 2
    assert ["no", "yes"][tf.cast(tf.transpose(x)[..., :1][1, 0], tf.int32)] == "yes"
    assert [str(n) for n in tf.shape(x)] == ["tf.Tensor(2, shape=(), dtype=int32)"] * 2
    assert plt.imshow(tf.image.rot90(x[..., tf.newaxis])[..., 0]).get_array()[0].tolist() == [1, 3]
    plt.close()

    @tf.function
    def spread(rows):
        return tf.sqrt(tf.reduce_mean(tf.reduce_sum(rows, axis=1), axis=0) + 1)

    assert spread(x) == 2 and tf.__version__ >= "2.0"


def test_text_and_tables():
    text = tf.strings.regex_replace(tf.strings.lower(tf.strings.substr(["A, b c"], 0, 4)), ",", "")
    words = tf.strings.split(text).to_tensor(shape=(None, 3), default_value=b"<pad>")
    known = tf.lookup.KeyValueTensorInitializer(["<pad>", "a"], tf.range(2, dtype=tf.int64))
    ids = tf.lookup.StaticVocabularyTable(known, 1).lookup(words)
    assert ids.numpy().tolist() == [[1, 2, 0]]
    assert tf.math.count_nonzero(tf.one_hot(ids, depth=3), axis=1, keepdims=True).shape == (1, 1, 3)


def test_layers():
    layers = tf.keras.layers
    ages = np.array([[10.0], [30.0]])
    normal, bins = layers.Normalization(input_shape=[1]), layers.Discretization(num_bins=2)
    normal.adapt(tf.data.Dataset.from_tensors(ages))
    bins.adapt(tf.constant(ages))
    both = layers.concatenate([normal(ages), tf.cast(bins(ages), tf.float32)])
    np.testing.assert_allclose(both[:, 0], [-1, 1])
    counts = layers.CategoryEncoding(num_tokens=2, output_mode="count")
    assert counts([[1, 1]]).numpy().tolist() == [[0, 2]]
    numbers = layers.IntegerLookup()
    numbers.adapt([5])
    assert numbers([5, 6]).numpy().tolist() == [1, 0]
    cities = layers.StringLookup(num_oov_indices=2, output_mode="one_hot")
    cities.adapt(["Oslo"])
    assert cities([["Oslo"]]).shape == (1, cities.vocabulary_size()) == (1, 3)
    assert layers.Hashing(num_bins=1)(["a"]) == 0
    assert layers.CenterCrop(height=1, width=2)(np.zeros((1, 3, 3, 1))).shape == (1, 1, 2, 1)
    words = layers.TextVectorization(max_tokens=5, output_mode="int", ragged=True)
    words.adapt(["to be", "to"])
    assert words(["be to"]).to_list() == [[3, 2]] and words.get_vocabulary()[2] == "to"
    chain = tf.keras.Sequential(
        [
            layers.InputLayer(input_shape=[2], dtype=tf.int32),
            layers.Embedding(input_dim=3, output_dim=4, mask_zero=True),
            layers.Lambda(lambda x: x * 0),
            layers.Flatten(),
        ]
    )
    assert chain(np.array([[1, 2]])).numpy().tolist() == [[0] * 8]
    assert layers.Input(shape=[], dtype=tf.string, name="city").name == "city"
    assert layers.PreprocessingStage([normal])(ages).shape == (2, 1)

    class Shift(layers.Layer):
        def adapt(self, sample):
            self.mean = np.mean(sample)

        def call(self, inputs):
            return inputs - self.mean + tf.keras.backend.epsilon()

    shift = Shift(dtype=tf.float32, input_shape=[1])
    shift.adapt(ages)
    tf.keras.backend.clear_session()
    np.testing.assert_allclose(shift(ages), [[-10], [10]])


def test_named_datasets(tmp_path):
    tfds = compat.tfds
    for source in (tf.keras.datasets.mnist, tf.keras.datasets.fashion_mnist):
        assert source.load_data()[0][0].shape[1:] == (28, 28)
    dataset, info = tfds.load(name="mnist", split="train", with_info=True, download=False)
    assert info.features["label"].names[7] == "7" and "ClassLabel" in str(info)
    assert tfds.show_examples(info, dataset).axes
    plt.close("all")
    splits = ["train[:90%]", "train[90%:]", "test"]
    parts = tfds.load(name="imdb_reviews", split=splits, as_supervised=True, batch_size=2)
    assert [next(iter(part))[0].shape for part in parts] == [(2,)] * 3
    builder = tfds.builder("mnist", data_dir=tmp_path)
    builder.download_and_prepare()
    assert set(next(iter(builder.as_dataset(split="test")))) == {"image", "label"}
    assert builder.info.name in tfds.list_builders()
    (tmp_path / "datasets").mkdir()
    with zipfile.ZipFile(tmp_path / "datasets" / "a.zip", "w") as archive:
        archive.writestr("a.txt", "here")
    folder = tf.keras.utils.get_file("a.zip", "unused:a.zip", extract=True, cache_dir=".")
    assert tf.io.gfile.listdir(folder) == ["a.txt"]


def test_transform():
    tft = compat.tft

    def prepare(inputs):
        age = tft.scale_to_z_score(inputs["age"] - tft.mean(inputs["age"]))
        return {"age": age, "pet": tft.compute_and_apply_vocabulary(inputs["pet"])}

    layer = dp.transform.analyze(prepare, [{"age": [1.0, 3.0], "pet": ["cat", "cat"]}])
    assert layer({"age": 3.0, "pet": "cat"}) == {"age": 1, "pet": 0}


def test_the_keywords_of_tensorflow_1():
    tf.io.write_file("a.bin", b"\x00\x01")
    with tf.Graph().as_default(), tf.Session() as sess:
        names = tf.train.string_input_producer(
            string_tensor=tf.gfile.Glob("*.bin"),
            shuffle=True,
            seed=1,
            capacity=2,
            shared_name=None,
            name="files",
            cancel_op=None,
        )
        _, records = tf.FixedLengthRecordReader(2).read_up_to(names, num_records=5)
        numbers = tf.decode_raw(bytes=records, out_type=tf.int16, little_endian=False, name="n")
        batch = tf.train.shuffle_batch([numbers], 2, 9, 1, num_threads=2, seed=1, enqueue_many=True)
        pieces = tf.strings.split(records).to_tensor()
        tf.train.start_queue_runners(sess=sess)
        assert sess.run(batch).tolist() == [[1], [1]] and sess.run(pieces).shape == (1, 1)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("tf.data.Dataset.from_tensor", "Did you mean 'from_tensors'"),
        ("tf.io.TFRecordWrite", "Did you mean 'TFRecordWriter'"),
        ("tf.errors.OutofRangeError", "Did you mean 'OutOfRangeError'"),
        ("tf1.train.string_input_producers", "Did you mean 'string_input_producer'"),
        ("tf.compat.v1.session", "Did you mean 'Session'"),
        ("tf.kears", "Did you mean 'keras'"),
        ("tf.feature_column.numeric_column", "Normalization"),
        ("tf.feature_column.bucketized_column", "Discretization"),
        ("tf.feature_column.categorical_column_with_vocabulary_list", "StringLookup"),
        ("tf.feature_column.categorical_column_with_hash_bucket", "Hashing"),
        ("tf.feature_column.crossed_column", "HashedCrossing"),
        ("tf.feature_column.indicator_column", "CategoryEncoding"),
        ("tf.feature_column.embedding_column", "Embedding"),
        ("tf.feature_column.make_parse_example_spec", "FixedLenFeature"),
        ("tf.keras.layers.DenseFeatures", "PreprocessingStage"),
        ("tf.keras.layers.Dense", "dp.training"),
        ("tf1.train.AdamOptimizer", "dp.training"),
        ("tf.nn.relu", "dp.training"),
        ("hub.KerasLayer", "pretrained_embeddings"),
        ("tf.einsum", "input pipelines only"),
    ],
)
def test_a_missing_name_says_what_to_use(name, advice):
    with pytest.raises(AttributeError, match=advice):
        attrgetter(name)(compat)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: tf.data.Dataset.range(3).shuffle(buffersize=2), "buffer_size"),
        (lambda: tf.data.TextLineDataset("a", buffersize=2), "buffer_size"),
        (lambda: tf.data.Dataset.range(3).map(abs, num_parallel_call=2), "num_parallel_calls"),
        (lambda: tf.train.string_input_producer(["a"], num_epoches=1), "num_epochs"),
        (lambda: tf1.train.string_input_producer(["a"], shareed_name="q"), "shared_name"),
        (lambda: tf.train.shuffle_batch([1], 2, 9, min_after_dequeque=1), "min_after_dequeue"),
        (lambda: tf.TextLineReader(skip_header_line=1), "skip_header_lines"),
        (lambda: tf.reduce_sum([1], axes=0), "axis"),
    ],
)
def test_a_misspelt_keyword_gets_a_suggestion(call, right):
    with pytest.raises(TypeError, match=f"Did you mean '{right}'"):
        call()


@pytest.mark.parametrize(
    "read",
    [
        lambda uri: list(tf.data.TFRecordDataset(uri)),
        tf.data.Dataset.list_files,
        tf.gfile.Glob,
        tf.io.gfile.exists,
        tf.train.match_filenames_once,
    ],
)
def test_only_local_files_are_read(read):
    with pytest.raises(tf.errors.UnimplementedError, match="only local files"):
        read("gs://bucket/a")


def test_a_tensor_does_not_change_with_the_array_it_came_from():
    source = np.zeros(2)
    made = [tf.constant(source), tf.convert_to_tensor(source), tf.cast(source, tf.float64)]
    source[0] = 1
    made[0].numpy()[1] = 1
    assert not np.any(made)


def test_a_dataset_that_uses_tf_can_be_sent_to_a_worker():
    tf.io.write_file("a.txt", "A\n")
    strings = tf.strings
    dataset = tf.data.TextLineDataset("a.txt").map(lambda line: strings.lower(line))
    assert values(cloudpickle.loads(cloudpickle.dumps(dataset))) == [b"a"]


def test_keras_layers_can_be_imported_by_name():
    code = "from datapipe_lib.compat.tf.keras.layers import Hashing; print(Hashing(1)(['a'])[0])"
    assert "tf.Tensor(0" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_importing_loads_little():
    code = (
        "import sys; from datapipe_lib.compat.tf.data import Dataset; list(Dataset.range(2));"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"pandas", "matplotlib", "PIL", "google.protobuf", "datapipe_lib.compat.v1"}
    assert "numpy" in loaded and heavy.isdisjoint(loaded)
