"""Sessions, iterators and queues, beyond the cases in tests/parity."""

import functools
from pathlib import Path

import numpy as np


def _in_a_graph(case):
    @functools.wraps(case)
    def run(tf):
        with tf.Graph().as_default():
            return case(tf.compat.v1)

    return run


def _drain(v1, sess, fetches):
    results = []
    try:
        while len(results) < 100:
            results.append(sess.run(fetches))
    except v1.errors.OutOfRangeError:
        return results
    raise AssertionError("the input never ended")


def _all(v1, fetches):
    with v1.Session() as sess:
        v1.local_variables_initializer().run()
        coord = v1.train.Coordinator()
        threads = v1.train.start_queue_runners(coord=coord)
        results = _drain(v1, sess, fetches)
        coord.request_stop()
        coord.join(threads)
    return results


def _files(v1, **texts):
    for name, text in texts.items():
        Path(name).write_bytes(text)
    return v1.train.string_input_producer(list(texts), num_epochs=1, shuffle=False)


@_in_a_graph
def seeded_file_names(v1):
    return _all(v1, v1.train.string_input_producer(list("abcdefg"), 3, seed=5).dequeue())


@_in_a_graph
def seeded_range_and_slices(v1):
    number = v1.train.range_input_producer(5, num_epochs=1, seed=2).dequeue()
    row = v1.train.slice_input_producer([[1, 2, 3, 4, 5], list("abcde")], 1, seed=1)
    return _all(v1, (number, row))


@_in_a_graph
def seeded_shuffle_queue(v1):
    queue = v1.RandomShuffleQueue(10, 2, v1.int32, shapes=[()], seed=3)
    with v1.Session() as sess:
        queue.enqueue_many([np.arange(8)]).run()
        first = queue.dequeue_many(3).eval()
        size = queue.size().eval()
        queue.close().run()
        return first, size, sess.run(queue.is_closed()), sess.run(queue.dequeue_up_to(9))


@_in_a_graph
def a_queue_counts_round(v1):
    queue = v1.FIFOQueue(3, "float")
    step = queue.enqueue([queue.dequeue() + 1])
    with v1.Session() as sess:
        queue.enqueue_many(([0.0, 0.5, 1],)).run()
        step.run(), step.run()
        return [sess.run(queue.dequeue()) for _ in range(3)]


@_in_a_graph
def a_fed_queue_of_named_parts(v1):
    queue = v1.FIFOQueue(3, [v1.string, v1.int64], names=["word", "count"])
    word = v1.placeholder(v1.string)
    with v1.Session() as sess:
        sess.run(queue.enqueue({"word": word, "count": 3}), {word: "ash"})
        return sess.run(queue.dequeue())


@_in_a_graph
def enqueue_after_close_raises(v1):
    queue = v1.FIFOQueue(3, v1.int32)
    with v1.Session() as sess:
        sess.run(queue.close())
        sess.run(queue.enqueue(1))


@_in_a_graph
def a_queue_runner_of_your_own(v1):
    number = v1.data.make_one_shot_iterator(v1.data.Dataset.range(6)).get_next()
    queue = v1.FIFOQueue(2, [v1.int64, v1.int64])
    ops = [queue.enqueue([number, number * number])] * 2
    v1.train.add_queue_runner(v1.train.QueueRunner(queue, ops))
    return sorted(_all(v1, queue.dequeue()))


@_in_a_graph
def read_up_to_stays_in_one_file(v1):
    names = _files(v1, a=b"1\n2\n3\n", empty=b"", b=b"4\n")
    return _all(v1, v1.TextLineReader().read_up_to(names, 2))


@_in_a_graph
def whole_files(v1):
    return _all(v1, v1.WholeFileReader().read(_files(v1, a=b"1\n2\n", b=b"")))


@_in_a_graph
def overlapping_records(v1):
    reader = v1.FixedLengthRecordReader(2, header_bytes=1, footer_bytes=1, hop_bytes=1)
    return _all(v1, reader.read(_files(v1, a=b"<abcd>")))


@_in_a_graph
def compressed_records_with_a_sparse_feature(v1):
    options = v1.python_io.TFRecordOptions("GZIP")
    with v1.python_io.TFRecordWriter("a", options) as writer:
        feature = {"ids": v1.train.Feature(int64_list=v1.train.Int64List(value=[4, 5]))}
        example = v1.train.Example(features=v1.train.Features(feature=feature))
        writer.write(example.SerializeToString())
    names = v1.train.string_input_producer(["a"], 1)
    _, record = v1.TFRecordReader(options=options).read(names)
    ids = v1.parse_single_example(record, features={"ids": v1.VarLenFeature(v1.int64)})["ids"]
    results = _all(v1, [ids, ids.values, v1.sparse_tensor_to_dense(ids)])
    return results, list(v1.python_io.tf_record_iterator("a", options))


@_in_a_graph
def batch_of_a_dict(v1):
    key, line = v1.TextLineReader().read(_files(v1, a=b"x\ny\nz\n"))
    return _all(v1, v1.train.batch({"key": key, "line": line}, 2))


