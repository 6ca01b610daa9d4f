import os

import pytest

import datapipe_lib as dp
from datapipe_lib.compat import tf


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_after(count, dataset):
    iterator = iter(dataset)
    for _ in range(count):
        next(iterator)
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    return checkpoint, checkpoint.save("run")


def test_unseeded_randomness_repeats_within_one_program():
    noisy = tf.data.Dataset.range(50).shuffle(50).map(lambda x: (x, tf.random.uniform([])))
    checkpoint, path = saved_after(7, noisy.prefetch(2))
    rest = repr(list(checkpoint.iterator))
    checkpoint.restore(path)
    assert repr(list(checkpoint.iterator)) == rest


def test_windows_are_restored():
    checkpoint, path = saved_after(1, tf.data.Dataset.range(6).window(2))
    list(checkpoint.iterator)
    checkpoint.restore(path)
    assert [list(map(int, window)) for window in checkpoint.iterator] == [[2, 3], [4, 5]]


@pytest.mark.parametrize(
    "change", [lambda d: d.shuffle(999, seed=2), lambda d: d.take(2), lambda d: d]
)
def test_another_dataset_is_refused(change):
    _, path = saved_after(5, tf.data.Dataset.range(999).shuffle(999, seed=1))
    other = tf.train.Checkpoint(iterator=iter(change(tf.data.Dataset.range(999))))
    with pytest.raises(dp.errors.InvalidArgumentError, match="after 5 elements"):
        other.restore(path)


def test_a_name_that_was_not_saved_is_refused():
    _, path = saved_after(0, tf.data.Dataset.range(3))
    with pytest.raises(dp.errors.InvalidArgumentError, match="no 'step'"):
        tf.train.Checkpoint(step=tf.Variable(0)).restore(path)


def test_a_layer_is_refused():
    with pytest.raises(TypeError, match="its own save method"):
        tf.train.Checkpoint(model=tf.keras.layers.Rescaling(2))


def test_a_manager_deletes_only_its_own_old_checkpoints():
    dp.io.write_file("run/notes.json", "{}")
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), "run", max_to_keep=2)
    for _ in range(3):
        manager.save()
    assert set(os.listdir("run")) == {
        "checkpoints.json",
        "ckpt-2.json",
        "ckpt-3.json",
        "notes.json",
    }


@pytest.mark.parametrize("change", [lambda d: d, lambda d: d.repeat().prefetch(1)])
def test_a_refused_restore_leaves_the_pass_counts_as_they_were(change):
    _, path = saved_after(5, change(tf.data.Dataset.range(99).shuffle(99, seed=1)))
    tried, untouched = (change(tf.data.Dataset.range(99).shuffle(99, seed=2)) for _ in range(2))
    for dataset in (tried, untouched):
        list(dataset.take(3))
    iterators = iter(tried), iter(untouched)
    with pytest.raises(dp.errors.InvalidArgumentError, match="after 5 elements"):
        tf.train.Checkpoint(iterator=iterators[0]).restore(path)
    assert repr(next(iterators[0])) == repr(next(iterators[1]))
    assert repr(list(tried.take(9))) == repr(list(untouched.take(9)))


def test_a_refused_restore_changes_no_other_part():
    step, numbers = tf.Variable(1), iter(tf.data.Dataset.range(9))
    checkpoint = tf.train.Checkpoint(step=step, numbers=numbers)
    path = checkpoint.save("run")
    step.assign(2)
    next(numbers)
    checkpoint.added_later = tf.Variable(0)
    with pytest.raises(dp.errors.InvalidArgumentError, match="no 'added_later'"):
        checkpoint.restore(path)
    assert (int(step), int(next(numbers))) == (2, 1)


def test_a_loop_goes_on_from_a_restore_and_can_be_saved_again():
    checkpoint, path = saved_after(1, tf.data.Dataset.range(4))
    seen = []
    for number in checkpoint.iterator:
        seen.append(int(number))
        if seen == [1, 2]:
            checkpoint.restore(path)
        elif seen == [1, 2, 1]:
            path = checkpoint.save("run")
    checkpoint.restore(path)
    assert (seen, int(checkpoint.iterator.get_next())) == ([1, 2, 1, 2, 3], 2)
