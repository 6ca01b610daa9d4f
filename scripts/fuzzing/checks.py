"""Tell a reader's deliberate refusal from a fault, and compare results exactly."""

import numpy as np

import datapipe_lib as dp

LONGEST_MESSAGE = 3000


def attempt(read, *arguments, **options):
    """Give what `read` returns, with a dataset as a list, or `None` if it explains why not."""
    try:
        result = read(*arguments, **options)
        return list(result) if isinstance(result, dp.Dataset) else result
    except dp.errors.OpError as error:
        assert len(str(error)) < LONGEST_MESSAGE, "the message repeats too much of the input"
        return None


def plain(value):
    """Turn any result into lists and Python values, in which NaN equals NaN."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, dp.SparseTensor):
        return plain([value.indices, value.values])
    if isinstance(value, dp.RaggedTensor | list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    return "NaN" if value != value else value
