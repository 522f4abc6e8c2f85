"""What `find_miscompile` returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.instrument import PassInfo
from ...host import host_of
from ...ir.walk import find
from ...model.errors import listing, quoted
from ...trials.isolation import Isolation
from .comparison import Outputs
from .inputs.arguments import Arguments
from .judging import Verdict
from .narrowing import Example, Setting, TestCase, smallest
from .running.invoking import Fault

_LINES, _COLUMNS = 24, 160
"""A screen."""
_LINES_OF_DIFFERENCES = 6


class Miscompile:
    """A step that changes what a function computes. Print it for the details.

    Attributes:
        step: The step.
        before: The module that it was given.
        function: The function's name.
        arguments: What the function was given.
        expected: What it should give: its results and then the buffers that it writes, as `None`,
            one value or a tuple.
        got: What it gives after the step, or `None` if it crashes or hangs.
    """

    __module__ = "mlir_passes"

    step: PassInfo
    before: Any
    function: str
    arguments: Arguments
    expected: Any
    got: Any

    def __init__(
        self,
        setting: Setting,
        whole: Example,
        step: PassInfo,
        unchecked: Sequence[PassInfo],
        verdict: Verdict,
        before: Any,
        diff: str,
    ) -> None:
        """Use `find_miscompile`."""
        self.step, self.before = step, before
        self.function, self.arguments = verdict.case.call[:2]
        got = {} if isinstance(verdict.ending, Fault) else verdict.ending.outputs
        given = {f"argument {n}": value for n, value in enumerate(self.arguments, 1)}
        names = [
            name
            for name, value in verdict.case.expected.items()
            if name not in given
            or any(
                each.tobytes() != given[name].tobytes() for each in (value, got.get(name, value))
            )
        ]
        self.expected, self.got = (
            _as_returned(each, names) for each in (verdict.case.expected, got)
        )
        self._setting, self._whole, self._verdict = setting, whole, verdict
        self._unchecked, self._diff = unchecked, diff

    def shrink(self, timeout: float | None = None) -> Any:
        """A module of a few operations that the step gets wrong too, and whose results are defined.

        It is cut from `before`, unless that is lowered so far that it reads through pointers. Then
        it is cut from the input, and needs the earlier steps too. If only `arguments` show the bug,
        the function still takes them. After Ctrl-C or `timeout` seconds, it is the smallest so far.
        """
        Isolation(timeout)  # Checks the number.
        return host_of(self.before).clone(case_of(self, shrink=True, timeout=timeout).example.op)

    def _summary(self) -> list[str]:
        step = self.step
        stages = f", in {' > '.join(step.stages)}" if step.stages else ""
        place = f"step {step.index + 1} of {len(self._setting.stages.pipeline)}{stages}"
        lines = [f"{step.label} ({place}) miscompiles @{self.function}"]
        if self._unchecked:
            labels = listing([info.label for info in self._unchecked], 10)
            lines.append(f"or an earlier step does, whose result cannot be run: {labels}")
        lines += _at_most(self._verdict.lines, _LINES_OF_DIFFERENCES, "")
        if (found := self._verdict.differences) and not any(each.is_finite for each in found):
            lines.append("only infinities and NaNs are wrong here; fast_math leaves those out")
        if self.arguments:
            lines.append(f"arguments: {listing([*map(_brief, self.arguments)], 10)}")
        for call in self._verdict.case.call.earlier:
            given = listing([*map(_brief, call.arguments)], 10)
            lines.append(f"after a call of @{call.function}({given})")
        return lines

    def __repr__(self) -> str:
        """The step, the function, where the numbers differ, and the start of the step's diff."""
        lines = self._summary()
        advice = "; shrink() cuts the program down"
        lines += _at_most(self._diff.splitlines(), _LINES - len(lines), advice)
        return "\n".join(
            line if len(line) <= _COLUMNS else f"{line[:_COLUMNS]}..." for line in lines
        )


def case_of(wrong: Miscompile, *, shrink: bool, timeout: float | None = None) -> TestCase:
    """IR and steps that show it by themselves."""
    alone = Example(wrong.before, wrong._whole.steps[-1:], None)
    # Behind a pointer, nothing shows whether memory was ever written.
    examples = [wrong._whole] if find(wrong.before, "llvm.load") else [alone, wrong._whole]
    return smallest(wrong._setting, examples, wrong._verdict, shrink=shrink, timeout=timeout)


def _at_most(lines: list[str], count: int, advice: str) -> list[str]:
    if len(lines) <= count:
        return lines
    return [*lines[: count - 1], f"... and {len(lines) - count + 1:,} more lines{advice}"]


def _as_returned(outputs: Outputs, names: Sequence[str]) -> Any:
    values = [outputs[name][()] for name in names if name in outputs]
    return tuple(values) if len(values) > 1 else next(iter(values), None)


def _brief(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return quoted(value)
    if value.size and value.tobytes() == value.flat[:1].tobytes() * value.size:
        return f"{value.dtype}{list(value.shape)} of {value.flat[0]!s}"
    return f"{value.dtype}{list(value.shape)}"
