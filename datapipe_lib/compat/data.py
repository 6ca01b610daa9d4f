"""`tf.data.Dataset`: the library's dataset, with tensors going in and out of your functions."""

import functools
from collections.abc import Callable
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

from datapipe_lib import dataset
from datapipe_lib.compat.lifting import lift, lower, wrap, wraps
from datapipe_lib.compat.mistakes import missing
from datapipe_lib.compat.tensor import Wrapper
from datapipe_lib.errors import InvalidArgumentError, OutOfRangeError

_FUNCTION_ARGUMENTS = {
    "element_length_func",
    "map_func",
    "predicate",
    "reduce_func",
    "transformation_func",
}


def _v1() -> Any:
    """TensorFlow 1's iterators, which few programs need."""
    from datapipe_lib.compat.v1 import iterators

    return iterators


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

    @staticmethod
    def from_structure(*args: Any, **kwargs: Any) -> Any:
        """Make TensorFlow 1's reinitializable iterator."""
        return _v1().Iterator.from_structure(*args, **kwargs)

    @staticmethod
    def from_string_handle(*args: Any, **kwargs: Any) -> Any:
        """Make TensorFlow 1's feedable iterator."""
        return _v1().Iterator.from_string_handle(*args, **kwargs)


class _Suggesting(type):
    def __dir__(cls) -> list[str]:
        return [name for name in super().__dir__() if name != "unwrapped"]

    def __getattr__(cls, name: str) -> Any:
        raise missing("tf.data.Dataset", name, dir(cls))


@wraps(dataset.Dataset)
class Dataset(Wrapper, metaclass=_Suggesting):
    """Has every method of `dp.Dataset`, and gives tensors.

    >>> print(Dataset.range(5).map(lambda x: x * 2).reduce(0, lambda count, _: count + 1))
    tf.Tensor(5, shape=(), dtype=int32)
    """

    @property
    def element_spec(self) -> Any:
        """The structure, shapes and dtypes of an element. After a `map` they are unknown."""
        return wrap(self.unwrapped.element_spec)

    @property
    def output_types(self) -> Any:
        """TensorFlow 1's view of the dtypes. After a `map`, the first element shows them."""
        return _v1().get_output_types(self)

    @property
    def output_shapes(self) -> Any:
        """TensorFlow 1's view of the shapes. After a `map`, only the number of axes is known."""
        return _v1().get_output_shapes(self)

    @property
    def stage(self) -> dataset.Stage:
        """The last stage, which is how `dp.watch`, `dp.doctor` and their kin read the recipe."""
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

    def make_one_shot_iterator(self) -> Any:
        """Make TensorFlow 1's iterator that needs no initializer."""
        return _v1().make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Any:
        """Make TensorFlow 1's iterator that starts whenever its `initializer` is run."""
        return _v1().make_initializable_iterator(self)

    def __getattr__(self, name: str) -> Any:
        raise missing("tf.data.Dataset", name, dir(type(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return wrap, (self.unwrapped,)

    def __iter__(self) -> DatasetIterator:
        return DatasetIterator(map(wrap, self.unwrapped))

    def __len__(self) -> int:
        return len(self.unwrapped)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return repr(self.unwrapped)

    def _repr_html_(self) -> str:
        return self.unwrapped._repr_html_()


@functools.cache
def lifted_class(kind: Any) -> type[Dataset]:
    """Give TensorFlow's spelling of a kind of dataset.

    >>> issubclass(lifted_class(dp.TextLineDataset), Dataset)
    True
    """
    make = lift(kind)
    members = {"__new__": lambda _, *args, **kwargs: make(*args, **kwargs), "__doc__": kind.__doc__}
    return wraps(kind)(type(kind.__name__, (Dataset,), members))


def _lifted_method(method: Callable[..., Any]) -> Callable[..., Any]:
    names = method.__code__.co_varnames[: method.__code__.co_argcount]
    lifted = lift(method)
    if _FUNCTION_ARGUMENTS.isdisjoint(names):
        return lifted
    position, name = next(each for each in enumerate(names) if each[1] in _FUNCTION_ARGUMENTS)

    @functools.wraps(method)
    def with_lowered_function(*args: Any, **kwargs: Any) -> Any:
        if name in kwargs:
            kwargs[name] = lower(kwargs[name])
        elif position < len(args):
            args = (*args[:position], lower(args[position]), *args[position + 1 :])
        return lifted(*args, **kwargs)

    return with_lowered_function


for _name, _member in vars(dataset.Dataset).items():
    if not _name.startswith("_") and _name not in vars(Dataset):
        _is_static = isinstance(_member, staticmethod)
        _method = _lifted_method(getattr(dataset.Dataset, _name))
        setattr(Dataset, _name, staticmethod(_method) if _is_static else _method)
