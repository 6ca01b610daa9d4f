"""Tell from the recipe alone whether a pass never ends, so that nobody waits for its end."""

from datapipe_lib.dataset.cardinality import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY
from datapipe_lib.dataset.stage import Stage


def is_endless(stage: Stage) -> bool:
    """Say whether a stage never ends, even where a `filter` has made its cardinality unknown.

    What only running can show, such as a generator that never stops, is taken to end.

    >>> hidden, three = dp.Dataset.range(3).repeat().filter(bool), dp.Dataset.range(3)
    >>> is_endless(three.concatenate(hidden).stage), is_endless(dp.Dataset.zip(three, hidden).stage)
    (True, False)
    """
    if stage.cardinality != UNKNOWN_CARDINALITY:
        return stage.cardinality == INFINITE_CARDINALITY
    if stage.name == "take_while" or (stage.name == "take" and stage.arguments["count"] >= 0):
        return False
    # An input with a weight of 0 is never read.
    weights = stage.arguments.get("weights") or [1] * len(stage.inputs)
    read = [each for each, weight in zip(stage.inputs, weights, strict=True) if weight]
    if stage.name == "zip" or stage.arguments.get("stop_on_empty_dataset"):
        return all(map(is_endless, read))  # the first input to end ends it
    return any(map(is_endless, read))
