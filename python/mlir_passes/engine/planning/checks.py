"""Refusing unknown passes, options and anchors, with the place and a suggestion."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from ...host import Host, host_of
from ...host.internals import wording
from ...ir.defined.table import dialects_in, operations_in
from ...ir.defined.traits import IsIsolatedFromAbove
from ...model.errors import (
    PipelineError,
    TextSpan,
    did_you_mean,
    listing,
    pipeline_error,
    quoted,
    warn,
)
from ...model.ir import Context, Operation
from ...model.registered import registry
from ...model.steps.data import FIXPOINT, StepData, all_steps
from ...model.steps.nesting import MODULE
from ...model.syntax.options import Option, bracket_advice, is_balanced, unquote, with_options
from ...model.syntax.text import Element, parse_elements

COMMON_ANCHORS = (
    "func.func",
    MODULE,
    "gpu.module",
    "gpu.func",
    "llvm.func",
    "spirv.module",
    "spirv.func",
    "util.func",
    "hal.executable",
    "hal.executable.variant",
    "hw.module",
    "firrtl.circuit",
    "firrtl.module",
)


def name_place(step: StepData) -> TextSpan | None:
    """Where the step's name was written."""
    return step.place and step.place._replace(stop=step.place.start + len(step.name))


def _find_place(step: StepData, pattern: str, *, backwards: bool = False) -> TextSpan | None:
    """The first match in the step's text, or the last one before it."""
    if step.place is None:
        return None
    text, start, stop = step.place
    span = (0, start) if backwards else (start + len(step.name), stop)
    matches = list(re.compile(pattern).finditer(text, *span))
    return TextSpan(text, *matches[-1 if backwards else 0].span()) if matches else None


def unknown_pass(hosts: list[Host], name: str, place: TextSpan | None) -> PipelineError:
    """The error for a name that is neither native nor registered."""
    from ...host import catalogue

    known = [*registry.names(), FIXPOINT, *(n for host in hosts for n in catalogue.entries(host))]
    packages = " or ".join(host.package for host in hosts)
    advice = did_you_mean(name, known) or (
        f"{packages} has no such pass, or what registers it has not been imported; "
        "passes.available() lists what there is"
    )
    return pipeline_error(f"unknown pass {quoted(name)}", place, advice)


def _bad_option(host: Host, step: StepData) -> PipelineError:
    from ...host import catalogue

    description = catalogue.describe(host, step.name)
    known = {option.name: option for option in description.options}
    verb = "are" if description.complete else "include"
    for option in (option.tidied() for option in step.options):
        reason = host.probes.refusal(with_options(step.name, [option]))
        if reason is None:
            continue
        key = rf"(?<![\w-]){re.escape(option.key)}"
        if wording.lacks_option(reason) or (not reason and option.key not in known):
            return pipeline_error(
                f"pass {step.name!r} has no option {quoted(option.key)}",
                _find_place(step, rf"{key}(?![\w-])"),
                did_you_mean(option.key, known),
                f"its options {verb}: {listing(list(known))}" if known else "",
            )
        value = unquote(option.value or "")
        choices = list(known[option.key].choices) if option.key in known else []
        return pipeline_error(
            f"option {option.key!r} of pass {step.name!r} cannot be {quoted(value)}",
            _find_place(step, rf"{key}\s*=\s*{re.escape(option.value or '')}"),
            wording.complaint_about_value(reason)[:500],
            bracket_advice(option) or did_you_mean(value, choices),
            f"its values are: {listing(choices)}" if choices else "",
        )
    reason = host.probes.refusal(step.text())
    return pipeline_error(f"pass {step.name!r} refuses these options", step.place, reason or "")


def _would_hang(host: Host, name: str, option: Option) -> bool:
    if not host.may_loop_on_open_brackets or is_balanced(option.value or ""):
        return False
    return takes_list(host, name, option.key)


def takes_list(host: Host, name: str, key: str) -> bool:
    """Whether a native pass's option is a list, or may be one as far as the host tells."""
    from ...host import catalogue

    types = {known.name: known.type for known in catalogue.describe(host, name).options}
    return types.get(key, "list").startswith("list")


def warn_of_brackets(step: StepData, is_list: Callable[[str], bool]) -> None:
    """Warns of `[a,b]` as the value of a list of strings, which takes it for one element."""
    for option in step.options:
        if (advice := bracket_advice(option)) and is_list(option.key):
            warn(f"pass {step.name!r} takes {option.value} as one element; {advice}")


