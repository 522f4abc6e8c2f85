"""`fuzz`: reading what the user asks for, and refusing a search that could find nothing."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...display.meter import meter, note
from ...host import host_of
from ...ir.text import parse
from ...model.editing.step_list import StepList
from ...model.errors import pipeline_error, quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.steps.data import all_steps
from ...model.targets import WHOLE, Ends
from ...rewriting.greedy.step import pattern_pass
from ...rewriting.pattern import Pattern
from ...trials import trial
from ...trials.isolation import Isolation, Sandbox, Setup
from .campaign import Campaign, Stop, Tally, Task
from .causes import Cause
from .examining import Examiner, patterns_of
from .findings import Finding, Findings
from .generating.hints import Hints
from .generating.programs import DIALECTS, Target, dialect_of
from .run_line import RunLine, run_line, running_lines
from .sources import Sources

_IMPORTS = ("mlir_passes.checking.proving.refinement",)


def fuzz(
    pipeline: Pattern | Item | Iterable[Pattern | Item],
    *examples: IR,
    dialects: str | type | Iterable[str | type] = (),
    programs: int = 1000,
    timeout: float | None = None,
    seed: int = 0,
    fast_math: bool = False,
    setup: Setup | None = None,
) -> Findings:
    """Looks for bugs in a pipeline, on programs that it makes up.

    Each result is checked by the verifier, the interpreter and the solver, in another process. A
    pass that refuses a program with a diagnostic is no finding. After Ctrl-C, the result is what
    has been found so far.

    Args:
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name. A `@pattern`
            counts as one, and is applied without folding.
        examples: Modules to mutate. They are left as they are.
        dialects: Names or `Dialect` classes to generate from. By default those of the patterns or
            the examples, or else all that the interpreter knows.
        programs: How many to try.
        timeout: The seconds after which to start no more of them.
        seed: The same one gives the same programs and findings.
        fast_math: Leave out infinities, NaNs and the sign of zero, as the `fastmath` flags do.
        setup: Called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or it changed no program.
    """
    flags = ["--check", *["--fast-math"] * fast_math]
    name = partial(run_line, flags=flags, setup=setup, running=running_lines())
    options = Options(programs, timeout, seed, fast_math)
    home = parse("")
    return search(
        home, as_items(pipeline), WHOLE, examples, dialects, options, Isolation(None, setup), name
    )[0]


@dataclass(frozen=True)
class Options:
    """The arguments of `fuzz` that are plain values."""

    programs: int
    timeout: float | None
    seed: int
    fast_math: bool

    def __post_init__(self) -> None:
        if not (isinstance(self.programs, numbers.Integral) and self.programs > 0):
            raise ValueError(f"programs must be a positive int, got {quoted(self.programs)}")
        if not isinstance(self.seed, numbers.Integral):
            raise TypeError(f"seed must be an int, got {quoted(self.seed)}")
        seconds = self.timeout
        if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
            raise ValueError(f"timeout must be a positive number of seconds, got {quoted(seconds)}")


def as_items(pipeline: Any) -> Any:
    """The pipeline, with a step in place of each pattern."""
    if isinstance(pipeline, Pattern):
        return pattern_pass(pipeline, fold=False)
    if isinstance(pipeline, list | tuple):
        if pipeline and all(isinstance(each, Pattern) for each in pipeline):
            return pattern_pass(pipeline, fold=False)
        return [as_items(each) for each in pipeline]
    return pipeline


def search(
    home: Any,
    pipeline: Item | Iterable[Item],
    ends: Ends,
    examples: Sequence[IR],
    dialects: Any,
    options: Options,
    isolation: Isolation,
    name: Callable[[Any, StepList | Pattern], RunLine],
) -> tuple[Findings, KeyboardInterrupt | None]:
    """`fuzz` in the context of the module `home`. `name` writes a finding's RUN line."""
    copy, steps, selected = trial.prepare(home, pipeline, ends)
    patterns = [p for s in all_steps(steps.steps) for p in patterns_of(s)]
    targets = tuple(Target(p.roots, p.operands, Hints.of([p.function])) for p in patterns)
    dialects = (
        tuple(dialects) or tuple({dialect_of(n): 0 for p in patterns for n in p.names}) or DIALECTS
    )
    sources = Sources(options.seed, dialects, targets, Hints(), ())
    task = Task(sources, Examiner(steps, ends, trial.Rules.current(), options.fast_math))
    tally, interrupt = Tally(), None
    try:
        with (
            meter() as show,
            Sandbox(copy, task, steps.steps, isolation, quiet=True, imports=_IMPORTS) as sandbox,
        ):
            Campaign(sandbox, task, tally, show).run(options.programs, options.timeout)
    except Stop as stop:
        note("note", f"{stop}: stopped after {tally.programs:,} programs")
    except KeyboardInterrupt as stop:
        interrupt = stop
        note("note", f"interrupted after {tally.programs:,} programs")

    def finding(cause: Cause) -> Finding:
        module = cause.program.unpack_anyhow(host_of(home), home.context)
        ran = [steps.steps[each] for each in selected if each <= cause.symptom.step.index]
        pattern = patterns_of(ran[-1])[cause.pattern[1]] if cause.pattern else None
        subject = pattern if pattern and len(ran) == 1 else steps.with_steps(ran)
        return Finding(
            cause.symptom, module, pattern and pattern.name, partial(name, module, subject)
        )

    compared = tally.changed - tally.uncompared.total()
    findings = Findings([*map(finding, tally.causes)], tally.programs, tally.changed, compared)
    if not (interrupt or findings or tally.changed):
        raise pipeline_error(f"the pipeline changed none of {tally.programs:,} programs")
    return findings, interrupt
