"""The built-in data sets: how to read their files, and their features and credits."""

import csv
import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from datapipe_lib._helpers.course_files import data_path
from datapipe_lib.catalog.definition import Definition, Download, Example, Splits, archive_files
from datapipe_lib.catalog.features import ClassLabel, FeaturesDict, Image, Tensor, Text
from datapipe_lib.formats.idx import read_idx
from datapipe_lib.sources.tables import read_csv

IDX_FILES = [
    f"{split}-{part}-ubyte.gz"
    for split in ("train", "t10k")
    for part in ("images-idx3", "labels-idx1")
]


def idx_images(*paths: Path) -> Splits:
    """Read MNIST's layout: a file of images and a file of labels for each of two splits."""

    def examples(images: Path, labels: Path) -> Iterator[Example]:
        for image, label in zip(read_idx(images)[..., None], read_idx(labels), strict=True):
            yield {"image": image, "label": label}

    return {"train": examples(*paths[:2]), "test": examples(*paths[2:])}


def idx_sample(name: str) -> Splits:
    """Read a shipped sample in MNIST's layout."""
    return idx_images(*(data_path(name) / file for file in IDX_FILES))


def cifar10(archive: Path) -> Splits:
    """Read records of 3,073 bytes: a label, then a red, a green and a blue plane."""

    def examples(split: str, names: str) -> Iterator[Example]:
        files = sorted(archive_files(archive, rf"cifar-10-batches-bin/{names}\.bin"))
        records = (row for _, data in files for row in np.frombuffer(data, "u1").reshape(-1, 3073))
        for number, record in enumerate(records):
            image = record[1:].reshape(3, 32, 32).transpose(1, 2, 0)
            yield {"id": f"{split}_{number:05}", "image": image, "label": record[0]}

    return {"train": examples("train", r"data_batch_\d"), "test": examples("test", "test_batch")}


def imdb(archive: Path) -> Splits:
    """Read one text file for each review. The name of its folder is the label."""

    def examples(folders: str) -> Iterator[tuple[str, Example]]:
        for name, text in archive_files(archive, rf"aclImdb/{folders}/.+\.txt"):
            label = name.split("/")[2]
            yield name, {"label": -1 if label == "unsup" else label, "text": text.strip()}

    return {
        "train": examples("train/(neg|pos)"),
        "test": examples("test/(neg|pos)"),
        "unsupervised": examples("train/unsup"),
    }


def imdb_sample() -> Splits:
    """Read the shipped reviews. `read_csv` would strip the spaces at their ends."""

    def examples(split: str) -> Iterator[Example]:
        path = data_path(f"imdb_reviews/{split}.csv.gz")
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield {"label": int(row["label"]), "text": row["text"]}

    return {"train": examples("train"), "test": examples("test")}


def housing() -> Splits:
    """Read the districts."""
    return _table("housing.csv", CALIFORNIA_HOUSING.features)


def flights() -> Splits:
    """Read the flights."""
    return _table("flights/flights.csv.gz", FLIGHTS.features)


def iris() -> Splits:
    """Read the flowers: four measurements and a species."""
    rows = np.loadtxt(data_path("iris.csv"), np.float32, delimiter=",", skiprows=1)
    return {"train": ({"features": row[:4], "label": int(row[4])} for row in rows)}


def _table(name: str, features: FeaturesDict) -> Splits:
    """Read a shipped CSV file that has a column for each feature."""
    dtypes = {column: feature.dtype for column, feature in features.items()}
    return {"train": read_csv(data_path(name), dtype=dtypes, na_values=["NA"])}


def _idx_downloads(site: str, *checks: tuple[str, int]) -> tuple[Download, ...]:
    pairs = zip(IDX_FILES, checks, strict=True)
    return tuple(Download(site + name, *check) for name, check in pairs)


MNIST = Definition(
    "mnist",
    idx_images,
    FeaturesDict({"image": Image((28, 28, 1)), "label": ClassLabel(num_classes=10)}),
    supervised_keys=("image", "label"),
    version="1.0.0",
    downloads=_idx_downloads(
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ("440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609", 9912422),
        ("3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c", 28881),
        ("8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6", 1648877),
        ("f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6", 4542),
    ),
    description="Handwritten digits, as grey images of 28 by 28 pixels. Licence: CC BY-SA 3.0.",
    homepage="http://yann.lecun.com/exdb/mnist/",
    citation="LeCun, Cortes and Burges (2010). MNIST handwritten digit database.",
    sample=partial(idx_sample, "mnist"),
    sample_of="the 70,000 images, and not split as they are",
)

