"""The exceptions of running IR."""

from typing import NoReturn

from ..model.errors import Error


class ExecutionError(Error, RuntimeError):
    """A program cannot be compiled or called, or a call of it did not return."""


class AssertionFailed(ExecutionError):
    """A `cf.assert` of the program's own failed, or it called `abort()`."""


class CheckFailed(ExecutionError):
    """The program would have left a buffer, and a check stopped it."""


class SizeMismatch(CheckFailed, ValueError):
    """Sizes that have to agree do not."""


class OutOfMemory(ExecutionError, MemoryError):
    """The program asked for more memory than there is."""


class Crash(ExecutionError):
    """The processor stopped the program, as it does at a bad address or a division by zero."""


class Trap(Crash):
    """The program reached a trap, or an instruction that this processor lacks."""


class StackOverflow(Crash):
    """The program used up its thread's stack."""


def abort_program() -> NoReturn:
    """Stands in for C's `abort`, in compiled and in interpreted code."""
    raise AssertionFailed("the program called abort()")
