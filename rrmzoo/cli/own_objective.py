"""`--objective module:function`. Only the command line names code to import, and never a file."""

import importlib
import sys
from pathlib import Path

from solvers.errors import InputError
from solvers.problems.objectives import Objective


def named_objective(text: str) -> str | Objective:
    """Return the user's objective for `module:function`, and a built-in's name as it is."""
    where, colon, name = text.rpartition(":")
    if not colon:
        return text.lower()
    is_file = where.endswith(".py")
    folder, module = (Path(where).parent, Path(where).stem) if is_file else (Path(), where)
    sys.path.insert(0, str(folder.resolve()))  # it stays, since worker processes import from it too
    try:
        found = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(
            f"cannot import the objective {text} ({type(error).__name__}: {error}); write "
            "module:function, for a module that is installed or in this folder."
        ) from error
    return found if isinstance(found, Objective) else Objective(found)
