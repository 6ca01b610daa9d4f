"""Nests: tuples and dicts, to any depth. Whatever else they hold, even a list, is a leaf."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

Element: TypeAlias = Any  # a leaf, or a nest of leaves


def map_structure(function: Callable[..., Any], nest: Element, *others: Element) -> Element:
    """Apply `function` to each leaf, and to the same part of any `others`, keeping the nest.

    >>> map_structure(max, (1, {"a": 5}), (2, {"a": 3}))
    (2, {'a': 5})
    """
    if not isinstance(nest, (tuple, dict)):
        return function(nest, *others)
    if type(nest) is tuple and not others:  # by far the most usual nest, and cheaper this way
        return tuple([map_structure(function, part) for part in nest])
    for other in others:
        check_same_parts(nest, other)
    if isinstance(nest, dict):
        return {
            key: map_structure(function, part, *[other[key] for other in others])
            for key, part in nest.items()
        }
    columns = zip(nest, *others, strict=True)
    return tuple_like(nest, [map_structure(function, *parts) for parts in columns])


def tuple_like(model: tuple[Any, ...], parts: Iterable[Any]) -> tuple[Any, ...]:
    """Build a tuple, which is a named one if `model` is.

    >>> tuple_like((0, 0), "ab")
    ('a', 'b')
    """
    return type(model)(*parts) if hasattr(model, "_fields") else tuple(parts)


def check_same_parts(nest: Element, other: Element) -> None:
    """Refuse two nests whose outermost level differs.

    >>> check_same_parts((1, 2), {"x": 1})
    Traceback (most recent call last):
    TypeError: the structures differ: one is a tuple of 2, the other a dict with the keys ['x']
    """
    if isinstance(nest, dict):
        same = isinstance(other, dict) and nest.keys() == other.keys()
    elif isinstance(nest, tuple):
        same = isinstance(other, tuple | list) and len(nest) == len(other)
    else:
        same = not isinstance(other, tuple | dict)
    if not same:
        raise TypeError(
            f"the structures differ: one is {outline(nest)}, the other {outline(other)}"
        )


def outline(nest: Element) -> str:
    """Name the outermost level of a nest, for an error message.

    >>> outline((1, 2, 3))
    'a tuple of 3'
    """
    if isinstance(nest, dict):
        return f"a dict with the keys {list(nest)}"
    return f"a tuple of {len(nest)}" if isinstance(nest, tuple) else "a single value"


def named_leaves(nest: Element, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each leaf with the indexing that reaches it.

    >>> list(named_leaves((7, {"a": 8}), "x"))
    [('x[0]', 7), ("x[1]['a']", 8)]
    """
    if isinstance(nest, tuple | dict):
        for key, part in nest.items() if isinstance(nest, dict) else enumerate(nest):
            yield from named_leaves(part, f"{name}[{key!r}]")
    else:
        yield name, nest


def flatten(nest: Element) -> list[Any]:
    """List the leaves, from left to right.

    >>> flatten((1, {"a": (2, 3)}))
    [1, 2, 3]
    """
    if not isinstance(nest, tuple | dict):
        return [nest]
    parts = nest.values() if isinstance(nest, dict) else nest
    return [leaf for part in parts for leaf in flatten(part)]


def unflatten(model: Element, leaves: Iterable[Any]) -> Element:
    """Undo `flatten`: put `leaves` into a nest like `model`.

    >>> unflatten((0, {"a": 0}), "xy")
    ('x', {'a': 'y'})
    """
    remaining = iter(leaves)
    return map_structure(lambda _: next(remaining), model)
