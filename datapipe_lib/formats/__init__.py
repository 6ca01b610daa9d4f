"""Bytes to values and back. Nothing here knows a `Dataset`.

The names that users reach as `dp.io` are listed in `__init__.pyi`. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
