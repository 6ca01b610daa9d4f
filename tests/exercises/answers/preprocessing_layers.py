import numpy as np

import datapipe_lib as dp
from datapipe_lib import layers


class ScaleAndOffset(layers.Layer):
    def adapt(self, data):
        self.scale = 1 / np.ptp(data, axis=0)
        self.offset = -data.min(axis=0) * self.scale

    def call(self, inputs):
        return inputs * self.scale + self.offset


class BySorting(layers.Layer):
    def adapt(self, data):
        self.ends = np.sort(data, axis=0)[[0, -1]].astype(float)

    def call(self, inputs):
        return 1 - (self.ends[1] - inputs) / (self.ends[1] - self.ends[0])


class Clipped(ScaleAndOffset):
    def call(self, inputs):
        return np.clip(super().call(inputs), 0, 1)


class DividedByTheMaximum(BySorting):
    def call(self, inputs):
        return (inputs - self.ends[0]) / self.ends[1]


def adapted(table, **columns):
    stage = layers.PreprocessingStage([columns, layers.Concatenate()])
    stage.adapt(table)
    return stage


def one_hot():
    return layers.StringLookup(output_mode="one_hot")


def lookup_then_encoding(table):
    encoding = layers.CategoryEncoding(table["city"].nunique() + 1, "one_hot")
    area = [np.log10, layers.Normalization()]
    return adapted(table, area=area, city=[layers.StringLookup(), encoding])


def statistics_given(table):
    logs = np.log(table["area"].to_numpy())
    area = layers.Lambda(lambda areas: (np.log(areas) - logs.mean()) / logs.std())
    return adapted(table, area=area, city=one_hot())


def with_the_rent(table):
    area = [np.log, layers.Normalization()]
    return adapted(table, area=area, city=one_hot(), rent=layers.Normalization())


def crossed_in_a_stage(days, hours):
    columns = {"day": np.asarray, "hour": layers.Discretization([6, 12, 18])}
    stage = layers.PreprocessingStage([columns, layers.HashedCrossing(100)])
    return stage({"day": days, "hour": hours})


def crossed(days, bins):
    return dp.layers.HashedCrossing(100)((days, bins))


RIGHT = {
    "MinMax": [ScaleAndOffset, BySorting],
    "rental_stage": [lookup_then_encoding, statistics_given],
    "day_and_hour": [crossed_in_a_stage, lambda days, hours: crossed(days, hours // 6)],
}
WRONG = {
    "MinMax": [Clipped, DividedByTheMaximum],
    "rental_stage": [
        with_the_rent,
        lambda table: adapted(table, area=np.log, city=one_hot()),
        lambda table: adapted(table, city=one_hot(), area=[np.log, layers.Normalization()]),
        lambda table: adapted(table[:10], area=[np.log, layers.Normalization()], city=one_hot()),
    ],
    "day_and_hour": [lambda days, hours: crossed(days, np.digitize(hours, [6, 12, 18], True))],
}
