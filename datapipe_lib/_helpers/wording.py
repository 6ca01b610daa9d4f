"""Pieces of the sentences that messages, captions and reports are made of."""


def counted(number: int, noun: str = "element") -> str:
    """Write a number with its noun.

    >>> counted(1), counted(2000, "slot")
    ('1 element', '2,000 slots')
    """
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def explained(error: BaseException, width: int | None = None) -> str:
    """Write an error with its class and its notes. `width` cuts a long message short.

    >>> error = ValueError("not a number")
    >>> error.add_note("on element 3")
    >>> explained(error)
    'ValueError: not a number (on element 3)'
    """
    notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
    return f"{type(error).__name__}: {str(error)[:width]}{notes}"
