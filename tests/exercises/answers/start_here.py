import datapipe_lib as dp

slices = dp.Dataset.from_tensor_slices

RIGHT = {
    "in_pairs": [
        lambda values: slices(values).window(2).flat_map(lambda window: window.batch(2)),
        lambda values: dp.Dataset.range(0, len(values), 2).map(lambda i: values[i : i + 2]),
    ]
}
WRONG = {
    "in_pairs": [
        lambda values: slices(values[:8]).batch(2),
        lambda values: slices(sorted(values)).batch(2),
        lambda values: dp.Dataset.range(len(values)).batch(2),
    ]
}
