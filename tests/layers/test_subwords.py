from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.layers.subwords import merge_pair, merges_of


def merges_by_counting_everything_again(counts):
    spellings = {word: [bytes([value]) for value in word] for word in counts}
    while True:
        pairs = Counter(p for word in counts.elements() for p in pairwise(spellings[word]))
        best = min(pairs, key=lambda pair: (-pairs[pair], pair), default=None)
        if pairs[best] < 2:
            return
        yield best
        spellings = {word: merge_pair(pieces, best) for word, pieces in spellings.items()}


@pytest.mark.parametrize("seed", range(10))
def test_the_merges_are_those_of_the_plain_algorithm(seed):
    random = np.random.default_rng(seed)
    counts = Counter(
        bytes(random.integers(97, 100, random.integers(1, 9), "u1")) for _ in range(60)
    )
    assert list(merges_of(counts)) == list(merges_by_counting_everything_again(counts))


@pytest.mark.parametrize("ragged", [False, True])
def test_any_text_comes_back_whole(ragged):
    layer = dp.layers.BytePairTokenizer(270, ragged=ragged)
    layer.adapt(["the cat and the hat and the bat sat, and sat", "数据管道" * 50])
    texts = [b"", b"  two\n\tspaces ", "数据".encode() * 99, bytes(range(256)), b"\x80" * 200]
    assert layer.detokenize(layer(texts)).tolist() == texts
    assert layer.vocabulary_size() == len(layer.get_vocabulary()) == 270
