"""``mlir-passes show``: describes a pass or a pipeline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....engine.descriptions import python_description, python_descriptions
from ....host import Host, catalogue
from ....model.editing.step_list import StepList
from ....model.pipeline import as_step_list
from ....model.registered import registry
from ....model.registered.definition import Definition
from ...console.errors import CommandError, nearest
from ...console.flags import Command
from ...loading import hosting
from ...loading.pipeline_flags import is_pass
from ...mlir_opt.dump_pipeline import laid_out, printed_by_host

SHOW = Command(
    "show",
    "PASS_OR_PIPELINE [flags]",
    "Describes a pass and its options, or a pipeline and its steps.",
    hosting.HOST_FLAGS,
    positional=(1, 1),
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = SHOW.parse(argv)
    host, _ = hosting.load(arguments)
    (given,) = arguments.positional
    name = given if is_pass(host, given) else given.lower().replace("_", "-")
    if not is_pass(host, name):
        hint = nearest(name, [*python_descriptions(), *catalogue.entries(host)])
        hint = hint or "\n`mlir-passes list` names them; a Python pass needs --load FILE"
        raise CommandError(f"{host.package} has no pass or pipeline '{given}'{hint}")
    print("\n".join(_lines(host, name)))
    return 0


def _lines(host: Host, name: str) -> Iterator[str]:
    description = python_description(name) or catalogue.describe(host, name)
    entry = registry.lookup(name)
    yield (replace(description, summary="") if callable(entry) else description).render()
    if isinstance(entry, Definition):
        yield f"Defined as: {entry.origin}"
        if entry.opt_level:
            yield f"Optimisation level: {entry.opt_level}"
        for title, rules in (("Requires", entry.requires), ("Followed by", entry.followed_by)):
            if rules:
                yield f"{title}: {', '.join(getattr(r, '__name__', str(r)) for r in rules)}"
    elif entry is not None:
        yield "Steps, with the stages and labels that --from and --to take:"
        yield from _steps(as_step_list(entry()))
    elif description.kind == "pipeline" and (text := printed_by_host(host, [name])[0]):
        yield "Passes, as the host prints them (to --from and --to they are one step):"
        yield from (f"    {line}" for line in laid_out(text))


def _steps(pipeline: StepList) -> Iterator[str]:
    opened: tuple[object, ...] = ()
    for label, step in zip(pipeline.index.labels, pipeline.steps, strict=True):
        for depth, stage in enumerate(step.stages):
            if stage not in opened:
                yield f"{'    ' * (depth + 1)}{stage.name}:"
        opened = step.stages
        head = f"{'    ' * (len(opened) + 1)}{label}"
        yield head if str(step) == step.name else f"{head:44}  {step}"
