"""Pipelines as people write them, faulty and healthy, each in both spellings.

A case is a line of code, in which D is dp.Dataset or tf.data.Dataset, and so on: see `spelling`.
"""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.compat import tf, tfds
from datapipe_lib.dataset import Stage
from datapipe_lib.insight.doctor import examination

FAULTY = {
    "small-buffer": [
        "make_csv('sorted.csv', 32, label_name='y', shuffle_buffer_size=20, num_epochs=2)",
        "S([0] * 500 + [1] * 500).shuffle(20, seed=1).batch(50)",
        "S((X, y)).shuffle(30).batch(32).prefetch(1)",
        "S({'x': X, 'label': y}).shuffle(30).batch(32)",
        "S(({'x': X}, np.eye(4)[y])).shuffle(30).batch(32)",
        "S((X, np.array(['a', 'b', 'c', 'd'])[y])).shuffle(30).repeat().batch(32)",
        "S((np.zeros(60000), np.arange(60000) // 30000)).shuffle(1000).batch(32)",
        "S(np.arange(500000) // 250000).map(same).shuffle(10000).batch(32)",
        "S([0] * 500).concatenate(S([1] * 500)).shuffle(20).batch(50)",
        "S([0] * 30000).concatenate(S([1] * 30000)).shuffle(100).batch(50)",
        "data.CsvDataset('sorted.csv', [0.0, 0], header=True).shuffle(20).batch(32)",
        "D.range(4).flat_map(lambda c: D.from_tensors(c).repeat(250)).shuffle(20).batch(32)",
        "D.range(2).flat_map(lambda _: S((X, y)).shuffle(20).batch(32))",
        "D.zip((S(X), S(y))).shuffle(20).batch(32)",
    ],
    "shuffle-after-batch": [
        "D.zip(S(X).batch(8), S(y).batch(8)).shuffle(200)",
        "D.range(6).batch(2).shuffle(3, seed=1)",
        "S((X, mixed)).batch(32).map(same).cache().shuffle(100).prefetch(1)",
        "D.range(1, 9).map(lambda n: np.arange(int(n))).padded_batch(2).shuffle(4)",
        "D.range(2).interleave(lambda _: D.range(20).batch(4).shuffle(5))",
        "load('mnist', split='test').batch(32).shuffle(100)",
    ],
    "leaking-split": [
        "(d := D.range(100).shuffle(100).repeat(3)).take(20), d.skip(20)",
        "(d := D.range(100).repeat().batch(4)).take(5), d.skip(5)",
        "(d := Lines(D.list_files('part*.csv'))).take(9), d.skip(9)",
        "(d := make_csv(parts, 4, num_epochs=1)).take(3), d.skip(3)",
        "(d := D.sample_from_datasets([D.range(50), D.range(50, 99)])).take(20), d.skip(20)",
        "(d := D.range(100).shuffle(100, seed=1)).take(20), d.skip(20)",
        "(d := S((X, y)).shuffle(1000).map(same)).take(800).batch(8), d.skip(800).batch(8)",
        "(d := D.range(100).shuffle(100).batch(10)).take(2), d.skip(2)",
        "(d := D.range(100).shuffle(100)).take(60), d.skip(60).take(20), d.skip(80)",
        "(d := D.range(100).shuffle(100)).shard(2, 0), d.shard(2, 1)",
        "(d := D.range(100).shuffle(100)).take(20).cache(), d.skip(20).cache()",
        "(d := D.list_files('part*.csv')).take(1).flat_map(Lines), d.skip(1).flat_map(Lines)",
        "(d := D.range(100).shuffle(100).enumerate()).filter(lambda i, x: i % 5 == 0),"
        " d.filter(lambda i, x: i % 5 != 0)",
        "D.range(100).shuffle(100).take(20), D.range(100).shuffle(100).skip(20)",
        "D.range(100).shuffle(100).skip(20).batch(8)",
        "(d := D.range(100000).shuffle(100000)).take(20000), d.skip(20000)",
        "(d := load('mnist', split='test', as_supervised=True).shuffle(999)).take(99), d.skip(99)",
        "(d := S({'x': X, 'y': y}).shuffle(1000)).take(200), d.skip(200).map(same).repeat()",
    ],
    "overlapping-split": [
        "(d := D.range(100)).take(80), d.skip(70)",
        "(d := S((X, mixed))).take(800).shuffle(800).batch(8), d.take(200).batch(8)",
        "S((X, mixed)).shuffle(1000).batch(8), S((X[-200:], mixed[-200:])).batch(50)",
        "S(photos).shuffle(20).map(mirror).map(lambda x: x[::2]), S(photos[:8]).batch(4)",
        "S(X[np.arange(800) % 300]), S(X[np.arange(800, 1000) % 300])",
        "load('iris', split='train[80%:]').shuffle(99).batch(8), load('iris', split='train[90%:]')",
        "(d := S((X, mixed))).take(800).shuffle(800).batch(8), d.skip(200).batch(8)",
    ],
    "cached-randomness": [
        "make_csv(parts, 4, num_epochs=1).cache()",
        "S((X, y)).shuffle(1000).batch(32).cache().prefetch(1)",
        "D.range(3).map(lambda x: rand.uniform([])).cache()",
        "S(images).map(image.random_flip_left_right).batch(4).cache().repeat()",
        "S(images).map(lambda x: flip(x, training=True)).cache().shuffle(20)",
        "D.range(30).map(lambda x: np.random.rand()).cache()",
        "D.range(30).map(lambda x: {'x': x, 'r': random.random()}).map(same).cache()",
        "D.range(30).shuffle(30).cache().batch(4)",
        "D.range(30).filter(lambda x: rand.uniform([]) < 0.5).cache()",
        "D.range(3).flat_map(lambda _: D.range(9).map(noisy)).cache()",
        "D.zip((D.range(9).map(noisy), D.range(9))).cache()",
        "D.range(30).map(noisy, num_parallel_calls=2).cache('noisy')",
        "D.range(300).map(lambda x: noisy(x) if random.random() < 0.1 else 0.0).cache()",
    ],
    "not-shuffled": [
        "S((X, y)).repeat(5).batch(20).prefetch(1)",
        "S((X[:800], y[:800])).batch(32), S((X[800:], mixed[800:])).batch(32)",
        "S({'x': X, 'label': np.eye(4)[y]}).cache().batch(32).repeat()",
        "Lines('sorted.csv').skip(1).batch(9).map(lambda s: io.decode_csv(s, [0.0, 0])).repeat()",
    ],
    "separate-draws": [
        "S((photos, masks)).shuffle(20).map(lambda x, m: (mirror(x), mirror(m))).batch(4)",
        "S({'x': photos, 'm': masks}).batch(4)"
        ".map(lambda e: (flip(e['x'], training=True), e['m']))",
        "D.zip(S(photos).map(mirror), S(masks).map(mirror)).batch(4)",
        "S((photos, masks)).map(lambda x, m: "
        "(image.random_crop(x, [8, 8, 3]), image.random_crop(m, [8, 8, 1])))",
    ],
    "pixel-range": [
        "S(photos).map(lambda x: image.convert_image_dtype(image.resize(x, [6, 6]), 'float32'))",
        "S(photos).map(lambda x: image.convert_image_dtype(x, 'float32') / 255).batch(4)",
        "S(photos / 255).batch(4).map(lambda x: x / 127.5 - 1)",
        "S(photos / 255).map(lambda x: np.asarray(x).astype('uint8'))",
        "S(photos * 1.0).map(lambda x: np.clip(image.random_brightness(x, 0.1), 0, 1))",
    ],
    "scales-differ": ["S(photos[:15] * 1.0).map(lambda x: x / 255), S(photos[15:]).batch(2)"],
    "text-not-split": ["vectorized(['我今天很高兴见到你们', '这部电影真的非常好看'])"],
    "text-not-lowered": ["vectorized(['École fermée', 'une école ouverte'])"],
    "endless-reader": ["make_csv(parts, 4, label_name='b')"],
    "frozen-order": ["D.range(30).shuffle(30, reshuffle_each_iteration=False).batch(4).repeat(3)"],
    "cache-never-fills": [
        "D.range(10).cache().take(3).repeat(2)",
        "D.range(100).cache().map(same).batch(4).take(3).repeat()",
        "D.range(100).cache().take_while(lambda x: x < 5).repeat(2)",
        "D.zip((D.range(3), D.range(100).map(same).cache())).repeat(2)",
        "Lines('sorted.csv').cache().take(5).repeat(2)",
        "S(parts).interleave(lambda f: Lines(f).skip(1).cache())",
    ],
    "endless-cache": [
        "D.range(2).interleave(lambda i: D.range(3).repeat(), 2).cache()",
        "D.range(5).repeat().cache()",
        "D.range(5).repeat().map(same).filter(lambda x: x > 1).batch(2).cache()",
    ],
    "cached-copies": ["D.range(5).repeat(3).map(same).cache()"],
    "unpaired-zip": [
        "D.zip(D.range(40).take(20).shuffle(20), D.range(20))",
        "D.zip(Lines('sorted.csv').skip(1).shuffle(1000), D.range(1000))",
        "D.zip(D.range(9).map(lambda x: 1 // int(x - 3)).ignore_errors(), D.range(9))",
        "D.zip(S(X).shuffle(999, 1).batch(8).shuffle(9, 1), S(y).shuffle(999, 1).batch(8))",
        "D.zip(D.range(5).shuffle(5, seed=1), D.range(5).shuffle(5, seed=2))",
        "D.zip((S(X).shuffle(1000).map(same), S(y))).batch(32)",
        "D.zip({'x': S(X).shuffle(99).batch(4), 'y': S(mixed).shuffle(99).batch(4)})",
        "D.zip((D.list_files('part*.csv'), D.range(6)))",
        "D.zip((D.range(50).filter(lambda x: x % 7 != 3), D.range(50)))",
        "(d := S((X, y)).shuffle(1000)) and D.zip((d.map(lambda x, y: x), d.map(lambda x, y: y)))",
        "D.range(2).flat_map(lambda _: D.zip((D.range(20).shuffle(20), D.range(20))))",
        "D.zip((Lines('sorted.csv').shuffle(100), Lines('sorted.csv')))",
        "D.zip((S(X).shuffle(100, seed=1), S(mixed).shuffle(200, seed=1))).repeat()",
    ],
    "repeat-before-shuffle": [
        "D.range(4).repeat(2).shuffle(8, seed=2)",
        "S((X, mixed)).repeat().map(same).shuffle(1000).batch(32)",
        "D.range(2).flat_map(lambda _: D.range(9).repeat(2).shuffle(18))",
    ],
    "used-up-generator": [
        "(g := iter(range(3))) and D.from_generator(lambda: g, output_signature=integer)",
        "(g := iter(range(9))) and D.from_generator(lambda: g, output_signature=integer).repeat()",
        "(g := iter(range(9))) and D.from_generator(lambda: (i for i in g), "
        "output_signature=integer).batch(2)",
    ],
    "single-element": [
        "D.from_tensors(np.zeros((100, 3))).shuffle(100).batch(32)",
        "D.from_tensors((X, y)).map(same).batch(32)",
        "D.from_tensors({'x': X, 'y': y}).shuffle(100)",
    ],
    "never-reached": [
        "D.range(3).repeat().concatenate(D.range(3))",
        "D.range(3).flat_map(lambda i: D.from_tensors(i).repeat())",
        "D.list_files('part*.csv').interleave(lambda f: Lines(f).repeat(), cycle_length=2)",
    ],
    "gives-nothing": [
        "D.range(5).batch(8, drop_remainder=True)",
        "D.range(5).skip(9).repeat()",
        "D.range(5).repeat().filter(lambda x: x > 9)",
        "Lines('sorted.csv').map(lambda s: io.decode_csv(s, [0.0])).ignore_errors()",
    ],
    "header-in-data": [
        "Lines(parts).skip(1)",
        "S(parts).flat_map(Lines).skip(1).batch(4)",
        "data.CsvDataset(parts, ['', '']).skip(1)",
    ],
    "columns-differ": [
        "data.CsvDataset(['part0.csv', 'swapped.csv'], [0.0, 0.0], header=True)",
        "S(['part0.csv', 'swapped.csv']).interleave(lambda f: Lines(f).skip(1))",
    ],
    "numbers-as-text": ["make_csv('na.csv', 3, num_epochs=1, shuffle=False)"],
    "gaps-as-zero": ["make_csv('na.csv', 3, num_epochs=1, shuffle=False, na_value='NA')"],
    "blank-rows": [
        "data.CsvDataset('blank.csv', [0.0, 0.0], header=True)",
        "Lines('blank.csv').skip(1).map(lambda s: io.decode_csv(s, [0.0, 0.0]))",
    ],
    "byte-order-mark": ["Lines('bom.csv')", "make_csv('bom.csv', 1, num_epochs=1)"],
    "empty-file": [
        "data.TFRecordDataset(['good.tfrecord', 'empty.tfrecord'])",
        "S(['good.tfrecord', 'empty.tfrecord']).interleave(data.TFRecordDataset)",
    ],
    "discarded-work": ["D.range(40).map(same).shard(4, 0)"],
    "fails": [
        "Lines('quoted.csv').map(lambda s: io.decode_csv(s, [0, '']))",
        "data.TFRecordDataset('zipped.tfrecord')",
        "data.TFRecordDataset('cut.tfrecord').batch(2)",
        "data.TFRecordDataset('good.tfrecord').map(lambda r: io.parse_single_example(r, spec))",
        "S((X, y)).map(same).map(lambda x: x)",
        "data.CsvDataset('sorted.csv', [0.0, 0])",
        "data.CsvDataset('missing.csv', [0.0, 0]).cache().shuffle(9)",
        "S(['cat', 'dog']).batch(2).map(lambda s: too_small(lookup(s)))",
    ],
    "warns": [
        "D.range(3).map(lambda _: stamped(1700000001.0))",
        "S(['cat', 'dog']).map(lambda s: one_hot(lookup(s), 2))",
        "S((X, y + 1)).map(lambda x, y: (x, one_hot(y, 4))).batch(32)",
    ],
    "constant-column": ["S([[1.0, 5.0], [3.0, 6.0]]).batch(2).map(constant_norm)"],
    "not-a-number": ["S(X).map(lambda x: (x - x) / (x - x)).batch(4)"],
}

