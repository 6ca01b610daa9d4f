"""Print what many combinations of arguments give, in TensorFlow or here. A test compares the two.

python combinations.py tensorflow|ours RESULTS.json
"""

import functools
import itertools
import json
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np

if __name__ == "__main__" and sys.argv[1] == "tensorflow":
    import tensorflow as tf
else:
    from datapipe_lib.compat import tf

describe = runpy.run_path(str(Path(__file__).parents[1] / "parity" / "run.py"))["describe"]
layers, cases, random = tf.keras.layers, {}, np.random.default_rng(0)
MODES = ["int", "one_hot", "multi_hot", "count"]
TEXTS = ["The cat, the HAT!", "", "a cat\tsat É é", "don't [UNK] stop", "the the a"]


def every(**choices):
    """List the function with each combination of the choices. A dict names its values."""
    named = [c.items() if isinstance(c, dict) else [(v, v) for v in c] for c in choices.values()]

    def register(function):
        for combination in itertools.product(*named):
            names, values = zip(*combination, strict=True)
            label = ", ".join(f"{key}={name!r}" for key, name in zip(choices, names, strict=True))
            cases[f"{function.__name__}({label})"] = functools.partial(function, *values)

    return register


def outcome(case):
    try:
        return describe(case())
    except Exception as error:
        return {"raises": "error", "because": f"{type(error).__name__}: {error}"[:200]}


def shapes_of(values):
    """Six values as a scalar, a vector, a column and a matrix."""
    array = np.array(values, object if isinstance(values[0], str) else None)
    forms = {"vector": array, "column": array[:, None], "matrix": array.reshape(2, 3)}
    return {name: tf.constant(form) for name, form in forms.items()} | {
        "scalar": tf.constant(array[0])
    }


def adapted(layer, data):
    layer.adapt(data)
    return layer


def in_batches(values, size):
    dataset = tf.data.Dataset.from_tensor_slices(values)
    return dataset.batch(size) if size else dataset


WORDS = shapes_of(["b", "zebra", "", "a", "b", "é"])
RAGGED = {"ragged": tf.strings.split(["a b b", "", "zebra"])}
NUMBERS = shapes_of([7, -3, 0, 12, 7, 2**40])


@every(mode=[*MODES, "tf_idf"], oov=[0, 1, 3], mask=[None, ""], size=[None, 6], x=WORDS | RAGGED)
def string_lookup(mode, oov, mask, size, x):
    layer = layers.StringLookup(size, oov, mask, output_mode=mode, pad_to_max_tokens=bool(size))
    layer.adapt([["a", "b"], ["b", "b"], ["", "é"], ["[UNK]", "zebra" if oov == 0 else "c"]])
    return layer(x), list(map(str, layer.get_vocabulary())), layer.vocabulary_size()


@every(mode=[*MODES, "tf_idf"], oov=[1, 4], mask=[None, 0], x=NUMBERS)
def integer_lookup(mode, oov, mask, x):
    layer = layers.IntegerLookup(num_oov_indices=oov, mask_token=mask, output_mode=mode)
    layer.adapt(np.array([7, 7, 0, -1, 12, 5]))
    return layer(x), list(map(int, layer.get_vocabulary(include_special_tokens=False)))


@every(
    words=[["a", "b"], ["[UNK]", "a"], ["", "[UNK]", "a"], ["a", ""], ["a", "[UNK]"], []],
    oov=[0, 1, 2],
    mask=[None, ""],
    invert=[False, True],
)
def given_vocabulary(words, oov, mask, invert):
    layer = layers.StringLookup(None, oov, mask, vocabulary=words, invert=invert)
    x = np.arange(-1, 6) if invert else tf.constant(["a", "[UNK]", ""] if oov else ["a"])
    return layer(x), list(map(str, layer.get_vocabulary()))


@every(words=[["a", "b"], ["[UNK]", "b"]], size=[None, 5], sparse=[False, True])
def given_weights(words, size, sparse):
    options = {"max_tokens": size, "pad_to_max_tokens": bool(size), "sparse": sparse}
    layer = layers.StringLookup(
        vocabulary=words, idf_weights=[1.0, 4.0], output_mode="tf_idf", **options
    )
    return layer(WORDS["matrix"])


