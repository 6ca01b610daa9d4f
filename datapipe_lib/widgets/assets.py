"""The JavaScript and CSS files of `static/`, joined without a build step."""

import re
from pathlib import Path

STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'^import\s*\{[^}]*\}\s*from "\./(.+)";$', re.MULTILINE)


def read(name: str) -> str:
    """Return the text of a file in `static/`."""
    return (STATIC / name).read_text(encoding="utf-8")


def script(name: str) -> str:
    """Return a JavaScript module with the files that it imports pasted in, each once.

    A widget's module reaches the browser as one string, where a relative import leads nowhere.

    >>> "export function h(" in script("kit.js")
    True
    """
    pasted = set()

    def paste(name: str) -> str:
        if name in pasted:
            return ""
        pasted.add(name)
        return _IMPORT.sub(lambda match: paste(match[1]), read(name))

    return paste(name)


def styles(*names: str) -> str:
    """Return the shared style sheet followed by the named ones.

    >>> "--dp-accent" in styles()
    True
    """
    return "\n".join(read(name) for name in ("kit.css", *names))
