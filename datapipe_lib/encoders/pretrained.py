"""Borrow the word embeddings of a BERT-like language model. This needs the extra `hub`."""

import os
import re
from typing import Any

import numpy as np

from datapipe_lib._helpers.optional import optional_module
from datapipe_lib.errors import DataLossError, NotFoundError
from datapipe_lib.formats.files import local_path, read_file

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
