"""TensorFlow 1 code, where it is meant to go better here than in today's TensorFlow."""

import threading

import numpy as np
import pytest

from datapipe_lib.compat import tf, tf1


@pytest.fixture(autouse=True)
def _new_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("1,0.5\n2,1.5\n")
    (tmp_path / "b.csv").write_text("3,2.5\n4,3.5\n")
    before = set(threading.enumerate())
    tf.reset_default_graph()
    yield
    tf1.enable_v2_behavior()
    tf.reset_default_graph()
    assert set(threading.enumerate()) <= before


@pytest.fixture(params=["tf", "tf1", "tf1 with v2 disabled"])
def old(request):
    if "disabled" in request.param:
        tf1.disable_v2_behavior()
    return tf if request.param == "tf" else tf1


def days(old, names, num_epochs=1, **options):
    queue = old.train.string_input_producer(names, num_epochs=num_epochs)
    _, line = old.TextLineReader().read(queue)
    day, _ = old.decode_csv(line, record_defaults=[[0], [0.0]])
    return old.train.shuffle_batch([day], batch_size=2, capacity=9, min_after_dequeue=3, **options)


def test_the_classic_reading_loop(old):
    batch, seen = days(old, old.train.match_filenames_once("*.csv"), 3, num_threads=3), []
    with old.Session() as sess:
        old.group(old.global_variables_initializer(), old.local_variables_initializer()).run()
        coord = old.train.Coordinator()
        threads = old.train.start_queue_runners(sess=sess, coord=coord)
        try:
            while not coord.should_stop():
                seen.extend(sess.run(batch))
        except old.errors.OutOfRangeError:
            pass
        finally:
            coord.request_stop()
        coord.join(threads)
    assert sorted(seen) == sorted([1, 2, 3, 4] * 3)


def test_a_one_shot_iterator_made_before_its_session(old):
    dataset = old.data.Dataset.range(4).map(lambda x: (x, x * x))
    x, square = old.data.make_one_shot_iterator(dataset).get_next()
    with old.Session() as sess:
        assert [sess.run(x + square) for _ in range(4)] == [0, 2, 6, 12]


def test_200_sessions_lose_no_record(old):
    batch = days(old, ["a.csv", "b.csv"], num_threads=4)
    for _ in range(200):
        with old.Session() as sess:
            sess.run(old.local_variables_initializer())
            threads = old.train.start_queue_runners()
            assert sorted([*sess.run(batch), *sess.run(batch)]) == [1, 2, 3, 4]
        assert not any(thread.is_alive() for thread in threads)


def test_a_queue_that_nobody_fills_names_the_missing_call():
    batch = days(tf, ["a.csv"], None)
    with tf.Session() as sess, pytest.raises(tf.errors.OpError, match="start_queue_runners"):
        sess.run(batch)


def test_a_missing_local_initializer_does_not_pass_for_the_end():
    batch = days(tf, ["a.csv"])
    with tf.Session() as sess:
        tf.train.start_queue_runners(coord=tf.train.Coordinator())
        with pytest.raises(tf.errors.FailedPreconditionError, match="local_variables_initializer"):
            sess.run(batch)


def test_without_a_coordinator_a_threads_error_comes_from_run():
    batch = days(tf, ["missing.csv"], None)
    with tf.Session() as sess:
        tf.train.start_queue_runners()
        with pytest.raises(tf.errors.NotFoundError, match=r"missing\.csv"):
            sess.run(batch)


def test_without_a_join_a_threads_error_comes_when_the_session_closes():
    batch = days(tf, ["gs://bucket/a.csv"], None)
    with pytest.raises(tf.errors.UnimplementedError, match="only local files"), tf.Session() as s:
        tf.train.start_queue_runners(coord=tf.train.Coordinator())
        with pytest.raises(tf.errors.OutOfRangeError, match="a thread failed"):
            s.run(batch)


def test_a_pipeline_that_was_dropped_is_not_started():
    batch = days(tf, ["missing.csv"], None)
    batch = days(tf, ["a.csv"], None)
    with tf.Session() as sess:
        assert len(tf.train.start_queue_runners()) == 2
        assert set(sess.run(batch)) <= {1, 2}


def test_a_thread_of_your_own_feeds_a_queue():
    queue, rows = tf.FIFOQueue(2, tf.int32), tf.placeholder(tf.int32, [None])
    fill, batch = queue.enqueue_many([rows]), tf.train.batch([queue.dequeue() * 2], 5)
    with tf.Session() as sess:
        thread = threading.Thread(target=sess.run, args=(fill, {rows: range(5)}))
        thread.start()
        tf.train.start_queue_runners()
        assert sess.run(batch).tolist() == [0, 2, 4, 6, 8]
        thread.join()


def test_closing_a_session_stops_a_datasets_threads():
    iterator = tf.data.Dataset.range(9).repeat().prefetch(2).make_initializable_iterator()
    with tf.Session() as sess:
        iterator.initializer.run()
        assert iterator.get_next().eval() == 0
    with pytest.raises(RuntimeError, match="closed"):
        sess.run(iterator.initializer)