@_in_a_graph
def a_failed_thread_ends_the_loop_and_join_says_why(v1):
    _, line = v1.TextLineReader().read(_files(v1, a=b"1\n2\nthree\n4\n"))
    batch = v1.train.batch(v1.decode_csv(line, [[0]]), 1)
    with v1.Session() as sess:
        sess.run(v1.local_variables_initializer())
        coord = v1.train.Coordinator()
        threads = v1.train.start_queue_runners(sess, coord)
        results = _drain(v1, sess, batch)
        try:
            coord.join(threads)
        except v1.errors.InvalidArgumentError:
            return results, coord.should_stop()


@_in_a_graph
def a_missing_file_raises(v1):
    return _all(v1, v1.TextLineReader().read(v1.train.string_input_producer(["missing"], 1)))


@_in_a_graph
def a_fed_list_of_files_is_parsed_into_parts(v1):
    Path("a.csv").write_text("1,2.5\n2,3.5\n3,4.5\n")
    names, size = v1.placeholder(v1.string, [None]), v1.placeholder(v1.int64, [])

    def parse(line):
        day, rain = v1.decode_csv(line, [[0], [0.0]])
        return {"rain": rain * 2}, day

    dataset = v1.data.TextLineDataset(names).map(parse).batch(size)
    iterator = dataset.make_initializable_iterator()
    features, day = iterator.get_next()
    with v1.Session() as sess:
        sess.run(iterator.initializer, {names: ["a.csv"], size: 2})
        return _drain(v1, sess, (features["rain"], day))


@_in_a_graph
def one_iterator_for_fed_and_fixed_datasets(v1):
    x, y = v1.placeholder(v1.float32, [None, 2]), v1.placeholder(v1.int32, [None])
    fed = v1.data.Dataset.from_tensor_slices((x, y)).batch(2)
    fixed = v1.data.Dataset.from_tensors(([[9.0, 9.0]], [9]))
    iterator = v1.data.Iterator.from_structure(fed.output_types, fed.output_shapes)
    features, labels = iterator.get_next()
    with v1.Session() as sess:
        sess.run(iterator.make_initializer(fed), {x: np.ones((3, 2)), y: [1, 2, 3]})
        first = _drain(v1, sess, [features, labels])
        sess.run(iterator.make_initializer(fixed))
        return first, sess.run(labels), repr(fed.output_types), repr(fed.output_shapes)


@_in_a_graph
def a_seeded_shuffle_repeats_at_each_initialisation(v1):
    dataset = v1.data.Dataset.range(8).shuffle(8, seed=4).repeat(2).batch(8)
    iterator, results = v1.data.make_initializable_iterator(dataset), []
    item = iterator.get_next()
    with v1.Session() as sess:
        for _ in range(2):
            sess.run(iterator.initializer)
            results.append(_drain(v1, sess, item))
    return results


@_in_a_graph
def types_are_known_after_a_map(v1):
    dataset = v1.data.Dataset.range(3).map(lambda x: {"half": x / 2, "pair": (x, "a")})
    item = dataset.make_one_shot_iterator().get_next()
    _, letter = item["pair"]
    return repr(dataset.output_types), _all(v1, [item["half"], letter])


@_in_a_graph
def ops_on_fed_values(v1):
    x, i = v1.placeholder(v1.float32, [2, 2]), v1.placeholder_with_default(1, [])
    top, bottom = v1.unstack(x)
    left, _ = v1.split(x, 2, axis=1)
    chosen = v1.cond(i > 0, lambda: top + 1, lambda: bottom)
    doubled = v1.py_func(lambda a: a * 2, [x], v1.float32)
    fetches = [np.ones(2) - top, left, chosen, doubled, x[i, :], x[:i], v1.constant([7, 8])[i]]
    with v1.Session() as sess:
        feeds = {x: [[1, 2], [3, 4]]}
        return sess.run(fetches, feeds), sess.run(chosen, {**feeds, i: 0, bottom: [0, 0]})


@_in_a_graph
def a_random_op_draws_again_for_each_run(v1):
    draw = v1.random_uniform([4])
    with v1.Session() as sess:
        first, again = sess.run([draw, draw])
        return bool((first == again).all()), bool((first == sess.run(draw)).all())


@_in_a_graph
def feeding_the_wrong_shape_raises(v1):
    x = v1.placeholder(v1.int32, [2])
    with v1.Session() as sess:
        sess.run(x, {x: [1, 2, 3]})


@_in_a_graph
def initialising_with_other_dtypes_raises(v1):
    v1.data.Iterator.from_structure(v1.int32).make_initializer(v1.data.Dataset.range(3))


@_in_a_graph
def a_one_shot_iterator_of_a_placeholder_raises(v1):
    v1.data.make_one_shot_iterator(v1.data.Dataset.range(v1.placeholder(v1.int64, [])))


def outside_a_graph_get_next_gives_values(tf):
    iterator = tf.compat.v1.data.make_one_shot_iterator(tf.data.Dataset.range(3).enumerate(5))
    (_, first), second = iterator.get_next(), iterator.get_next()
    return str(second[0]), (first + 10).numpy(), next(iterator)
