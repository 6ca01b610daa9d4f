"""`tf.data`: the library's dataset, with tensors going in and out of your functions."""

import io
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, partial, reduce, update_wrapper
from itertools import chain, islice, repeat
from operator import methodcaller
from types import SimpleNamespace
from typing import Any, Self, TypeAlias

import datapipe_lib as dp
from datapipe_lib import dataset
from datapipe_lib._helpers.values import warn
from datapipe_lib.compat.conversion import TENSOR_TYPES, on_arrays, on_tensors, unwrap, wrap, wraps
from datapipe_lib.compat.early_binding import Snapshot, live
from datapipe_lib.compat.tensor import Tensor, Wrapper
from datapipe_lib.compat.unknown_names import missing
from datapipe_lib.dataset import effects
from datapipe_lib.dataset.run import DryRun
from datapipe_lib.dataset.stage import Memory, Stage
from datapipe_lib.elements import UNKNOWN, TensorSpec, flatten, map_structure, spec_of
from datapipe_lib.elements.specs import common_spec
from datapipe_lib.errors import InvalidArgumentError, OutOfRangeError


class Options:
    """Accepts TensorFlow's tuning options. They change nothing: what you wrote is what runs.

    >>> Options().experimental_optimization.inject_prefetch = False
    """

    def __init__(self) -> None:
        self.deterministic = self.experimental_deterministic = None
        self.autotune, self.threading = SimpleNamespace(), SimpleNamespace()
        self.experimental_optimization = SimpleNamespace()
        self.experimental_distribute = SimpleNamespace()


class DatasetIterator(chain[Any]):
    """One pass over a dataset. As a `chain` of that one pass, it adds nothing to a step's cost.

    >>> print(iter(Dataset.range(3)).get_next())
    tf.Tensor(0, shape=(), dtype=int64)
    """

    next = chain.__next__

    def get_next(self) -> Any:
        """Give the next element, or raise `OutOfRangeError` at the end."""
        for element in self:
            return element
        raise OutOfRangeError("End of sequence: this pass has given all its elements.")


@dataclass(slots=True)
class Position:
    """How far a pass has come. Its stages' pass numbers decide all that is random in it."""

    source: dataset.Dataset
    passes: list[int]
    count: int = 0
    last: Any = None


class TensorIterator(DatasetIterator):
    """What `iter(dataset)` gives: a pass of tensors, whose position a checkpoint can save."""

    position: Position
    tensors: Generator[Any, None, None]

    def __new__(cls, source: dataset.Dataset) -> Self:
        position = Position(source, [memory.passes for memory in memories_of(source.stage)])
        tensors = _tracked(iter(source), position)
        iterator = super().__new__(cls, tensors)
        iterator.position, iterator.tensors = position, tensors
        return iterator


def _tracked(elements: Iterator[Any], position: Position) -> Generator[Any, None, None]:
    for element in elements:
        position.count += 1
        position.last = element
        yield Tensor(element) if type(element) in TENSOR_TYPES else wrap(element)


def memories_of(last: Stage) -> list[Memory]:
    """List what each stage of a pipeline remembers between passes."""
    stages = [last]
    for stage in stages:  # no recursion, so that a long chain gets the error that explains it
        stages.extend(stage.inputs)
    return [stage.memory for stage in stages]


_SAMPLE_SIZE = 16
_BUDGET = 20_000  # elements from all stages together


def _sampled_spec(stage: Stage) -> Any:
    """Give the spec of a stage. A size counts as known if all sampled elements agree on it.

    It stays unknown if reading elements could have an effect that the user would notice.

    >>> _sampled_spec(dp.Dataset.range(9).map(lambda x: np.zeros((2, x))).stage)
    TensorSpec(shape=(2, None), dtype=float64)
    """
    if all(leaf is not UNKNOWN for leaf in flatten(stage.spec)):
        return stage.spec
    if not all(map(_is_safe_to_read, stage.walk())):
        return stage.spec
    silence = io.StringIO()
    elements = DryRun(budget=_BUDGET).at(_without_buffers(stage))
    with redirect_stdout(silence), redirect_stderr(silence), closing(elements):
        try:
            common = reduce(common_spec, map(spec_of, islice(elements, _SAMPLE_SIZE)))
        except Exception:  # there is no element, or an error that the real pass will report
            return stage.spec
    varying = _varying_batch_axes(stage)
    return map_structure(lambda leaf: _without_sizes(leaf, varying), common)