@every(mode=MODES[1:], x=WORDS | RAGGED)
def sparse_lookup(mode, x):
    return layers.StringLookup(vocabulary=["a", "b"], output_mode=mode, sparse=True)(x)


SENTENCES = {"vector": tf.constant(TEXTS), "scalar": tf.constant("The cat sat")}
SENTENCES["column"] = tf.constant([[text] for text in TEXTS])


@every(
    mode=[*MODES, "tf_idf"],
    split=["whitespace", "character", None],
    ngrams=[None, 2, (3, 1)],
    x=SENTENCES,
)
def text(mode, split, ngrams, x):
    layer = layers.TextVectorization(12, split=split, ngrams=ngrams, output_mode=mode)
    return adapted(layer, TEXTS)(x), list(map(str, layer.get_vocabulary()))


@every(split=["whitespace", None], length=[None, 2, 9], ragged=[False, True], x=SENTENCES)
def text_length(split, length, ragged, x):
    layer = layers.TextVectorization(split=split, output_sequence_length=length, ragged=ragged)
    return adapted(layer, TEXTS)(x)


@every(size=[None, 1, 2], mode=["int", "tf_idf"], standardize=[None, "lower"])
def text_from_a_dataset(size, mode, standardize):
    split = {"split": lambda texts: tf.strings.split(texts, " ")}
    layer = layers.TextVectorization(standardize=standardize, output_mode=mode, **split)
    return adapted(layer, in_batches(TEXTS, size))(TEXTS)


@every(mode=MODES, bins=[1, 2, 7], mask=[None, "b"], x=WORDS | RAGGED)
def hashing(mode, bins, mask, x):
    return layers.Hashing(bins, mask_value=mask, output_mode=mode)(x)


@every(mask=[None, 7], x=NUMBERS | {"floats": np.array([1.0, -4.0])})
def hashing_numbers(mask, x):
    return layers.Hashing(11, mask_value=mask)(x)


@every(mode=MODES[:2], bins=[3, 17], shape=list(WORDS), three=[False, True])
def crossing(mode, bins, shape, three):
    features = [WORDS[shape], NUMBERS[shape], WORDS[shape]]
    return layers.HashedCrossing(bins, output_mode=mode)(features if three else features[:2])


IDS = shapes_of([2, 0, 2, 1, 3, 3]) | {"cube": np.arange(8).reshape(2, 2, 2) % 3}


@every(mode=MODES[1:], sparse=[False, True], x=IDS | {"floats": np.array([1.0, 0.0])})
def category_encoding(mode, sparse, x):
    return layers.CategoryEncoding(4, output_mode=mode, sparse=sparse)(x)


@every(shape=["vector", "matrix"])
def weighted_counts(shape):
    weights = np.arange(6, dtype="float32").reshape(IDS[shape].shape) / 2
    return layers.CategoryEncoding(4, output_mode="count")(IDS[shape], count_weights=weights)


@every(mode=MODES, edges=[[0.1, 0.7], [], [0.1, 0.1]], x=shapes_of([0.1, -1, 0.7, 5, np.nan, 0.3]))
def discretization(mode, edges, x):
    return layers.Discretization(edges, output_mode=mode)(x)


SKEWED = random.lognormal(size=(3000, 1)).astype("float32")


@every(rows=[3, 99, 250, 3000], size=["array", 32, 1000], bins=[2, 5, 49], epsilon=[0.01, 0.1])
def discretization_adapt(rows, size, bins, epsilon):
    data = SKEWED[:rows] if size == "array" else in_batches(SKEWED[:rows], size)
    layer = adapted(layers.Discretization(num_bins=bins, epsilon=epsilon), data)
    return list(map(float, layer.bin_boundaries))


CUBE = random.normal(3, 2, size=(7, 2, 3)).astype("float32")


@every(axis=[-1, 1, None, (1, 2), (2, 1), 3], size=["array", 3], invert=[False, True])
def normalization(axis, size, invert):
    data = CUBE if size == "array" else in_batches(CUBE, size)
    layer = adapted(layers.Normalization(axis, invert=invert), data)
    return layer(CUBE[:2] + 9), layer.mean, layer.variance


