"""The exercises of `06_tfrecord`."""

from contextlib import suppress
from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, task, value
from datapipe_lib.exercises.observers import read_watching_files


@value(
    hints=[
        "Every record has a frame: a length and two checksums. Count their bytes in the inspector.",
        "The frame takes 8 + 4 + 4 bytes, and the file has no header.",
    ]
)
def record_file_bytes():
    """Each record is 8 bytes of length, 4 of checksum, 20 of data and 4 more of checksum."""
    return 50 * (8 + 4 + 20 + 4)


@record_file_bytes.mistake("That is only the data. Each record also has a frame.")
def _():
    return 1000


@record_file_bytes.mistake("Every record has its own frame, not only the first.")
def _():
    return 1016


@record_file_bytes.mistake("There are *two* checksums: one for the length and one for the data.")
def _():
    return 1600


def _some_records(rng):
    sizes = [*rng.integers(1, 30, rng.integers(3, 7)), 0, rng.integers(260, 400), 5]
    return [rng.bytes(size) for size in sizes]


def _written(records):
    with dp.io.TFRecordWriter("data.tfrecord") as writer:
        for record in records:
            writer.write(record)
    return Path("data.tfrecord").read_bytes()


def _split_up(answer, records):
    data = _written(records)
    found = _as_list(answer(data))
    if found != records:
        return {"records": found}
    with suppress(dp.errors.DataLossError):
        if _as_list(answer(data[:-4] + bytes(4))) == records:
            large = [bytes(70_000), b"last"]  # Its length needs three bytes.
            if _as_list(answer(_written(large))) != large:
                raise Wrong("The result is wrong for a large record. A length has 8 bytes.")
            return {"records": found}
    raise Wrong("Read the bytes yourself, without the library, and do not check the checksums.")


@task(
    inputs=lambda rng: [_some_records(rng)],
    observe=_split_up,
    hints=[
        'The first length is `int.from_bytes(data[:8], "little")`, and its record starts at 12.',
        "Keep a `position`. After each record, add `length + 16` to it.",
    ],
)
def split_records(data):
    """Each length says where its record ends, and so where the next frame starts. That is why
    a record file is read from its start, and why a reader cannot continue after a bad length."""
    records, position = [], 0
    while position < len(data):
        length = int.from_bytes(data[position : position + 8], "little")
        records.append(data[position + 12 : position + 12 + length])
        position += length + 16
    return records


def _as_list(records):
    if isinstance(records, bytes) or not np.iterable(records):
        raise Wrong("Return a list, with one `bytes` for each record.")
    return [bytes(each) if isinstance(each, bytearray | memoryview) else each for each in records]


def _sliced(data, first, extra, frame=16):
    records, position = [], 0
    while position < len(data):
        length = int.from_bytes(data[position : position + 8], "little")
        records.append(data[position + first : position + first + length + extra])
        position += length + frame
    return records


@split_records.mistake("The length has its own checksum, so the data starts after 12 bytes.")
def _(data):
    return _sliced(data, 8, 0)


@split_records.mistake("The last 4 bytes of a frame are a checksum, not a part of the record.")
def _(data):
    return _sliced(data, 12, 4)


@split_records.mistake("The first record is right. Also skip the checksum after it: 4 bytes.")
def _(data):
    return _sliced(data, 12, 0, frame=12)


def _a_cut_file(rng):
    records = _some_records(rng)
    start = len(_written(records[: rng.choice([0, -2, -1])]))  # of the record that is cut
    end = rng.choice([start + 5, start + 14, start + 18, len(_written(records))])
    damaged_path, new_path = (f"{name}_{rng.integers(1000)}.tfrecord" for name in ("cut", "new"))
    Path(damaged_path).write_bytes(_written(records)[:end])
    return [damaged_path, new_path]


def _rescued(answer, damaged_path, new_path):
    count = answer(damaged_path, new_path)
    if not Path(new_path).exists():
        raise Wrong("There is no file at `new_path`. Write one with `dp.io.TFRecordWriter`.")
    try:
        return {"returns": count, "the new file holds": list(dp.TFRecordDataset(new_path))}
    except dp.errors.DataLossError as error:
        raise Wrong("The new file is not a valid record file.", error=str(error)) from None


@task(
    inputs=_a_cut_file,
    observe=_rescued,
    trials=10,
    hints=[
        "Loop over a `TFRecordDataset` inside the `with` block of a writer.",
        "Catch `dp.errors.DataLossError` around the loop, or read with `.ignore_errors()`.",
    ],
)
def rescue_records(damaged_path, new_path):
    """The complete records come before the error, so they are already in the new file then."""
    count = 0
    with dp.io.TFRecordWriter(new_path) as writer:
        try:
            for record in dp.TFRecordDataset(damaged_path):
                writer.write(record)
                count += 1
        except dp.errors.DataLossError:
            pass
    return count


@rescue_records.mistake("After an error, `list(...)` returns nothing. Write each record in a loop.")
def _(damaged_path, new_path):
    records = []
    with suppress(dp.errors.DataLossError):
        records = list(dp.TFRecordDataset(damaged_path))
    Path(new_path).write_bytes(_written(records))
    return len(records)


worth_compressing = choice(
    right="b",
    because="Data that is mostly zeros compresses very well, and on a slow network, fewer bytes "
    "take less time.",
    wrong={
        "a": "The network is slow, but JPEG is already compressed, so GZIP saves almost nothing.",
        "c": "The text would become smaller, but the disk is fast, and the processor is the "
        "bottleneck. Decompressing would give it more work.",
    },
    hints=["Ask two questions. Can the data become smaller? Is moving the bytes the slow part?"],
)


def _some_texts(rng):
    count, shards = int(rng.integers(11, 30)), int(rng.integers(1, 5))
    return [[f"café {number}".encode() for number in rng.permutation(count)], shards]


def _stored(answer, records, num_shards):
    paths = set()  # The files can be in any folder, so we note which ones the dataset reads.
    read = read_watching_files(answer(records, num_shards), paths.add)
    if not paths:
        raise Wrong(
            "A `TFRecordDataset` stage of your pipeline must read the files that you wrote."
        )
    return {
        "number of files that it reads": len(paths),
        "all files use GZIP": all(dp.inspect_records(path).compression == "GZIP" for path in paths),
        "records": read,
    }


@task(
    inputs=_some_texts,
    observe=_stored,
    trials=12,
    hints=[
        '`dp.io.write_shards(records, "any_name", num_shards, "GZIP")` returns the paths.',
        'Pass "GZIP" to the reader too. It must read from all the shards in turn.',
    ],
)
def through_shards(records, num_shards):
    """The records are written to the shards in turn, so reading in turn gives the same order."""
    paths = dp.io.write_shards(records, "part", num_shards, "GZIP")
    return dp.TFRecordDataset(paths, "GZIP", num_parallel_reads=num_shards)


@through_shards.mistake("This reads one shard after another. Pass `num_parallel_reads`.")
def _(records, num_shards):
    return dp.TFRecordDataset(dp.io.write_shards(records, "part", num_shards, "GZIP"), "GZIP")


@through_shards.mistake('The order is right, but the shards are not compressed. Pass "GZIP".')
def _(records, num_shards):
    paths = dp.io.write_shards(records, "part", num_shards)
    return dp.TFRecordDataset(paths, num_parallel_reads=num_shards)
