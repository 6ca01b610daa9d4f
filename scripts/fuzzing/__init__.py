"""The fuzzer's targets. Each makes one damaged input, and checks what the readers make of it."""

from fuzzing import binary, stored, text

TARGETS = {
    "csv": text.csv_case,
    "tfrecord": binary.tfrecord_case,
    "example": binary.example_case,
    "idx": binary.idx_case,
    "layer": stored.layer_case,
    "cache": stored.cache_case,
    "folder": stored.folder_case,
    "mat": stored.mat_case,
}
