"""Play a learner's own generator function: what it reads, what it holds and what it gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from datapipe_lib._helpers.wording import counted, explained
from datapipe_lib.insight.tracing.trace import Kind, Station, Token, Trace, Tray, brief
from datapipe_lib.widgets.player import Player

MOST_ELEMENTS = 40


def watch_generator(stage: Callable[..., Iterable[Any]], *inputs: Iterable[Any]) -> Player:
    """Play `stage(*inputs)`, for inputs with up to 40 elements in total. Use no threads in it.

    >>> player = dp.widgets.watch_generator(lambda letters: reversed(list(letters)), "ab")
    >>> [step.caption for step in player.trace.steps[2:5]]
    ['Your stage reads b.', 'Your stage finds that input 1 has ended.', 'Your stage yields b.']
    """
    lists = [list(islice(each, MOST_ELEMENTS + 1)) for each in inputs]
    if sum(map(len, lists)) > MOST_ELEMENTS:
        raise ValueError(
            f"watch_generator: the inputs have more than {MOST_ELEMENTS} elements in total. "
            "Give it shorter ones."
        )
    recording = _Recording(lists)
    try:
        outputs = iter(stage(*map(recording.read, recording.stage.inputs)))
        for element in islice(outputs, 2 * MOST_ELEMENTS):
            recording.give(element)
        received = counted(len(recording.tokens[recording.loop]))
        if list(islice(outputs, 1)):
            recording.say(f"Watching stops after {received}. Your stage would go on.", kind="end")
        else:
            recording.say(f"The end: your loop received {received}.", kind="end")
    except Exception as error:
        recording.say(f"Your stage fails with {explained(error, 400)}", kind="error")
    return Player(recording.trace)


class _Recording:
    """Moves a token whenever the stage reads or yields. The stage's variables are not read."""

    def __init__(self, inputs: list[list[Any]]) -> None:
        self.stage = Station("your stage", [Station(f"input {n + 1}") for n in range(len(inputs))])
        self.loop = Station("your loop", [self.stage])
        self.tokens: dict[Station, list[Token]] = {self.stage: [], self.loop: []}
        for number, (station, elements) in enumerate(zip(self.stage.inputs, inputs, strict=True)):
            self.tokens[station] = [
                Token(element, number / len(inputs) if inputs[1:] else place / len(elements))
                for place, element in enumerate(elements)
            ]
        self.trace = Trace(f"your stage, with {counted(len(inputs), 'input')}", self.loop)
        self.say("Nothing has run yet.")

    def say(self, caption: str, marked: Sequence[Token] = (), kind: Kind = "move") -> None:
        trays = {station: Tray(tokens) for station, tokens in self.tokens.items()}
        self.trace.add(caption, trays, self.stage, marked, kind)

    def read(self, source: Station) -> Iterator[Any]:
        while self.tokens[source]:
            token = self.tokens[source].pop(0)
            self.tokens[self.stage].append(token)
            self.say(f"Your stage reads {brief(token.element)}.", [token])
            yield token.element
        self.say(f"Your stage finds that {source.label} has ended.")

    def give(self, element: Any) -> None:
        held = self.tokens[self.stage]
        token = next((each for each in held if each.element is element), None)
        if token is None:  # a new value, such as a batch, replaces what the stage has read
            token = Token(element, origins=tuple(held))
            held.clear()
        else:
            held.remove(token)
        self.tokens[self.loop].append(token)
        self.say(f"Your stage yields {brief(element)}.", [token])