def _is_safe_to_read(stage: Stage) -> bool:
    if isinstance(stage.effect, effects.Generate):
        return False  # it may give its values only once
    functions = [value for value in stage.arguments.values() if callable(value)]
    return not any(getattr(function, "has_side_effects", False) for function in functions)


def _without_buffers(stage: Stage) -> Stage:
    """Leave out the stages that would read far ahead and do not change an element."""
    if isinstance(stage.effect, effects.Shuffle | effects.Cache | effects.Prefetch):
        return _without_buffers(stage.inputs[0])
    return replace(stage, inputs=tuple(map(_without_buffers, stage.inputs)))


def _varying_batch_axes(stage: Stage) -> list[bool]:
    """For each batch axis, outermost first, say whether its last batch may be smaller."""
    axes = max(map(_varying_batch_axes, stage.inputs), key=len, default=[])
    if stage.effect.added_axes > 0:
        return [not stage.effect.drops_elements, *axes]
    return axes[1:] if stage.effect.added_axes < 0 else axes


def _without_sizes(spec: Any, varying: list[bool]) -> Any:
    if not isinstance(spec, TensorSpec) or spec.shape is None:
        return spec
    axes = zip(spec.shape, chain(varying, repeat(False)), strict=False)
    return type(spec)([None if varies else size for size, varies in axes], spec.dtype)


class _SuggestsNames(type):
    def __dir__(cls) -> list[str]:
        return [name for name in super().__dir__() if name != "unwrapped"]

    def __getattr__(cls, name: str) -> Any:
        raise missing("tf.data.Dataset", name, dir(cls))


