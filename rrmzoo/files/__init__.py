"""Reading channels from users' files, and writing results to the same formats."""

from rrmzoo.files.formats import SUFFIXES, check_output, write_array
from rrmzoo.files.opening import open_problem, read
from rrmzoo.files.source import Source

__all__ = ["SUFFIXES", "Source", "check_output", "open_problem", "read", "write_array"]
