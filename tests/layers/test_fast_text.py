import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapipe_lib as dp

TEXTS = st.lists(st.text("abB. \t\n\x0b\x1c\xa0", max_size=12), max_size=4)
SETTINGS = st.sampled_from(
    [
        {},
        {"output_sequence_length": 2},
        {"output_sequence_length": 1, "ragged": True, "max_tokens": 3},
        {"ragged": True, "standardize": None},
        {"output_mode": "tf_idf"},
    ]
)


@given(TEXTS, TEXTS, SETTINGS, st.sampled_from([(-1,), (-1, 1)]))
def test_the_fast_paths_give_what_splitting_into_arrays_gives(sample, texts, settings, shape):
    results = []
    for split in ("whitespace", dp.strings.split):  # a function is never taken for the usual case
        layer = dp.layers.TextVectorization(split=split, **settings)
        layer.adapt(np.array(["word", *sample], object).reshape(shape))
        result = layer(np.array(texts, object).reshape(shape))
        results.append((layer.get_vocabulary(), repr(result), result.dtype, result.shape))
    assert results[0] == results[1]


def test_adapt_refuses_an_endless_dataset_behind_a_filter():
    texts = dp.Dataset.from_tensor_slices(["a", ""]).repeat().filter(lambda text: text != b"")
    with pytest.raises(ValueError, match="never ends"):
        dp.layers.TextVectorization().adapt(texts)
