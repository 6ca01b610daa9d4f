"""The progress bar, for `catalog.storage`."""

from datapipe_lib.progress import progress as progress
