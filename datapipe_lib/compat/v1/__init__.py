"""TensorFlow 1: a small lazy graph, with iterators and queues on top. It runs input code only."""

from datapipe_lib.compat.v1 import deferred_calls  # noqa: F401  (it supplies `Lazy.defer`)
