from .drawing import Drawing as Drawing
from .explorer import Explorer as Explorer
