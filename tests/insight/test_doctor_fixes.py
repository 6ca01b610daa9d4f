"""Each fix is pasted and run, and the harm is measured before and after it, without the doctor."""

import ast
import os
import random
from itertools import islice

import numpy as np
import pytest

import datapipe_lib as dp
from datapipe_lib.insight.doctor import examination
from datapipe_lib.insight.doctor.report import SEVERITIES

pytestmark = pytest.mark.filterwarnings("ignore")

LABELS = np.arange(400) // 100
PHOTOS = np.random.default_rng(0).integers(256, size=(20, 12, 12, 3), dtype=np.uint8)
FILES = {
    "a.csv": "x,y\n1,2\n",
    "b.csv": "x,y\n1,2\n",
    "swapped.csv": "y,x\n2,1\n",
    "missing.csv": "x,y\n1,2.5\n1,\n",
    "na.csv": "x,y\n1,2.5\n1,NA\n",
    "blank.csv": "x,y\n1,2\n,\n",
    "bom.csv": "\ufeffx,y\n1,2\n",
}
calls = []


def load(x):
    calls.append(x)
    return x


def noisy(x):
    return x + dp.random.uniform()


def values(dataset):
    """The single values in the first elements. Of a pair, those of its second part."""
    parts = [each[1] if isinstance(each, tuple) else each for each in islice(dataset, 300)]
    return [value for part in parts for value in np.ravel(part).tolist()]


def leaks(parts):
    """The first part must also stay the largest, or the fix has swapped them."""
    train, *others = [set(values(part) + values(part)) for part in parts]
    return any(train & other or len(other) > len(train) for other in others)


def one_class_batches(dataset):
    return any(len(set(values([batch]))) == 1 for batch in islice(dataset, 12))


def same_epochs(dataset):
    return values(dataset) == values(dataset)


def loads_more_than(count):
    def harm(dataset):
        calls.clear()
        values(dataset)
        return len(calls) > count

    return harm


def unpaired(dataset):
    return any(a != b for a, b in dataset)


def column_y(dataset):
    return [value for row in dataset for value in np.ravel(row["y"] if "y" in row else row[1])]


def vectorized(layer, texts):
    layer.adapt(texts)
    return dp.Dataset.from_tensor_slices(texts).batch(2).map(layer)


def case(code, faulty, harm, dots="...", paste="FIX"):
    """`dots` is what the three dots in the fix stand for, and `paste` the code around the fix."""
    return pytest.param(code, faulty, harm, dots, paste, id=code)


