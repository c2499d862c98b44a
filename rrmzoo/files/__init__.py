"""Reading channels from users' files, and writing results to the same formats."""

from rrmzoo.files.formats import SUFFIXES, check_output, write_array
from rrmzoo.files.source import Source, open_problem, read

__all__ = ["SUFFIXES", "Source", "check_output", "open_problem", "read", "write_array"]
