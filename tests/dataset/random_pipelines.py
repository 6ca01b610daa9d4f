"""Seeded random pipelines, in TensorFlow's spelling. Run as a script, it asks real TensorFlow."""

import json
import random


def random_step(data, chance):
    size, few, often = chance.randint(1, 6), chance.randint(1, 3), chance.random() < 0.8
    seed = chance.choice([0, 1, -1, 2**40])
    steps = [
        lambda d: d.shuffle(size + 1, seed, often),
        lambda d: d.shuffle(size, seed).repeat(few),
        lambda d: d.repeat(few),
        lambda d: d.repeat().take(5 * size),
        lambda d: d.batch(size, not often).unbatch(),
        lambda d: d.skip(few).take(3 * size),
        lambda d: d.shard(few, 0),
        lambda d: d.cache(),
        lambda d: d.filter(lambda x: x % 3 != 1),
        lambda d: d.window(few + 1, size, few, often).flat_map(lambda w: w),
        lambda d: d.interleave(lambda x: data.Dataset.range(x, x + x % 4), few, size),
        lambda d: d.concatenate(d),
        lambda d: data.Dataset.zip(d, d).map(lambda x, y: 100 * x + y),
    ]
    return chance.choice(steps)


def outcomes(tf):
    chance, results = random.Random(0), []
    for _ in range(150):
        tf.random.set_seed(chance.choice([None, 5, -3]))
        dataset = tf.data.Dataset.range(chance.randint(0, 9))
        for _ in range(chance.randint(1, 4)):
            dataset = random_step(tf.data, chance)(dataset)
        passes = [[int(x) for x in dataset.as_numpy_iterator()] for _ in range(3)]
        results.append([int(dataset.cardinality()), passes])
    return results


if __name__ == "__main__":
    import tensorflow

    print(json.dumps(outcomes(tensorflow)))
