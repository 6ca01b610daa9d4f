"""The errors that reading and transforming data can raise, named as in `tf.errors`.

A mistake in a call is an ordinary `TypeError` or `ValueError`. These classes are for the data.
"""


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

    >>> issubclass(NotFoundError, OpError)
    True
    """


class PermissionDeniedError(OpError):
    """A file exists, but may not be read or written.

    >>> issubclass(PermissionDeniedError, OpError)
    True
    """


class DataLossError(OpError):
    """Data is cut short or damaged, or would be if the operation went on.

    >>> issubclass(DataLossError, OpError)
    True
    """


class OutOfRangeError(OpError):
    """The input is used up. TensorFlow 1 code catches this to end its loop.

    >>> issubclass(OutOfRangeError, OpError)
    True
    """


class FailedPreconditionError(OpError):
    """Something had to happen first, such as adapting a layer or initialising an iterator.

    >>> issubclass(FailedPreconditionError, OpError)
    True
    """


class CancelledError(OpError):
    """The operation was called off, for instance by closing a queue.

    >>> issubclass(CancelledError, OpError)
    True
    """


class UnimplementedError(OpError):
    """TensorFlow can do this and this library does not, such as reading a remote file.

    >>> issubclass(UnimplementedError, OpError)
    True
    """


class UnknownError(OpError):
    """None of the other classes fits.

    >>> issubclass(UnknownError, OpError)
    True
    """