def test_an_unseeded_shuffle_changes_at_each_initialisation():
    iterator = tf.data.Dataset.range(50).shuffle(50).batch(50).make_initializable_iterator()
    item = iterator.get_next()
    with tf.Session() as sess:
        first, second = [(sess.run(iterator.initializer), sess.run(item))[1] for _ in range(2)]
    assert first.tolist() != second.tolist()


def test_a_dataset_of_random_values_works_with_and_without_a_session():
    dataset = tf.data.Dataset.from_tensor_slices(tf.random_uniform([4, 10]))
    assert (dataset.output_types, dataset.output_shapes) == (tf.float32, (10,))
    assert len(list(dataset)) == 4
    with tf.Session() as sess:
        assert sess.run(dataset.make_one_shot_iterator().get_next()).shape == (10,)


def test_old_random_ops_and_py_func_act_at_once_inside_map():
    def noisy(x):
        return tf.py_func(np.negative, [x], tf.int64), tf.random_uniform([])

    numbers, noise = zip(*tf.data.Dataset.range(3).map(noisy).as_numpy_iterator(), strict=True)
    assert numbers == (0, -1, -2) and len(set(noise)) == 3


def test_a_list_of_nodes_can_be_unstacked():
    x = tf1.placeholder(tf.int32, [])
    first, second = tf1.unstack([x, x + 1])
    assert tf1.Session().run([first, second], {x: 3}) == [3, 4]


def test_images_and_layers_are_deferred_too():
    tf.io.write_file("a.png", tf.io.encode_png(np.full((4, 6, 3), 255, np.uint8)))
    (path,) = tf.train.slice_input_producer([["a.png"]])
    image = tf.image.resize_images(tf.image.decode_png(tf.read_file(path)), [2, 2])
    image.set_shape([2, 2, 3])
    scaled = tf.keras.layers.Rescaling(1 / 255)(tf.image.random_flip_left_right(image))
    with tf.Session() as sess:
        tf.train.start_queue_runners()
        np.testing.assert_allclose(sess.run(scaled), np.ones((2, 2, 3)), rtol=1e-6)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda sess, x: sess.run(np.int32(1)), "replace the tensor by its value"),
        (lambda sess, x: sess.run(tf.data.Dataset.range(1)), "get_next"),
        (lambda sess, x: sess.run(x, {"x": 1}), "keys of feed_dict"),
        (lambda sess, x: sess.run(x + 1), "feed a value for the placeholder 'x'"),
        (lambda sess, x: bool(x > 0), "no value yet"),
        (lambda sess, x: np.asarray(x), "no value yet"),
        (lambda sess, x: list(x), "by index"),
        (lambda sess, x: list(tf.data.Dataset.range(1).map(lambda n: n + x)), "from outside"),
        (lambda sess, x: tf.train.batch(x, 2), "list or a dict"),
        (lambda sess, x: tf.train.shuffle_batch([x], 2, 5, 5), "less than capacity"),
        (lambda sess, x: tf.TextLineReader().read("a.csv"), "string_input_producer"),
        (lambda sess, x: tf.decode_csv(x, record_default=[]), "'record_defaults'"),
        (lambda sess, x: tf.train.start_queue_runners(tf.train.Coordinator()), "a Session"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with tf.Session() as sess, pytest.raises((TypeError, ValueError), match=message):
        mistake(sess, tf.placeholder(tf.int64, name="x"))


def _pairs(size):
    return tf.data.Dataset.range(size).map(lambda x: (x, tf.cast(x, tf.float32)))


Dataset = tf.data.Dataset


@pytest.mark.parametrize(
    "build",
    [
        lambda n: Dataset.counter(n),
        lambda n: Dataset.from_tensors((n, "a")),
        lambda n: Dataset.zip(_pairs(n), Dataset.range(n)),
        lambda n: Dataset.sample_from_datasets([_pairs(n)]),
        lambda n: Dataset.choose_from_datasets([_pairs(n)], Dataset.range(1)),
        lambda n: _pairs(n).enumerate(),
        lambda n: _pairs(n).batch(2).unbatch(),
        lambda n: _pairs(n).batch(2, drop_remainder=True).rebatch(3),
        lambda n: _pairs(n).ragged_batch(2),
        lambda n: _pairs(n).flat_map(lambda x, y: Dataset.from_tensors(x)),
        lambda n: _pairs(n).apply(lambda pairs: pairs.map(lambda x, y: y)),
        lambda n: _pairs(n).scan(0, lambda state, pair: (state, pair[0])),
        lambda n: _pairs(n).rejection_resample(lambda x, y: x * 0, [1.0], [1.0]),
        lambda n: _pairs(n).group_by_window(
            lambda x, y: x, lambda key, rows: rows.map(lambda x, y: x), 1
        ),
    ],
)
def test_a_dataset_with_a_placeholder_has_the_structure_that_it_will_give(build):
    size = tf.placeholder(tf.int64, [])
    iterator = build(size).make_initializable_iterator()
    nodes = iterator.get_next()
    with tf.Session() as sess:
        sess.run(iterator.initializer, {size: 4})
        element = sess.run(nodes)
    assert repr(element) == repr(next(build(tf.constant(4, tf.int64)).as_numpy_iterator()))
    for node, value in zip(tf.nest.flatten(nodes), tf.nest.flatten(element), strict=True):
        assert node.dtype in (None, tf.constant(value).dtype)
        assert node.shape.is_compatible_with(np.shape(value))
