"""Errors for a name or keyword that is misspelt or left out, and what to use instead."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

_TRAINING = "Train with the models in dp.training, or hand a dataset to real Keras or PyTorch."
_GRAPH = f"A Session runs input code only. {_TRAINING}"
ONLY_PREPROCESSING = (
    "Only preprocessing runs here. Train with dp.training.NeuralNetwork, for example, with your "
    "layers as front=, or hand the dataset to real Keras (the lesson extras/keras_and_pytorch)."
)
_BEAM = (
    "In place of a Beam pipeline, call dp.transform.analyze(preprocessing_fn, shards), which "
    "returns a layer."
)


def _each(where: str, names: str, advice: str) -> dict[str, str]:
    return {f"{where}.{name}": advice for name in names.split()}


# The advice for a name also serves for every name below it.
REPLACEMENTS = {
    "hub": "For pretrained embeddings, see the lesson extras/pretrained_embeddings, which loads "
    "a table into tf.keras.layers.Embedding.",
    "tf.feature_column": "Feature columns are deprecated. Use the layers in tf.keras.layers.",
    **{
        f"tf.feature_column.{column}": f"Feature columns are deprecated. Use {replacement}."
        for column, replacement in {
            "bucketized_column": "tf.keras.layers.Discretization",
            "categorical_column_with_hash_bucket": "tf.keras.layers.Hashing",
            "categorical_column_with_identity": "tf.keras.layers.CategoryEncoding",
            "categorical_column_with_vocabulary_list": "tf.keras.layers.StringLookup",
            "crossed_column": "tf.keras.layers.HashedCrossing",
            "embedding_column": "tf.keras.layers.Embedding",
            "indicator_column": "tf.keras.layers.CategoryEncoding",
            "make_parse_example_spec": "a dict of tf.io.FixedLenFeature and tf.io.VarLenFeature",
            "numeric_column": "tf.keras.layers.Normalization",
        }.items()
    },
    **_each("tf", "GradientTape Module distribute estimator layers losses metrics", _TRAINING),
    **_each("tf", "nn optimizers saved_model summary", _TRAINING),
    **_each("tf.train", "AdamOptimizer GradientDescentOptimizer Saver", _TRAINING),
    **_each("tf", "assign assign_add control_dependencies get_variable variable_scope", _GRAPH),
    **_each("tf.train", "batch_join shuffle_batch_join", "Use num_threads, or Dataset.interleave."),
    "tf.train.MonitoredTrainingSession": "Use tf.Session with a tf.train.Coordinator.",
    "tf.train.Supervisor": "Use tf.Session with a tf.train.Coordinator.",
    **_each("tf", "config get_logger logging test", "There is nothing to set up: delete the line."),
    **_each("tf", "app flags", "Use Python's argparse."),
    "tf.PaddingFIFOQueue": "Use Dataset.padded_batch.",
    "tf.while_loop": "Write a Python while loop: your functions run as they are.",
    **_each("tf", "keras keras.layers keras.layers.Dense keras.models", ONLY_PREPROCESSING),
    "tf.keras.layers.DenseFeatures": "Keras 3 has dropped it too. Send each column to a layer with "
    "dp.layers.PreprocessingStage([{column: layer}, dp.layers.Concatenate()]).",
    "tf.keras.layers.GlobalAveragePooling1D": "After an Embedding, dp.layers.PooledEmbedding does "
    'the work of both, with combiner="mean".',
    "tf.keras.models.load_model": "Read saved preprocessing with dp.layers.load.",
    "tf.keras.preprocessing": "Use tf.keras.layers.TextVectorization, tf.keras.utils.pad_sequences "
    "or the image layers.",
    "tf.keras.utils.plot_model": "Print a Sequential's layers with model.summary().",
    **_each("tft", "DatasetMetadata TFTransformOutput TransformFeaturesLayer beam coders", _BEAM),
}


# Keywords of TensorFlow 1, and what they are called today.
_RENAMED = {
    "bytes": "input_bytes",
    "dim": "axis",
    "dimension": "axis",
    "input_": "input",
    "keep_dims": "keepdims",
    "reduction_indices": "axis",
    "squeeze_dims": "axis",
    "string_tensor": "input",
}


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer the known name that is most like `name`, if any is close.

    >>> suggestion("buffersize", ["buffer_size", "seed"])
    " Did you mean 'buffer_size'?"
    """
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in known if not each.startswith("_")}
    close = get_close_matches(name.lower(), spellings, n=1, cutoff=0.75)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def missing(where: str, name: str, known: Iterable[str]) -> AttributeError:
    """Make the error for `where.name`, which gives the right spelling or the replacement.

    >>> missing("tf.io", "TFRecordWrite", ["TFRecordWriter"])
    AttributeError("tf.io has no 'TFRecordWrite' here. Did you mean 'TFRecordWriter'?")
    """
    problem = f"{where} has no {name!r} here."
    if name.startswith("_"):  # only Python and its tools ask for these, and often
        return AttributeError(problem)
    place = where.replace("tf.compat.v1", "tf")
    if replacement := REPLACEMENTS.get(f"{place}.{name}"):
        return AttributeError(f"{problem} {replacement}")
    otherwise = "This library has TensorFlow's input pipelines only: "
    otherwise += f"dir({where}) lists the names, and NumPy functions work on tensors."
    advice = suggestion(name, known) or " " + REPLACEMENTS.get(place, otherwise)
    return AttributeError(problem + advice)


def checked_keywords(function: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Give TensorFlow 1's keywords today's names, and refuse any that `function` does not take.

    >>> checked_keywords(lambda keepdims: 0, {"keep_dims": True})
    {'keepdims': True}
    """
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # some built-in functions have no signature
        return keywords
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return keywords
    known = [name for name in parameters if name != "self"]

    def renamed(keyword: str) -> str:
        for name in (keyword, _RENAMED.get(keyword, keyword)):
            if name in known:
                return name
        label = getattr(function, "__qualname__", "the function").removesuffix(".__init__")
        advice = suggestion(keyword, known) or f" It takes {', '.join(known) or 'none'}."
        raise TypeError(f"{label} has no argument {keyword!r}.{advice}") from None

    return {renamed(keyword): value for keyword, value in keywords.items()}


def checks_keywords(function: Callable[..., Any]) -> Any:
    """Make a function suggest the right spelling of a keyword.

    >>> checks_keywords(lambda num_epochs: 0)(num_epoches=1)
    Traceback (most recent call last):
    TypeError: <lambda> has no argument 'num_epoches'. Did you mean 'num_epochs'?
    """

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **(kwargs and checked_keywords(function, kwargs)))

    return checked
