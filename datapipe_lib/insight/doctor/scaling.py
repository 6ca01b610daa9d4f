"""Scaling that blows values up."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from datapipe_lib.elements import Element
from datapipe_lib.insight.doctor.findings import Finding
from datapipe_lib.insight.doctor.keeping import floats
from datapipe_lib.insight.doctor.patient import Patient

_BLOWN_UP = 1e4  # no honest z-score is this large
_DEEPEST = 8  # references from a function to a layer
_WIDEST = 100  # members of one list or dict


def constant_column(patient: Patient) -> Iterator[Finding]:
    """A `Normalization` learned a variance of 0, and now meets another value in that column."""
    for spot in patient.spots("map"):
        layers = _normalizations(spot.stage.arguments["map_func"])
        variances = [layer.variance for layer in layers if layer.variance is not None]
        if not (constant := sum(np.count_nonzero(each == 0) for each in variances)):
            continue
        (sample,) = patient.sample(spot.stage, limit=500, keep=_largest)
        if (largest := max(sample.items, default=0)) > _BLOWN_UP:
            yield Finding.at(
                spot.stage,
                "constant-column",
                f"Its Normalization was adapted on data in which {constant:,} of the columns never "
                "varied, so any other value there is multiplied by ten million: here one becomes "
                f"{largest:,.0f}. Drop what is constant, or adapt on more data.",
                "normalization.adapt(all_training_data)  # for pixels: Normalization(axis=None)",
            )


def _largest(element: Element) -> float:
    return max((float(np.abs(leaf).max(initial=0)) for leaf in floats(element)), default=0)


def _normalizations(function: Any) -> list[Any]:
    """Find the layers that a function can reach through the names that it uses."""
    from datapipe_lib.layers import Normalization  # few pipelines load the layers

    reached, newest = {id(function): function}, [function]
    for _ in range(_DEEPEST):
        found = {id(part): part for each in newest for part in _parts(each)}
        newest = [part for key, part in found.items() if key not in reached]
        reached |= found
    return [each for each in reached.values() if isinstance(each, Normalization)]


def _parts(value: Any) -> Iterable[Any]:
    if inspect.isfunction(value):
        cells = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                cells.append(cell.cell_contents)
        is_ours = str(value.__module__).startswith("datapipe_lib.")
        names = () if is_ours else value.__code__.co_names
        return [*cells, *map(value.__globals__.get, names), *(value.__defaults__ or ())]
    if isinstance(value, dict | list | tuple):
        return islice(value.values() if isinstance(value, dict) else value, _WIDEST)
    if inspect.ismodule(value) or inspect.isclass(value):
        return ()
    return [value.__self__] if inspect.ismethod(value) else getattr(value, "__dict__", {}).values()
