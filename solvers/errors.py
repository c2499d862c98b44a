"""The errors that both packages raise. Each message names the cause and the way out."""


class InputError(ValueError):
    """An array, file, name or option that cannot be used as given."""


class WrongProblemError(InputError, TypeError):
    """An allocator was given a kind of problem that it does not serve."""


class SolverError(RuntimeError):
    """A solver failed to converge. An infeasible instance is a result, not this error."""
