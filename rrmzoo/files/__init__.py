"""Reading channels from users' files, and writing results."""

from rrmzoo.files.allocations import read_allocation
from rrmzoo.files.opening import open_problem, read
from rrmzoo.files.source import Source
from rrmzoo.files.writing import SUFFIXES, check_output, write_array

__all__ = [
    "SUFFIXES",
    "Source",
    "check_output",
    "open_problem",
    "read",
    "read_allocation",
    "write_array",
]