HEALTHY = [
    "D.range(10).cache().take(10).repeat(2)",
    "D.zip(D.range(9).cache(), D.range(9).map(same).cache()).repeat(2)",
    "D.zip(S(X).shuffle(999, 1).batch(8), S(y).shuffle(999, 1).batch(8)).shuffle(9)",
    "D.zip(S(X).batch(8).map(same).unbatch(), S(y))",
    "D.zip(Lines('sorted.csv').skip(1).shuffle(1000, 1), D.range(1000).shuffle(1000, 1))",
    "D.range(40).window(8).flat_map(lambda w: w.shuffle(8)).batch(4)",
    "D.zip(D.range(9), D.range(9)).window(3).flat_map(lambda a, b: D.zip(a.batch(3), b.batch(3)))",
    "D.range(2).interleave(lambda i: D.range(3).repeat(), 2).take(9).cache()",
    "(d := D.range(5).cache()) and D.range(3).flat_map(lambda _: d)",
    "(d := D.range(50)) and D.zip((d.take(45), d.skip(5)))",
    "S((np.zeros(60000), np.zeros(60000, int))).shuffle(100).batch(32)",
    "D.range(2).flat_map(lambda _: S((X, y)).shuffle(20)).shuffle(2000).batch(32)",
    "S(X).map(lambda x: np.where(np.asarray(x) > 9, np.log(np.asarray(x) - 9), 0))",
    "Lines('blank.csv').filter(lambda s: s != b',')",
    "S([0] * 500 + [1] * 500).shuffle(1000, seed=1).batch(50)",
    "S((X, mixed)).shuffle(20).batch(32).prefetch(-1)",
    "S((X, y)).batch(32)",
    "S((X, y)).shuffle(1000).shuffle(10).batch(32)",
    "S({'id': np.arange(1000), 'x': X, 'label': mixed}).shuffle(50).batch(32)",
    "S((np.arange(1000) // 250, mixed)).shuffle(50).batch(32)",
    "S((np.zeros(60000), np.arange(60000) % 10)).shuffle(1024).batch(64)",
    "S(np.arange(100000) // 50000).shuffle(100000).batch(32)",
    "S(np.zeros(1000, int)).shuffle(10).batch(32)",
    "S((X, np.arange(1000) % 97 == 0)).shuffle(10).batch(32)",
    "S((X, mixed)).shuffle(50).batch(1)",
    "S((X, mixed)).shuffle(50).batch(2)",
    "D.range(10).shuffle(5, seed=42).batch(7)",
    "D.range(10).repeat(3).batch(7).map(lambda x: x * 2).unbatch().filter(lambda x: x < 10)",
    "D.range(4).interleave(lambda c: D.from_tensors(c).repeat(250), 4).shuffle(20).batch(32)",
    "D.sample_from_datasets([S([0] * 9).repeat(), S([1] * 99).repeat()]).shuffle(9).batch(32)",
    "D.range(60).shuffle(60).batch(2).shuffle(3)",
    "D.range(60).batch(8).map(same).unbatch().shuffle(60).batch(4)",
    "D.range(600).batch(11, drop_remainder=True).map(lambda s: (s[:-1], s[1:]))"
    ".shuffle(1000).batch(4)",
    "D.range(99).window(5, shift=1, drop_remainder=True).flat_map(lambda w: w.batch(5))"
    ".shuffle(99).map(lambda w: (w[:-1], w[-1])).batch(8).prefetch(1)",
    "D.range(99).window(5, shift=1, drop_remainder=True).flat_map(lambda w: w.batch(5))"
    ".shuffle(99)",
    "(d := D.range(100).shuffle(100, reshuffle_each_iteration=False)).take(20), d.skip(20)",
    "(d := D.range(100).shuffle(100, 1, False)).take(20), d.skip(20).shuffle(80).repeat()",
    "(d := D.range(100)).take(20).shuffle(20), d.skip(20).shuffle(80)",
    "(d := D.range(100)).take(60), d.skip(60).take(20), d.skip(80)",
    "(d := S(mixed)).take(200), d.skip(200)",
    "(d := D.range(100)).shard(2, 0).shuffle(50), d.shard(2, 1).shuffle(50)",
    "(d := D.range(100).shuffle(100)).filter(lambda x: x % 5 == 0), d.filter(lambda x: x % 5 > 0)",
    "(d := D.list_files('part*.csv', shuffle=False)).take(1), d.skip(1)",
    "(d := D.range(100).shuffle(100).batch(4)), d.take(1)",
    "D.range(100).shuffle(100).take(5)",
    "D.range(100).shuffle(100).repeat().batch(8).take(50)",
    "load('mnist', split='train[:90%]').shuffle(999).batch(32), load('mnist', split='train[90%:]')",
    "load('mnist', split='test', as_supervised=True).map(same).cache().shuffle(999).batch(128)",
    "load('imdb_reviews', split='train', as_supervised=True).shuffle(100).batch(32)",
    "D.range(3).map(lambda x: x * 2).cache()",
    "S(images).cache().shuffle(20).map(image.random_flip_left_right).batch(4).repeat()",
    "S(images).map(lambda x: flip(x, training=False)).cache()",
    "S(images).cache().batch(4).map(lambda x: flip(x, training=True)).prefetch(1)",
    "D.range(30).shuffle(30).cache().shuffle(30).batch(4)",
    "S([1.0, np.nan]).map(same).cache()",
    "S([1.0, np.nan]).map(lambda x: x * 2)",
    "D.list_files('part*.csv').flat_map(lambda f: Lines(f).skip(1)).cache().shuffle(99)",
    "D.range(50).map(same, num_parallel_calls=4, deterministic=False).cache()",
    "D.range(10).take(3).cache().repeat(2)",
    "D.range(10).cache().repeat().take(35)",
    "D.range(10).cache().take(50)",
    "D.range(10).cache().shuffle(10).take(3)",
    "D.range(5).repeat().take(4).cache()",
    "D.range(5).repeat(3).map(noisy).batch(2)",
    "D.zip(D.range(5).shuffle(5, seed=1), D.range(5).shuffle(5, seed=1))",
    "D.zip((S(X), S(mixed))).shuffle(1000).batch(32)",
    "D.zip((S(images).map(image.random_flip_left_right), D.range(20)))",
    "D.zip((D.range(50).shuffle(50), D.range(70).shuffle(70)))",
    "D.zip((D.range(50), D.range(50).skip(1)))",
    "D.zip((D.range(50).shuffle(50), D.from_tensors(1).repeat()))",
    "D.zip((S(X).shuffle(1000), D.from_tensors(0).repeat().map(noisy)))",
    "D.range(4).shuffle(4).repeat(2)",
    "D.list_files('part*.csv').repeat().interleave(lambda f: Lines(f).skip(1), 5).shuffle(9)"
    ".map(lambda s: io.decode_csv(s, [0.0, 0.0])).batch(4).prefetch(1)",
    "D.range(3).interleave(lambda i: D.from_tensors(i).repeat(), cycle_length=3)",
    "D.range(3).concatenate(D.range(3).repeat())",
    "D.range(2).flat_map(lambda _: D.range(20).shuffle(20).batch(4))",
    "D.range(2).flat_map(lambda _: D.range(20).shuffle(20).take(4))",
    "D.range(9).flat_map(lambda i: D.range(i).skip(3))",
    "D.range(9).flat_map(lambda i: D.from_tensors(X).batch(1))",
    "D.from_generator(lambda: iter(range(3)), output_signature=integer).repeat(2)",
    "D.from_generator(itertools.count, output_signature=integer).batch(4)",
    "D.from_generator(itertools.count, output_signature=integer).take(9).cache()",
    "D.from_tensors(X).repeat(3)",
    "D.from_tensors(X).unbatch().shuffle(1000).batch(32)",
    "D.range(10**12).filter(lambda x: x % 1000 == 999).batch(2)",
    "D.range(40).shard(4, 0).map(same)",
    "data.CsvDataset(parts, [0.0, 0.0], header=True)",
    "data.CsvDataset('quoted.csv', [0, ''])",
    "Lines('bom.csv').skip(1)",
    "make_csv(parts, 4, label_name='b').take(9)",
    "make_csv(parts, 4, label_name='b', num_epochs=1).repeat()",
    "S((X[:800], mixed[:800])).shuffle(800).batch(8), S((X[800:], np.arange(200) // 50)).repeat()",
    "S((X[:800], np.arange(800.0))).batch(8), S((X[800:], np.arange(200.0))).batch(8)",
    "S((X[:800] * 8).astype(int)).shuffle(800).batch(8), S((X[800:] * 8).astype(int)).batch(8)",
    "D.range(800).map(lambda i: X[int(i)]), D.range(200).map(lambda i: X[800 + int(i)])",
    "load('iris', split='train[:80%]').shuffle(200).batch(8), load('iris', split='train[80%:]')",
    "D.zip(*(S({'x': X, 'y': y}).shuffle(1000).batch(20) for _ in 'ab'))",
    "S(photos).map(lambda x: image.resize(image.convert_image_dtype(x, 'float32'), [6, 6]))",
    "S(photos).map(lambda x: image.resize(x, [6, 6])).batch(4)",
    "S(photos).map(lambda x: image.convert_image_dtype(image.resize(x, [6, 6]), 'float32') / 255)",
    "S(photos / 255).map(lambda x: np.asarray(x) > 0.5)",
    "S((photos, masks)).map(lambda x, m: (mirror(x, seed=1), mirror(m, seed=1))).batch(4)",
    "S((photos, masks)).map(lambda x, m: (image.random_brightness(x, 0.2), m))",
    "S(photos).map(lambda x: (mirror(x), mirror(x)))",
    "S(photos[:15]).map(lambda x: flip(x, training=True)), S(photos[15:]).map(flip)",
    "vectorized(['我 今天 很 高兴', '这部 电影 非常 好看'])",
    "vectorized(['une école fermée', 'Il va très bien'])",
    "D.range(99).scan(np.int64(0), lambda s, x: (s + x, s + x)).cache().shuffle(99).batch(4)",
    "S(y).unique().cache().batch(2)",
    "S((X, y)).shuffle(1000).batch(32).rebatch(8)",
    "D.range(1, 40).map(lambda n: np.arange(int(n))).shuffle(39).ragged_batch(4)",
    "D.range(99).group_by_window(lambda x: x % 2, lambda _, d: d.batch(8), 8).cache()",
    "D.choose_from_datasets([S(X).shuffle(1000), S(X).shuffle(1000)], D.range(2).repeat())",
    "S((X, y)).shuffle(1000).rejection_resample(lambda x, y: y, [0.25] * 4).batch(8)",
    "D.zip(D.counter(), S((X, y)).shuffle(1000)).batch(8)",
    "S((X, y)).map(same).snapshot('kept').shuffle(1000).batch(8)",
    "S((X, y)).save('saved') or D.load('saved').shuffle(1000).batch(8)",
    "first_fifty(D.range(9).repeat()).cache().shuffle(50)",
    "first_fifty(D.range(500).batch(5)).shuffle(9)",
    "make_csv('na.csv', 3, column_defaults=[0, -1.0], na_value='NA', num_epochs=1)",
    "data.TFRecordDataset('zipped.tfrecord', compression_type='GZIP')",
    "Lines('part0.csv').map(lambda s: io.decode_csv(s, [0.0, 0.0])).ignore_errors()",
    "S(['cat', 'dog']).map(lambda s: one_hot(lookup(s), 3))",
    "S([0, 1, -1]).map(lambda i: one_hot(i, 2))",
    "S([[1.0, 5.0], [3.0, 5.0]]).batch(2).map(constant_norm)",
    "D.range(3).map(lambda _: stamped(0.1))",
]


