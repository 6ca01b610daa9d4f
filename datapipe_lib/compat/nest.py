"""`tf.nest`. Unlike in a dataset's element, a list counts as a nest here."""

from collections.abc import Callable, Iterable
from typing import Any

from datapipe_lib.elements.nest import check_same_parts, tuple_like

__all__ = ["flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Any) -> bool:
    """Say whether this is a tuple, a list or a dict.

    >>> is_nested([1]), is_nested("ab")
    (True, False)
    """
    return isinstance(seq, (tuple, list, dict))


def map_parts(function: Callable[[Any], Any], nest: Any) -> Any:
    """Apply `function` to the outermost parts of a nest.

    >>> map_parts(len, {"a": [1, 2]})
    {'a': 2}
    """
    if isinstance(nest, dict):
        return {key: function(part) for key, part in nest.items()}
    parts = [function(part) for part in nest]
    if isinstance(nest, list):
        return parts
    return tuple(parts) if type(nest) is tuple else tuple_like(nest, parts)


def map_keys(function: Callable[[Any], Any], nest: Any) -> Any:
    """Like `map_parts`, but `function` receives each part's key or index.

    >>> map_keys(str, ["a", "b"]), map_keys(str.upper, {"a": 1})
    (['0', '1'], {'a': 'A'})
    """
    if isinstance(nest, dict):
        return {key: function(key) for key in nest}
    parts = [function(index) for index in range(len(nest))]
    return parts if isinstance(nest, list) else tuple_like(nest, parts)


def map_structure(func: Callable[..., Any], nest: Any, *others: Any) -> Any:
    """Apply `func` to each leaf, and to the same part of any `others`.

    >>> map_structure(max, [1, {"a": 5}], [2, {"a": 3}])
    [2, {'a': 5}]
    """
    if not is_nested(nest):
        return func(nest, *others)
    for other in others:
        check_same_parts(nest if isinstance(nest, dict) else tuple(nest), other)
    return map_keys(lambda key: map_structure(func, nest[key], *[o[key] for o in others]), nest)


def flatten(structure: Any) -> list[Any]:
    """List the leaves. Those of a dict come in the order of its sorted keys.

    >>> flatten([1, {"b": 3, "a": 2}])
    [1, 2, 3]
    """
    if not is_nested(structure):
        return [structure]
    if isinstance(structure, dict):
        structure = [structure[key] for key in sorted(structure)]
    return [leaf for part in structure for leaf in flatten(part)]


def pack_sequence_as(structure: Any, flat_sequence: Iterable[Any]) -> Any:
    """Undo `flatten`.

    >>> pack_sequence_as([0, {"b": 0, "a": 0}], "xyz")
    ['x', {'b': 'z', 'a': 'y'}]
    """
    slots = map_structure(lambda _: object(), structure)
    leaves = dict(zip(flatten(slots), flat_sequence, strict=True))
    return map_structure(leaves.get, slots)
