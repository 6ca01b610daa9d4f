"""Show a stored value in a few characters: as text, as an image's kind, or as hex."""

from typing import Any

_IMAGE_SIGNATURES = {b"\x89PNG": "PNG", b"\xff\xd8\xff": "JPEG", b"GIF8": "GIF"}


def image_format(value: bytes) -> str | None:
    """Name the kind of image file that these bytes begin.

    >>> image_format(dp.io.read_file(dp.data_path("photos/china.jpg"))), image_format(b"text")
    ('JPEG', None)
    """
    return next(
        (name for start, name in _IMAGE_SIGNATURES.items() if value.startswith(start)), None
    )


def preview(value: Any, width: int = 24) -> str:
    """Show one stored value briefly, with no control character left in it.

    >>> preview("café\\n".encode()), preview(bytes(100), 3), preview(0.10000000149)
    ("'café\\\\n'", '<bytes 00 00 00 ...>', '0.1')
    """
    if not isinstance(value, bytes):
        return f"{value:.7g}" if isinstance(value, float) else str(value)
    if name := image_format(value):
        return f"<{name} image>"
    text = value[: 4 * width].decode(errors="replace")
    if not is_text(text[:width]):
        shown = min(width, 6)
        return f"<bytes {value[:shown].hex(' ')}{' ...' * (len(value) > shown)}>"
    return repr(text[:width] + "..." * (len(text) > width))


def is_text(text: str) -> bool:
    """Tell whether bytes that were decoded with `errors="replace"` read as text.

    >>> is_text("two\\nlines"), is_text("\\x00")
    (True, False)
    """
    return "\ufffd" not in text and "".join(text.split()).isprintable()