def write_records(path, compression=None):
    with dp.io.TFRecordWriter(path, compression) as writer:
        for _ in range(3):
            writer.write(dp.io.to_example({"ids": [4, 5, 6]}).SerializeToString())


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "MOST_SECONDS", 60)
    texts = {
        "sorted.csv": "x,y\n" + "".join(f"{i * 37 % 101}.5,{i // 500}\n" for i in range(1000)),
        "swapped.csv": "b,a\n1,2\n",
        "na.csv": "id,size\n1,2.5\n2,\n3,NA\n",
        "blank.csv": "a,b\n1,2\n3,4\n,\n,\n",
        "bom.csv": "\ufeffy,x\n1,2\n",
        "quoted.csv": '1,"two\nlines"\n2,ok\n',
        "empty.tfrecord": "",
    }
    for part in range(6):
        texts[f"part{part}.csv"] = "a,b\n" + "".join(f"{part}{i},{i % 2}\n" for i in range(8))
    for name, text in texts.items():
        Path(name).write_bytes(text.encode())
    write_records("good.tfrecord")
    write_records("zipped.tfrecord", "GZIP")
    Path("cut.tfrecord").write_bytes(Path("good.tfrecord").read_bytes()[:-3])


def first_fifty(dataset):
    """A learner's own stage, which declares no effect."""
    return dp.Dataset(
        Stage("own", {}, lambda run: itertools.islice(run.input(), 50), (dataset.stage,))
    )


