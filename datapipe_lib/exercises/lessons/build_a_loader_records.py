"""The exercises of `19_build_a_loader` that write and read TFRecord files."""

import struct
from pathlib import Path

import google_crc32c

import datapipe_lib as dp
from datapipe_lib.exercises import Wrong, task
from datapipe_lib.exercises.observers import compare_with_ours, without_library
from datapipe_lib.formats.tfrecord import frame


def checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _some_records(rng):
    records = [rng.bytes(int(size)) for size in (rng.integers(1, 9), 0, 300, 4)]
    return [f"part{rng.integers(1000)}.tfrecord", records]


def _written(answer, path, records):
    for some in (records, [], records[::-1]):  # Each call must replace the file.
        [count] = without_library(lambda some: [answer(path, iter(some))], some)
        if not Path(path).exists():
            raise Wrong("There is no file at `path`.")
        try:
            found = list(dp.TFRecordDataset(path))
        except dp.errors.DataLossError as error:
            raise Wrong("Our reader refuses your file.", error=str(error)) from None
        if found != some:
            advice = "It must hold these records, and nothing from an earlier call."
            raise Wrong(f"Your file has other records. {advice}", expected=some, actual=found)
        if count != len(some):
            raise Wrong("Return the number of records.", expected=len(some), actual=count)
    return Path(path).read_bytes()


@task(
    inputs=_some_records,
    observe=_written,
    hints=[
        'Open the file with `"wb"`.',
        "The first checksum is that of the 8 bytes of the length.",
    ],
)
def my_write_records(path, records):
    """`records` may be a generator, which has no `len`, so the loop counts them."""
    count = 0
    with open(path, "wb") as file:
        for data in records:
            length = struct.pack("<Q", len(data))
            file.write(length + checksum(length) + data + checksum(data))
            count += 1
    return count


@my_write_records.mistake("The length needs its own checksum, between the length and the data.")
def _(path, records):
    frames = [struct.pack("<Q", len(data)) + data + checksum(data) for data in records]
    Path(path).write_bytes(b"".join(frames))
    return len(frames)


def _facts_of_reading(answer, path, records):
    def refuses(content):
        Path(path).write_bytes(whole + content)
        found = []
        try:
            found.extend(answer(path))
        except ValueError:
            return found == records
        except (MemoryError, OverflowError):
            raise Wrong("You use a damaged length. Compare its checksum first.") from None
        return False

    for some in ([], records):
        Path(path).write_bytes(whole := b"".join(map(frame, some)))
        compare_with_ours(without_library(answer, path), some)
    last = frame(b"last")
    changed = [last[:i] + bytes([last[i] ^ 1]) + last[i + 1 :] for i in range(len(last))]
    facts = {
        "a changed byte raises ValueError, after the valid records": all(map(refuses, changed)),
        "a cut file raises ValueError too": all(refuses(last[:n]) for n in range(1, len(last))),
    }
    Path(path).write_bytes(frame(bytes(50_000)) * 40 + last)
    next(outputs := iter(answer(path)))
    with open(path, "r+b") as file:  # Only a reader that has not read the end yet sees this.
        file.seek(-len(last), 2)
        file.write(frame(b"late"))
    return facts | {"it reads one record at a time": list(outputs)[-1] == b"late"}


@task(
    inputs=_some_records,
    observe=_facts_of_reading,
    trials=2,
    hints=[
        "`file.read(8)` returns no bytes at the end of the file, and too few if the file is cut.",
        'Compare the first checksum *before* you use the length: `struct.unpack("<Q", length)[0]`.',
    ],
)
def my_read_records(path):
    """A cut file needs no test of its own: a checksum is then missing, so it does not match."""
    with open(path, "rb") as file:
        while length := file.read(8):
            if file.read(4) != checksum(length):
                raise ValueError(f"{path}: the length of a record is damaged.")
            data = file.read(struct.unpack("<Q", length)[0])
            if file.read(4) != checksum(data):
                raise ValueError(f"{path}: the data of a record is damaged.")
            yield data


@my_read_records.mistake("Damage is not detected. Compare both checksums of each record.")
def _(path):
    with open(path, "rb") as file:
        while len(header := file.read(12)) == 12:
            yield file.read(int.from_bytes(header[:3], "little"))
            file.read(4)
