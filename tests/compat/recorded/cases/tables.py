"""Lookup tables that are filled from a text file."""

from pathlib import Path

LINE, NUMBER = -2, -1


def _initializer(tf, text, *arguments, **options):
    Path("table.txt").write_bytes(text.encode())
    return tf.lookup.TextFileInitializer("table.txt", *arguments, **options)


def a_vocabulary_and_its_reverse(tf):
    index = tf.lookup.TextFileIndex
    line, number = (tf.string, index.WHOLE_LINE), (tf.int64, index.LINE_NUMBER)
    forth = tf.lookup.StaticVocabularyTable(_initializer(tf, "a b\r\ncafé\nz", *line, *number), 2)
    back = tf.lookup.StaticHashTable(_initializer(tf, "a b\r\ncafé\nz", *number, *line), "?")
    ids = forth.lookup(tf.constant(["café", "a b", "z", "other"]))
    return ids, back.lookup(ids), forth.size()


def columns_of_numbers(tf):
    text = "7,x,0.5\n-1,y,2\n"
    pairs = _initializer(tf, text, tf.int64, 0, tf.float32, 2, delimiter=",")
    return tf.lookup.StaticHashTable(pairs, 0.0).lookup(tf.constant([-1, 7, 3], tf.int64))


def the_first_lines_with_an_offset(tf):
    options = {"vocab_size": 2, "value_index_offset": 5}
    pairs = _initializer(tf, "a\t1\nb\t2\nc\t3\n", tf.string, 0, tf.int64, NUMBER, **options)
    return tf.lookup.StaticHashTable(pairs, -1).lookup(tf.constant(["a", "b", "c"]))


def too_few_lines_raises(tf):
    pairs = _initializer(tf, "a\n", tf.string, LINE, tf.int64, NUMBER, vocab_size=2)
    return tf.lookup.StaticHashTable(pairs, -1).size()


def a_missing_column_raises(tf):
    pairs = _initializer(tf, "a\t1\nb\n", tf.string, 0, tf.int64, 1)
    return tf.lookup.StaticHashTable(pairs, -1).size()
