import numpy as np
import pandas as pd
import pytest

import datapipe_lib as dp


@pytest.fixture(scope="session")
def housing():
    table = pd.read_csv(dp.data_path("housing.csv")).sample(1600, random_state=0)
    return table.astype(dict.fromkeys(table.columns[:-1], np.float32))


@pytest.fixture
def shards_of():
    def split(table, count):
        parts = (table.iloc[rows] for rows in np.array_split(np.arange(len(table)), count))
        return [dp.Dataset.from_tensor_slices(dict(part)).batch(64) for part in parts]

    return split


@pytest.fixture
def preprocess():
    def preprocess(batch):
        t, bedrooms = dp.transform, batch["total_bedrooms"]
        words = dp.strings.split(batch["ocean_proximity"])
        return {
            "bedrooms": t.scale_to_z_score(
                np.where(np.isnan(bedrooms), t.mean(bedrooms), bedrooms)
            ),
            "income": t.scale_to_0_1(np.log(batch["median_income"])),
            "age": t.bucketize(batch["housing_median_age"], 4),
            "words": t.compute_and_apply_vocabulary(words, num_oov_buckets=2),
            "place": np.stack([batch["latitude"], batch["longitude"]], axis=1),
            "ocean": batch["ocean_proximity"],
            "price": batch["median_house_value"],
        }

    return preprocess
