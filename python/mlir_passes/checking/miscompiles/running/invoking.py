"""One call of a function, and what it leaves to compare."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....execution.interpreted.core.exchange import Observed
from ....execution.signatures import Signature
from ....host.worker.jobs import Death
from ....model.errors import Error
from ..comparison import Outputs
from ..inputs.arguments import Arguments
from .noise import Noise

PRINTED = "the printed output"

_DESCRIPTOR = re.compile(r"base@ = .*? data =")
_NUMBER = re.compile(r"-?\b(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)\b")


class Unrunnable(Error):
    """The IR cannot be run, which says nothing about whether it is right."""


class Call(NamedTuple):
    """A function, and what it is given. The program's globals start anew for each."""

    function: str
    arguments: Arguments
    earlier: tuple[Call, ...] = ()
    """The calls that come first, for what they leave in the globals."""
    is_edge: bool = False
    """Whether it is one of many, which may be dropped if it is slow."""
    noise: Noise | None = None


class Ran(NamedTuple):
    """A call that returned."""

    outputs: Outputs
    poison: Outputs
    """The masks of those outputs that hold any."""
    seconds: float
    steps: int | None = None
    """The operations that the interpreter ran, or `None` if it was not used."""


class Fault(NamedTuple):
    """A call that did not."""

    what: str
    """Completes "it …": `crashed`, `timed out`."""
    detail: str = ""
    is_assertion: bool = False

    @classmethod
    def of(cls, death: Death) -> Fault:
        """Damaged memory ends a process in one way or another, and all are one fault."""
        is_crash = death.status is not None and death.status < 0
        return cls("crashed", f"its process {death}") if is_crash else cls(str(death))


Ending = Ran | Fault
HANG = Fault.of(Death(None))
UNFIT = Fault("cannot take these arguments")
"""A step has changed an argument's type to one that lacks the value."""


class Effects(NamedTuple):
    """What a function has returned, left in its buffers, and printed."""

    results: Sequence[Observed]
    buffers: dict[int, Observed]
    printed: str = ""

    @classmethod
    def of(
        cls, returned: Any, arguments: Arguments, signature: Signature | None, printed: str = ""
    ) -> Effects:
        """Those of code that returns what `jit`'s does, and writes to its arguments."""
        results = []
        for n, value in enumerate(several(returned)):
            # A Python number does not say how wide it is.
            is_plain = type(value) in (int, float, complex)
            kinds = signature.results[n:] if signature and is_plain else ()
            array = np.asarray(value)
            fits = kinds and (array.dtype.kind in "fc") == (kinds[0].integer_bits is None)
            results.append(Observed(array.astype(kinds[0].dtype) if fits else array, None))
        arrays = {n: each for n, each in enumerate(arguments) if isinstance(each, np.ndarray)}
        return cls(results, {n: Observed(each, None) for n, each in arrays.items()}, printed)

    def ran(self, declared: Signature | None, seconds: float, steps: int | None = None) -> Ran:
        """The outputs that count, for a function that the input program declares so."""
        named = {f"result {n + 1}": each for n, each in enumerate(self.results)}
        for n, each in self.buffers.items():
            if not declared or [kind.kind for kind in declared.arguments[n : n + 1]] == ["memref"]:
                named[f"argument {n + 1}"] = each
        outputs = {name: each.data for name, each in named.items()}
        if self.printed and (numbers := _NUMBER.findall(_DESCRIPTOR.sub("", self.printed))):
            outputs[PRINTED] = np.array(numbers, np.float32)  # They have six digits.
        poison = {name: each.poison for name, each in named.items() if each.poison is not None}
        return Ran(outputs, poison, seconds, steps)


Invoke = Callable[[Arguments], Effects]


def several(returned: Any) -> tuple[Any, ...]:
    """The results in what a function returns: `None`, one, a tuple, or a list of arrays."""
    if isinstance(returned, list) and all(hasattr(each, "shape") for each in returned):
        return tuple(returned)
    return () if returned is None else returned if isinstance(returned, tuple) else (returned,)