CASES = [
    case("leaking-split", "d = R(99).shuffle(99); d.skip(20).batch(8), d.take(20).batch(8)", leaks),
    case(
        "leaking-split", "d = R(99).shuffle(99); d.take(60), d.skip(60).take(9), d.skip(69)", leaks
    ),
    case("leaking-split", "d = R(99).shuffle(99).repeat(); d.skip(20), d.take(20)", leaks),
    case("leaking-split", "d = R(99).shuffle(99).batch(3); d.skip(5), d.take(5)", leaks),
    case(
        "leaking-split",
        "d = Dataset.from_generator(mixed, 'int32'); d.skip(20), d.take(20)",
        leaks,
        "mixed, 'int32'",
    ),
    case("overlapping-split", "d = R(99); d.take(80).batch(8), d.skip(60).batch(8)", leaks),
    case(
        "overlapping-split",
        "train, test = R(99), R(70, 99); train, test",
        leaks,
        paste="FIX\ntrain, test",
    ),
    case(
        "not-shuffled",
        "S((LABELS, LABELS)).repeat().batch(32)",
        one_class_batches,
        "(LABELS, LABELS)",
    ),
    case(
        "not-shuffled",
        "S((LABELS, LABELS)).batch(32).cache().repeat()",
        one_class_batches,
        "(LABELS, LABELS)",
    ),
    case("small-buffer", "S(LABELS).shuffle(10).batch(32)", one_class_batches, "LABELS"),
    case("small-buffer", "S(LABELS).repeat().shuffle(10).batch(32)", one_class_batches, "LABELS"),
    case(
        "shuffle-after-batch",
        "S(LABELS).repeat().batch(32).shuffle(10)",
        one_class_batches,
        "LABELS",
    ),
    case(
        "shuffle-after-batch",
        "features = labels = S(LABELS); Dataset.zip(labels.batch(32), labels.batch(32)).shuffle(9)",
        one_class_batches,
    ),
    case(
        "repeat-before-shuffle",
        "R(50).repeat().shuffle(50)",
        lambda d: len(set(values(d)[:50])) < 50,
    ),
    case(
        "frozen-order",
        "R(50).shuffle(50, 1, False).repeat(2)",
        lambda d: values(d)[:50] == values(d)[50:],
    ),
    case("cached-randomness", "R(50).map(noisy).cache()", same_epochs),
    case("cached-randomness", "R(50).shuffle(50).batch(5).cache()", same_epochs),
    case("cache-never-fills", "R(50).map(load).cache().take(3).repeat(2)", loads_more_than(3)),
    case("cached-copies", "R(50).map(load).repeat(2).cache()", loads_more_than(50)),
    case("endless-cache", "R(50).map(load).repeat().cache()", loads_more_than(50)),
    case("discarded-work", "R(50).map(load).shard(5, 0)", loads_more_than(10)),
    case(
        "stale-cache",
        "list(R(3).cache('c')); d = R(5, 9).cache('c'); d",
        lambda d: 0 in values(d),
        paste="FIX\nd",
    ),
    case(
        "unpaired-zip",
        "features = labels = R(50); Dataset.zip(features.shuffle(50), labels)",
        unpaired,
    ),
    case(
        "separate-draws",
        "d = S((PHOTOS, PHOTOS // 128)); d.map(lambda x, m: (mirror(x), mirror(m)))",
        lambda d: any((x // 128 != mask).any() for x, mask in d),
        paste="def both(image, mask):\n    FIX\n    return image, mask\nd.map(both)",
    ),
    case(
        "pixel-range",
        "size = [6, 6]; S(PHOTOS).map(lambda x: convert(dp.image.resize(x, size), 'float32'))",
        lambda d: max(values(d)) > 1,
        paste="def prepare(image):\n    FIX\n    return image\nS(PHOTOS).map(prepare)",
    ),
    case(
        "pixel-range",
        "dtype = 'uint8'; S(PHOTOS / 255).map(lambda x: x.astype(dtype))",
        lambda d: len(set(values(d))) < 3,
        paste="def prepare(image):\n    FIX\n    return image\nS(PHOTOS / 255).map(prepare)",
    ),
    case(
        "scales-differ",
        "preprocess = lambda x: x / 255; train, test = S(PHOTOS[:15]), S(PHOTOS[15:])\n"
        "train.map(preprocess), test",
        lambda parts: max(values(parts[1])) > 2 * max(values(parts[0])),
        paste="FIX\ntrain, test",
    ),
    case(
        "augmentation-off",
        "layer = dp.layers.RandomFlip(); dataset = S((PHOTOS, LABELS[:20])).batch(4)\n"
        "dataset.map(lambda x, y: (layer(x), y))",
        lambda d: np.array_equal(np.concatenate([x for x, _ in d]), PHOTOS),
    ),
    case(
        "text-not-split",
        "texts = ['这部电影非常好看', '这部电影不太好看']\n"
        "vectorized(dp.layers.TextVectorization(), texts)",
        lambda d: len(set(values(d))) == len(values(d)),
        paste="vectorized(FIX, texts)",
    ),
    case(
        "text-not-lowered",
        "texts = ['École!', 'école']; vectorized(dp.layers.TextVectorization(), texts)",
        lambda d: len(set(values(d))) > 1,
        paste="vectorized(FIX, texts)",
    ),
    case(
        "constant-column",
        "normalization = dp.layers.Normalization(); normalization.adapt([[5.0], [5.0]])\n"
        "all_training_data = [[5.0], [6.0]]\n"
        "d = S(all_training_data).batch(2).map(normalization); d",
        lambda d: max(values(d)) > 10,
        paste="FIX\nd",
    ),
    case(
        "not-a-number",
        "R(3).map(lambda x: (x / x, np.log(x)))",
        lambda d: not np.isfinite(values(d)).all(),
        paste="R(3).map(lambda x, divisor=0: (FIX))",
    ),
    case(
        "used-up-generator",
        "g = iter(range(3)); Dataset.from_generator(lambda: g, 'int32')",
        lambda d: not same_epochs(d),
        ["n", "n", "range(3)", "'int32'"],
    ),
    case(
        "single-element", "Dataset.from_tensors(LABELS).batch(4)", lambda d: len(d) == 1, "LABELS"
    ),
    case(
        "never-reached",
        "first, second = R(3), R(3, 6); first.repeat().concatenate(second)",
        lambda d: 5 not in values(d),
    ),
    case("gives-nothing", "R(5).batch(8, drop_remainder=True)", lambda d: not values(d)),
    case(
        "endless-reader",
        "dp.make_csv_dataset('a.csv', 1)",
        lambda d: len(list(islice(d, 9))) > 1,
        "'a.csv', 1",
    ),
    case(
        "header-in-data",
        "files = S(['a.csv', 'b.csv']); dp.TextLineDataset(files).skip(1)",
        lambda d: b"x,y" in list(d),
    ),
    case(
        "columns-differ",
        "paths = ['a.csv', 'swapped.csv']; dp.CsvDataset(paths, [0, 0], header=True)",
        lambda d: column_y(d) != [2, 2],
    ),
    case(
        "gaps-as-zero",
        "paths = 'missing.csv'; dp.make_csv_dataset(paths, 2, num_epochs=1)",
        lambda d: 0 in column_y(d),
    ),
    case(
        "numbers-as-text",
        "paths = 'na.csv'; dp.make_csv_dataset(paths, 2, num_epochs=1)",
        lambda d: 2.5 not in column_y(d),
    ),
    case(
        "blank-rows",
        "paths = 'blank.csv'; dp.CsvDataset(paths, [0, 0], header=True)",
        lambda d: column_y(d) != [2],
    ),
    case(
        "byte-order-mark",
        "paths = 'bom.csv'; dp.make_csv_dataset(paths, 1, num_epochs=1)",
        lambda d: "x" not in next(iter(d)),
    ),
    case(
        "empty-file",
        "path = 'r'; open(path, 'w').close(); dp.TFRecordDataset(path)",
        lambda d: not list(d),
        "writer.write(b'a')",
        "FIX\ndp.TFRecordDataset(path)",
    ),
]


def run(code, scope):
    """Run code as a notebook cell does, and give the value of its last line."""
    *statements, last = ast.parse(code).body
    exec(compile(ast.Module(statements, []), "cell", "exec"), scope)
    return eval(compile(ast.Expression(last.value), "cell", "eval"), scope)


def findings(built):
    return dp.doctor(*(built if isinstance(built, tuple) else [built])).findings


@pytest.mark.parametrize(("code", "faulty", "harm", "dots", "paste"), CASES)
def test_a_pasted_fix_removes_the_harm(code, faulty, harm, dots, paste, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "MOST_SECONDS", 60)
    for name, text in FILES.items():
        dp.io.write_file(name, text)
    dp.set_seed(0)
    random.seed(0)
    scope = globals() | {
        "os": os,
        "Dataset": dp.Dataset,
        "R": dp.Dataset.range,
        "S": dp.Dataset.from_tensor_slices,
        "mirror": dp.image.random_flip_left_right,
        "convert": dp.image.convert_image_dtype,
        "mixed": lambda: random.sample(range(99), 99),
    }
    built = run(faulty, scope)
    fix = next(each.fix for each in findings(built) if each.code == code)
    assert harm(built)
    for each in [dots] if isinstance(dots, str) else dots:
        fix = fix.replace("...", each, 1)
    if "    FIX" in paste:
        fix = fix.replace("\n", "\n    ")
    repaired = run(paste.replace("FIX", fix), scope)
    assert not harm(repaired)
    assert findings(repaired) == []


def test_every_code_has_a_fix_that_is_run():
    """The fix of an error or a warning only shows its traceback."""
    assert {each.id for each in CASES} == set(SEVERITIES) - {"fails", "warns"}
