import io
import os
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np

import datapipe_lib as dp


def from_a_stream(data):
    stream = io.BytesIO(data)
    while header := stream.read(12):
        yield stream.read(struct.unpack("<QI", header)[0])
        stream.read(4)


def by_shortening(data, length_bytes=8):
    records = []
    while data:
        end = 12 + int.from_bytes(data[:length_bytes], "little")
        records.append(data[12:end])
        data = data[end + 4 :]
    return records


def by_the_library(data):
    Path("copy.tfrecord").write_bytes(data)
    return list(dp.TFRecordDataset("copy.tfrecord"))


def write(records, path, compression=None):
    with dp.io.TFRecordWriter(path, compression) as writer:
        for record in records:
            writer.write(record)
    return len(records)


def readable(path):
    return list(dp.TFRecordDataset(path).ignore_errors())


def by_cutting_the_file(damaged_path, new_path):
    records = readable(damaged_path)
    end = sum(len(record) + 16 for record in records)
    Path(new_path).write_bytes(Path(damaged_path).read_bytes()[:end])
    return len(records)


def by_copying(damaged_path, new_path):
    shutil.copy(damaged_path, new_path)
    return len(readable(damaged_path))


def by_interleave(records, num_shards):
    files = dp.Dataset.from_tensor_slices(dp.io.write_shards(records, "a", num_shards, "GZIP"))
    return files.interleave(lambda p: dp.TFRecordDataset(p, "GZIP"))


def in_a_temporary_folder(records, num_shards):
    # The trial's data folder is outside the working folder, and is removed afterwards.
    prefix = Path(tempfile.mkdtemp(dir=os.environ["DATAPIPE_DATA_DIR"])) / "a"
    paths = dp.io.write_shards(records, prefix, num_shards, "GZIP")
    return dp.TFRecordDataset(paths, "GZIP", num_parallel_reads=len(paths))


def consecutive_parts(records, num_shards, compression="GZIP"):
    paths = [f"{number}.gz" for number in range(num_shards)]
    for path, part in zip(paths, np.array_split(records, num_shards), strict=True):
        write(part.tolist(), path, compression)
    return dp.TFRecordDataset(paths, compression)


def from_memory(records, num_shards):
    dp.io.write_shards(records, "a", num_shards, "GZIP")
    return dp.Dataset.from_tensor_slices(records)


RIGHT = {
    "split_records": [from_a_stream, by_shortening],
    "rescue_records": [lambda damaged, new: write(readable(damaged), new), by_cutting_the_file],
    "through_shards": [by_interleave, in_a_temporary_folder, consecutive_parts],
}
WRONG = {
    "split_records": [
        (by_the_library, "yourself"),
        lambda data: by_shortening(data, length_bytes=1),
        (lambda data: by_shortening(data, length_bytes=2), "large record"),
        lambda data: [record for record in by_shortening(data) if record],
    ],
    "rescue_records": [
        (by_copying, "not a valid"),
        lambda damaged, new: write([record for record in readable(damaged) if record], new),
    ],
    "through_shards": [
        (from_memory, "must read the files"),
        lambda records, num_shards: consecutive_parts(records, 1),
        lambda records, num_shards: consecutive_parts(records, num_shards, "ZLIB"),
        lambda records, num_shards: consecutive_parts(sorted(records), num_shards),
    ],
}
_LOW_BYTES = "The result differs only for a record of 4 GiB or more, which no check can try."
EQUIVALENT = {
    "split_records": {
        "position:position + 8 -> position:position + 8 - 1": _LOW_BYTES,
        "8 -> 4": _LOW_BYTES,
    }
}
