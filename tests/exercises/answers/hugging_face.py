from itertools import islice


def keeping_the_last(dataset, tokenizer, max_length):
    def encode(row):
        *ids, last = tokenizer.encode(row["text"]).ids
        return {"ids": [*ids[: max_length - 1], last]}

    return dataset.map(encode).remove_columns("text")


def as_a_new_column(dataset, tokenizer, max_length, padded=False, direction="right"):
    from tokenizers import Padding, Truncation

    encodings = tokenizer.encode_batch(
        dataset["text"][:],
        truncation=Truncation(max_length, direction=direction),
        padding=Padding() if padded else None,
    )
    return dataset.select_columns("label").add_column("ids", [each.ids for each in encodings])


def pieces_of(text, tokenizer, size, special=False):
    ids = tokenizer.encode(text, add_special_tokens=special).ids
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def from_rows(dataset, tokenizer, size, special=False):
    return type(dataset).from_list(
        [
            {"label": row["label"], "ids": piece}
            for row in dataset
            for piece in pieces_of(row["text"], tokenizer, size, special)
        ]
    )


def one_review_at_a_time(dataset, tokenizer, size, old=None):
    def cut(batch):
        pieces = pieces_of(batch["text"][0], tokenizer, size)
        return {"ids": pieces, "label": batch["label"] * len(pieces)}

    return dataset.map(cut, batched=True, batch_size=1, remove_columns=old or dataset.column_names)


def shuffled_first(stream, every, buffer_size):
    train = stream.shuffle(seed=3, buffer_size=buffer_size).filter(
        lambda row: row["id"] % every > 0
    )
    return train, stream.filter(lambda row: not row["id"] % every)


def by_column(stream, every, buffer_size):
    train, validation = (
        stream.filter(lambda n, keep=keep: (n % every == 0) == keep, input_columns="id")
        for keep in (False, True)
    )
    return [train.shuffle(buffer_size=buffer_size), validation]


def by_position(stream, every, buffer_size):
    train = stream.filter(lambda row, index: index % every > 0, with_indices=True)
    validation = stream.filter(lambda row, index: index % every == 0, with_indices=True)
    return train.shuffle(seed=0, buffer_size=buffer_size), validation


def advanced(shuffled, epoch, seen):
    shuffled.set_epoch(epoch)
    rows = iter(shuffled)
    for _ in range(seen):
        next(rows)
    return rows


def counted(shuffled, epoch, seen):
    shuffled.set_epoch(epoch)
    for position, row in enumerate(shuffled):
        if position >= seen:
            yield row


def from_the_state(shuffled, epoch, seen):
    shuffled.set_epoch(epoch)
    list(islice(shuffled, seen))
    shuffled.load_state_dict(shuffled.state_dict())
    return shuffled


RIGHT = {
    "bert_inputs": [keeping_the_last, as_a_new_column],
    "review_pieces": [from_rows, one_review_at_a_time],
    "stream_split": [shuffled_first, by_column],
    "rest_of_stream": [advanced, counted],
}
WRONG = {
    "bert_inputs": [
        lambda *given: as_a_new_column(*given, padded=True),
        lambda *given: as_a_new_column(*given, direction="left"),
        (lambda dataset, tokenizer, max_length: dataset, "columns"),
    ],
    "review_pieces": [
        lambda *given: from_rows(*given, special=True),
        lambda *given: one_review_at_a_time(*given, old="text"),
        (lambda *given: from_rows(*given).to_list(), "Dataset"),
    ],
    "stream_split": [
        by_position,
        (lambda stream, every, size: by_column(stream, every, 1000), "seed"),
        lambda stream, every, size: by_column(stream, every, 10),
        lambda stream, every, size: (stream.shuffle(seed=0), by_column(stream, every, size)[1]),
    ],
    "rest_of_stream": [
        from_the_state,
        (lambda *given: list(advanced(*given)), "collect"),
        (lambda *given: iter(list(advanced(*given))), "collect"),
        (lambda shuffled, epoch, seen: islice(shuffled, seen, None), "Call `set_epoch`"),
    ],
}
EQUIVALENT = {
    "stream_split": {
        "swap .filter .shuffle": "The id decides the part, in whatever order rows come."
    }
}
