"""The projects: steps are borrowed only when needed, and the solutions are healthy and accurate."""

import copy

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.exercises.course import definitions_in
from datapipe_lib.exercises.lessons import eight_questions, project_imdb
from datapipe_lib.exercises.project import LentSteps, Project, is_solution


def right(plain_mb, packed_mb, unpack_seconds):
    return max(0, (plain_mb - packed_mb) / unpack_seconds)


@pytest.mark.parametrize("answer", [..., lambda *_: ..., lambda *_: 1.0, lambda *_: 1 / 0])
def test_a_step_is_borrowed_until_the_answer_is_correct(answer):
    steps = Project()
    steps.use("break_even_speed", answer)
    assert steps.break_even_speed(10, 4, 2) == 3
    assert repr(steps) == "break_even_speed: borrowed, until yours is correct"

    steps.use("break_even_speed", right)
    assert steps.break_even_speed is right
    assert repr(steps) == "break_even_speed: yours"


def test_a_missing_step_names_the_cell_to_run():
    with pytest.raises(AttributeError, match=r'steps\.use\("split_images"'):
        _ = copy.copy(Project()).split_images


def test_a_choice_is_no_step():
    with pytest.raises(ValueError, match="no function"):
        Project().use("why_example", "c")


def test_only_the_solution_itself_is_spared_its_training():
    assert is_solution(eight_questions.break_even_speed.solution, "break_even_speed")
    assert not is_solution(right, "break_even_speed")


def solved_steps(module):
    return LentSteps(*definitions_in(module))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_fashion_solution_reaches_80_percent(seed):
    dp.set_seed(seed)
    steps = solved_steps("project_fashion_mnist")
    train, (images, labels) = dp.catalog.load_arrays("fashion_mnist")
    model = steps.fashion_model(steps, *train)
    accuracy = np.mean(model.predict(images).argmax(axis=1) == labels)
    print(f"test accuracy {accuracy:.1%}")
    assert len(labels) == 1000 and accuracy >= 0.8


def imdb_folder():
    return project_imdb._write_folder("train", project_imdb._reviews("train"))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_imdb_solution_reaches_80_percent(seed):
    dp.set_seed(seed)
    steps = solved_steps("project_imdb")
    model = steps.review_model(steps, imdb_folder())
    test = dp.catalog.load("imdb_reviews", split="test", as_supervised=True)
    accuracy = model.evaluate(test.batch(100))["accuracy"]
    print(f"test accuracy {accuracy:.1%}")
    assert len(test) == 1000 and accuracy >= 0.8


def test_a_model_that_has_hardly_trained_falls_short():
    def hasty(steps, images, labels):
        train, _ = steps.split_images(images[:200], labels[:200], 20)
        batches = steps.cached_images(steps.write_images(train, "train", 2), steps.parse_images)
        model = dp.training.SoftmaxRegression(10, 0.005, front=steps.pixel_scaler(batches))
        model.fit(batches, verbose=0)
        return model

    verdict = dp.exercise("fashion_model").check(hasty)
    assert verdict.status == "wrong" and "falls short" in verdict.message


def test_the_doctor_finds_nothing_in_the_fashion_pipelines():
    steps = solved_steps("project_fashion_mnist")
    (images, labels), _ = dp.catalog.load_arrays("fashion_mnist")
    train, valid = steps.split_images(images, labels, 500)
    assert dp.doctor(train, valid).findings == []
    paths = steps.write_images(train, "train", 10)
    for read in [steps.streamed_images, steps.cached_images]:
        assert dp.doctor(read(paths, steps.parse_images)).findings == []


def test_the_doctor_finds_nothing_in_the_imdb_pipelines():
    steps = solved_steps("project_imdb")
    parts = steps.split_reviews(steps.review_files(imdb_folder()), 400)
    assert dp.doctor(*map(steps.review_batches, parts)).findings == []
    assert dp.doctor(*steps.reviews_from_catalog(400)).findings == []


def test_the_doctor_finds_nothing_in_the_repaired_slow_pipeline():
    assert dp.doctor(eight_questions.well_fed(48, lambda number: number).repeat(3)).findings == []


def split_with_numpy(images, labels, valid_size):
    order = np.random.default_rng(7).permutation(len(images))
    parts = order[valid_size:], order[:valid_size]
    return [dp.Dataset.from_tensor_slices((images[rows], labels[rows])) for rows in parts]


def write_one_shard_at_a_time(examples, prefix, num_shards):
    paths = [f"{prefix}_{shard}.tfrecord" for shard in range(num_shards)]
    for shard, path in enumerate(paths):
        with dp.io.TFRecordWriter(path) as writer:
            for image, label in examples.shard(num_shards, shard):
                example = dp.io.to_example({"image": image.tobytes(), "label": label})
                writer.write(example.SerializeToString())
    return paths


def stream_with_parallel_reads(paths, parse):
    records = dp.TFRecordDataset(paths, num_parallel_reads=4).shuffle(200)
    return records.batch(32).map(parse, dp.AUTOTUNE).prefetch(dp.AUTOTUNE)


def cache_with_a_small_buffer(paths, parse):
    records = dp.TFRecordDataset(paths).batch(32)
    return records.map(parse).cache().unbatch().shuffle(1000).batch(32).prefetch(2)


def read_reviews_at_once(reviews):
    texts = [dp.io.read_file(path) for path, _ in reviews]
    examples = dp.Dataset.from_tensor_slices((texts, [label for _, label in reviews]))
    return examples.shuffle(10_000).batch(32)


class EmbeddingByLoop(dp.layers.PooledEmbedding):
    def call(self, ids):
        rows = [self.embeddings[row[row != 0]] for row in ids]
        zeros = np.zeros(self.output_dim)
        return np.array([row.mean(0) * len(row) ** 0.5 if len(row) else zeros for row in rows])


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("streamed_mean", lambda data: sum(map(np.sum, data)) / sum(map(len, data))),
        ("split_images", split_with_numpy),
        ("write_images", write_one_shard_at_a_time),
        ("streamed_images", stream_with_parallel_reads),
        ("cached_images", cache_with_a_small_buffer),
        ("review_batches", read_reviews_at_once),
        ("ReviewEmbedding", EmbeddingByLoop),
    ],
)
def test_another_right_answer_passes(name, answer):
    verdict = dp.exercise(name).check(answer)
    assert verdict.status == "solved", verdict
