"""Input pipelines for machine learning, in readable NumPy, with TensorFlow's names and results.

>>> import datapipe_lib as dp
>>> print(*dp.Dataset.range(6).shuffle(3, seed=42).batch(2))
[0 3] [4 2] [5 1]

The public names are listed in `__init__.pyi`. Each loads when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