def native_text(host: Host, step: StepData) -> str:
    """The text to give the host for a native step. Raises if the host would refuse it."""
    if host.kind_of(step.name) is None:
        raise unknown_pass([host], step.name, name_place(step))
    if not step.options:
        return step.name
    for option in step.options:
        if _would_hang(host, step.name, option):
            what = f"option {option.key!r} of pass {step.name!r} leaves a quote or a bracket open"
            raise pipeline_error(what, step.place)
        if (step.name, option.key) == ("inline", "default-pipeline"):
            _check_late_pipeline(host, step, parse_elements(unquote(option.value or "")))
    # What the user wrote comes first: `True` may be a string, and so may `a,`.
    for text in (with_options(step.name, step.options), step.text()):
        if host.probes.refusal(text) is None:
            return text
    raise _bad_option(host, step)


def _check_late_pipeline(host: Host, owner: StepData, elements: list[Element]) -> None:
    """Checks a pipeline that the host parses only when it runs, and ignores if it is wrong."""
    for name, _, options, children in elements:
        if children is not None:
            _check_late_pipeline(host, owner, children)
            continue
        place = _find_place(owner, re.escape(name))
        if name == FIXPOINT or registry.lookup(name):
            what = f"{owner.name!r} can run only native passes, and {name!r} is not one"
            raise pipeline_error(what, place, f"put it before or after {owner.name!r}")
        native_text(host, StepData(name, options=options, place=place))


def pipelines_in_options(host: Host, options: tuple[Option, ...]) -> Iterator[tuple[str, StepData]]:
    """(anchor, step) for the host's pipelines that an option's value nests under an operation.

    The host parses such a value as soon as it sees it, and aborts if the anchor is wrong.
    """

    def search(elements: list[Element], anchor: str) -> Iterator[tuple[str, StepData]]:
        for name, _, inner_options, children in elements:
            if children is not None:
                yield from search(children, name)
                continue
            yield from pipelines_in_options(host, inner_options)
            if anchor != "any" and host.kind_of(name) == "pipeline":
                yield anchor, StepData(name, options=inner_options)

    for key, value in options:
        # The inliner parses its default for each callable, when it runs.
        anchor = "func.func" if key == "default-pipeline" else "any"
        if value and ("(" in value or anchor != "any"):
            try:
                elements = parse_elements(unquote(value))
            except PipelineError:
                continue
            yield from search(elements, anchor)


def has_dialect(context: Context, op_name: str) -> bool:
    """Whether the context has an operation's dialect. Loads it, so not for use inside a run."""
    if context.is_registered_operation(op_name):
        return True
    try:
        with host_of(context).backend.exclusive(context):
            context.get_dialect_descriptor(op_name.partition(".")[0])
    except ValueError:
        return False
    return True


def is_registered(context: Context, op_name: str) -> bool:
    """Whether the context has this operation, once its dialect is loaded."""
    known = context.is_registered_operation
    return bool(known(op_name) or (has_dialect(context, op_name) and known(op_name)))


def check_operations(
    host: Host, context: Context, root: Operation | None, names: Iterable[str], asker: str
) -> None:
    """Refuses an operation that the context does not know. `asker` begins the message."""
    dialects, defined = dialects_in(context), operations_in(context)
    for name in dict.fromkeys(name for name in names if not name.endswith("*")):
        known = name.partition(".")[0] in dialects or has_dialect(context, name)
        known = known or not context.allow_unregistered_dialects
        if known and name not in defined and not is_registered(context, name):
            present = [*defined, *(host.backend.op_counts(root) if root is not None else ())]
            what = f"{asker} the unknown operation {name!r}"
            raise pipeline_error(what, None, did_you_mean(name, present))


def check_anchor(
    host: Host, context: Context, op_name: str, step: StepData | None, root: Operation | None
) -> None:
    """Refuses an anchor that no pass can run on. Names under `root` serve as suggestions."""
    if op_name == "any" or host.backend.is_isolated(context, op_name):
        return
    pattern = rf"(?<![\w.-]){re.escape(op_name)}(?=\s*\()"
    place = _find_place(step, pattern, backwards=True) if step else None
    definition = operations_in(context).get(op_name)
    if definition is not None and IsIsolatedFromAbove in definition.traits:
        return
    if definition is None and not is_registered(context, op_name):
        present = host.backend.op_counts(root) if root is not None else {}
        names = [n for n in (*COMMON_ANCHORS, *present) if context.is_registered_operation(n)]
        advice = did_you_mean(op_name, ["any", *names])
        if host.kind_of(op_name):
            advice = f"it is a pass, and options go in braces: {op_name}{{key=value}}"
        raise pipeline_error(
            f"unknown anchor {quoted(op_name)}: the context has no such operation",
            place,
            advice or "register its dialect with the context first",
        )
    if not host.backend.is_isolated(context, op_name):
        raise pipeline_error(
            f"a pass cannot run on {op_name!r}, which is not isolated from above",
            place,
            f"run it on the enclosing function or module; there, find(op, {op_name!r}) lists them",
        )


def check_names(host: Host, steps: Iterable[StepData]) -> None:
    """The checks that need no context."""
    for step in all_steps(steps):
        if step.action is None and not any(pipelines_in_options(host, step.options)):
            native_text(host, step)
