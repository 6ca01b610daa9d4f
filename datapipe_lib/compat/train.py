"""`tf.train` as it is in TensorFlow 2: the lists in an `Example`, and checkpoints."""

import os
from collections import deque
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from datapipe_lib._helpers.arguments import optional_integer
from datapipe_lib.compat.conversion import unwrap
from datapipe_lib.compat.data import Position, TensorIterator, memories_of
from datapipe_lib.compat.tensor import Variable
from datapipe_lib.dataset import Dataset
from datapipe_lib.dataset.fingerprint import fingerprint
from datapipe_lib.errors import InvalidArgumentError, NotFoundError
from datapipe_lib.formats.example import messages
from datapipe_lib.formats.files import local_path
from datapipe_lib.formats.manifest import read_manifest, write_manifest
from datapipe_lib.formats.tensors import parse_tensor, serialize_tensor

_BOOLEANS = {bool, np.bool}


class _StandsForMessage(type):
    """A protobuf class cannot be subclassed, so this forwards everything to the real one."""

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, getattr(messages, cls.__name__))

    def __getattr__(cls, name: str) -> Any:
        return getattr(getattr(messages, cls.__name__), name)


class Int64List(metaclass=_StandsForMessage):
    """A list of integers. It takes booleans too, as the older protobuf of the tutorials did.

    >>> Int64List(value=[np.True_, 7]).value
    [1, 7]
    """

    def __new__(cls, *, value: Any = None) -> Any:
        try:
            return messages.Int64List(value=value)
        except TypeError:
            value = unwrap(value)
            if not isinstance(value, list | tuple | np.ndarray):  # an iterator is partly used
                raise
        return messages.Int64List(value=[int(v) if type(v) in _BOOLEANS else v for v in value])


class BytesList(metaclass=_StandsForMessage):
    """A list of bytes, whose error for a `str` says what to do.

    >>> BytesList(value=["plum".encode()]).value
    [b'plum']
    """

    def __new__(cls, **fields: Any) -> Any:
        try:
            return messages.BytesList(**fields)
        except TypeError as error:
            error.add_note(
                "BytesList takes a list of bytes. Encode a str, as in value=[text.encode()], and "
                "unwrap a tensor, as in value=[tensor.numpy()]."
            )
            raise


class Checkpoint:
    """Saves and restores its keyword arguments, each an `iter(dataset)` or a `tf.Variable`.

    TensorFlow stores the buffers of a pipeline. We store a position, and read the pass again up to
    it. So in a new process, everything random in the pipeline needs a seed.

    >>> from datapipe_lib.compat import tf
    >>> numbers = iter(tf.data.Dataset.range(9))
    >>> checkpoint = Checkpoint(numbers=numbers)
    >>> first, path, second = next(numbers), checkpoint.save("ckpt"), next(numbers)
    >>> checkpoint.restore(path)
    >>> path, int(next(numbers))
    ('ckpt-1', 1)
    """

    def __init__(self, **parts: Any) -> None:
        self.save_counter = Variable(0, dtype="int64")
        vars(self).update(parts)
        self._parts()

    def _parts(self) -> dict[str, Variable | TensorIterator]:
        for name, part in vars(self).items():
            if not isinstance(part, Variable | TensorIterator):
                raise TypeError(
                    f"Checkpoint: {name} must be iter(dataset) or a tf.Variable, but it is "
                    f"{part!r:.60}. Save a layer or a dp.training model with its own save method."
                )
        return vars(self)

    def save(self, file_prefix: Any) -> str:
        """Write a numbered checkpoint, and give the path to restore it from."""
        path = f"{local_path(file_prefix, 'save')}-{int(self.save_counter.assign_add(1))}"
        variables, iterators = {}, {}
        for name, part in self._parts().items():
            if isinstance(part, Variable):
                variables[name] = serialize_tensor(part.numpy()).hex()
            else:
                iterators[name] = _saved(part.position)
        contents = {"variables": variables, "iterators": iterators}
        write_manifest(Path(f"{path}.json"), "checkpoint", contents)
        return path

    def restore(self, save_path: Any) -> None:
        """Put back what was saved. `None`, for no checkpoint yet, or an error changes nothing."""
        if save_path is None:
            return
        path = Path(f"{local_path(save_path, 'restore')}.json")
        if not (saved := read_manifest(path, "checkpoint", ["variables", "iterators"])):
            raise NotFoundError(f"restore: there is no {path}. Pass a path that save returned.")
        replayed = []
        with ExitStack() as undo:
            for name, part in self._parts().items():
                kind = "variables" if isinstance(part, Variable) else "iterators"
                if name not in saved[kind]:
                    raise InvalidArgumentError(
                        f"restore: {path} has no {name!r}. Its {kind} are {list(saved[kind])}."
                    )
                if isinstance(part, Variable):
                    undo.callback(part.assign, part.numpy())
                    part.assign(parse_tensor(bytes.fromhex(saved[kind][name]), part.dtype.dtype))
                else:
                    replayed.append((part, _replay(part.position.source, saved[kind][name], undo)))
            undo.pop_all()
        for iterator, again in replayed:
            iterator.tensors.close()  # which stops the threads of its old pass
            vars(iterator).update(vars(again))
            iterator.__class__ = _RestoredIterator


