"""The errors that reading and transforming data can raise, named as in `tf.errors`.

A mistake in a call is an ordinary `TypeError` or `ValueError`. These classes are for the data.
"""

__all__ = [
    "CancelledError",
    "DataLossError",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "UnimplementedError",
    "UnknownError",
]


class OpError(Exception):
    """The base of every error here.

    >>> try:
    ...     list(dp.Dataset.range(3).batch(2).batch(2))
    ... except dp.errors.OpError as error:
    ...     print(type(error).__name__)
    InvalidArgumentError
    """

    @property
    def message(self) -> str:
        """The text of the error."""
        return str(self)


class InvalidArgumentError(OpError, ValueError):
    """A value does not fit: the wrong shape, dtype or text.

    >>> InvalidArgumentError('"NA" is not a number').message
    '"NA" is not a number'
    """


class NotFoundError(OpError):
    """A file or folder does not exist.

    >>> dp.io.read_file("missing.txt")
    Traceback (most recent call last):
    datapipe_lib.errors.NotFoundError: missing.txt: no such file. ...
    """


class PermissionDeniedError(OpError):
    """A file exists, but may not be read or written.

    >>> issubclass(PermissionDeniedError, OpError)
    True
    """


class DataLossError(OpError):
    """Data is cut short or damaged, or would be if the operation went on.

    >>> dp.io.write_file("a.tfrecord", "not a record")
    >>> list(dp.TFRecordDataset("a.tfrecord"))
    Traceback (most recent call last):
    datapipe_lib.errors.DataLossError: a.tfrecord...
    """


class OutOfRangeError(OpError):
    """The input is used up. TensorFlow 1 code catches this to end its loop.

    >>> queue = dp.queues.FIFOQueue(1)
    >>> queue.close()
    >>> queue.dequeue()
    Traceback (most recent call last):
    datapipe_lib.errors.OutOfRangeError: The queue 'queue' is closed and has too few elements ...
    """


class FailedPreconditionError(OpError):
    """Something had to happen first, such as adapting a layer or initialising an iterator.

    >>> dp.layers.Discretization(num_bins=2)([1.0])
    Traceback (most recent call last):
    datapipe_lib.errors.FailedPreconditionError: Discretization has no bins yet. ...
    """


class CancelledError(OpError):
    """The operation was cancelled, for instance by closing a queue.

    >>> queue = dp.queues.FIFOQueue(1)
    >>> queue.close()
    >>> queue.enqueue(7)
    Traceback (most recent call last):
    datapipe_lib.errors.CancelledError: The queue 'queue' is closed: nothing can be put in.
    """


class UnimplementedError(OpError):
    """TensorFlow can do this and this library does not, such as reading a remote file.

    >>> dp.io.read_file("gs://bucket/a.csv")
    Traceback (most recent call last):
    datapipe_lib.errors.UnimplementedError: read_file: only local files are read, ...
    """


class UnknownError(OpError):
    """None of the other classes fits.

    >>> issubclass(UnknownError, OpError)
    True
    """
