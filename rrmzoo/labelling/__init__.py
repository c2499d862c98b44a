"""Running a solver over a file of any length, on local cores or a Dask cluster."""

from rrmzoo.labelling.folder import load_labels
from rrmzoo.labelling.job import label

__all__ = ["label", "load_labels"]
