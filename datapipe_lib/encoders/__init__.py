"""Categories into numbers: indices, buckets, one-hot vectors and embeddings."""

from datapipe_lib.encoders.embeddings import (
    analogy,
    cosine_similarity,
    load_word_table,
    nearest_neighbours,
)
from datapipe_lib.encoders.hashing import fingerprint64, hash_bucket, hash_cross
from datapipe_lib.encoders.tables import (
    KeyValueTensorInitializer,
    StaticHashTable,
    StaticVocabularyTable,
    ordinal,
)
from datapipe_lib.encoders.vectors import count, embedding_lookup, multi_hot, one_hot

__all__ = [
    "KeyValueTensorInitializer",
    "StaticHashTable",
    "StaticVocabularyTable",
    "analogy",
    "cosine_similarity",
    "count",
    "embedding_lookup",
    "fingerprint64",
    "hash_bucket",
    "hash_cross",
    "load_word_table",
    "multi_hot",
    "nearest_neighbours",
    "one_hot",
    "ordinal",
]
