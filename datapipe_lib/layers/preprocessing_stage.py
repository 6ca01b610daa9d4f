"""Several layers as one: in a chain, or side by side on the columns of a dict."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

import numpy as np

from datapipe_lib._helpers.values import current_column
from datapipe_lib.elements import RaggedTensor, SparseTensor, map_structure, to_array
from datapipe_lib.elements.values import to_leaf
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.layers.inputs import batch_of_one, batches, is_row, is_table
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.shaping import Lambda

_WAITING = object()  # the output of a layer that has not been adapted yet


class PreprocessingStage(Layer):
    """A list of layers runs one after another. A dict sends each column to its own layer.

    Lists and dicts may hold each other. In a dict, `None` keeps a column as it is, a tuple of
    names takes several columns at once, and columns that are not named are dropped.

    If any value in the input dict is a single number or text, the dict is one row, not a batch.

    >>> from datapipe_lib.layers import Concatenate, Normalization, StringLookup
    >>> columns = {"age": Normalization(), "city": StringLookup(output_mode="one_hot")}
    >>> stage = dp.layers.PreprocessingStage([columns, Concatenate()])
    >>> stage.adapt({"age": [20, 40], "city": ["Oslo", "Lima"]})
    >>> stage
    PreprocessingStage([
        {
            'age': Normalization(mean=30, variance=100),
            'city': StringLookup(output_mode='one_hot', vocabulary=['[UNK]', 'Oslo', 'Lima']),
        },
        Concatenate(),
    ])
    >>> stage({"age": 50, "city": "Lima"}).tolist()
    [2.0, 0.0, 0.0, 1.0]
    """

    def __init__(self, layers: Any = (), name: str | None = None) -> None:
        super().__init__(name)
        self.layers = _checked(layers)

    def convert(self, inputs: Any) -> Any:
        # Each layer converts its own inputs, so that a long id is not rounded on the way.
        is_series = hasattr(inputs, "to_dict") and not is_table(inputs)
        return inputs.to_dict() if is_series and _starts_with_dict(self.layers) else inputs

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        def apply(layer: Layer, values: Any) -> Any:
            return layer(values, training=training)

        if not is_row(inputs):
            return flow(self.layers, inputs, apply)
        # A served example goes through as a batch of one, so it gets what it got in training.
        batch = batch_of_one(inputs)
        return map_structure(lambda rows: next(iter(rows)), flow(self.layers, batch, apply))

    def adapt(self, data: Any, steps: int | None = None) -> None:
        """Adapt every layer that can learn, on the output of those before it.

        Layers side by side share a pass over the data; one that needs another's output takes a
        further pass.
        """
        waiting = {id(layer) for layer in members(self.layers) if _summary_for(layer) is not None}
        while waiting:
            waiting -= self._adapt_next(batches(data, steps, "PreprocessingStage.adapt"), waiting)

    def _adapt_next(self, data: Iterator[Any], waiting: set[int]) -> set[int]:
        """Make one pass, for the waiting layers that the data can reach."""
        summaries: dict[int, Any] = {}
        updates: list[Callable[[], None]] = []

        def apply(layer: Layer, values: Any) -> Any:
            if isinstance(layer, PreprocessingStage):
                return flow(layer.layers, values, apply)
            if id(layer) not in waiting:
                return layer(values, training=False)
            if id(layer) not in summaries:
                summaries[id(layer)] = summary = _summary_for(layer)
                # Layers learn after the pass. The context remembers the column, for warnings.
                updates.append(partial(copy_context().run, _learn, layer, summary))
            summary, batch = summaries[id(layer)], layer.convert(values)
            if isinstance(summary, _Batches):
                summary.append(batch)
            else:
                layer.update_summary(summary, batch)
            return _WAITING

        for batch in data:
            flow(self.layers, batch, apply)
        if not summaries:
            raise ValueError(
                "PreprocessingStage.adapt: the data is empty. A generator is used up after one "
                "pass, and layers in a chain need one each: use Dataset.from_generator."
            )
        for update in updates:
            update()
        return set(summaries)

    def __getitem__(self, key: Any) -> Any:
        """Reach a part by its place or its column, as in `stage[0]["age"]`."""
        return self.layers[key]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_written(self.layers)})"


def _summary_for(layer: Layer) -> Any:
    """A layer with an `adapt` of its own expects one array, so its batches are kept in a list."""
    return _Batches() if type(layer).adapt is not Layer.adapt else layer.new_summary()


class _Batches(list[Any]):
    pass


def _learn(layer: Layer, summary: Any) -> None:
    if isinstance(summary, _Batches):
        layer.adapt(map_structure(_joined, *summary))
    else:
        layer.learn(summary)


def _joined(*parts: Any) -> Any:
    if isinstance(parts[0], RaggedTensor | SparseTensor):
        return type(parts[0]).from_rows([row for part in parts for row in part])
    return np.concatenate([np.atleast_1d(to_array(part)) for part in parts])


def flow(step: Any, inputs: Any, apply: Callable[[Layer, Any], Any]) -> Any:
    """Send inputs through a layer, a list or a dict. `apply` makes each call to a layer.

    >>> flow([dp.layers.Rescaling(2)] * 3, [1.0], lambda layer, values: layer(values)).tolist()
    [8.0]
    """
    if inputs is _WAITING:
        return inputs
    if step is None:
        return map_structure(to_leaf, inputs)
    if isinstance(step, list):
        for part in step:
            inputs = flow(part, inputs, apply)
        return inputs
    if not isinstance(step, dict):
        return apply(step, inputs)
    outputs = {}
    for key, part in step.items():
        picked = _picked(inputs, key)
        with _noting(key):
            outputs[_output_name(key)] = flow(part, picked, apply)
    return _WAITING if any(output is _WAITING for output in outputs.values()) else outputs


def _picked(inputs: Any, key: Any) -> Any:
    if isinstance(key, tuple):
        return {name: _picked(inputs, name) for name in key}
    if not is_table(inputs):
        raise TypeError(
            f"PreprocessingStage: the column {key!r} must come from a dict or a DataFrame, but "
            f"got {inputs!r:.60}."
        )
    if key not in inputs:
        raise InvalidArgumentError(
            f"PreprocessingStage: there is no column {key!r} among {list(inputs)!r:.300}. "
            "A dict of layers drops the columns that it does not name; None keeps one."
        )
    return inputs[key]


@contextmanager
def _noting(key: Any) -> Iterator[None]:
    """Name the column in errors and warnings."""
    token = current_column.set(f" (in the column {key!r})")
    try:
        yield
    except Exception as error:
        error.add_note(f"in the column {key!r}")
        raise
    finally:
        current_column.reset(token)


def _starts_with_dict(step: Any) -> bool:
    """Before a dict of layers a pandas Series is one row. Anywhere else it is a column."""
    step = step.layers if isinstance(step, PreprocessingStage) else step
    return _starts_with_dict(step[0]) if isinstance(step, list) and step else isinstance(step, dict)


def _output_name(key: Any) -> Any:
    return "_".join(map(str, key)) if isinstance(key, tuple) else key


def _checked(step: Any) -> Any:
    """Copy the nest of layers, and make a layer of each plain function."""
    if step is None or isinstance(step, Layer):
        return step
    if isinstance(step, list | tuple):
        return [_checked(part) for part in step]
    if isinstance(step, Mapping):
        if len(set(names := list(map(_output_name, step)))) < len(names):
            raise ValueError(f"PreprocessingStage: two outputs would share a name: {names}.")
        return {key: _checked(part) for key, part in step.items()}
    if isinstance(step, type):
        raise TypeError(f"PreprocessingStage: got a class. Make a layer: {step.__name__}(...).")
    if not callable(step):
        raise TypeError(f"PreprocessingStage: expected layers or functions, not {step!r:.60}.")
    return Lambda(step)


def members(step: Any) -> Iterator[Layer]:
    """Go through the layers in a nest of lists, dicts and stages.

    >>> list(members([{"kept": None}, dp.layers.Flatten()]))
    [Flatten()]
    """
    if isinstance(step, PreprocessingStage):
        yield from members(step.layers)
    elif isinstance(step, list | dict):
        for part in step.values() if isinstance(step, dict) else step:
            yield from members(part)
    elif step is not None:
        yield step


def _written(step: Any) -> str:
    if isinstance(step, list):
        brackets, lines = "[]", list(map(_written, step))
    elif isinstance(step, dict):
        brackets, lines = "{}", [f"{key!r}: {_written(part)}" for key, part in step.items()]
    else:
        return repr(step)
    body = textwrap.indent("".join(f"\n{line}," for line in lines), "    ")
    return brackets[0] + body + "\n" * bool(lines) + brackets[1]
