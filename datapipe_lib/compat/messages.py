"""`tf.train.BytesList` and `Int64List`, for what tutorials put in them."""

from typing import Any

import numpy as np

from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.formats.example import messages

__all__ = ["BytesList", "Int64List"]

_BOOLEANS = {bool, np.bool}


class _StandsForMessage(type):
    """A protobuf class cannot be subclassed, so this forwards everything to the real one."""

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, getattr(messages, cls.__name__))

    def __getattr__(cls, name: str) -> Any:
        return getattr(getattr(messages, cls.__name__), name)


class Int64List(metaclass=_StandsForMessage):
    """A list of integers. It takes booleans too, as the older protobuf of the tutorials did.

    >>> Int64List(value=[np.True_, 7]).value
    [1, 7]
    """

    def __new__(cls, *, value: Any = None) -> Any:
        value = unwrap(value)
        if isinstance(value, list | tuple | np.ndarray) and _BOOLEANS & set(map(type, value)):
            value = [int(each) if type(each) in _BOOLEANS else each for each in value]
        return messages.Int64List(value=value)


class BytesList(metaclass=_StandsForMessage):
    """A list of bytes, whose error for a `str` says what to do.

    >>> BytesList(value=["plum".encode()]).value
    [b'plum']
    """

    def __new__(cls, **fields: Any) -> Any:
        try:
            return messages.BytesList(**fields)
        except TypeError as error:
            error.add_note(
                "BytesList takes a list of bytes. Encode a str, as in value=[text.encode()], and "
                "unwrap a tensor, as in value=[tensor.numpy()]."
            )
            raise
