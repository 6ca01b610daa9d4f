"""Preprocessing that learns from data and can be saved, as in `keras.layers`."""

from datapipe_lib.layers.categories import CategoryEncoding, HashedCrossing, Hashing
from datapipe_lib.layers.discretization import Discretization
from datapipe_lib.layers.embedding import Embedding, PooledEmbedding
from datapipe_lib.layers.images import (
    CenterCrop,
    RandomBrightness,
    RandomContrast,
    RandomCrop,
    RandomFlip,
    RandomRotation,
    RandomTranslation,
    RandomZoom,
    Resizing,
)
from datapipe_lib.layers.layer import Layer
from datapipe_lib.layers.lookup import IntegerLookup, StringLookup
from datapipe_lib.layers.normalization import Normalization, Rescaling
from datapipe_lib.layers.preprocessing_stage import PreprocessingStage
from datapipe_lib.layers.saving import load
from datapipe_lib.layers.shaping import Concatenate, Flatten, Lambda
from datapipe_lib.layers.subwords import BytePairTokenizer
from datapipe_lib.layers.tabular import DateParts, FillMissing
from datapipe_lib.layers.text import TextVectorization

__all__ = [
    "BytePairTokenizer",
    "CategoryEncoding",
    "CenterCrop",
    "Concatenate",
    "DateParts",
    "Discretization",
    "Embedding",
    "FillMissing",
    "Flatten",
    "HashedCrossing",
    "Hashing",
    "IntegerLookup",
    "Lambda",
    "Layer",
    "Normalization",
    "PooledEmbedding",
    "PreprocessingStage",
    "RandomBrightness",
    "RandomContrast",
    "RandomCrop",
    "RandomFlip",
    "RandomRotation",
    "RandomTranslation",
    "RandomZoom",
    "Rescaling",
    "Resizing",
    "StringLookup",
    "TextVectorization",
    "load",
]
