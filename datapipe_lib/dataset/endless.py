"""Tell from the recipe alone whether a pass never ends, so that nobody waits for its end."""

from itertools import compress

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
    if stage.name == "zip":  # the first input to end ends it
        return all(map(is_endless, stage.inputs))
    if stage.name == "sample_from_datasets":
        weights = stage.arguments["weights"] or [1] * len(stage.inputs)
        read = [is_endless(each) for each in compress(stage.inputs, weights)]  # 0 is never drawn
        return all(read) if stage.arguments["stop_on_empty_dataset"] else any(read)
    return any(map(is_endless, stage.inputs))