_CLOTHES = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
FASHION_MNIST = Definition(
    "fashion_mnist",
    idx_images,
    FeaturesDict({"image": Image((28, 28, 1)), "label": ClassLabel(names=_CLOTHES.split(","))}),
    supervised_keys=("image", "label"),
    version="1.0.0",
    downloads=_idx_downloads(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ("3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84", 26421880),
        ("a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845", 29515),
        ("346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073", 4422102),
        ("67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5", 5148),
    ),
    description="Clothes and shoes from Zalando, as grey images of 28 by 28 pixels. Licence: MIT.",
    homepage="https://github.com/zalandoresearch/fashion-mnist",
    citation="Xiao, Rasul and Vollgraf (2017). Fashion-MNIST: a Novel Image Dataset for "
    "Benchmarking Machine Learning Algorithms. arXiv:1708.07747.",
    sample=partial(idx_sample, "fashion_mnist"),
    sample_of="the 70,000 images",
)

_THINGS = "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck"
CIFAR10 = Definition(
    "cifar10",
    cifar10,
    FeaturesDict(
        {"id": Text(), "image": Image((32, 32, 3)), "label": ClassLabel(names=_THINGS.split(","))}
    ),
    supervised_keys=("image", "label"),
    version="1.0.0",
    downloads=(
        Download(
            "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
            "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
            170052171,
        ),
    ),
    description="Colour photos of animals and vehicles, 32 by 32 pixels.",
    homepage="https://www.cs.toronto.edu/~kriz/cifar.html",
    citation="Krizhevsky (2009). Learning Multiple Layers of Features from Tiny Images.",
    sample_of="the 60,000 images",
)

IMDB_REVIEWS = Definition(
    "imdb_reviews",
    imdb,
    FeaturesDict({"label": ClassLabel(names=["neg", "pos"]), "text": Text()}),
    supervised_keys=("text", "label"),
    version="1.0.0",
    downloads=(
        Download(
            "http://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
            "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
            84125825,
        ),
    ),
    description="Film reviews, each clearly negative or positive. The whole set also has a split "
    '"unsupervised", whose labels are -1. The authors ask to be cited.',
    homepage="http://ai.stanford.edu/~amaas/data/sentiment/",
    citation="Maas, Daly, Pham, Huang, Ng and Potts (2011). Learning Word Vectors for Sentiment "
    "Analysis. Proceedings of the 49th Annual Meeting of the ACL, pages 142-150.",
    sample=imdb_sample,
    sample_of="the 50,000 labelled reviews, and not split as they are",
)

_MEASURES = (
    "longitude,latitude,housing_median_age,total_rooms,total_bedrooms,population,households,"
    "median_income"
)
_DISTRICT = {name: Tensor() for name in _MEASURES.split(",")} | {"ocean_proximity": Text()}
CALIFORNIA_HOUSING = Definition(
    "california_housing",
    housing,
    FeaturesDict(_DISTRICT | {"median_house_value": Tensor()}),
    supervised_keys=({name: name for name in _DISTRICT}, "median_house_value"),
    description="All 20,640 districts of California in the census of 1990. In 207 of them "
    "total_bedrooms is missing (NaN). Aurélien Géron added ocean_proximity.",
    citation="Pace and Barry (1997). Sparse Spatial Autoregressions. Statistics and Probability "
    "Letters 33, pages 291-297.",
)

_SPECIES = ["Iris-setosa", "Iris-versicolor", "Iris-virginica"]
IRIS = Definition(
    "iris",
    iris,
    FeaturesDict({"features": Tensor((4,)), "label": ClassLabel(names=_SPECIES)}),
    supervised_keys=("features", "label"),
    description="All 150 flowers: the length and width of a sepal, then of a petal, in "
    "centimetres. Licence: CC BY 4.0.",
    homepage="https://archive.ics.uci.edu/ml/datasets/iris",
    citation="Fisher (1936). The Use of Multiple Measurements in Taxonomic Problems. Annals of "
    "Eugenics 7, pages 179-188.",
)

_FLIGHT_NUMBERS = "year,month,day,hour,minute,sched_dep_time,sched_arr_time,flight,distance"
_FLIGHT_TIMES = ("dep_time", "dep_delay", "arr_time", "arr_delay", "air_time")
_FLIGHT_TEXTS = ("carrier", "tailnum", "origin", "dest", "time_hour")
FLIGHTS = Definition(
    "flights",
    flights,
    FeaturesDict(
        {name: Tensor(dtype="int64") for name in _FLIGHT_NUMBERS.split(",")}
        | {name: Tensor() for name in _FLIGHT_TIMES}
        | {name: Text() for name in _FLIGHT_TEXTS}
    ),
    description="Every eighth flight that left New York in 2013. Delays are in minutes, and are "
    'missing (NaN) for a cancelled flight. dp.data_path("flights") also holds the weather and the '
    "planes. Licence: CC0.",
    homepage="https://github.com/tidyverse/nycflights13",
    citation="Wickham. nycflights13: Flights that Departed NYC in 2013. R package, from data of "
    "the US Bureau of Transportation Statistics.",
)

STANDARD = (CALIFORNIA_HOUSING, CIFAR10, FASHION_MNIST, FLIGHTS, IMDB_REVIEWS, IRIS, MNIST)
