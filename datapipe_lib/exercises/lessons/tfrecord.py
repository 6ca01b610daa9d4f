"""Exercises of the lesson on record files."""

from pathlib import Path

import numpy as np

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, choice, elements, task, value


@value(
    hints=[
        "Every record has a frame: a length and two checksums. Count their bytes in the inspector.",
        "The frame takes 8 + 4 + 4 bytes, and the file has no header of its own.",
    ]
)
def record_file_bytes():
    """Each record is 8 bytes of length, 4 of checksum, 20 of data and 4 more of checksum."""
    return 50 * (8 + 4 + 20 + 4)


@record_file_bytes.mistake("That is the data alone. Each record also has a frame around it.")
def _():
    return 1000


@record_file_bytes.mistake("Every record has a frame of its own, not only the first.")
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


@task(
    inputs=lambda rng: [_written(_some_records(rng))],
    observe=lambda answer, data: _as_list(answer(data)),
    hints=[
        'The first length is `int.from_bytes(data[:8], "little")`, and its record starts at 12.',
        "Keep a `position`. After each record, move it on by `length + 16`.",
    ],
)
def split_records(data):
    """Each length says where its record ends, and so where the next frame begins. That is why
    a record file is read from the front, and why one bad length loses all that follows."""
    records, position = [], 0
    while position < len(data):
        length = int.from_bytes(data[position : position + 8], "little")
        records.append(data[position + 12 : position + 12 + length])
        position += length + 16
    return records


def _as_list(records):
    if isinstance(records, bytes) or not np.iterable(records):
        return records
    return [bytes(each) if isinstance(each, bytearray | memoryview) else each for each in records]


def _sliced(data, first, extra, frame=16):
    records, position = [], 0
    while position < len(data):
        length = int.from_bytes(data[position : position + 8], "little")
        records.append(data[position + first : position + first + length + extra])
        position += length + frame
    return records


@split_records.mistake("The length has a checksum of its own, so the data starts 12 bytes in.")
def _(data):
    return _sliced(data, 8, 0)


@split_records.mistake("The last 4 bytes of a frame are a checksum, and no part of the record.")
def _(data):
    return _sliced(data, 12, 4)


@split_records.mistake("The first record is right. Step over the checksum after it too: 4 bytes.")
def _(data):
    return _sliced(data, 12, 0, frame=12)


def _a_cut_file(rng):
    data = _written(_some_records(rng))
    Path("cut.tfrecord").write_bytes(data[: -int(rng.integers(1, 200))])
    return ["cut.tfrecord", "rescued.tfrecord"]


def _rescued(answer, damaged_path, new_path):
    count = answer(damaged_path, new_path)
    if not Path(new_path).exists():
        raise Wrong("There is no file at `new_path`. Write one with `dp.io.TFRecordWriter`.")
    return {"returns": count, "the new file holds": elements(dp.TFRecordDataset(new_path))}


@task(
    inputs=_a_cut_file,
    observe=_rescued,
    hints=[
        "Loop over a `TFRecordDataset` inside the `with` block of a writer.",
        "Catch `dp.errors.DataLossError` around the loop, or read with `.ignore_errors()`.",
    ],
)
def rescue_records(damaged_path, new_path):
    """The good records arrive before the error does, so they are safe in the new file by then."""
    count = 0
    with dp.io.TFRecordWriter(new_path) as writer:
        try:
            for record in dp.TFRecordDataset(damaged_path):
                writer.write(record)
                count += 1
        except dp.errors.DataLossError:
            pass
    return count


@rescue_records.mistake("`list(...)` keeps nothing if it meets an error. Write as records arrive.")
def _(damaged_path, new_path):
    dp.io.TFRecordWriter(new_path).close()
    return 0


worth_compressing = choice(
    right="b",
    because="Sensor readings that are mostly zeros shrink a lot, and on a slow network every byte "
    "saved is time saved.",
    wrong={
        "a": "The network is slow, but JPEG is compressed already, so GZIP saves almost nothing.",
        "c": "The text would shrink, but the disk is quick and has room, and the processor is "
        "the bottleneck. Decompressing would give it more to do.",
    },
    hints=["Two things must hold: the data can shrink, and bytes cost more than processor time."],
)


def _some_texts(rng):
    count, shards = int(rng.integers(11, 30)), int(rng.integers(2, 5))
    return [[f"café {number}".encode() for number in rng.permutation(count)], shards]


def _stored(answer, records, num_shards):
    dataset = answer(records, num_shards)
    read = elements(dataset)
    files = [path for path in Path().rglob("*") if path.is_file()]
    if not any(stage.name == "TFRecordDataset" for stage in dataset.stage.walk()):
        raise Wrong("The dataset must read the files that you wrote. Use `dp.TFRecordDataset`.")
    return {
        "files": len(files),
        "all GZIP": all(dp.inspect_records(path).compression == "GZIP" for path in files),
        "records": read,
    }


@task(
    inputs=_some_texts,
    observe=_stored,
    hints=[
        '`dp.io.write_shards(records, "any_name", num_shards, "GZIP")` returns the paths.',
        'The reader must be told "GZIP" too, and must take from all the shards in turn.',
    ],
)
def through_shards(records, num_shards):
    """The records are dealt out in turn, so picking them up in turn restores their order."""
    paths = dp.io.write_shards(records, "part", num_shards, "GZIP")
    return dp.TFRecordDataset(paths, "GZIP", num_parallel_reads=num_shards)


@through_shards.mistake("This reads one shard after another. Pass `num_parallel_reads`.")
def _(records, num_shards):
    return dp.TFRecordDataset(dp.io.write_shards(records, "part", num_shards, "GZIP"), "GZIP")


@through_shards.mistake('The order is right, but the shards are not compressed. Pass "GZIP".')
def _(records, num_shards):
    paths = dp.io.write_shards(records, "part", num_shards)
    return dp.TFRecordDataset(paths, num_parallel_reads=num_shards)
