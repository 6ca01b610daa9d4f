"""Exercises of the lesson on Hugging Face. Its libraries are imported only when one is checked."""

from itertools import islice

import numpy as np

from datapipe_lib.exercises import Wrong, task
from datapipe_lib.exercises.results import kind_of

_SECONDS = 20  # The first trial may have to import `datasets`, which imports PyTorch if it can.
_LONG = 2000  # More rows than an answer reads ahead.
_WORDS = ["a", "good", "bad", "film", "plot", "very", "not"]


def _small_tokenizer(rng):
    """Make a tokenizer with BERT's special tokens, so that a check needs no download."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    tokens = ["[PAD]", *rng.permutation(["[UNK]", "[CLS]", "[SEP]", *_WORDS]).tolist()]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [vocabulary["[CLS]"]]}, {"seq": "A"}, {"ids": [vocabulary["[SEP]"]]}]
    )
    return tokenizer.compile()


def _reviews(rng):
    from datasets import Dataset

    size = int(rng.integers(4, 9))
    lengths = rng.permutation([0, 1, size - 2, size, 2 * size + 1])
    texts = [" ".join(rng.choice(_WORDS, length)) for length in lengths]
    columns = {"text": texts, "label": rng.permutation(len(texts)).tolist()}
    return [Dataset.from_dict(columns), _small_tokenizer(rng), size]


def _rows(answer, *arguments):
    from datasets import Dataset

    result = answer(*arguments)
    if not isinstance(result, Dataset):
        raise Wrong(f"Return a Hugging Face `Dataset`. I got {kind_of(result)}.")
    if sorted(result.column_names) != ["ids", "label"]:
        raise Wrong("The columns are wrong.", expected=["ids", "label"], actual=result.column_names)
    return result.to_list()


@task(
    inputs=_reviews,
    observe=_rows,
    seconds=_SECONDS,
    hints=[
        "Look at the ends of the rows. Which token is missing, and which should not be there?",
        "Remove the padding and the slice. Pass `truncation=Truncation(max_length)` instead.",
    ],
)
def bert_inputs(dataset, tokenizer, max_length):
    """The tokenizer cuts the text first, and then adds the special tokens, so `[SEP]` stays.
    Padding is left to the code that makes the training batches."""
    from tokenizers import Truncation

    def encode(batch):
        encodings = tokenizer.encode_batch(batch["text"], truncation=Truncation(max_length))
        return {"ids": [encoding.ids for encoding in encodings]}

    return dataset.map(encode, batched=True, remove_columns="text")


@bert_inputs.mistake("The short reviews are still padded. Leave the padding to the batches.")
def _(dataset, tokenizer, max_length):
    from tokenizers import Padding, Truncation

    def encode(batch):
        options = {"truncation": Truncation(max_length), "padding": Padding()}
        return {"ids": [each.ids for each in tokenizer.encode_batch(batch["text"], **options)]}

    return dataset.map(encode, batched=True, remove_columns="text")


@bert_inputs.mistake("The slice removes `[SEP]` from long reviews. Let the tokenizer truncate.")
def _(dataset, tokenizer, max_length):
    def encode(row):
        return {"ids": tokenizer.encode(row["text"]).ids[:max_length]}

    return dataset.map(encode, remove_columns="text")


def _reviews_with_ids(rng):
    dataset, *others = _reviews(rng)
    return [dataset.add_column("id", list(range(len(dataset)))), *others]


@task(
    inputs=_reviews_with_ids,
    observe=_rows,
    seconds=_SECONDS,
    hints=[
        "Only a `map` with `batched=True` can change the number of rows.",
        "Return two lists of the same length. Append to both for each piece.",
        "The pieces start at `range(0, len(ids), size)`. Remember `remove_columns`.",
    ],
)
def review_pieces(dataset, tokenizer, size):
    """The function returns a new `label` column, with one value for each piece. All the old
    columns are removed, because they have one value for each review. Split the reviews into
    training and validation sets *before* this step, or pieces of one review will be in both."""

    def cut(batch):
        pieces = {"ids": [], "label": []}
        for text, label in zip(batch["text"], batch["label"], strict=True):
            ids = tokenizer.encode(text, add_special_tokens=False).ids
            for start in range(0, len(ids), size):
                pieces["ids"].append(ids[start : start + size])
                pieces["label"].append(label)
        return pieces

    return dataset.map(cut, batched=True, remove_columns=dataset.column_names)


@review_pieces.mistake("The short piece at the end of a review is lost. Keep it too.")
def _(dataset, tokenizer, size):
    return review_pieces(dataset, tokenizer, size).filter(lambda row: len(row["ids"]) == size)


def _stream(ids, shards):
    from datasets import Dataset

    return Dataset.from_dict({"id": ids}).to_iterable_dataset(shards)


def _ids(rows):
    return [int(row["id"]) for row in islice(rows, 5000)]


def _stream_to_split(rng):
    ids = np.sort(rng.choice(500, rng.integers(100, 140), replace=False))
    return [_stream(ids, shards=1), int(rng.integers(3, 9)), int(rng.integers(10, 30))]


def _two_epochs(answer, stream, every, buffer_size):
    from datasets import IterableDataset

    def parts(buffer_size):
        found = answer(stream, every, buffer_size)
        is_pair = isinstance(found, tuple | list) and len(found) == 2
        if not is_pair or not all(isinstance(part, IterableDataset) for part in found):
            raise Wrong("Return two `IterableDataset`s: `(train, validation)`.")
        return found

    # The ids are sorted, so only a large buffer can give a large id early.
    early = [max(_ids(islice(parts(size)[0], 20))) for size in (4, 400)]
    train, validation = parts(buffer_size)
    first = _ids(train)
    train.set_epoch(1)
    second = _ids(train)
    return {
        "validation ids": _ids(validation),
        "training ids in epoch 0, sorted": sorted(first),
        "training ids in epoch 1, sorted": sorted(second),
        "`set_epoch` gives the training set a new order": first != second,
        "the shuffle uses `buffer_size`": early[0] < np.median(first) < early[1],
    }


@task(
    inputs=_stream_to_split,
    observe=_two_epochs,
    trials=3,
    seconds=_SECONDS,
    hints=[
        '`stream.filter(lambda row: ...)` keeps some rows. A row\'s id is `row["id"]`.',
        "Filter twice, with opposite tests. Then shuffle only the training set.",
        "Write `buffer_size=buffer_size`: the first argument of this `shuffle` is the seed.",
    ],
)
def stream_split(stream, every, buffer_size):
    """A row's id decides its part, so no order and no epoch can move it to the other part. The
    validation rows also come from the whole stream, and not only from its start."""
    validation = stream.filter(lambda row: row["id"] % every == 0)
    train = stream.filter(lambda row: row["id"] % every != 0)
    return train.shuffle(seed=0, buffer_size=buffer_size), validation


@stream_split.mistake(
    "The first argument of Hugging Face's `shuffle` is the seed, and its buffer holds 1,000 rows "
    "by default. Write `buffer_size=buffer_size`."
)
def _(stream, every, buffer_size):
    return stream_split(stream, every, 1000)


def _crash(rng):
    count, seed = int(rng.integers(40, 60)), int(rng.integers(100))
    return [count, seed, int(rng.integers(1, 9)), int(rng.integers(5, 30))]


def _resumed(answer, count, seed, epoch, seen):
    def rest(epoch, seen):
        shuffled = _stream(range(count), shards=4).shuffle(seed=seed, buffer_size=10)
        return _ids(answer(shuffled, epoch, seen))

    read = []
    long = _stream(range(_LONG), shards=4).shuffle(seed=seed, buffer_size=10)
    next(iter(answer(long.map(lambda row: read.append(row) or row), epoch, seen)), None)
    if len(read) >= _LONG:
        raise Wrong(
            "Do not collect the rows. Give each one as you read it, with `yield` or `islice`."
        )
    return {
        "ids after a stop at the start of epoch 0": rest(0, 0),
        "ids after a stop at the end of an epoch": rest(epoch, count),
        "ids after a stop inside an epoch": rest(epoch, seen),
    }


@task(
    inputs=_crash,
    observe=_resumed,
    trials=3,
    seconds=_SECONDS,
    hints=[
        "The same seed and the same epoch give the same order. Skip its first `seen` rows.",
        "Call `set_epoch`. Then use Python's `itertools.islice`, because `skip` changes the order.",
    ],
)
def rest_of_stream(shuffled, epoch, seen):
    """Reading the epoch again fills the buffer exactly as before, so nothing is lost or repeated.
    You need to save only two numbers. The cost is the time to read `seen` rows again."""
    shuffled.set_epoch(epoch)
    return islice(shuffled, seen, None)


@rest_of_stream.mistake(
    "After `skip`, `set_epoch` no longer changes the order of the shards, so this is another "
    "order. Call `set_epoch` on `shuffled`, and ignore the rows with `itertools.islice`."
)
def _(shuffled, epoch, seen):
    rest = shuffled.skip(seen)
    rest.set_epoch(epoch)
    return rest


@rest_of_stream.mistake(
    "These rows come from the order of epoch 0. Call `set_epoch` on the dataset that you loop "
    "over. (`skip` makes a new dataset at epoch 0, so ignore the rows with `itertools.islice`.)"
)
def _(shuffled, epoch, seen):
    shuffled.set_epoch(epoch)
    return shuffled.skip(seen)
