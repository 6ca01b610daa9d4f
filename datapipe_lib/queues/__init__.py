"""TensorFlow 1's input pipeline: threads that pass file names and examples through queues."""

from datapipe_lib.queues.pipeline import (
    FixedLengthRecordReader,
    ReaderBase,
    TextLineReader,
    TFRecordReader,
    WholeFileReader,
    batch,
    input_producer,
    shuffle_batch,
    string_input_producer,
)
from datapipe_lib.queues.queue import FIFOQueue, RandomShuffleQueue
from datapipe_lib.queues.runners import Coordinator, QueueRunner, start_queue_runners

__all__ = [
    "Coordinator",
    "FIFOQueue",
    "FixedLengthRecordReader",
    "QueueRunner",
    "RandomShuffleQueue",
    "ReaderBase",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
    "batch",
    "input_producer",
    "shuffle_batch",
    "start_queue_runners",
    "string_input_producer",
]
