"""`tf.data.Dataset`: the library's dataset, with tensors going in and out of your functions."""

import functools
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from types import SimpleNamespace
from typing import Any, Self

from datapipe_lib import dataset
from datapipe_lib._helpers.values import warn
from datapipe_lib.compat.conversion import TENSOR_TYPES, on_arrays, on_tensors, wrap, wraps
from datapipe_lib.compat.early_binding import Snapshot, live
from datapipe_lib.compat.sampled_specs import sampled_spec
from datapipe_lib.compat.tensor import Tensor, Wrapper
from datapipe_lib.compat.unknown_names import missing
from datapipe_lib.dataset.stage import Memory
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
    """What `iter(dataset)` gives: a pass of tensors, whose position a checkpoint can save.

    >>> numbers = iter(Dataset.range(3))
    >>> int(next(numbers)), numbers.position.count
    (0, 1)
    """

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


def memories_of(last: dataset.Stage) -> list[Memory]:
    """List what each stage of a pipeline remembers between passes."""
    stages = [last]
    for stage in stages:  # no recursion, so that a long chain gets the error that explains it
        stages.extend(stage.inputs)
    return [stage.memory for stage in stages]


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
        return wrap(sampled_spec(self.stage))

    @property
    def stage(self) -> dataset.Stage:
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


@functools.cache
def dataset_class(kind: Any) -> type[Dataset]:
    """Give TensorFlow's version of a kind of dataset.

    >>> issubclass(dataset_class(dp.TextLineDataset), Dataset)
    True
    """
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

    @functools.wraps(method)
    def tensor_method(*args: Any, **kwargs: Any) -> Any:
        positional = map(converted, chain(names, repeat(None)), args)
        keywords = {name: converted(name, value) for name, value in kwargs.items()}
        return tensor_function(*positional, **keywords)

    return tensor_method


for _name, _member in vars(dataset.Dataset).items():
    if not _name.startswith("_") and _name not in vars(Dataset):
        _is_static = isinstance(_member, staticmethod)
        _method = _tensor_method(getattr(dataset.Dataset, _name))
        setattr(Dataset, _name, staticmethod(_method) if _is_static else _method)
