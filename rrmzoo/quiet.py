"""Keeping the log lines of TensorFlow and its converters off the screen.

Whoever wants them sets `TF_CPP_MIN_LOG_LEVEL` to 0, or to 1 or 2 for fewer.
"""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_LEVEL, _SILENT = "TF_CPP_MIN_LOG_LEVEL", "3"
_STDERR = 2
_hiding = threading.RLock()


def _wanted() -> bool:
    return os.environ.get(_LEVEL, _SILENT) != _SILENT


def quiet_tensorflow() -> None:
    """Set what TensorFlow reads as it loads, unless the user has."""
    if not _wanted():
        os.environ[_LEVEL] = _SILENT
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # oneDNN's notice heeds no level
        logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)


@contextmanager
def logs_hidden() -> Iterator[None]:
    """Hide what native code and loggers write within the block, whatever was loaded before."""
    with _hiding, ExitStack() as stack:
        if not _wanted():
            stack.callback(logging.disable, logging.root.manager.disable)
            logging.disable(logging.ERROR)
            # The converters add a handler, through which other libraries' notes would then print.
            stack.callback(setattr, logging.root, "handlers", list(logging.root.handlers))
            saved = os.dup(_STDERR)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, _STDERR)
            os.dup2(stack.enter_context(Path(os.devnull).open("wb")).fileno(), _STDERR)
        yield
