"""Find similar rows in an embedding table, and load a pretrained table."""

import operator
import os
import re
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.optional import optional_module
from datapipe_lib._helpers.values import readable
from datapipe_lib.errors import DataLossError, InvalidArgumentError, NotFoundError
from datapipe_lib.formats.files import local_path, read_file


def cosine_similarity(a: Any, b: Any) -> Any:
    """Compare directions along the last axis: 1 is the same, 0 unrelated, -1 opposite.

    >>> dp.encoders.cosine_similarity([[2, 0], [0, 3], [-1, 0]], [1, 0]).tolist()
    [1.0, 0.0, -1.0]
    """
    return np.einsum("...i,...i", _unit(a), _unit(b))


def nearest_neighbours(
    table: Any, query: Any, k: int = 5, vocabulary: Any = None
) -> list[tuple[Any, float]]:
    """List the `k` rows most like `query`, with their cosine similarities.

    `query` is a vector, or names a row, which is then left out. Rows go by their tokens if there
    is a `vocabulary`, and otherwise by their indices.

    >>> table, words = [[1, 0], [2, 0], [0, 1]], ["cat", "tiger", "bus"]
    >>> dp.encoders.nearest_neighbours(table, "cat", vocabulary=words)
    [('tiger', 1.0), ('bus', 0.0)]
    """
    table = _checked(table, vocabulary)
    if np.ndim(query):
        return _closest(table, query, k, vocabulary, [])
    row = row_of(query, vocabulary, len(table))
    return _closest(table, table[row], k, vocabulary, [row])


def analogy(
    table: Any, a: Any, b: Any, c: Any, k: int = 5, vocabulary: Any = None
) -> list[tuple[Any, float]]:
    """Answer "`a` is to `b` as `c` is to what?" with the rows nearest to `b - a + c`.

    The three themselves are left out: the nearest row of all is often just `b` or `c`.

    >>> table, words = [[1, 0], [1, 1], [-1, 0], [-1, 1]], ["man", "king", "woman", "queen"]
    >>> dp.encoders.analogy(table, "man", "king", "woman", vocabulary=words)[0][0]
    'queen'
    """
    table = _checked(table, vocabulary)
    rows = [row_of(token, vocabulary, len(table)) for token in (a, b, c)]
    return _closest(table, table[rows[1]] - table[rows[0]] + table[rows[2]], k, vocabulary, rows)


def row_of(token: Any, vocabulary: Any, size: int) -> int:
    """Find a token's row. Without a vocabulary, the token is the row's index.

    >>> row_of(b"dog", ["cat", "dog"], 2), row_of(0, None, 2)
    (1, 0)
    """
    token = readable(token)
    if vocabulary is None:
        if isinstance(token, str) or not 0 <= operator.index(token) < size:
            raise InvalidArgumentError(
                f"{token!r:.60} is not an index in [0, {size}). To ask by token, pass vocabulary=."
            )
        return operator.index(token)
    tokens = list(map(readable, vocabulary))
    if token not in tokens:
        lower = str(token).lower()
        advice = f"Try {lower!r}." if lower in tokens else "Try a more common token."
        raise InvalidArgumentError(f"{token!r:.60} is not in the vocabulary. {advice}")
    return tokens.index(token)


def _checked(table: Any, vocabulary: Any) -> np.ndarray:
    matrix = np.asarray(getattr(table, "embeddings", table), np.float32)
    if matrix.ndim != 2 or (vocabulary is not None and len(vocabulary) != len(matrix)):
        raise ValueError(
            f"The table must be a matrix with one row for each token, but its shape is "
            f"{matrix.shape}" + ("." if vocabulary is None else f", for {len(vocabulary)} tokens.")
        )
    return matrix


def _closest(
    table: np.ndarray, vector: Any, k: int, vocabulary: Any, left_out: list[int]
) -> list[tuple[Any, float]]:
    k = integer("nearest_neighbours", "k", k, minimum=1)
    if np.shape(vector) != table.shape[1:]:
        raise ValueError(f"The query needs the shape {table.shape[1:]}, not {np.shape(vector)}.")
    scores = cosine_similarity(table, vector)
    order = np.argsort(-scores, kind="stable")
    names: Any = range(len(table)) if vocabulary is None else list(vocabulary)
    best = order[~np.isin(order, left_out)][:k]
    return [(readable(names[row]), float(scores[row])) for row in best]


def _unit(vectors: Any) -> np.ndarray:
    """Scale to length 1. A row of zeros stays as it is, and so resembles nothing."""
    vectors = np.asarray(vectors, np.float32)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths == 0, 1, lengths)


DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WEIGHTS, _TOKENS = "model.safetensors", "vocab.txt"
_MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def load_word_table(source: Any = DEFAULT_MODEL) -> tuple[list[str], np.ndarray]:
    """Give a model's tokens, and its matrix with a row for each.

    `source` is a folder that holds model.safetensors and vocab.txt, or the name of such a model on
    the Hugging Face Hub, which is downloaded once. The default one takes 91 MB.

    >>> dp.encoders.load_word_table("./my_model")
    Traceback (most recent call last):
    datapipe_lib.errors.NotFoundError: ./my_model: no such folder. ...
    """
    name = local_path(source, "load_word_table")
    if os.path.isdir(name):
        tokens_path, weights_path = os.path.join(name, _TOKENS), os.path.join(name, _WEIGHTS)
    elif isinstance(source, str) and _MODEL_NAME.fullmatch(name) and not os.path.exists(name):
        tokens_path, weights_path = _download(name, _TOKENS), _download(name, _WEIGHTS)
    else:
        raise NotFoundError(f"{name}: no such folder. Name one with {_WEIGHTS} and {_TOKENS}.")
    # Cut the bytes, since some tokens are characters at which str.splitlines would cut too.
    lines = read_file(tokens_path).splitlines()
    table = _word_matrix(weights_path)
    if table.ndim != 2 or not 0 < len(lines) <= len(table):
        raise DataLossError(
            f"{name}: {_TOKENS} lists {len(lines):,} tokens, but the table has the shape "
            f"{table.shape}. Both files must come from one model."
        )
    return [line.decode(errors="replace") for line in lines], table[: len(lines)]


def _download(model: str, filename: str) -> str:
    hub = optional_module("huggingface_hub", "hub", "load_word_table")
    try:
        return hub.hf_hub_download(model, filename)
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise NotFoundError(
            f"Could not get {filename} of {model} from the Hugging Face Hub. Check the name and "
            f"your connection, or put {_WEIGHTS} and {_TOKENS} in a folder and pass its path."
        ) from error


def _word_matrix(path: str) -> np.ndarray:
    safetensors = optional_module("safetensors", "hub", "load_word_table")
    if not os.path.isfile(path):
        raise NotFoundError(f"{path}: no such file. Only weights in this format are read.")
    try:
        with safetensors.safe_open(path, framework="numpy") as weights:
            for key in weights.keys():  # noqa: SIM118 (it is not a dict)
                if key.endswith("word_embeddings.weight"):
                    return weights.get_tensor(key).astype(np.float32)
    except (safetensors.SafetensorError, TypeError) as error:
        raise DataLossError(f"{path} cannot be read ({error}). Download it again.") from error
    raise NotFoundError(f"{path} has no word_embeddings.weight. Choose a BERT-like model.")
