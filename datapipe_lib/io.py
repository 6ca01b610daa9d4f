"""Files and formats, as in `tf.io`, with the messages of `tf.train`: the face of `formats`."""

from typing import Any

from datapipe_lib import formats

__all__ = dir(formats)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"dp.io has no attribute {name!r}")
    globals()[name] = value = getattr(formats, name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
