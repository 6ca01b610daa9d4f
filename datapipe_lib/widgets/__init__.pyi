from .csv import csv_explorer as csv_explorer
from .drawing import Drawing as Drawing
from .explorer import Explorer as Explorer
from .interleave import interleave_explorer as interleave_explorer
from .player import Player as Player
from .prefetch import prefetch_timeline as prefetch_timeline
