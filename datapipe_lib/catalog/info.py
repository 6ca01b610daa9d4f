"""The label on the tin: what a data set holds, how much of it, and whom to credit."""

import textwrap
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from datapipe_lib.catalog.features import ClassLabel, FeaturesDict
from datapipe_lib.catalog.splits import SplitDict

_MOST_NAMES = 20


@dataclass(frozen=True, repr=False)
class DatasetInfo:
    """A data set's features, splits and credits. `data_dir` is `None` if it is held in memory.

    >>> info = dp.catalog.builder("fashion_mnist").info
    >>> info.is_sample, info.splits["test"].num_examples, info.features["label"].names[:2]
    (True, 1000, ['T-shirt/top', 'Trouser'])
    """

    name: str
    version: str | None
    description: str
    homepage: str
    citation: str
    features: FeaturesDict
    supervised_keys: Any
    splits: SplitDict
    is_sample: bool
    download_size: int
    data_dir: Path | None

    def __repr__(self) -> str:
        splits = [f"    {name!r}: {split},\n" for name, split in self.splits.items()]
        fields = {
            "name": repr(self.name),
            "is_sample": self.is_sample,
            "description": _quoted(self.description),
            "homepage": repr(self.homepage),
            "features": self.features,
            "supervised_keys": self.supervised_keys,
            "splits": f"{{\n{''.join(splits)}}}" if splits else "{}",
            "citation": _quoted(self.citation),
        }
        lines = "".join(f"{name}={value},\n" for name, value in fields.items())
        return f"DatasetInfo(\n{textwrap.indent(lines, '    ')})"

    def _repr_html_(self) -> str:
        sizes = [f"{name}: {split.num_examples:,}" for name, split in self.splits.items()]
        rows = [
            ("description", self.description),
            *((f"features[{name!r}]", _described(each)) for name, each in self.features.items()),
            ("supervised_keys", str(self.supervised_keys)),
            ("splits", ", ".join(sizes) or "not prepared yet"),
            ("homepage", self.homepage),
            ("citation", self.citation),
        ]
        cell = 'style="text-align:left;vertical-align:top;white-space:pre-line"'
        body = "".join(
            f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(text)}</td></tr>"
            for name, text in rows
            if text
        )
        title = escape(self.name) + (" (a sample)" if self.is_sample else "")
        caption = f'<caption style="text-align:left;font-weight:600">{title}</caption>'
        return f'<table class="tex2jax_ignore" style="margin-left:0">{caption}{body}</table>'


def _quoted(text: str) -> str:
    paragraphs = [textwrap.fill(paragraph, 80) for paragraph in text.splitlines()]
    return "\n".join(['"""', *paragraphs, '"""']) if text else "''"


def _described(feature: Any) -> str:
    if not isinstance(feature, ClassLabel):
        return repr(feature)
    more = ", …" if feature.num_classes > _MOST_NAMES else ""
    return f"{feature}\n{', '.join(feature.names[:_MOST_NAMES])}{more}"
