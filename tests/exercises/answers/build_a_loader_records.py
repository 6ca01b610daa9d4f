import struct
from pathlib import Path

import datapipe_lib as dp
from datapipe_lib.exercises.lessons.build_a_loader_records import checksum
from datapipe_lib.formats.tfrecord import frame

OURS = "calls the library"


def framed(data):
    length = len(data).to_bytes(8, "little")
    return b"".join([length, checksum(length), data, checksum(data)])


def write_at_once(path, records, frame=framed, mode="wb"):
    frames = list(map(frame, records))
    with open(path, mode) as file:
        file.writelines(frames)
    return len(frames)


def write_in_parts(path, records):
    with Path(path).open("wb") as file:
        return sum(file.write(framed(data)) > 0 for data in records)


def read_by_header(path):
    with open(path, "rb") as file:
        while header := file.read(12):
            if len(header) < 12 or checksum(header[:8]) != header[8:]:
                raise ValueError("length")
            size = int.from_bytes(header[:8], "little")
            rest = file.read(size + 4)
            if header + rest != framed(rest[:size]):
                raise ValueError("data")
            yield rest[:size]


def read_until_the_size(path):
    def checked(count):
        data = file.read(count)
        if checksum(data) != file.read(4):
            raise ValueError("damaged")
        return data

    with open(path, "rb", buffering=0) as file:
        while file.tell() < Path(path).stat().st_size:
            yield checked(*struct.unpack("<Q", checked(8)))


def read_all_first(path):
    Path("copy").write_bytes(Path(path).read_bytes())
    return read_by_header("copy")


def read_trusting_the_length(path):
    with open(path, "rb") as file:
        while header := file.read(12):
            data = file.read(int.from_bytes(header[:8], "little"))
            if header + data + file.read(4) != framed(data):
                raise ValueError("damaged")
            yield data


RIGHT = {
    "my_write_records": [write_at_once, write_in_parts],
    "my_read_records": [read_by_header, read_until_the_size],
}
WRONG = {
    "my_write_records": [
        (lambda path, records: write_at_once(path, records, mode="ab"), "an earlier call"),
        (lambda path, records: write_at_once(path, records, frame), OURS),
    ],
    "my_read_records": [
        (read_all_first, "one record at a time"),
        (read_trusting_the_length, "damaged length"),
        (lambda path: list(read_by_header(path)), "after the valid records"),
        (lambda path: dp.TFRecordDataset(path), OURS),
    ],
}
EQUIVALENT = {}
