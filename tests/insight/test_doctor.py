"""Each finding fires, also with unrelated stages in between, and is silent once repaired.

A case gets `pad`, which adds those stages, and returns the faulty and the repaired datasets.
"""

import random
import warnings
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib import Dataset
from datapipe_lib.compat import tf
from datapipe_lib.insight.doctor import examination

CASES = []
SORTED = [0] * 500 + [1] * 500
PADS = {
    "alone": lambda dataset: dataset,
    "padded": lambda dataset: dataset.map(lambda *x: x if len(x) > 1 else x[0]).prefetch(1),
}


@pytest.fixture(autouse=True)
def _unhurried_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "MOST_SECONDS", 60)


def case(code):
    return lambda build: CASES.append(pytest.param(code, build, id=f"{code}:{build.__name__}"))


def codes(datasets):
    datasets = datasets if isinstance(datasets, tuple) else (datasets,)
    return sorted({finding.code for finding in dp.doctor(*datasets).findings})


def write(name, text):
    Path(name).write_bytes(text.encode())
    return name


def noisy(x):
    return x + dp.random.uniform()


def split(dataset):
    return dataset.take(20), dataset.skip(20)


@case("small-buffer")
def sorted_labels(pad):
    labels = pad(Dataset.from_tensor_slices(SORTED))
    return [pad(labels.shuffle(size, seed=1)).batch(50) for size in (20, 1000)]


@case("small-buffer")
def sorted_against_mixed_source(pad):
    sources = np.array(SORTED), np.random.default_rng(0).permutation(SORTED)
    one_hot = [Dataset.from_tensor_slices((np.zeros((1000, 4)), np.eye(2)[y])) for y in sources]
    return [pad(each).shuffle(20, seed=1).repeat().batch(32) for each in one_hot]


@case("small-buffer")
def label_that_shows_only_after_parsing_a_batch(pad):
    lines = dp.TextLineDataset(write("a.csv", "".join(f"{n},{y}\n" for n, y in enumerate(SORTED))))
    batches = [pad(lines.shuffle(size, seed=1)).batch(32) for size in (20, 1000)]
    return [each.map(lambda text: dp.io.decode_csv(text, [0.0, 0])) for each in batches]


@case("small-buffer")
def longer_than_a_sample(pad):
    labels = np.repeat([0, 1], 30_000)
    sources = labels, np.random.default_rng(0).permutation(labels)
    return [Dataset.from_tensor_slices((y, y)).shuffle(100, seed=1) for y in sources]


@case("shuffle-after-batch")
def batches_move(pad):
    numbers = Dataset.range(6)
    return pad(numbers.batch(2)).shuffle(3), pad(numbers.shuffle(6).batch(2)).shuffle(3)


@case("leaking-split")
def take_and_skip(pad):
    return [split(pad(Dataset.range(100).shuffle(100, 1, again))) for again in (True, False)]


@case("leaking-split")
def split_of_batches_with_more_stages(pad):
    parts = [split(pad(Dataset.range(200).shuffle(200, 1, a)).batch(2)) for a in (True, False)]
    return [(pad(test), pad(train).shuffle(100).repeat()) for test, train in parts]


@case("leaking-split")
def two_shuffles_with_one_seed(pad):
    def build(again):
        return pad(Dataset.range(100).shuffle(100, 1, again))

    return [(build(again).take(20), build(again).skip(20)) for again in (True, False)]


@case("leaking-split")
def three_parts(pad):
    mixed = [pad(Dataset.range(100).shuffle(100, 1, again)) for again in (True, False)]
    return [(d.take(60), d.skip(60).take(20), d.skip(80)) for d in mixed]


@case("leaking-split")
def shards(pad):
    mixed = [pad(Dataset.range(100).shuffle(100, 1, again)) for again in (True, False)]
    return [
        (d.shard(2, 0), d.shard(2, 1))
        for d in (Dataset(m.stage).filter(lambda x: x >= 0) for m in mixed)
    ]


@case("leaking-split")
def every_fifth(pad):
    mixed = [pad(Dataset.range(100).shuffle(100, 1, a)).enumerate() for a in (True, False)]
    return [(d.filter(lambda i, _: i % 5 == 0), d.filter(lambda i, _: i % 5 > 0)) for d in mixed]


@case("leaking-split")
def random_filters(pad):
    numbers = pad(Dataset.range(100))
    rules = (lambda _: dp.random.uniform() < 0.2), (lambda x: x % 5 == 0)
    return [(numbers.filter(f), numbers.filter(lambda x, f=f: not f(x))) for f in rules]


