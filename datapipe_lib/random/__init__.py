"""Seeds and random values. Inside a `map`, they depend only on the seed, pass and element."""

from datapipe_lib.random.draws import normal, shuffle, uniform
from datapipe_lib.random.seeds import generator, set_seed

__all__ = ["generator", "normal", "set_seed", "shuffle", "uniform"]
