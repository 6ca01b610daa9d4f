"""What flows through a pipeline: arrays and bytes, sparse and ragged values, and nests of them."""

from datapipe_lib.elements.dtypes import STRING, as_dtype, dtype_name, to_array, to_bytes, to_value
from datapipe_lib.elements.nest import Element, flatten, map_structure, named_leaves
from datapipe_lib.elements.ragged import RaggedTensor
from datapipe_lib.elements.sparse import SparseTensor
from datapipe_lib.elements.specs import UNKNOWN, TensorSpec, describe_spec, spec_of
from datapipe_lib.elements.stacking import stack, unstack
from datapipe_lib.elements.values import frozen, to_element

__all__ = [
    "STRING",
    "UNKNOWN",
    "Element",
    "RaggedTensor",
    "SparseTensor",
    "TensorSpec",
    "as_dtype",
    "describe_spec",
    "dtype_name",
    "flatten",
    "frozen",
    "map_structure",
    "named_leaves",
    "spec_of",
    "stack",
    "to_array",
    "to_bytes",
    "to_element",
    "to_value",
    "unstack",
]
