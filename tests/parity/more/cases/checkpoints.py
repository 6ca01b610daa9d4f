"""Saving the position of an iterator, and going on from there."""


def _taken(iterator, count):
    return [next(iterator) for _ in range(count)]


def an_iterator_and_a_variable_go_back(tf):
    numbers = iter(tf.data.Dataset.range(30).batch(2))
    checkpoint = tf.train.Checkpoint(step=tf.Variable(3), numbers=numbers)
    before, path, after = _taken(numbers, 4), checkpoint.save("saved/run"), list(numbers)
    checkpoint.step.assign_add(5)
    checkpoint.restore(path)
    return [before, after, list(numbers), checkpoint.step.numpy(), path]


def a_later_epoch_goes_on_in_its_own_order(tf):
    shuffled = tf.data.Dataset.range(7).shuffle(4, seed=3).repeat(3)
    list(shuffled)
    numbers = iter(shuffled)
    checkpoint = tf.train.Checkpoint(numbers=numbers)
    before, path, after = _taken(numbers, 9), checkpoint.save("run"), list(numbers)
    checkpoint.restore(path)
    return [before, after, list(numbers)]


def a_new_dataset_goes_on_where_the_old_one_stopped(tf):
    def start():
        numbers = iter(tf.data.Dataset.range(9).shuffle(9, seed=1).repeat(2).batch(2))
        manager = tf.train.CheckpointManager(tf.train.Checkpoint(numbers=numbers), "run", 2)
        manager.checkpoint.restore(manager.latest_checkpoint)
        return numbers, manager

    numbers, manager = start()
    before = [[next(numbers), manager.save()] for _ in range(3)]
    numbers, manager = start()
    return [before, manager.save(), manager.checkpoints, list(numbers)]


def a_missing_checkpoint_raises(tf):
    tf.train.Checkpoint(step=tf.Variable(0)).restore("absent-1")
