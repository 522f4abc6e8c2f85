"""`prove`: the solver's answers for each function, with each counterexample replayed."""

from __future__ import annotations

import numbers
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...host import host_of
from ...ir.structure import as_module, top_level
from ...ir.symbols import symbol_of, visibility_of
from ...model.errors import listing, quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...rewriting.pattern import Pattern
from ...trials.isolation import Death, Isolation, Setup
from ..miscompiles.comparison import Tolerance
from ..miscompiles.inputs.calls import function_names
from ..miscompiles.result import Miscompile
from ..miscompiles.search import Search, searching
from ..patterns import with_pattern_passes
from .answer import IN_TIME, Refinement
from .proof import Proof

_REFERENCE = re.compile(r'@[\w$.]+|@"[^"]*"')


def prove(
    op: IR,
    pipeline: Pattern | Item | Iterable[Pattern | Item],
    *,
    function: str | None = None,
    timeout: float = 10,
    fast_math: bool = False,
    setup: Setup | None = None,
) -> Proof:
    """Shows that a pipeline keeps what a program computes for all arguments, or refutes it.

    Wherever the input is defined, the result must be defined and equal, to the last bit. The
    pipeline and the solver run in another process.

    Args:
        op: A module or a function. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name. A `@pattern`
            is applied without folding.
        function: The name of the function to prove. By default each public one.
        timeout: The seconds that the solver gets, for all functions together.
        fast_math: Leave out infinities, NaNs and the sign of zero, as the `fastmath` flags do.
        setup: Called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or a step crashes.
        PassFailure: A step failed.
    """
    steps = with_pattern_passes(pipeline)
    return prove_range(op, steps, function, timeout, fast_math, Isolation(None, setup), WHOLE)


def prove_range(
    op: IR,
    pipeline: Item | Iterable[Item],
    function: str | None,
    timeout: float,
    fast_math: bool,
    isolation: Isolation,
    ends: Ends,
) -> Proof:
    """`prove`, for the steps between two ends."""
    if not (isinstance(timeout, numbers.Real) and 0 < timeout < 1e6):
        raise ValueError(f"timeout must be a positive number of seconds, got {quoted(timeout)}")
    start = partial(searching, op, pipeline, isolation=isolation, ends=ends)
    with start(Tolerance(0, 0, fast_math, heeds_assertions=True)) as search:
        names = function_names(search.op, function)
        if not search.changes:
            return Proof("proved", reason="no step changes the program")

        def replay(name: str, answer: Refinement) -> Miscompile | None:
            if not answer.is_approximate:
                return search.replay(name, answer.arguments)
            with start(Tolerance(fast_math=fast_math, heeds_assertions=True)) as lenient:
                return lenient.replay(name, answer.arguments)

        answers = _answers(search, names, timeout, fast_math, replay)
        if isinstance(answers, Miscompile):
            return Proof("refuted", answers)
        proof = _summary({name: answers[name] for name in names}, timeout, fast_math)
        if proof and function is None and _others(names, search.op):
            changed = search.ask(partial(_changed_others, names))
            what = "the rest of the module" if isinstance(changed, Death) else listing(changed, 10)
            if what:
                reason = f"the pipeline may change {what}, and only functions can be proved"
                return Proof("unknown", reason=f"{reason}\nproved: {proof._scope}")
    return proof


def _others(functions: Sequence[str], module: Any) -> dict[str, str]:
    """The text of all else that can be used from outside, such as a global or an inner module."""
    texts: dict[str, str] = defaultdict(str)
    for op in top_level(as_module(module)):
        name = symbol_of(op)
        if name not in functions and (visibility_of(op) == "public" if name else len(op.regions)):
            texts[f"@{name}" if name else f"a '{op.name}'"] += _generic(op)
    return texts


def _changed_others(functions: Sequence[str], before: Any, after: Any) -> list[str]:
    now = _others(functions, after)
    return [name for name, text in _others(functions, before).items() if now[name] != text]


