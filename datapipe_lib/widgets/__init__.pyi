from .drawing import Drawing as Drawing
from .explorer import Explorer as Explorer
from .player import Player as Player
from .prefetch import prefetch_timeline as prefetch_timeline
