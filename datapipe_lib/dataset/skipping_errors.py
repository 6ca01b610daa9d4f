"""`Dataset.ignore_errors`: continue after an error, and report what was skipped."""

import sys
from collections.abc import Callable, Iterator
from itertools import count

from datapipe_lib._helpers.wording import explained
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import Stage
from datapipe_lib.elements import Element

_MOST_REPORTED = 3


def ignore_errors_stage(source: Stage, log_warning: bool) -> Stage:
    """Build `Dataset.ignore_errors`."""

    def produce(run: Run) -> Iterator[Element]:
        errors = count(1)

        def say(text: str) -> None:
            if run.dry_run is None:
                print(f"ignore_errors: {text}", file=sys.stderr)

        def report(error: Exception) -> None:
            if hasattr(error, "is_never_skipped"):
                raise error
            if next(errors) <= _MOST_REPORTED or log_warning:
                say(f"skipped {explained(error)}")

        def with_total(elements: Iterator[Element]) -> Iterator[Element]:
            try:
                yield from elements
            finally:
                if (total := next(errors) - 1) > _MOST_REPORTED:
                    say(f"skipped {total} errors in all. log_warning=True lists every one.")

        run.on_error = report  # every stage opened from here on inherits it
        return with_total(run.input())

    return source.then("ignore_errors", {"log_warning": log_warning}, produce, effects.Filter())


def never_skipped(elements: Iterator[Element]) -> Iterator[Element]:
    """Make `ignore_errors` raise the errors of this iterator, which would end a whole pass."""
    try:
        yield from elements
    except Exception as error:
        vars(error)["is_never_skipped"] = True
        raise


def restarting(run: Run, algorithm: Callable[[], Iterator[Element]]) -> Iterator[Element]:
    """Run an algorithm that holds nothing between outputs, and start it again after an error.

    A generator cannot continue after it has raised an error, but `ignore_errors` needs it to.
    """

    def attempts() -> Iterator[Element]:
        while True:
            try:
                yield from algorithm()
            except Exception as error:
                run.fail(error)
            else:
                return

    return attempts() if run.on_error else algorithm()