@every(axis=[-1, None], x={"row": CUBE[0, 0] + 9, "rows": CUBE[0] + 9})
def normalization_of_unbatched_rows(axis, x):
    return adapted(layers.Normalization(axis), in_batches(CUBE[:, 0], None))(x)


@every(axis=[-1, 1, None, (1, 2)], mean=[2.0, [1.0, 2.0], [1.0, 2.0, 3.0]])
def normalization_given(axis, mean):
    return layers.Normalization(axis, mean=mean, variance=mean)(CUBE[:1] + 20)


PICTURES = {"wide": (2, 4, 9, 1), "tall": (7, 3, 2), "square": (5, 5, 1)}
PICTURES = {name: random.integers(100, 256, shape, "uint8") for name, shape in PICTURES.items()}


@every(size=[(2, 3), (5, 4), (3, 11), (8, 8)], x=PICTURES)
def center_crop(size, x):
    return layers.CenterCrop(*size)(x)


@every(size=[(2, 3), (5, 4), (3, 11)], how=["bilinear", "nearest"], crop=[False, True], x=PICTURES)
def resizing(size, how, crop, x):
    return layers.Resizing(*size, interpolation=how, crop_to_aspect_ratio=crop)(x)


@every(turn=[0.1, -0.3], fill=["reflect", "nearest", "constant"], x=PICTURES)
def rotation(turn, fill, x):
    layer = layers.RandomRotation((turn, turn), fill_mode=fill, fill_value=150.0)
    return layer(x) + 1000, layer(x, training=False), tf.keras.Sequential([layer])(x) + 1000


@every(axis=[-1, 0, 1], second={"ints": IDS["matrix"], "floats": CUBE[0], "column": CUBE[0, :, :1]})
def concatenate(axis, second):
    return layers.Concatenate(axis)([tf.constant(CUBE[1]), tf.constant(second)])


@every(x=IDS | {"floats": np.array([1.0, 0.0])})
def embedding(x):
    return layers.Embedding(4, 3, weights=[CUBE[:4, 0]])(x)


@every(axis=[None, 0, 1, -1], on=[None, 5, 0.5], off=[None, 2], x=IDS)
def one_hot(axis, on, off, x):
    return tf.one_hot(x, 3, on_value=on, off_value=off, axis=axis)


ODD = [" a  b c ", "", "x,y,,z", "é\n", "aXbxx\x0b", "İΣ ß 数"]


@every(sep=[None, "", ",", " ", "xx"], most=[-1, 0, 1, 2], x={"list": ODD, "matrix": [ODD, ODD]})
def split(sep, most, x):
    return tf.strings.split(x, sep, most)


@every(start=[0, 1, -1, 2, -3, 4, [0, 1]], size=[0, 2, 9], unit=["BYTE", "UTF8_CHAR"])
def substr(start, size, unit):
    return tf.strings.substr(["héé", "数据x"], start, size, unit=unit)


PATTERNS = (
    r"x* \s+ $ ^ . [[:punct:]] [^[:alpha:]] (?i)x \b (a)|(b) \W [\w,] \x{e9} \S+ a|b\z ( [a&&b]"
)


@every(pattern=PATTERNS.split(), rewrite=["-", r"<\0>", "\\\\"], everywhere=[True, False])
def regex_replace(pattern, rewrite, everywhere):
    return tf.strings.regex_replace(ODD, pattern, rewrite, everywhere)


@every(
    text=["1", " -2 ", "+3", "1.5", "1e2", "1_0", "", "nan", "-inf", "1e99", "3000000000", ".5"],
    kind=["float32", "float64", "int32", "int64"],
)
def to_number(text, kind):
    return tf.strings.to_number(text, getattr(tf, kind))


@every(name=["lower", "upper", "strip", "length"], x={"list": ODD} | RAGGED)
def plain_functions(name, x):
    return getattr(tf.strings, name)(x)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Path(sys.argv[2]).write_text(json.dumps({name: outcome(case) for name, case in cases.items()}))