@case("leaking-split")
def files_are_shuffled_by_default(pad):
    for number in range(30):
        write(f"{number}.txt", "")
    return [split(pad(Dataset.list_files("*.txt", shuffle))) for shuffle in (None, False)]


@case("leaking-split")
def generator_that_shuffles(pad):
    orders = (lambda: random.sample(range(100), 100)), (lambda: range(100))
    return [split(pad(Dataset.from_generator(order, "int32"))) for order in orders]


@case("leaking-split")
def cache_that_is_filled_too_late(pad):
    late, early = (pad(Dataset.range(100).shuffle(100, seed=1).cache()) for _ in range(2))
    list(early)
    return split(late), split(early)


@case("leaking-split")
def training_part_alone(pad):
    shuffled = pad(Dataset.range(100).shuffle(100))
    return shuffled.skip(20), shuffled.take(20)


@case("unpaired-zip")
def two_seeds(pad):
    def build(seed):
        return Dataset.zip(pad(Dataset.range(9).shuffle(9, 1)), Dataset.range(9).shuffle(9, seed))

    return build(2), build(1)


@case("unpaired-zip")
def one_side_shuffled(pad):
    x, y = Dataset.range(9), Dataset.range(10, 19)
    return Dataset.zip({"x": pad(x.shuffle(9)), "y": y}), Dataset.zip(pad(x), y).shuffle(9)


@case("unpaired-zip")
def one_shuffle_read_twice(pad):
    rows = [Dataset.range(9).enumerate().shuffle(9, 1, again) for again in (True, False)]
    return [Dataset.zip(pad(d.map(lambda x, y: x)), d.map(lambda x, y: y)) for d in rows]


@case("unpaired-zip")
def one_side_filtered(pad):
    x, y = pad(Dataset.range(9)), Dataset.range(9)
    return Dataset.zip(x.filter(lambda x: x != 3), y), Dataset.zip(x, y).filter(lambda x, _: x != 3)


@case("unpaired-zip")
def one_random_map_read_twice(pad):
    return [Dataset.zip(pad(d), d) for d in (Dataset.range(9).map(f) for f in (noisy, abs))]


@case("cached-randomness")
def augmentation(pad):
    return pad(Dataset.range(3).map(noisy)).cache(), pad(Dataset.range(3).cache()).map(noisy)


@case("cached-randomness")
def numpy_noise_against_a_steady_map(pad):
    functions = (lambda x: x + np.random.rand()), (lambda x: x + 0.5)
    return [pad(Dataset.range(9).map(f)).batch(2).cache() for f in functions]


@case("cached-randomness")
def order(pad):
    frozen = pad(Dataset.range(9).shuffle(9)).cache()
    return frozen.batch(2), frozen.shuffle(9).batch(2)


@case("cached-randomness")
def batches(pad):
    numbers = Dataset.range(9)
    return pad(numbers.shuffle(9).batch(2)).cache().shuffle(9), numbers.cache().shuffle(9).batch(2)


@case("cached-randomness")
def inside_a_branch_and_a_flat_map(pad):
    inner = [
        Dataset.range(3).flat_map(lambda n, f=f: Dataset.range(n).map(f)) for f in (noisy, float)
    ]
    return [pad(each.concatenate(each)).cache() for each in inner]


@case("frozen-order")
def reshuffling_off(pad):
    return [pad(Dataset.range(9).shuffle(9, 1, again)).repeat(3) for again in (False, True)]


@case("stale-cache")
def file_of_another_pipeline(pad):
    list(Dataset.range(3).cache("kept"))
    return [pad(Dataset.range(*bounds)).cache("kept") for bounds in ((5, 8), (3,))]


@case("cache-never-fills")
def take(pad):
    return pad(Dataset.range(10).cache()).take(3).repeat(2), pad(Dataset.range(10).take(3)).cache()


@case("cache-never-fills")
def unless_another_reader_fills_it(pad):
    cached = pad(Dataset.range(50).cache())
    return Dataset.zip(Dataset.range(3), cached), split(cached)


@case("endless-cache")
def endless(pad):
    positive = Dataset.range(9).repeat().filter(lambda x: x > 0)
    return pad(positive).cache(), pad(positive).take(20).cache()


@case("cached-copies")
def epochs(pad):
    return pad(Dataset.range(9).repeat(3)).cache(), pad(Dataset.range(9).cache()).repeat(3)


@case("repeat-before-shuffle")
def blurred(pad):
    return pad(Dataset.range(4).repeat(2)).shuffle(8, 2), pad(Dataset.range(4).shuffle(4)).repeat()


