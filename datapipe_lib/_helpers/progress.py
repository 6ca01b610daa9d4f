"""A progress bar: HTML in a notebook, tqdm in a terminal, and nothing in a log file."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from tqdm import tqdm

_REDRAW_SECONDS = 0.1


class _TerminalBar(tqdm):
    monitor_interval = 0  # or tqdm leaves a thread running


class _NotebookBar:
    """Unlike tqdm's widget, it needs no kernel once saved, and its text never varies."""

    def __init__(self, total: int | None, unit: str, title: str) -> None:
        from IPython.display import display

        self.unit, self.title = unit, title
        self.total, self.steps, self.drawn = total, 0, monotonic()
        self.output: Any = display(self._bundle(), raw=True, display_id=True)

    def update(self) -> None:
        self.steps += 1
        if monotonic() - self.drawn > _REDRAW_SECONDS:
            self._redraw()

    def close(self) -> None:
        self.total = self.total or self.steps or 1
        self._redraw()

    def _redraw(self) -> None:
        self.output.update(self._bundle(), raw=True)
        self.drawn = monotonic()

    def _bundle(self) -> dict[str, str]:
        extent = f' value="{self.steps}" max="{self.total}"' if self.total else ""
        bar = f'<progress aria-label="{self.title}"{extent}></progress>'
        bar += f"&ensp;{self.unit} {self.steps:,}"
        return {"text/plain": self.title, "text/html": f"<!--timed-->{bar}<!--/timed-->"}


@contextmanager
def progress(
    total: int | None, shown: bool, unit: str = "step", title: str = "Training"
) -> Iterator[tuple[Callable[[], Any], Callable[[str], None]]]:
    """Give two functions: one counts a step, and one prints a line beside the bar.

    >>> with progress(total=1, shown=True) as (advance, say):
    ...     _ = advance()
    ...     say("done")
    done
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    bar: Any
    if shown and hasattr(shell, "kernel"):
        bar = _NotebookBar(total, unit, title)
    else:
        bar = _TerminalBar(total=total, unit=unit, leave=False, disable=None if shown else True)
    try:
        yield bar.update, tqdm.write
    finally:
        bar.close()
