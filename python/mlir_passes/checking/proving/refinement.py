"""Whether a function refines another: wherever the first is defined, the second does the same."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ...engine.guard.wording import located
from ...ir.attributes import attribute, attributes_of
from ...ir.defined.table import storage_of
from ...ir.structure import as_module, has_body, listed, top_level
from ...ir.symbols import symbol_of, visibility_of
from ...ir.types import is_memref
from ...model.ir import IR
from .answer import Arguments, Refinement
from .formulas.solver import Effort, Exhausted, Model
from .formulas.terms import Unsupported
from .question import Question, Scenario
from .running.machine import NO_BOUND, Refusal
from .running.memory import has_identity_layout
from .running.values import element_of

_ROUNDS = (2, 4, 8, 16, 32, 64)
_FEW_ROUNDS = (4,)
_SIZES = (2, 1, 3)


class _Answered(Exception):
    def __init__(self, answer: Refinement) -> None:
        self.answer = answer


def check_refinement(
    before: IR,
    after: IR,
    function: str,
    *,
    fast_math: bool = False,
    seconds: float | None = None,
    confirm: Callable[[Arguments], object] | None = None,
) -> Refinement:
    """Asks the solver about the function of this name in two valid modules.

    Args:
        before: The input of a pipeline.
        after: Its output.
        function: The name, without `@`.
        fast_math: Leaves out infinities, NaNs and the sign of zero.
        seconds: How long it may take. With `None` the effort is small, and the answer does not
            depend on the machine's load.
        confirm: Replays arguments, and tells whether they show a difference. If they do not, better
            ones are looked for, and only confirmed ones are a candidate. Without it, the first are.
    """
    modules = as_module(before), as_module(after)
    search = _Search(Effort(seconds), fast_math, confirm or (lambda arguments: True))
    try:
        return search.run(*(_function(module, function) for module in modules))
    except _Answered as answered:
        return answered.answer
    except Unsupported as error:
        reason = f"@{function} {error}"
    except (Refusal, Exhausted) as error:
        reason = str(error)
    except RecursionError:
        reason = "the calls are nested too deeply"
    return search.unknown(reason)


def _function(module: IR, name: str) -> Any:
    found = next((each for each in top_level(module) if symbol_of(each) == name), None)
    if found is None or not has_body(found):
        raise Unsupported("is not defined both before and after")
    if found.name not in ("func.func", "hw.module"):
        raise Refusal(f"{located(found)} has no meaning that the solver knows")
    return found


def _parameters(function: Any) -> list[Any]:
    return [each.type for each in listed(function.regions[0].blocks[0].arguments)]


def _signature(function: Any) -> str:
    """A dialect's type counts as the builtin one that stores it."""
    is_func = function.name == "func.func"
    results = function.attributes["function_type"].value.results if is_func else []
    parts = _parameters(function), results
    return " -> ".join(f"({', '.join(str(storage_of(each)) for each in part)})" for part in parts)


def _check_surroundings(before: Any, after: Any) -> None:
    """Refuses what bears on a function's callers or meaning, and is not in its body."""
    if visibility_of(before) != visibility_of(after):
        raise Unsupported(f"becomes {visibility_of(after)}")
    old, new = (set(_promises(each.parent)) for each in (before, after))
    if added := new - old:
        raise Unsupported(f"may count on {min(added)}, which the pipeline has added")
    layouts = str([attribute(each.parent, "dlti.dl_spec") for each in (before, after)])
    if set(re.findall(r"\bindex[ ,=]+(\d+)", layouts)) - {"64"}:
        raise Unsupported("is in a module whose index does not have 64 bits")


def _promises(module: Any) -> Iterator[str]:
    """The attributes of the LLVM dialect on arguments and results, such as `llvm.noalias`."""
    for function, name in itertools.product(top_level(module), ("arg_attrs", "res_attrs")):
        for number, each in enumerate(attribute(function, name) or (), 1):
            place = f"{'argument' if name == 'arg_attrs' else 'result'} {number}"
            for key, value in attributes_of(each).items():
                if key.startswith("llvm."):
                    said = key if str(value) == "unit" else f"{key} = {value}"
                    yield f"{said} on {place} of @{symbol_of(function)}"


def _is_dynamic(type: Any) -> bool:
    return not getattr(storage_of(type), "has_static_shape", True)


def _may_overlap_itself(type: Any) -> bool:
    """Whether a layout is other than that of distinct elements in row-major order."""
    return is_memref(type) and not has_identity_layout(type)