@case("used-up-generator")
def shared(pad):
    once = (n for n in range(3))
    return [pad(Dataset.from_generator(f, "int32")) for f in (lambda: once, lambda: range(3))]


@case("used-up-generator")
def shared_behind_a_new_one(pad):
    once = iter(range(3))
    functions = (lambda: (n for n in once)), (lambda: (n for n in range(3)))
    return [pad(Dataset.from_generator(f, "int32")) for f in functions]


@case("single-element")
def from_tensors(pad):
    sources = Dataset.from_tensors, Dataset.from_tensor_slices
    return [pad(source(np.zeros((100, 3)))).shuffle(100).batch(32) for source in sources]


@case("never-reached")
def second_dataset(pad):
    one = Dataset.range(3)
    return pad(one.repeat()).concatenate(one), pad(one).concatenate(one).repeat()


@case("never-reached")
def later_inputs(pad):
    return [
        Dataset.range(5).interleave(lambda n: pad(Dataset.range(n + 1).repeat()), slots)
        for slots in (2, 5)
    ]


@case("gives-nothing")
def dropped_remainder(pad):
    return [pad(Dataset.range(5).batch(8, drop)).repeat() for drop in (True, False)]


@case("gives-nothing")
def endless_search(pad):
    return [pad(Dataset.range(5).repeat().filter(lambda x, n=n: x > n)) for n in (9, 3)]


@case("discarded-work")
def shard_after_map(pad):
    return pad(Dataset.range(9).map(abs)).shard(3, 0), pad(Dataset.range(9).shard(3, 0)).map(abs)


@case("fails")
def error(pad):
    return [pad(Dataset.range(start, 3).map(lambda x: 1 / int(x))) for start in (-2, 1)]


@case("header-in-data")
def two_headers(pad):
    paths = [write(name, "x,y\n1,2\n") for name in "ab"]
    inside = Dataset.from_tensor_slices(paths).flat_map(lambda p: dp.TextLineDataset(p).skip(1))
    return pad(dp.TextLineDataset(paths)).skip(1), pad(inside)


@case("header-in-data")
def skip_outside_the_interleave(pad):
    files = Dataset.from_tensor_slices([write(name, "x,y\n1,2\n") for name in "ab"])
    return pad(files.interleave(dp.TextLineDataset)).skip(1), dp.TextLineDataset("a").skip(1)


@case("columns-differ")
def swapped(pad):
    paths = [write("a", "x,y\n1,2\n"), write("b", "y,x\n2,1\n")]
    return pad(dp.CsvDataset(paths, [0, 0], header=True)), pad(dp.read_csv(paths))


@case("columns-differ")
def swapped_inside_interleave(pad):
    write("a", "x,y\n1,2\n"), write("b", "y,x\n2,1\n"), write("c", "x,y\n3,4\n")
    files = [Dataset.from_tensor_slices(list(names)) for names in ("ab", "ac")]
    return [pad(f.interleave(lambda p: dp.CsvDataset(p, [0, 0], header=True))) for f in files]


@case("overlapping-split")
def numbers_that_do_not_add_up(pad):
    numbers = pad(Dataset.range(100))
    return [(pad(numbers.take(80)), numbers.skip(count)) for count in (20, 80)]


@case("blank-rows")
def saved_by_a_spreadsheet(pad):
    path = write("a", "x,y\n1,2\n,\n")
    return pad(dp.CsvDataset(path, [0, 0], header=True)), pad(dp.read_csv(path))


@case("warns")
def index_without_a_column(pad):
    ids = pad(Dataset.range(1, 3))
    return [pad(ids.map(lambda i, n=depth: dp.encoders.one_hot(i, n))) for depth in (2, 3)]


@case("not-a-number")
def logarithm_of_zero(pad):
    return [pad(pad(Dataset.range(start, 3)).map(np.log)) for start in (0, 1)]


@case("constant-column")
def in_a_preprocessing_stage(pad):
    def build(seen):
        stage = dp.layers.PreprocessingStage({"x": dp.layers.Normalization()})
        with warnings.catch_warnings(action="ignore"):
            stage.adapt({"x": np.array(seen)})
        return pad(pad(Dataset.from_tensors({"x": np.array([[5.0], [6.0]])})).map(stage))

    return build([[5.0], [5.0]]), build([[5.0], [6.0]])


@case("unpaired-zip")
def inside_a_function(pad):
    def build(seed):
        return pad(Dataset.zip(Dataset.range(9).shuffle(9, 1), Dataset.range(9).shuffle(9, seed)))

    return [pad(Dataset.range(2).interleave(lambda _, s=seed: build(s))) for seed in (2, 1)]


