"""The exception of running IR."""

from ..model.errors import Error


class ExecutionError(Error, RuntimeError):
    """A program cannot be compiled or called, or an assertion in it failed."""
