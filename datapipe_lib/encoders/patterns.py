"""Read TensorFlow's dialect of regular expressions (RE2) with Python's `re`."""

import re
import string
from functools import lru_cache

from datapipe_lib._helpers.values import warn
from datapipe_lib.errors import InvalidArgumentError

_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": re.escape(string.punctuation),
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}
# Python counts the vertical tab as a space, and RE2 does not.
_OUTSIDE_CLASS = {r"\s": r"[\t\n\f\r ]", r"\S": r"[\S\v]", r"\z": r"\Z"}
_INSIDE_CLASS = {r"\s": r"\t\n\f\r\x20", r"\S": r"\S\v"}
# An escape, a whole [class], or a dollar sign: the places where the two dialects differ.
_PIECE = re.compile(r"\\x\{\w+\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|\$", re.DOTALL)
_IN_CLASS = re.compile(r"\[:(\w+):\]|\\x\{\w+\}|\\.|[\[&|~]", re.DOTALL)


@lru_cache(maxsize=256)
def compiled(pattern: str, where: str) -> re.Pattern[str]:
    r"""Compile a pattern. `\w`, `\d` and `\s` are ASCII, and `$` is the very end of the text.

    >>> compiled(r"[[:upper:]]\w+$", "here").findall("Café Noir")
    ['Noir']
    """
    multiline = re.match(r"\(\?[a-z]*m", pattern) is not None
    letters = [char for char in pattern if not char.isascii() and char.lower() != char.upper()]
    if letters and re.search(r"\(\?[a-z]*i[a-z-]*[:)]", pattern):
        warn(
            f"{where}: here (?i) ignores case for A to Z only, but in TensorFlow also for "
            f"{letters[0]!r}. List both cases, as in [{letters[0]}{letters[0].swapcase()}], and "
            "leave out (?i)."
        )

    def translate(match: re.Match[str]) -> str:
        piece = match[0]
        if piece.startswith("["):
            return "[" + _IN_CLASS.sub(_class_member, piece[1:])
        if piece == "$":
            return piece if multiline else r"\Z"
        return _OUTSIDE_CLASS.get(piece) or _escape(piece)

    try:
        return re.compile(_PIECE.sub(translate, pattern), re.ASCII)
    except (re.error, ValueError) as error:
        advice = r" Instead of \p{...}, list the characters." if r"\p" in pattern.lower() else ""
        reason = getattr(error, "msg", error)
        raise InvalidArgumentError(
            f"{where}: cannot read the pattern {pattern!r:.80}: {reason}.{advice}"
        ) from None


def _class_member(match: re.Match[str]) -> str:
    if match[0].startswith("\\"):
        return _INSIDE_CLASS.get(match[0]) or _escape(match[0])
    if match[1] is None:  # Python reserves doubled signs such as && inside a class
        return "\\" + match[0]
    if match[1] not in _POSIX:
        raise ValueError(f"there is no class {match[0]}")
    return _POSIX[match[1]]


def _escape(piece: str) -> str:
    return rf"\U{int(piece[3:-1], 16):08x}" if piece.startswith(r"\x{") else piece


def replace(regex: re.Pattern[str], rewrite: str, text: str, everywhere: bool) -> str:
    r"""Replace matches by `rewrite`, in which `\1` is the first group and `\0` the whole match.

    >>> replace(re.compile("b*"), "-", "abc", everywhere=True)
    '-a-c-'
    """
    template = _template(rewrite, regex.groups)
    if not everywhere:
        return regex.sub(template, text, count=1)
    last_end = -1

    def expand(match: re.Match[str]) -> str:
        nonlocal last_end
        # RE2 skips an empty match that touches the match before it.
        skipped, last_end = match.end() == last_end, match.end()
        if skipped:
            return ""
        return match.expand(template) if "\\" in template else template

    return regex.sub(expand, text)


@lru_cache(maxsize=256)
def _template(rewrite: str, groups: int) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[1] == "\\":
            return match[0]
        if match[1].isdecimal() and int(match[1]) <= groups:
            return rf"\g<{match[1]}>"
        raise InvalidArgumentError(
            f"regex_replace: cannot use {match[0]} in the rewrite {rewrite!r:.60}. A backslash "
            f"comes before another one, or before a group's number, 0 to {groups}."
        )

    return re.sub(r"\\(.?)", translate, rewrite)