def _saved(position: Position) -> dict[str, Any]:
    return {"passes": position.passes, "count": position.count, "last": fingerprint(position.last)}


def _replay(source: Dataset, saved: dict[str, Any], undo: ExitStack) -> TensorIterator:
    """Read a pass again up to a saved position. Closing `undo` puts `source` back as it was."""
    memories = memories_of(source.stage)
    for memory in memories:
        undo.callback(vars(memory).update, vars(memory).copy())
    for memory, number in zip(memories, saved["passes"], strict=False):
        memory.passes = number
    again = TensorIterator(source)
    undo.callback(again.tensors.close)
    deque(islice(again, saved["count"]), maxlen=0)
    if _saved(again.position) != saved:
        raise InvalidArgumentError(
            f"restore: after {saved['count']:,} elements, the dataset is not where it was when it "
            "was saved. It must have the same stages and data. Call tf.random.set_seed before you "
            "build it, in both programs."
        )
    return again


class _RestoredIterator(TensorIterator):
    """A `chain` cannot be given another pass, so a restored iterator takes this slower class."""

    def __next__(self) -> Any:
        return next(self.tensors)

    next = __next__


class CheckpointManager:
    """Saves checkpoints into a folder, and deletes all but the newest `max_to_keep`.

    >>> manager = CheckpointManager(Checkpoint(step=Variable(0)), "run", max_to_keep=1)
    >>> [Path(manager.save()).name for _ in range(2)], len(manager.checkpoints)
    (['ckpt-1', 'ckpt-2'], 1)
    """

    def __init__(self, checkpoint: Checkpoint, directory: Any, max_to_keep: int | None) -> None:
        optional_integer("CheckpointManager", "max_to_keep", max_to_keep, minimum=1)
        self.checkpoint, self._most = checkpoint, max_to_keep
        self.directory = local_path(directory, "CheckpointManager")
        self._list = Path(self.directory, "checkpoints.json")

    @property
    def checkpoints(self) -> list[str]:
        """The paths of the checkpoints, the oldest first."""
        numbers = read_manifest(self._list, "checkpoint list", ["numbers"]).get("numbers", [])
        return [os.path.join(self.directory, f"ckpt-{number:d}") for number in numbers]

    @property
    def latest_checkpoint(self) -> str | None:
        """The path of the newest checkpoint, if there is one."""
        return next(reversed(self.checkpoints), None)

    def save(self) -> str:
        """Write a new checkpoint, and give its path."""
        path = self.checkpoint.save(os.path.join(self.directory, "ckpt"))
        paths = [each for each in self.checkpoints if each != path] + [path]
        kept = paths[-(self._most or len(paths)) :]
        numbers = [int(each.rpartition("-")[2]) for each in kept]
        write_manifest(self._list, "checkpoint list", {"numbers": numbers})
        for old in paths[: -len(kept)]:
            Path(f"{old}.json").unlink(missing_ok=True)
        return path
