"""Input pipelines for machine learning, in readable NumPy, with TensorFlow's names and results.

>>> import datapipe_lib as dp
>>> print(*dp.Dataset.range(6).shuffle(3, seed=42).batch(2))
[0 3] [4 2] [5 1]

The library has three parts. Each imports only from those below it.

- The course checks, draws and diagnoses, and offers TensorFlow's names: `exercises`, `widgets`,
  `insight`, `lesson`, `cli` and `compat`.
- The companions each serve one lesson: `transform`, `catalog`, `training` and `queues`.
- The core can be read without the rest: `dataset`, `sources`, `formats`, `layers`, `encoders`,
  `image`, `strings`, `elements`, `random` and `errors`.

To learn how it works, read these files in order:

1. `dataset/shuffling.py`        the shuffle buffer, and how an algorithm becomes a stage
2. `dataset/batching.py`         batches and windows
3. `dataset/stage.py`            what a stage is
4. `dataset/run.py`              what happens when a loop reads a dataset
5. `formats/csv/fields.py`       splitting a line of CSV
6. `formats/tfrecord.py`         records and their checksums
7. `formats/example/parsing.py`  from an `Example` to arrays
8. `encoders/vectors.py`         one-hot vectors and embeddings
9. `layers/layer.py`             what `adapt` and `call` do
10. `layers/lookup.py`           `StringLookup`

The public names are listed in `__init__.pyi`. Each loads when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
