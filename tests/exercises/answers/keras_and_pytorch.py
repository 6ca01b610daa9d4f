import numpy as np


def in_two_maps(batches):
    moved = batches.map(lambda images, labels: (np.moveaxis(images, -1, 1), np.int64(labels)))
    return moved.map(lambda images, labels: (np.float32(images / 255), labels))


def channel_by_channel(batches, divisor=lambda images: 255, label_type=np.int64):
    def convert(images, labels):
        channels = np.stack([images[..., channel] for channel in range(3)], axis=1)
        return channels / np.float32(divisor(images)), labels.astype(label_type)

    return batches.map(convert)


RIGHT = {"torch_batches": [in_two_maps, channel_by_channel]}
WRONG = {
    "torch_batches": [
        lambda batches: channel_by_channel(batches, divisor=np.max),
        lambda batches: channel_by_channel(batches, label_type=np.int32),
        lambda batches: in_two_maps(batches).unbatch().batch(2),
    ]
}
EQUIVALENT = {
    "torch_batches": {"swap .transpose .astype": "Converting and moving axes work in either order."}
}