class _Search:
    """Goes from the runs that are easiest to decide to all runs."""

    def __init__(
        self, effort: Effort, fast_math: bool, confirm: Callable[[Arguments], object]
    ) -> None:
        self._effort, self._fast_math, self._confirm = effort, fast_math, confirm
        self._shown = ""
        """What holds all the same, if the rest stays unknown."""

    def unknown(self, reason: str) -> Refinement:
        return Refinement(
            "unknown", reason=f"{reason}; it holds {self._shown}" if self._shown else reason
        )

    def run(self, before: Any, after: Any) -> Refinement:
        self._functions = before, after
        if _signature(before) != _signature(after):
            raise Unsupported(f"changes its type from {_signature(before)} to {_signature(after)}")
        types = _parameters(before)
        if dynamic := [*filter(_is_dynamic, types)]:
            held: list[int] = []
            for size in _SIZES:
                self._with_all_rounds(Scenario(0, size))
                held.append(size)
                self._shown = f"where all dynamic sizes are {' or '.join(map(str, sorted(held)))}"
            raise Unsupported(f"takes a {dynamic[0]}, which has no bound on its size")
        scenario, question = self._with_all_rounds(Scenario(0, 0))
        if laid_out := [*filter(_may_overlap_itself, types)]:
            self._shown = "for arrays in row-major order that do not overlap"
            raise Unsupported(f"takes a {laid_out[0]}, which has a layout")
        if self._has_written_neighbours(question, types):
            self._shown = "where no two arguments overlap"
            self._with_all_rounds(scenario._replace(overlap=True))
        _check_surroundings(before, after)
        with suppress(Exhausted):
            if not self._effort.is_fixed and not question.is_ever_defined():
                return Refinement("proved", reason="the input is undefined for all arguments")
        return Refinement("proved")

    def _has_written_neighbours(self, question: Question, types: list[Any]) -> bool:
        elements = [element_of(type) for type in types if is_memref(type)]
        given = (*question.before.machine.given, *question.after.machine.given)
        return any(each.is_written and elements.count(each.element) > 1 for each in given)

    def _ask(self, scenario: Scenario) -> Question:
        return Question(*self._functions, scenario, self._effort, fast_math=self._fast_math)

    def _with_all_rounds(self, start: Scenario) -> tuple[Scenario, Question]:
        """Unrolls further until no run is left out."""
        is_first, reason = not self._shown, None
        for rounds in _FEW_ROUNDS if self._effort.is_fixed else _ROUNDS:
            if rounds < start.rounds:
                continue
            scenario = start._replace(rounds=rounds)
            try:
                question = self._ask(scenario)
                if scenario.overlap and not question.is_ever_defined():
                    return scenario, question
                self._decide(question, scenario)
                is_unrolled = (
                    question.before.machine.has_more_rounds
                    or question.after.machine.has_more_rounds
                )
                if is_unrolled and is_first:
                    self._shown = f"for up to {rounds} rounds"
                reason = question.unfinished()
            except Exhausted:
                if reason is None:
                    raise
                break
            if reason is None:
                return scenario, question
            if not reason.endswith(NO_BOUND):
                self._shown = self._shown or "wherever that does not happen"
                break
        raise Refusal(reason)

    def _decide(self, question: Question, scenario: Scenario) -> None:
        """Returns if there is no difference, and raises the answer if there is one."""
        found = question.difference()
        if found is None:
            return
        doubt = _doubt(question, found[0].what, found[1])
        self._replay(question, found[1], doubt)
        if question.before.machine.choices.exist:
            with suppress(Exhausted):
                if self._ask(scenario._replace(choices="widely")).difference() is None:
                    return
                question = self._ask(scenario._replace(choices="quantified"))
                if question.before.machine.choices.variables():
                    if (found := question.difference()) is None:
                        return
                    self._replay(question, found[1], doubt)
        raise Refusal(doubt)

    def _replay(self, question: Question, found: Model, doubt: str) -> None:
        tried: list[Model] = []
        with suppress(Exhausted):
            for model in question.counterexamples(found):
                if model not in tried:
                    tried.append(model)
                    arguments = question.caller.arguments_in(model)
                    if self._confirm(arguments):
                        reason, is_loose = self.unknown(doubt).reason, question.is_approximate
                        raise _Answered(Refinement("candidate", arguments, reason, is_loose))


def _doubt(question: Question, what: str, model: Model) -> str:
    """Why a difference that the solver has found may not show when the program is run."""
    old, new = question.before.machine, question.after.machine
    for (first, second), overlap in question.caller.overlaps().items():
        if model.holds(overlap):
            return f"{what} if arguments {first + 1} and {second + 1} overlap"
    if model.holds(old.index_overflow | new.index_overflow):
        return f"{what} if an affine expression or the index of a loop overflows"
    causes = [
        (
            question.caller.states,
            f"it depends on what earlier calls left in {', '.join(question.caller.states)}",
        ),
        (
            old.terms.unknown_functions,
            f"the solver knows nothing of {', '.join(old.terms.unknown_functions)}",
        ),
        (
            old.choices.approximates or new.choices.approximates,
            "fastmath flags, or a reduction, leave the order of the arithmetic open",
        ),
        (
            old.choices.exist or new.choices.exist,
            "a result is left open, as the sign of a zero or the bits of a NaN may be",
        ),
    ]
    cause = next((f": {text}" for applies, text in causes if applies), "")
    return f"the solver finds that {what}, but the interpreter does not confirm it{cause}"
