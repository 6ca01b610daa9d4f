"""Answers that give the right elements, but miss the point of their exercise, do not pass."""

import pytest

import datapipe_lib as dp


def threads_after_the_cache(count, fetch):
    fetched = dp.Dataset.range(count).map(fetch).cache()
    return fetched.shuffle(count).batch(8).map(lambda batch: batch, 4).prefetch(1)


def pairs_by_hand(messages):
    texts, kinds = zip(*messages, strict=True)
    return dp.Dataset.from_tensor_slices((list(texts), [int(kind == "spam") for kind in kinds]))


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("repaired_lines", lambda p: dp.TextLineDataset(p).map(int).ignore_errors(), "mistyped"),
        ("repaired_lines", lambda p: dp.TextLineDataset(p).filter(bytes.isdigit).map(int), "1O"),
        ("all_sales", lambda paths: dp.CsvDataset(paths, ["", 0]).ignore_errors(), "mistyped"),
        ("well_fed", threads_after_the_cache, "one fetch at a time"),
        ("spam_dataset", pairs_by_hand, "register"),
    ],
)
def test_a_shortcut_is_named(name, answer, words):
    verdict = dp.exercise(name).check(answer)
    assert verdict.status == "wrong" and words in verdict.message
