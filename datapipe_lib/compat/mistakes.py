"""What to say about a name or a keyword that is misspelt, or that is left out here."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from datapipe_lib.compat.replacements import REPLACEMENTS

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


def mended_keywords(function: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Give TensorFlow 1's keywords today's names, and refuse any that `function` does not take.

    >>> mended_keywords(lambda keepdims: 0, {"keep_dims": True})
    {'keepdims': True}
    """
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # some built-in functions don't tell
        return keywords
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return keywords
    known = [name for name in parameters if name != "self"]

    def mended(keyword: str) -> str:
        for name in (keyword, _RENAMED.get(keyword, keyword)):
            if name in known:
                return name
        label = getattr(function, "__qualname__", "the function").removesuffix(".__init__")
        advice = suggestion(keyword, known) or f" It takes {', '.join(known) or 'none'}."
        raise TypeError(f"{label} has no argument {keyword!r}.{advice}") from None

    return {mended(keyword): value for keyword, value in keywords.items()}


def spellchecked(function: Callable[..., Any]) -> Any:
    """Make a function suggest the right spelling of a keyword.

    >>> spellchecked(lambda num_epochs: 0)(num_epoches=1)
    Traceback (most recent call last):
    TypeError: <lambda> has no argument 'num_epoches'. Did you mean 'num_epochs'?
    """

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **(kwargs and mended_keywords(function, kwargs)))

    return checked
