"""`@pattern`, and the record that it makes."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..ir.walk import as_name, matches
from ..model.errors import quoted
from ..model.ir import Operation, Replacement
from ..model.steps.actions import check_runs_when_called, name_of, signature_of_callable


@dataclass(frozen=True)
class Pattern:
    """A function, and the operations that it is tried on. Calling it calls the function.

    Stored pickles name this class and its fields.
    """

    function: Callable[..., Any] = field(hash=False)
    roots: tuple[str, ...]
    operands: tuple[str | None, ...]
    benefit: int
    name: str

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @property
    def names(self) -> list[str]:
        """All the operations that it names."""
        return [*self.roots, *filter(None, self.operands)]

    def in_pass(self, pass_: object) -> Pattern:
        """A pattern whose function has been given the pass, if it asks for `pass_`."""
        if "pass_" not in signature_of_callable(self.function).parameters:
            return self
        return replace(self, function=functools.partial(self.function, pass_=pass_))

    def takes(self, count: int) -> bool:
        """Whether the function can be called with this many arguments."""
        try:
            signature_of_callable(self.in_pass(None).function).bind(*[None] * count)
        except TypeError:
            return False
        return True

    def accepts(self, op: Operation) -> bool:
        """Whether the operands of `op` have the producers that were asked for."""
        if not self.operands:
            return True
        values = op.operands
        if len(self.operands) > len(values):
            return False
        for position, name in enumerate(self.operands):
            if name is not None:
                source = getattr(values[position].owner, "operation", None)  # A block has none.
                if source is None or not matches(source.name, (name,)):
                    return False
        return True

    def __getstate__(self) -> dict[str, Any]:
        # A function pickles as its name, which the decorator has given to this record. A twin
        # that is called `name.function` is found again, and the user's own stays as it is.
        function = self.function
        if isinstance(function, types.FunctionType) and _named_like(function) is self:
            twin = types.FunctionType(
                function.__code__,
                function.__globals__,
                argdefs=function.__defaults__,
                closure=function.__closure__,
            )
            twin.__kwdefaults__ = function.__kwdefaults__
            functools.update_wrapper(twin, function)
            twin.__qualname__ += ".function"
            vars(self)["function"] = twin
        return vars(self)


def _named_like(function: types.FunctionType) -> object:
    """What the function's own name stands for in its module."""
    found: object = sys.modules.get(function.__module__)
    for part in function.__qualname__.split("."):
        found = getattr(found, part, None)
    return found


def pattern(
    *roots: str | type, operands: Sequence[str | type | None] = (), benefit: int = 1
) -> Callable[[Callable[..., Replacement | None]], Pattern]:
    """Makes a function a pattern, for `pattern_pass` or `conversion_pass`.

    The function gets the op view, with the insertion point before it and its location current. It
    returns what `replace` takes, or `op` after changing it in place, or `None` if it does not
    apply; or it erases `op`. What it built before returning `None` is removed. A keyword
    parameter `pass_` gets the pass, for its analyses and `config`.

    Args:
        roots: The operations to try it on, as `find` takes them.
        operands: By position, the name that each operand's producer must have, or `None` for any
            value. It is checked before the function is called.
        benefit: Of the patterns for one operation, those of a higher benefit are tried first.
    """
    if not roots or (callable(roots[0]) and not isinstance(roots[0], type)):
        raise TypeError("@pattern needs the operations that it applies to: @pattern('arith.addi')")
    if isinstance(operands, str) or not isinstance(operands, Sequence):
        raise TypeError(
            "`operands` is a list with a name or None for each operand, such as "
            f"[None, 'arith.constant']; got {quoted(operands)}"
        )
    if not isinstance(benefit, int):
        raise TypeError(f"`benefit` is an int, got {quoted(benefit)}")
    names = tuple(map(as_name, roots))
    producers = tuple(None if each is None else as_name(each) for each in operands)

    def decorate(function: Callable[..., Any]) -> Pattern:
        if isinstance(function, Pattern):
            raise TypeError(f"{function.name!r} is a pattern already; give one @pattern all roots")
        if isinstance(function, type) or not callable(function):
            raise TypeError(f"@pattern decorates a function, got {quoted(function)}")
        check_runs_when_called(function)
        return Pattern(function, names, producers, benefit, name_of(function))

    return decorate
