"""The stages that start a pipeline from values in memory, a generator or file names."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from operator import methodcaller
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.mapping import function_name
from datapipe_lib.dataset.run import Run
from datapipe_lib.dataset.stage import INFINITE_CARDINALITY, Stage
from datapipe_lib.elements import (
    Element,
    RaggedTensor,
    SparseTensor,
    TensorSpec,
    as_dtype,
    describe_spec,
    frozen,
    map_structure,
    spec_of,
    to_element,
    to_value,
    unstack,
)
from datapipe_lib.elements.nest import tuple_like
from datapipe_lib.elements.specs import UNKNOWN
from datapipe_lib.elements.stacking import leading_size
from datapipe_lib.elements.values import to_leaf
from datapipe_lib.errors import InvalidArgumentError
from datapipe_lib.formats.files import glob, path_list
from datapipe_lib.random.seeds import current_element, new_origin


def slices_stage(tensors: Any) -> Stage:
    """Build `Dataset.from_tensor_slices`."""
    stored = _stored(tensors, "from_tensor_slices", "tensors")
    length = leading_size(stored, "tensors")
    return Stage(
        "from_tensor_slices",
        {"tensors": stored},
        lambda run: unstack(stored),
        spec=map_structure(methodcaller("unbatched"), spec_of(stored)),
        cardinality=length,
        effect=effects.InMemory(arrays=stored),
    )


def tensors_stage(tensors: Any) -> Stage:
    """Build `Dataset.from_tensors`."""
    stored = _stored(tensors, "from_tensors", "tensors")
    return Stage(
        "from_tensors",
        {"tensors": stored},
        lambda run: iter([frozen(stored)]),
        spec=spec_of(stored),
        cardinality=1,
        effect=effects.InMemory(),
    )


def _stored(value: Any, where: str, name: str) -> Element:
    """Copy a user's values into read-only arrays, so that later changes do not affect them."""
    if isinstance(value, Mapping):
        return {key: _stored(part, where, f"{name}[{key!r}]") for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple_like(value, [_stored(v, where, f"{name}[{i}]") for i, v in enumerate(value)])
    if hasattr(value, "columns") and hasattr(value, "dtypes"):
        text = [column for column, dtype in value.dtypes.items() if dtype.kind not in "biuf"]
        if 0 < len(text) < len(value.columns):
            raise TypeError(
                f"{where}: a DataFrame becomes one array, but its column {text[0]!r} does not "
                "hold numbers as others do. Pass dict(frame) to keep the columns apart."
            )
    try:
        leaf = to_leaf(value)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{where}: in {name}, {error}") from None
    if isinstance(value, np.memmap):  # a copy would load the whole file
        leaf = leaf.view()
        leaf.flags.writeable = False
    return frozen(leaf)


def range_stage(bounds: tuple[Any, ...], output_type: Any) -> Stage:
    """Build `Dataset.range`."""
    if not 1 <= len(bounds) <= 3:
        raise ValueError(f"range: give a stop, or start, stop and step, but not {bounds}.")
    integers = [integer("range", "each argument", bound) for bound in bounds]
    if integers[2:] == [0]:
        raise InvalidArgumentError("range: a step of 0 would never reach the stop.")
    numbers, dtype = range(*integers), as_dtype(output_type)
    return Stage(
        "range",
        {"numbers": numbers},
        lambda run: _counting(numbers, dtype),
        spec=TensorSpec((), dtype),
        cardinality=len(numbers),
        effect=effects.InMemory(),
    )


def _counting(numbers: range, dtype: np.dtype) -> Iterator[Element]:
    # NumPy makes its scalars several times faster from an array than one by one.
    for first in range(0, len(numbers), 1024):
        chunk = numbers[first : first + 1024]
        yield from np.fromiter(chunk, np.int64, len(chunk)).astype(dtype)


def file_names_stage(file_pattern: Any) -> Stage:
    """Build the sorted names that `Dataset.list_files` starts from."""
    patterns = path_list(file_pattern, "list_files")
    names = to_value([os.fsencode(name) for name in glob(patterns)], str)
    if not len(names):
        raise InvalidArgumentError(
            f"list_files: no file matches {', '.join(map(repr, patterns)) or 'an empty list'}. "
            "Check the spelling, and the folder that you are in (os.getcwd())."
        )
    return Stage(
        "list_files",
        {"file_pattern": patterns, "names": names},
        lambda run: iter(names),
        spec=TensorSpec((), bytes),
        cardinality=len(names),
        effect=effects.InMemory(arrays=names),
    )


def generator_stage(generator: Callable[..., Iterable[Any]], args: Any, spec: Element) -> Stage:
    """Build `Dataset.from_generator`."""
    if not callable(generator):
        raise TypeError(
            f"from_generator: expected a function, but got a {type(generator).__name__}, which "
            "can be read only once. Pass the function itself, and its arguments as args=(...)."
        )
    arguments = [_stored(each, "from_generator", "args") for each in args or ()]
    origin, name = new_origin(), function_name(generator)

    def produce(run: Run) -> Iterator[Element]:
        values = iter(generator(*arguments))
        if inspect.isgenerator(values) and inspect.getgeneratorstate(values) == "GEN_CLOSED":
            warnings.warn(
                f"from_generator: {name} returned a generator that is used up, so this pass is "
                "empty. The function must create a new generator each time it is called.",
                stacklevel=3,
            )
        for number in count():
            try:
                value = _next_value(values, [origin, run.pass_number, number])
                element = _conformed(value, spec)
            except StopIteration:
                return
            except Exception as error:
                error.add_note(f"in from_generator({name}), on element {number}")
                run.fail(error)
                continue
            yield element

    shown = {"generator": generator, "args": tuple(arguments) or None}
    effect = effects.Generate(function=generator, arguments=tuple(arguments))
    return Stage("from_generator", shown, produce, spec=spec, effect=effect)


def _next_value(values: Iterator[Any], place: list[Any]) -> Any:
    # Not inside `produce`: cloudpickle would have to send the context variable with it.
    token = current_element.set(place)
    try:
        return next(values)
    finally:
        current_element.reset(token)


def declared_spec(output_types: Any, output_shapes: Any, output_signature: Any) -> Element:
    """Read `from_generator`'s two ways of saying what the generator yields.

    >>> declared_spec(("int32", str), ([3], []), None)
    (TensorSpec(shape=(3,), dtype=int32), TensorSpec(shape=(), dtype=string))
    """
    if output_signature is not None:
        if output_types is not None or output_shapes is not None:
            raise TypeError("from_generator: give output_signature or output_types, not both.")
        return map_structure(_checked_spec, output_signature)
    if output_types is None:
        return UNKNOWN
    if output_shapes is None:
        return map_structure(lambda dtype: TensorSpec(None, dtype), output_types)
    return map_structure(lambda dtype, shape: TensorSpec(shape, dtype), output_types, output_shapes)


def _checked_spec(spec: Any) -> TensorSpec:
    if not isinstance(spec, TensorSpec):
        raise TypeError(
            f"from_generator: output_signature holds {spec!r:.60}. "
            "It needs a TensorSpec(shape, dtype), or a tuple or dict of them."
        )
    return spec


def _conformed(value: Any, spec: Element) -> Element:
    if spec is UNKNOWN:
        return frozen(to_element(value))
    try:
        return frozen(map_structure(_conformed_leaf, spec, value))
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidArgumentError(
            f"from_generator: the signature promises {describe_spec(spec)}, but the generator "
            f"gave {value!r:.60}: {error}"
        ) from None


def _conformed_leaf(spec: TensorSpec, value: Any) -> Any:
    if value is None:  # NumPy would make it NaN
        raise TypeError("None is not a value. Replace the missing value in the generator.")
    value = getattr(value, "unwrapped", value)  # a generator may yield a `compat` tensor
    is_composite = isinstance(value, SparseTensor | RaggedTensor)
    leaf = value if is_composite else to_value(value, spec.dtype)
    if spec.dtype.kind in "iu" and not is_composite and not np.array_equal(leaf, value):
        raise ValueError(f"as {spec.dtype} its value would change.")
    if not spec.allows(shape := getattr(leaf, "shape", ())):
        raise ValueError(f"its shape is {shape}. Write None for a size that varies.")
    return leaf


def counter_stage(start: Any, step: Any, dtype: Any) -> Stage:
    """Build `Dataset.counter`."""
    start, step = integer("counter", "start", start), integer("counter", "step", step)
    spec = TensorSpec((), dtype)
    return Stage(
        "counter",
        {"first": start, "step": step},
        lambda run: map(spec.dtype.type, count(start, step)),
        spec=spec,
        cardinality=INFINITE_CARDINALITY,
        effect=effects.Orderly(),
    )
