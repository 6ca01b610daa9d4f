from .files import glob as glob
from .files import read_file as read_file
from .files import write_file as write_file
from .idx import read_idx as read_idx
