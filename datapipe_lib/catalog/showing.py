"""Show examples of a data set: a grid of its images, or a table of its examples."""

from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from datapipe_lib._helpers.arguments import integer
from datapipe_lib._helpers.values import readable
from datapipe_lib.catalog.builders import DatasetInfo
from datapipe_lib.catalog.features import ClassLabel, Image
from datapipe_lib.dataset import DryRun, stage_of
from datapipe_lib.elements import Element, flatten, named_leaves, unstack

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def show_examples(ds: Any, ds_info: Any, rows: int = 3, cols: int = 3) -> "Figure":
    """Draw the first images of a dataset with the names of their classes, and give the figure.

    The dataset may be batched or supervised. The first two arguments may come in either order.

    >>> clothes, info = dp.catalog.load("fashion_mnist", split="test", with_info=True)
    >>> len(dp.catalog.show_examples(clothes, info, rows=1, cols=4).axes)
    4
    """
    import matplotlib.pyplot as plt

    dataset, info = (ds_info, ds) if isinstance(ds, DatasetInfo) else (ds, ds_info)
    if not isinstance(info, DatasetInfo):
        raise TypeError("show_examples: pass the dataset and its info, from load(with_info=True).")
    image, label = _first_of(Image, info), _first_of(ClassLabel, info)
    if image is None:
        raise ValueError(f"show_examples: {info.name} has no images. Use as_dataframe instead.")
    rows = integer("show_examples", "rows", rows, minimum=1)
    cols = integer("show_examples", "cols", cols, minimum=1)
    named = (_by_name(each, info) for each in DryRun().at(stage_of(dataset, "show_examples")))
    singles = chain.from_iterable(unstack(x) if x[image].ndim == 4 else [x] for x in named)
    examples = list(islice(singles, rows * cols))

    size = (1.4 * cols, 1.6 * rows)
    figure, grid = plt.subplots(rows, cols, figsize=size, squeeze=False, layout="constrained")
    for axes in grid.flat:
        axes.set_axis_off()
    for axes, example in zip(grid.flat, examples, strict=False):
        axes.imshow(example[image], cmap="gray")
        if label in example:
            title = _class_title(example[label], info.features[label])
            axes.set_title(title, fontsize=9, parse_math=False)
    plt.show()
    return figure


def as_dataframe(ds: Any, ds_info: DatasetInfo | None = None) -> "pd.DataFrame":
    """Give a pandas table with a row for each element. A notebook shows its images as pictures.

    >>> flowers, info = dp.catalog.load("iris", split="train", with_info=True)
    >>> dp.catalog.as_dataframe(flowers.take(2), info)
                   features  label
    0  [5.1, 3.4, 1.5, 0.2]      0
    1  [7.7, 3.0, 6.1, 2.3]      2
    """
    from datapipe_lib.catalog.table import ExampleTable

    stage = stage_of(ds, "as_dataframe")
    if stage.is_endless:
        raise ValueError("as_dataframe: the dataset repeats for ever. Pass dataset.take(10).")
    table = ExampleTable([_by_name(element, ds_info) for element in DryRun().at(stage)])
    if ds_info is not None:
        table.views = {name: _view(feature) for name, feature in ds_info.features.items()}
    return table


def _by_name(element: Element, info: DatasetInfo | None) -> dict[str, Any]:
    """Give an example's fields under their names, which a supervised pair has lost."""
    if isinstance(element, dict) and not any(isinstance(v, dict | tuple) for v in element.values()):
        return element
    leaves = flatten(element)
    if info and info.supervised_keys and len(flatten(info.supervised_keys)) == len(leaves):
        return dict(zip(flatten(info.supervised_keys), leaves, strict=True))
    return dict(named_leaves(element, "element"))


def _first_of(kind: type, info: DatasetInfo) -> Any:
    return next((name for name, each in info.features.items() if isinstance(each, kind)), None)


def _class_title(label: Any, feature: ClassLabel) -> str:
    is_class = isinstance(label, int | np.integer) and 0 <= label < feature.num_classes
    name = feature.int2str(label) if is_class else str(label)
    return name if name == str(label) else f"{name} ({label})"


def _as_text(value: Any) -> str:
    return str(readable(value))


def _view(feature: Any) -> Any:
    if isinstance(feature, ClassLabel):
        return lambda label: _class_title(label, feature)
    return np.asarray if isinstance(feature, Image) else _as_text