def table(text, **options):
    return dp.make_csv_dataset(write(f"{len(text)}.csv", text), 3, num_epochs=1, **options)


@case("numbers-as-text")
def not_available(pad):
    text = "id,size\n1,2.5\n3,NA\n"
    return pad(table(text)), pad(table(text, na_value="NA", column_defaults=[0, np.nan]))


@case("gaps-as-zero")
def gap(pad):
    text = "id,size\n1,2.5\n2,\n"
    return pad(table(text)), pad(table(text, column_defaults=[0, np.nan]))


@case("byte-order-mark")
def in_a_column_name(pad):
    return pad(table("\ufeffy,x\n1,2\n")), pad(table("y,x\n1,2\n"))


@case("empty-file")
def writer_still_open(pad):
    good = dp.io.write_shards([b"a"], "good", 1)
    return pad(dp.TFRecordDataset([*good, write("open", "")])), pad(dp.TFRecordDataset(good))


@pytest.mark.parametrize("pad", PADS)
@pytest.mark.parametrize(("code", "build"), CASES)
def test_fires_until_repaired(code, build, pad):
    faulty, repaired = build(PADS[pad])
    assert codes(faulty) == [code]
    assert codes(repaired) == []


def test_the_report_says_what_was_read_and_compared():
    numbers = Dataset.range(1000)
    report = dp.doctor(numbers.skip(100), numbers.take(100).batch(10))
    assert report.notes == [
        "Read the first 500 elements of dataset 1. Read dataset 2 to its end: 10 elements.",
        "Compared by content: 0 of the 100 distinct examples of dataset 2 are also in dataset 1.",
    ]
    assert report.notes[1] in repr(report) and report.notes[1] in report._repr_html_()
    assert "the first 20,000 of" in dp.doctor(Dataset.range(10**6), Dataset.range(-9, 0)).notes[1]


def test_sorted_data_whose_use_is_unknown_gets_a_note():
    report = dp.doctor(Dataset.from_tensor_slices((np.zeros(1000), SORTED)).batch(32))
    assert not report.findings and "sorted by label" in report.notes[-1]


def pairs():
    return Dataset.from_tensor_slices((np.arange(400.0), np.arange(400) % 4))


@pytest.mark.parametrize(
    "build",
    [
        lambda: pairs().cache().shuffle(400).map(lambda x, y: (noisy(x), y)).repeat().batch(8),
        lambda: pairs().shuffle(400).shuffle(10).batch(8).repeat(2).prefetch(1),
        lambda: pairs().shuffle(400).repeat().batch(8).skip(5).take(100),
        lambda: (pairs().shuffle(400).take(5), pairs().shuffle(400).take(9)),
        lambda: (pairs().take(99).shuffle(99).take(5), pairs().skip(99).shuffle(400).take(5)),
        lambda: Dataset.range(400).batch(5).shuffle(80).batch(4),
        lambda: Dataset.range(99).window(5, 1, 1, True).flat_map(lambda w: w.batch(5)).shuffle(99),
        lambda: Dataset.zip(pairs().shuffle(400), pairs().shuffle(400)),
        lambda: Dataset.zip(Dataset.range(9), Dataset.range(9).skip(1)),
        lambda: Dataset.zip(Dataset.range(9).shuffle(9), Dataset.range(7).shuffle(7)),
        lambda: Dataset.sample_from_datasets([pairs().shuffle(400).repeat()] * 2).shuffle(50),
        lambda: Dataset.from_tensors(np.zeros((28, 28))).batch(1),
        lambda: pairs().cache().repeat().take(1000),
    ],
)
def test_sound_idioms_get_no_finding(build):
    assert codes(build()) == []


def test_the_harm_is_measured_on_this_very_pipeline_which_stays_unchanged():
    test, train = split(Dataset.range(100).shuffle(100, seed=1))
    (finding,) = dp.doctor(train, test).findings
    assert len(set(test) & set(train)) == 13
    assert "13 of the 20 distinct examples of dataset 2 are also in dataset 1" in finding.message
    scope = {"Dataset": Dataset}
    exec(finding.fix.replace("\nfixed.", "\nparts = fixed."), scope)
    assert codes(scope["parts"]) == []


