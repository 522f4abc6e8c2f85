"""One call of a function, and what it leaves to compare."""

from __future__ import annotations

import copy
import re
import signal
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...execution.errors import ExecutionError
from ...execution.signatures import Signature
from ...trials.isolation import Death
from .arguments import Arguments
from .comparison import Outputs

PRINTED = "the printed output"

_DESCRIPTOR = re.compile(r"base@ = .*? data =")
_NUMBER = re.compile(r"-?\b(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)\b")


class Call(NamedTuple):
    """A function, and what it is given."""

    function: str
    arguments: Arguments


class Ran(NamedTuple):
    """A call that returned."""

    outputs: Outputs
    seconds: float


class Fault(NamedTuple):
    """A call that did not."""

    what: str
    """Completes "it …": `crashed`, `timed out`."""
    detail: str = ""

    @classmethod
    def of(cls, death: Death) -> Fault:
        """Damaged memory ends a process in one way or another, and all are one fault."""
        is_crash = death.status is not None and death.status < 0
        return cls("crashed", f"its process {death}") if is_crash else cls(str(death))


HANG = Fault.of(Death(None))


class Effects(NamedTuple):
    """What a function has returned, left in its arguments, and printed."""

    results: tuple[Any, ...]
    arguments: Arguments
    printed: str = ""


Invoke = Callable[[Arguments], Effects]


def several(returned: Any) -> tuple[Any, ...]:
    """The results in what a function returns: `None`, one, a tuple, or a list of arrays."""
    if isinstance(returned, list) and all(hasattr(each, "shape") for each in returned):
        return tuple(returned)
    return () if returned is None else returned if isinstance(returned, tuple) else (returned,)


def timed(
    invoke: Invoke, arguments: Arguments, declared: Signature | None, seconds: float | None
) -> Ran | Fault:
    """Calls it on a copy of the arguments. After `seconds`, the process ends."""
    arguments, began = copy.deepcopy(arguments), time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        results, arguments, printed = invoke(arguments)
    except ExecutionError as error:
        return Fault("crashed" if " crashed with " in str(error) else "failed", str(error))
    except SystemExit as error:
        return Fault(f"exited with status {error.code}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    outputs = {}
    for n, value in enumerate(results):
        # A Python float does not say how exact it is.
        kinds = declared.results[n:] if declared and type(value) in (float, complex) else ()
        outputs[f"result {n + 1}"] = np.asarray(value, kinds[0].dtype if kinds else None)
    for n, value in enumerate(arguments):
        is_buffer = not declared or declared.arguments[n].kind == "memref"
        if is_buffer and isinstance(value, np.ndarray):
            outputs[f"argument {n + 1}"] = value
    if numbers := _NUMBER.findall(_DESCRIPTOR.sub("", printed)):
        outputs[PRINTED] = np.array(numbers, np.float32)  # They have six digits.
    return Ran(outputs, time.monotonic() - began)
