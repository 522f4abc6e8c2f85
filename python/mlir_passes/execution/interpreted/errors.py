"""The exceptions of interpreting IR."""

from ..errors import ExecutionError, OutOfMemory, SizeMismatch, StackOverflow


class UndefinedBehavior(ExecutionError):
    """The program did what its dialects give no meaning, such as dividing by zero.

    The message names the operation and its source line, and where any poison arose.
    """

    __module__ = "mlir_passes"


class UndefinedSizes(UndefinedBehavior, SizeMismatch):
    """It did so with sizes that have to agree, and do not."""


class Uninterpretable(ExecutionError):
    """The interpreter has no meaning for an operation, whose name is `operation`."""

    def __init__(self, message: str, operation: str = "") -> None:
        super().__init__(message)
        self.operation = operation


class LimitExceeded(ExecutionError):
    """A call needed more time, steps, memory or nested calls than it may have."""


class NoRoom(LimitExceeded, OutOfMemory):
    """The limit was memory."""


class TooDeep(LimitExceeded, StackOverflow):
    """The limit was that of nested calls."""


class Undefined(Exception):
    """Raised by a meaning with the end of a sentence, as in `Undefined("divides by zero")`.

    The block that runs the operation makes an `UndefinedBehavior` of it.
    """


class Mismatch(Undefined):
    """The same, for sizes that have to agree."""


class Unsupported(Exception):
    """Raised for a form of a known operation that has no meaning here, with the reason."""
