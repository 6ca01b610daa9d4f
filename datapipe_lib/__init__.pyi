from . import catalog as catalog
from . import encoders as encoders
from . import errors as errors
from . import image as image
from . import io as io
from . import layers as layers
from . import lesson as lesson
from . import queues as queues
from . import random as random
from . import strings as strings
from . import training as training
from . import transform as transform
from . import widgets as widgets
from .dataset import AUTOTUNE as AUTOTUNE
from .dataset import INFINITE_CARDINALITY as INFINITE_CARDINALITY
from .dataset import UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY
from .dataset import Dataset as Dataset
from .elements import RaggedTensor as RaggedTensor
from .elements import SparseTensor as SparseTensor
from .elements import TensorSpec as TensorSpec
from .exercises import exercise as exercise
from .random import set_seed as set_seed
from .shipped import data_path as data_path
from .sources.text_lines import TextLineDataset as TextLineDataset

__version__: str
