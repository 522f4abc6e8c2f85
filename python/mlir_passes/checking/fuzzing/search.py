"""One search, from the pipeline to the findings. A search that could find nothing is an error."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...display.meter import meter, note
from ...host import host_of
from ...model.editing.step_list import StepList
from ...model.errors import listing, pipeline_error, quoted, warn
from ...model.items import Item
from ...model.steps.actions import Registered
from ...model.targets import Ends
from ...rewriting.pattern import Pattern
from ...trials import trial
from ...trials.isolation import Isolation, Sandbox
from ...trials.packed import Packed
from .aiming import sources_for
from .campaign import Campaign, Stop, Task
from .causes import Cause
from .examining import Examiner
from .findings import Finding, Findings
from .patterns import Place, patterns_of
from .run_line import RunLine
from .sources import Sources

_SOLVER = "mlir_passes.checking.proving.refinement"


@dataclass(frozen=True)
class Options:
    """The arguments of `fuzz` that are plain values."""

    programs: int
    timeout: float | None
    seed: int
    fast_math: bool
    only_checks: bool = False
    """Whether the programs are just the examples, which the pipeline need not change."""

    def __post_init__(self) -> None:
        if not (isinstance(self.programs, numbers.Integral) and self.programs > 0):
            raise ValueError(f"programs must be a positive int, got {quoted(self.programs)}")
        if not isinstance(self.seed, numbers.Integral):
            raise TypeError(f"seed must be an int, got {quoted(self.seed)}")
        seconds = self.timeout
        if seconds is not None and not (isinstance(seconds, numbers.Real) and float(seconds) > 0):
            raise ValueError(f"timeout must be a positive number of seconds, got {quoted(seconds)}")


def search(
    home: Any,
    pipeline: Item | Sequence[Item],
    ends: Ends,
    examples: Sequence[Any],
    dialects: Sequence[str],
    options: Options,
    isolation: Isolation,
    name: Callable[[Any, StepList, Pattern | None], RunLine],
) -> tuple[Findings, KeyboardInterrupt | None]:
    """`fuzz`, with findings in the context of the empty module `home`.

    `name` writes the RUN line for a module, some steps, and a pattern that follows them.
    """
    home.context.load_all_available_dialects()
    _, steps, selected = trial.prepare(examples[0] if examples else home, pipeline, ends)
    running = {index: steps.steps[index] for index in selected}
    patterns = {(i, n): p for i, step in running.items() for n, p in enumerate(patterns_of(step))}
    if options.only_checks:
        sources = Sources(0, examples=tuple(map(Packed.of, examples)), mutates=False)
    else:
        sources = sources_for(home.context, running.values(), examples, dialects, options.seed)
    task = Task(sources, Examiner(steps, ends, trial.Rules.current(), options.fast_math))
    campaign, interrupt = Campaign(options.programs, options.timeout, set(patterns)), None
    try:
        with (
            meter() as show,
            Sandbox(home, task, steps.steps, isolation, quiet=True, imports=[_SOLVER]) as sandbox,
        ):
            campaign.run(sandbox, show)
    except (Stop, KeyboardInterrupt) as stop:
        interrupt = stop if isinstance(stop, KeyboardInterrupt) else None
        # A warning could be set to raise, and the findings would be lost.
        why = "interrupted" if interrupt else stop
        note("note", f"stopped after {campaign.programs:,} programs: {why}")

    def finding(cause: Cause) -> Finding:
        module = cause.program.unpack_anyhow(host_of(home), home.context)
        ran = [step for index, step in running.items() if index <= cause.symptom.step.index]
        pattern = patterns[cause.pattern] if cause.pattern else None
        line = partial(name, module, steps.with_steps(ran), None)
        if pattern is not None and not isinstance(ran[-1].action, Registered):
            line = partial(name, module, steps.with_steps(ran[:-1]), pattern)
        return Finding(cause.symptom, module, pattern.name if pattern else None, line)

    found = list(map(finding, campaign.known.causes))
    if not (found or interrupt):
        if not options.only_checks:
            _check_was_exercised(campaign, patterns)
        _warn_of_gaps(campaign)
    compared = campaign.changed - campaign.uncompared.total()
    return Findings(found, campaign.programs, campaign.changed, compared), interrupt


def _check_was_exercised(campaign: Campaign, patterns: Mapping[Place, Pattern]) -> None:
    advice = "give examples that it changes, or the dialects that it works on, or more programs"
    count = f"{campaign.programs:,} program{'s' * (campaign.programs != 1)}"
    if not campaign.programs:
        raise pipeline_error(
            "no valid program could be made of these operations",
            None,
            "give examples: modules that have them",
        )
    if not campaign.changed and (refusals := campaign.refusals):
        problem = f"the pipeline refused {len(refusals):,} of {count}, and changed none"
        raise pipeline_error(problem, None, refusals[0], advice)
    idle = [repr(patterns[place].name) for place in sorted(campaign.known.idle)]
    who = f"the pattern{'s' * (len(idle) > 1)} {listing(idle, 10)}" if idle else "the pipeline"
    if not campaign.changed or (idle and len(idle) == len(patterns)):
        raise pipeline_error(f"{who} changed none of {count}, so nothing was checked", None, advice)
    if idle:
        warn(f"not checked: {who}, which changed none of {count}; {advice}")


def _warn_of_gaps(campaign: Campaign) -> None:
    missed = campaign.uncompared.total()
    if 2 * missed > campaign.changed:
        ((reason, _),) = campaign.uncompared.most_common(1)
        scope = (
            "" if missed == campaign.changed else f" in {missed:,} of {campaign.changed:,} programs"
        )
        warn(
            f"compared no numbers{scope}, and looked only for crashes, hangs, exceptions and "
            f"invalid IR: {reason}"
        )
    for symptom in campaign.unrepeated[:1]:
        warn(
            f"{symptom.step.label} went wrong ({symptom.kind}), but not when the program was run "
            f"again by itself. It may keep state from one program to the next: {symptom.detail}"
        )