def _generic(op: Any) -> str:
    return str(op.get_asm(print_generic_op_form=True, use_local_scope=True))


def _answers(
    search: Search,
    names: Sequence[str],
    seconds: float,
    fast_math: bool,
    replay: Callable[[str, Refinement], Miscompile | None],
) -> dict[str, Refinement] | Miscompile:
    answers: dict[str, Refinement] = {}
    unconfirmed = Counter[str]()
    while pending := [name for name in names if name not in answers]:
        reply = search.ask(_Inquiry(pending, unconfirmed, seconds, fast_math))
        if isinstance(reply, Death):
            lost = Refinement("unknown", reason="the solver's process died")
            return answers | dict.fromkeys(pending, lost)
        new, seconds = reply
        for name, answer in new.items():
            if answer.verdict == "candidate":
                if (wrong := replay(name, answer)) is not None:
                    return wrong
                unconfirmed[name] += 1
            else:
                answers[name] = answer
    return answers


@dataclass(frozen=True)
class _Inquiry:
    """Runs in the other process, until it has a candidate that has not been replayed."""

    names: Sequence[str]
    unconfirmed: Mapping[str, int]
    """How many of a function's candidates to pass over. The solver finds them in one order."""
    seconds: float
    fast_math: bool

    def __call__(self, before: Any, after: Any) -> tuple[dict[str, Refinement], float]:
        from .refinement import check_refinement  # It loads the solver.

        deadline = time.monotonic() + self.seconds
        answers = {
            n: Refinement("proved") for n in self.names if _text(before, n) == _text(after, n)
        }
        pending = [name for name in self.names if name not in answers]
        # A hard function gets its share of the time, and later what the others have left.
        for is_shared in (True, False)[: len(pending)]:
            for position, name in enumerate(pending):
                left = deadline - time.monotonic()
                if left <= 0 and name in answers:
                    break
                refusals = iter([False] * self.unconfirmed[name])
                answers[name] = check_refinement(
                    before,
                    after,
                    name,
                    fast_math=self.fast_math,
                    seconds=max(0.05, left / (len(pending) - position) if is_shared else left),
                    confirm=partial(_is_new, refusals),
                )
                if answers[name].verdict == "candidate":
                    return answers, deadline - time.monotonic()
            pending = [name for name in pending if answers[name].is_out_of_time]
        return answers, 0


def _is_new(refusals: Iterator[bool], arguments: object) -> bool:
    return next(refusals, True)


def _text(module: Any, name: str) -> list[str | None]:
    """That of a function and of all that it refers to, in whatever attribute."""

    def reference(symbol: str) -> str:
        return str(host_of(module).ir.FlatSymbolRefAttr.get(symbol, module.context))

    symbols = {reference(own): op for op in top_level(module) if (own := symbol_of(op))}
    references, texts = [reference(name)], []
    for each in references:
        op = symbols.get(each)
        text = None if op is None else _generic(op)
        references += sorted(set(_REFERENCE.findall(text or "")) - set(references))
        texts.append(text)
    return texts


def _summary(answers: dict[str, Refinement], timeout: float, fast_math: bool) -> Proof:
    def said(name: str) -> str:
        answer = answers[name]
        prefix = "" if answer.reason.startswith("@") else f"in @{name}, "
        return prefix + answer.reason.replace(IN_TIME, f"in {timeout:g} s")

    proved = [name for name, answer in answers.items() if answer.verdict == "proved"]
    functions = listing([f"@{name}" for name in proved], 10)
    if open_ := [name for name in answers if name not in proved]:
        lines = [*map(said, open_), *([f"proved: {functions}"] if proved else [])]
        return Proof("unknown", reason="\n".join(lines))
    scope = f"{functions}, for all arguments"
    scope += ", apart from infinities, NaNs and the sign of zero" * fast_math
    caveats = "\n".join(said(name) for name in proved if answers[name].reason)
    return Proof("proved", None, caveats or None, scope)
