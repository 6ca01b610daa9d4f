import numpy as np
import pytest

import datapipe_lib as dp


def chips(card):
    return [chip for row in card.rows for chip in row]


def test_unknown_categories_and_collisions_are_the_layers_own():
    explorer = dp.widgets.encoding_explorer(np.array([b"a", b"b", b"a"], object), "z", 3, 1)
    index = dp.layers.StringLookup(vocabulary=["a", "b"], num_oov_indices=3)(["z"])[0]
    assert [chip.text for chip in chips(explorer.cards[1])] == list(np.eye(5)[index])
    assert explorer.cards[2].note == "Bin 0. It collides with 'a' and 'b'."


@pytest.mark.parametrize("tokens", ["words", "words and pairs", "characters", "subwords"])
@pytest.mark.parametrize("text", ["To be, <b>é数</b>\n$x_$ be", "", "!"])
def test_the_looked_up_indices_are_the_layers_output(tokens, text):
    explorer = dp.widgets.text_explorer(text, ["to be or not to be"], tokens)
    looked_up = [int(str(chip.label).split()[-1]) for chip in chips(explorer.cards[2])]
    assert looked_up == [chip.text for chip in chips(explorer.cards[3])]
    assert explorer.picture().startswith(b"\x89PNG")


def test_counts_are_listed_by_token():
    explorer = dp.widgets.text_explorer("be x be", ["to be to"], output_mode="count")
    shown = [(chip.label, chip.text) for chip in chips(explorer.cards[3])]
    assert shown == [("0: [UNK]", "1"), ("2: be", "2")]


def test_bins_are_equally_full_or_equally_wide():
    explorer = dp.widgets.bins_explorer([*np.arange(100.0) ** 2, np.nan], num_bins=4)
    assert explorer.counts.tolist() == [24, 25, 25, 26]
    explorer.controls["spacing"].value = "equally wide"
    assert explorer.counts.tolist() == [50, 21, 15, 14]
    assert explorer.parts[-1].endswith("left out: 1.")


def test_a_constant_column_fills_one_bin():
    assert dp.widgets.bins_explorer([7] * 50).counts.max() == 50


def small_model(width=2):
    embedding = dp.layers.Embedding(3, width, vocabulary=["a", "b", "c"], seed=0)
    return embedding, dp.training.SoftmaxRegression(3, front=embedding)


PAIRS = dp.Dataset.from_tensor_slices(([0, 1, 2], [0, 1, 2])).batch(2)


def test_the_map_runs_from_the_first_table_to_the_one_that_fit_gives():
    embedding, model = small_model()
    start = embedding.get_weights()[0]
    model.fit(PAIRS, epochs=50, verbose=0)
    points = dp.widgets.embedding_map(small_model()[1], PAIRS, ["c", "a"], epochs=50).points
    np.testing.assert_array_equal(points[[0, -1]], [start[[2, 0]], embedding.embeddings[[2, 0]]])
    assert len(points) < 25


@pytest.mark.parametrize("width", [1, 8])
def test_three_rows_of_any_width_keep_their_distances(width):
    embedding, model = small_model(width)
    last = dp.widgets.embedding_map(model, PAIRS, epochs=20).points[-1]
    on_map, in_table = (
        np.linalg.norm(rows - rows[0], axis=1) for rows in (last, embedding.embeddings)
    )
    np.testing.assert_allclose(on_map, in_table, rtol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.encoding_explorer(["a", np.nan]), "no missing values"),
        (lambda w: w.encoding_explorer(map(str, range(31))), "1 to 30"),
        (lambda w: w.text_explorer("a" * 1001, ["a"]), "Cut it"),
        (lambda w: w.bins_explorer(["a"]), "not a column of numbers"),
        (lambda w: w.embedding_map(dp.training.LinearRegression(), PAIRS), "trainable Embedding"),
        (lambda w: w.embedding_map(small_model()[1], PAIRS, ["z"]), "not in the vocabulary"),
        (lambda w: w.embedding_map(small_model()[1], PAIRS.repeat()), "never end"),
        (lambda w: w.embedding_map(small_model()[1], PAIRS.take(0)), "empty"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError, dp.errors.InvalidArgumentError), match=message):
        call(dp.widgets)


@pytest.mark.filterwarnings("error")
def test_chinese_text_is_shown_without_a_warning():
    embedding = dp.layers.Embedding(3, 2, vocabulary=["猫", "狗", "鱼"])
    model = dp.training.SoftmaxRegression(3, front=embedding)
    for widget in [
        dp.widgets.bins_explorer({"猫": [1, 2, 3]}),
        dp.widgets.csv_explorer("猫", '[""]'),
        dp.widgets.encoding_explorer(["猫"]),
        dp.widgets.embedding_map(model, PAIRS),
    ]:
        assert widget._repr_mimebundle_()["image/png"]
        assert "猫" in widget.as_html() or "u732b" in widget.as_html()
