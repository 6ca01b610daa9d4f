"""`tf.data.Dataset`: the library's dataset, with tensors going in and out of your functions."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from datapipe_lib import dataset
from datapipe_lib.compat.lifting import forwarded_attribute, lift, lower, wrap, wraps
from datapipe_lib.compat.tensor import Wrapper
from datapipe_lib.errors import OutOfRangeError

_FUNCTION_ARGUMENTS = {
    "element_length_func",
    "map_func",
    "predicate",
    "reduce_func",
    "transformation_func",
}


class DatasetIterator:
    """One pass over a dataset.

    >>> print(iter(Dataset.range(3)).get_next())
    tf.Tensor(0, shape=(), dtype=int64)
    """

    def __init__(self, elements: Iterator[Any]) -> None:
        self._elements = elements

    def __iter__(self) -> "DatasetIterator":
        return self

    def __next__(self) -> Any:
        return next(self._elements)

    next = __next__

    def get_next(self) -> Any:
        """Give the next element, or raise `OutOfRangeError` at the end."""
        for element in self._elements:
            return element
        raise OutOfRangeError("End of sequence: this pass has given all its elements.")


@wraps(dataset.Dataset)
class Dataset(Wrapper):
    """Has every method of `dp.Dataset`, and gives tensors.

    >>> print(Dataset.range(5).map(lambda x: x * 2).reduce(0, lambda count, _: count + 1))
    tf.Tensor(5, shape=(), dtype=int32)
    """

    element_spec = forwarded_attribute("element_spec")

    @property
    def stage(self) -> dataset.Stage:
        """The last stage, which is how `dp.watch`, `dp.doctor` and their kin read the recipe."""
        return self.unwrapped.stage

    def as_numpy_iterator(self) -> DatasetIterator:
        """Start a pass that gives NumPy values instead of tensors."""
        return DatasetIterator(iter(self.unwrapped))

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
    if not _name.startswith("_") and not hasattr(Dataset, _name):
        _is_static = isinstance(_member, staticmethod)
        _method = _lifted_method(getattr(dataset.Dataset, _name))
        setattr(Dataset, _name, staticmethod(_method) if _is_static else _method)