@wraps(dataset.Dataset)
class Dataset(Wrapper, metaclass=_SuggestsNames):
    """Has every method of `dp.Dataset`, and gives tensors.

    >>> print(Dataset.range(5).map(lambda x: x * 2).reduce(0, lambda count, _: count + 1))
    tf.Tensor(5, shape=(), dtype=int32)
    """

    @property
    def element_spec(self) -> Any:
        """The structure, shapes and dtypes of an element. After a `map`, a sample shows them."""
        return wrap(_sampled_spec(self.stage))

    @property
    def stage(self) -> Stage:
        """The last stage, from which `dp.watch`, `dp.profile` and `dp.doctor` read the pipeline."""
        return self.unwrapped.stage

    def as_numpy_iterator(self) -> DatasetIterator:
        """Start a pass that gives NumPy values instead of tensors."""
        return DatasetIterator(iter(self.unwrapped))

    def get_single_element(self, name: str | None = None) -> Any:
        """Give the only element."""
        found = list(islice(self, 2))
        if len(found) != 1:
            count = "more than one element" if found else "no element"
            raise InvalidArgumentError(f"get_single_element: the dataset has {count}.")
        return found[0]

    def with_options(self, options: Options, name: str | None = None) -> "Dataset":
        """Give the same dataset: there is nothing to tune."""
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("class_names", "file_paths") and hasattr(self.unwrapped, name):
            return getattr(self.unwrapped, name)  # the readers of class folders add these
        raise missing("tf.data.Dataset", name, dir(type(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self.unwrapped,)

    def __iter__(self) -> DatasetIterator:
        return TensorIterator(self.unwrapped)

    def __len__(self) -> int:
        return len(self.unwrapped)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return repr(self.unwrapped)

    def _repr_html_(self) -> str:
        return self.unwrapped._repr_html_()


@cache
def dataset_class(kind: Any) -> type[Dataset]:
    """Give TensorFlow's version of a kind of dataset."""
    make = on_tensors(kind)
    members = {"__new__": lambda _, *args, **kwargs: make(*args, **kwargs), "__doc__": kind.__doc__}
    return wraps(kind)(type(kind.__name__, (Dataset,), members))


def _bound_now(where: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Give the function that the core calls in place of one that TensorFlow would trace now."""
    snapshot = Snapshot(function)
    if snapshot.draws_in_python and not snapshot.calls_python:
        warn(
            f"{where}: this function uses NumPy's or Python's random numbers. Here it draws again "
            "for each element, but TensorFlow draws once and gives every element the same value. "
            "Use tf.random, or tf.numpy_function."
        )
    bound = on_arrays(snapshot.function)
    vars(bound).update(binds_early=True, has_side_effects=snapshot.has_side_effects)
    return bound


def _tensor_method(method: Callable[..., Any]) -> Callable[..., Any]:
    names = method.__code__.co_varnames[: method.__code__.co_argcount]
    tensor_function = on_tensors(method)
    function_names = {name for name in names if name.endswith(("_func", "predicate", "generator"))}
    if not function_names:
        return tensor_function

    def converted(name: str | None, value: Any) -> Any:
        if name not in function_names or not callable(value):
            return value
        if name == "generator":
            return live(value)
        is_called_at_once = name == "transformation_func"
        return on_arrays(value) if is_called_at_once else _bound_now(method.__name__, value)

    def tensor_method(*args: Any, **kwargs: Any) -> Any:
        positional = map(converted, chain(names, repeat(None)), args)
        keywords = {name: converted(name, value) for name, value in kwargs.items()}
        return tensor_function(*positional, **keywords)

    return update_wrapper(tensor_method, method)


for _name, _member in vars(dataset.Dataset).items():
    if not _name.startswith("_") and _name not in vars(Dataset):
        _is_static = isinstance(_member, staticmethod)
        _method = _tensor_method(getattr(dataset.Dataset, _name))
        setattr(Dataset, _name, staticmethod(_method) if _is_static else _method)


Step: TypeAlias = Callable[[Any], Any]


def _step(method: str) -> Callable[..., Step]:
    def step(*args: Any, **kwargs: Any) -> Step:
        return methodcaller(method, *args, **kwargs)

    step.__doc__ = f"Give `Dataset.{method}` as a function for `Dataset.apply`."
    return step


class TFRecordWriter:
    """Writes a whole dataset of serialized records to one file.

    >>> TFRecordWriter("a.tfrecord").write(Dataset.from_tensors(b"record"))
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    [b'record']
    """

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._arguments = unwrap((filename, compression_type))

    def write(self, dataset: Dataset) -> None:
        with dp.io.TFRecordWriter(*self._arguments) as writer:
            for record in unwrap(dataset):
                writer.write(record)


def shuffle_and_repeat(buffer_size: int, count: int | None = None, seed: int | None = None) -> Step:
    """Shuffle, then repeat.

    >>> len(Dataset.range(3).apply(shuffle_and_repeat(3, count=2)))
    6
    """
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: int,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    num_parallel_calls: int | None = None,
) -> Step:
    """Map, then batch.

    >>> print(*Dataset.range(2).apply(map_and_batch(lambda x: x + 5, 2)))
    tf.Tensor([5 6], shape=(2,), dtype=int64)
    """
    return lambda dataset: dataset.map(map_func, num_parallel_calls).batch(
        batch_size, drop_remainder
    )


def parallel_interleave(
    map_func: Callable[..., Any], cycle_length: int, block_length: int = 1, sloppy: bool = False
) -> Step:
    """Interleave, with a thread for each input.

    >>> len(list(Dataset.range(3).apply(parallel_interleave(Dataset.range, 2))))
    3
    """
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length, cycle_length)


_STEPS = (
    "bucket_by_sequence_length group_by_window ignore_errors rejection_resample scan snapshot "
    "take_while unbatch unique"
)
_METHODS = "cardinality get_single_element load sample_from_datasets save"
# The older spellings in `tf.data.experimental`. Most give a function for `Dataset.apply`.
EXPERIMENTAL = {
    **{name: _step(name) for name in _STEPS.split()},
    **{name: getattr(Dataset, name) for name in _METHODS.split()},
    "Counter": Dataset.counter,
    "TFRecordWriter": TFRecordWriter,
    "choose_from_datasets": partial(Dataset.choose_from_datasets, stop_on_empty_dataset=False),
    "dense_to_ragged_batch": _step("ragged_batch"),
    "map_and_batch": map_and_batch,
    "parallel_interleave": parallel_interleave,
    "shuffle_and_repeat": shuffle_and_repeat,
}