@pytest.mark.parametrize(
    "code",
    [
        "Dataset.range(40).batch(4).cache().shuffle(9)",
        "Dataset.range(40).shuffle(40).take(9).cache().shuffle(9).repeat().cache()",
        "Dataset.range(500).concatenate(Dataset.range(500, 999)).shuffle(9).batch(9)",
        "Dataset.zip(Dataset.range(9).map(noisy), Dataset.range(9)).batch(2).cache()",
        "Dataset.zip(Dataset.range(3), Dataset.range(9).cache())",
        "Dataset.range(9).concatenate(Dataset.range(9).repeat(2).shuffle(18))",
        "Dataset.range(4).shuffle(4).repeat(2).cache().map(abs).repeat().shuffle(99)",
        "Dataset.range(9).map(noisy).repeat().cache()",
    ],
)
def test_following_the_fixes_ends_in_a_healthy_pipeline(code):
    scope = {"Dataset": Dataset, "noisy": noisy}
    assert dp.doctor(eval(code, scope)).findings
    for _ in range(4):
        if findings := dp.doctor(eval(code, scope)).findings:
            code = findings[0].fix
    assert codes(eval(code, scope)) == []


def test_the_fix_of_a_three_way_split_keeps_all_three_parts():
    mixed = Dataset.range(100).shuffle(100)
    (finding,) = dp.doctor(mixed.take(60), mixed.skip(60).take(25), mixed.skip(85)).findings
    scope = {"Dataset": Dataset}
    exec(finding.fix.replace("\nfixed.", "\nparts = fixed."), scope)
    assert sorted(n for part in scope["parts"] for n in part) == list(range(100))


def test_the_fix_for_split_files_switches_their_shuffle_off():
    for name in "abcdef":
        write(f"{name}.txt", "")
    files = Dataset.list_files("*.txt")
    (finding,) = dp.doctor(files.take(2), files.skip(2)).findings
    assert "Dataset.list_files(..., shuffle=False)" in finding.fix


def test_the_fix_for_make_csv_dataset_does_not_batch_twice():
    path = write("a.csv", "x\n" + "".join(f"{n}\n" for n in range(12)))
    (finding,) = dp.doctor(dp.make_csv_dataset([path, path], 4, num_epochs=1).cache()).findings
    fixed = eval(finding.fix.replace("...", "'a.csv', 4"), {"dp": dp})
    assert [batch["x"].shape for batch in fixed] == [(4,)] * 3
    assert codes(fixed) == []


def test_an_error_or_a_warning_is_laid_at_the_stage_that_caused_it():
    numbers = Dataset.range(3)
    for dataset, stage in (numbers.map(len), "map(len)"), (numbers.map(np.log), "map(log)"):
        (finding,) = dp.doctor(dataset.shuffle(3).batch(2).prefetch(1)).findings
        assert finding.stage == stage


def test_a_one_shot_generator_is_not_used_up_by_the_doctor():
    once = (n for n in range(3))
    dataset = Dataset.from_generator(lambda: once, "int32").shuffle(2).batch(3)
    assert codes(dataset) == ["used-up-generator"]
    assert sorted(*dataset) == [0, 1, 2]


def test_tensorflow_spelling():
    frozen = tf.data.Dataset.range(3).map(lambda x: tf.random.uniform([])).cache()
    assert codes(frozen) == ["cached-randomness"]


def test_data_in_the_report_stays_text():
    paths = [write(name, "<script>\n1\n") for name in "ab"]
    html = dp.doctor(dp.TextLineDataset(paths).skip(1))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def test_the_fix_for_small_buffers_under_a_zip_keeps_the_sides_paired():
    sides = [Dataset.from_tensor_slices(SORTED).shuffle(20, seed=1) for _ in range(2)]
    fixes = {finding.fix for finding in dp.doctor(Dataset.zip(*sides)).findings}
    assert {fix.partition("  #")[0] for fix in fixes} == {"Dataset.zip(...).shuffle(1000)"}


def test_the_global_generators_stay_where_they_were():
    noisy = Dataset.range(5).map(lambda x: random.random() + np.random.random())
    draws = []
    for examined in (Dataset.range(5), noisy.cache()):
        random.seed(0)
        np.random.seed(0)
        found = codes(examined)
        draws.append((random.random(), np.random.random()))
    assert found == ["cached-randomness"] and draws[0] == draws[1]


def test_the_fix_for_shared_examples_reads_tensorflows_tensors():
    images = np.random.default_rng(0).random((30, 8, 8))
    train, test = (
        tf.data.Dataset.from_tensor_slices({"image": part, "name": ["a"] * len(part)})
        for part in (images, images[20:])
    )
    (finding,) = dp.doctor(train, test).findings
    scope = {"train": train, "test": test}
    exec(finding.fix, scope)
    assert len(list(scope["train"])) == 20
