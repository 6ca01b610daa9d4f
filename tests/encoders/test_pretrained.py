import numpy as np
import pytest

import datapipe_lib as dp

safetensors = pytest.importorskip("safetensors.numpy")
TABLE = np.arange(6, dtype="float16").reshape(3, 2)


@pytest.fixture
def folder(tmp_path):
    weights = {"bert.embeddings.word_embeddings.weight": TABLE, "other": np.ones(2)}
    safetensors.save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "vocab.txt").write_bytes("[PAD]\r\n\u2028\r\ncafé\r\n".encode())
    return tmp_path


def test_a_local_folder(folder):
    layer = dp.layers.Embedding.from_pretrained(folder)
    assert layer.vocabulary == ["[PAD]", "\u2028", "café"]
    assert layer([2]).tolist() == [layer.vector("café").tolist()] == [[4, 5]]
    assert not layer.trainable


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [("vocab.txt", b"a\nb\nc\nd\n", "one model"), ("model.safetensors", b"cut", "cannot be read")],
)
def test_a_damaged_folder(folder, name, contents, message):
    (folder / name).write_bytes(contents)
    with pytest.raises(dp.errors.DataLossError, match=message):
        dp.encoders.load_word_table(folder)


@pytest.mark.parametrize("name", ["vocab.txt", "model.safetensors"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(dp.errors.NotFoundError, match=name):
        dp.encoders.load_word_table(folder)


def test_the_real_minilm_table_has_analogies_and_biases():
    pytest.importorskip("huggingface_hub")
    words = dp.layers.Embedding.from_pretrained()
    assert words.embeddings.shape == (30522, 384)
    assert words.analogy("man", "king", "woman")[0][0] == "queen"
    she = words.vector("she") - words.vector("he")
    assert words.vector("nurse") @ she > 0 > words.vector("carpenter") @ she
