"""`tf.train.BytesList`, whose error for a `str` says what to do."""

from typing import Any

from datapipe_lib.formats.example import messages

__all__ = ["BytesList"]


class _StandsForMessage(type):
    """A protobuf class cannot be subclassed, so this forwards everything to the real one."""

    def __call__(cls, **fields: Any) -> Any:
        try:
            return messages.BytesList(**fields)
        except TypeError as error:
            error.add_note(
                "BytesList takes a list of bytes. Encode a str, as in value=[text.encode()], and "
                "unwrap a tensor, as in value=[tensor.numpy()]."
            )
            raise

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, messages.BytesList)

    def __getattr__(cls, name: str) -> Any:
        return getattr(messages.BytesList, name)


class BytesList(metaclass=_StandsForMessage):
    """A list of bytes.

    >>> BytesList(value=["plum".encode()]).value
    [b'plum']
    """