def spelling(name):
    """The names that a case may use."""
    library, data, layers = (dp, dp, dp.layers) if name == "dp" else (tf, tf.data, tf.keras.layers)
    generator = np.random.default_rng(0)
    constant_norm = layers.Normalization()
    with pytest.warns(UserWarning):
        constant_norm.adapt(np.array([[1.0, 5.0], [3.0, 5.0]]))
    photos = np.random.default_rng(1).integers(256, size=(20, 12, 12, 3), dtype=np.uint8)

    def vectorized(texts):
        layer = layers.TextVectorization()
        layer.adapt(texts)
        return data.Dataset.from_tensor_slices(texts).batch(2).map(layer)

    return {
        "photos": photos,
        "masks": photos[..., :1] // 128,
        "mirror": library.image.random_flip_left_right,
        "vectorized": vectorized,
        "first_fifty": first_fifty,
        "np": np,
        "random": random,
        "itertools": itertools,
        "data": data if name == "dp" else ReadersOfTensorFlow,
        "D": data.Dataset,
        "S": data.Dataset.from_tensor_slices,
        "Lines": data.TextLineDataset,
        "make_csv": (dp if name == "dp" else data.experimental).make_csv_dataset,
        "load": (dp.catalog if name == "dp" else tfds).load,
        "one_hot": (dp.encoders if name == "dp" else tf).one_hot,
        "io": library.io,
        "image": library.image,
        "rand": library.random,
        "integer": library.TensorSpec([], "int32"),
        "spec": {"ids": library.io.FixedLenFeature([], "int64")},
        "X": generator.random((1000, 3)),
        "y": np.arange(1000) // 250,
        "mixed": generator.integers(4, size=1000),
        "images": generator.random((20, 4, 4, 3)).astype("float32"),
        "parts": [f"part{part}.csv" for part in range(6)],
        "same": lambda *parts: parts if len(parts) > 1 else parts[0],
        "noisy": lambda _: library.random.normal([]),
        "stamped": lambda time: dp.io.to_example({"time": time}).SerializeToString(),
        "flip": layers.RandomFlip(),
        "lookup": layers.StringLookup(vocabulary=["cat", "dog"]),
        "too_small": layers.Embedding(2, 4),
        "constant_norm": constant_norm,
    }


class ReadersOfTensorFlow:
    CsvDataset = tf.data.experimental.CsvDataset
    TFRecordDataset = tf.data.TFRecordDataset


def findings_of(case, name):
    dp.set_seed(0)
    random.seed(0)
    built = eval(case, spelling(name))
    return dp.doctor(*(built if isinstance(built, tuple) else [built])).findings


@pytest.mark.parametrize("name", ["dp", "tf"])
@pytest.mark.parametrize(
    ("code", "case"), [(code, case) for code, cases in FAULTY.items() for case in cases]
)
def test_a_faulty_pipeline_has_its_one_finding(files, code, case, name):
    assert [finding.code for finding in findings_of(case, name)] == [code]


@pytest.mark.parametrize("name", ["dp", "tf"])
@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_pipeline_has_none(files, case, name):
    assert findings_of(case, name) == []
