"""What `help()`, `list` and `show` say about a pass, native or registered from Python."""

from __future__ import annotations

import enum
import inspect
import typing
from dataclasses import replace
from typing import Any

from ..host import catalogue, loaded_hosts
from ..host.catalogue.description import OptionDescription, PassDescription
from ..model.errors import PipelineError, listing
from ..model.pipeline import as_pipeline
from ..model.registered import registry
from ..model.registered.definition import Definition
from ..model.steps.data import FIXPOINT
from ..model.syntax.options import format_option, unquote
from ..model.syntax.text import identifier
from ..model.syntax.typed_options import TypedOption

_FIXPOINT = PassDescription(
    FIXPOINT,
    "pass",
    "Repeat a pipeline until the IR stops changing",
    options=(
        OptionDescription("max-iterations", "int", "10"),
        OptionDescription("pipeline", "str"),
    ),
)


def _leaves(annotation: Any) -> list[Any]:
    """The types and literal values in an option's annotation."""
    if arguments := typing.get_args(annotation):
        return [leaf for argument in arguments for leaf in _leaves(argument)]
    if isinstance(annotation, enum.EnumType):
        return list(annotation)
    return [] if annotation in (type(None), ...) else [annotation]


def _text(value: object) -> str:
    try:
        return format_option("", value).value or ""
    except PipelineError:  # A default need not have a form in pipeline text.
        return repr(value)


def _python_option(option: TypedOption) -> OptionDescription:
    leaves = _leaves(option.annotation)
    values = [leaf for leaf in leaves if not isinstance(leaf, type)]
    element = type(values[0]) if values else leaves[0]
    name = element.__name__ if element in (bool, int, float) else "str"
    return OptionDescription(
        option.key,
        f"list[{name}]" if option.container else name,
        None if option.default is None else _text(option.default),
        tuple(unquote(_text(value)) for value in values),
        "Required." if option.required else "",
    )


def python_description(name: str) -> PassDescription | None:
    """What is known about a name that pipeline text can use besides a host's."""
    entry = registry.lookup(name)
    if isinstance(entry, Definition):
        options = tuple(map(_python_option, entry.signature.options.values()))
        return PassDescription(name, "pass", entry.summary, entry.op_name or None, options)
    if entry is None:
        return _FIXPOINT if name == FIXPOINT else None
    pipeline = as_pipeline(entry())
    parts = dict.fromkeys(step.stages[0] if step.stages else step.name for step in pipeline)
    anchor = None if pipeline.anchor == "any" else pipeline.anchor
    return PassDescription(name, "pipeline", ", ".join(parts), anchor)


def python_descriptions() -> dict[str, PassDescription]:
    """All of those."""
    return {d.name: d for d in map(python_description, [FIXPOINT, *registry.names()]) if d}


def help_text(name: str) -> str:
    """The docstring of the ID for `name`."""
    description, entry = python_description(name), registry.lookup(name)
    if description and callable(entry):
        labels = as_pipeline(entry()).labels
        description = replace(description, summary=f"Runs {listing(labels) or 'nothing'}")
    elif not description and (hosts := [host for host in loaded_hosts() if host.kind_of(name)]):
        description = catalogue.describe(hosts[0], name)
    if description is None:
        return f"{name}: no loaded host has this pass, and it is not registered from Python."
    parts = [description.render()]
    if description.options:
        option = description.options[0]
        parts.append(
            f"Set options as in passes.{identifier(name)}({option.keyword}=...),\n"
            f"or {name}{{{option.name}=...}} in text."
        )
    if isinstance(entry, Definition) and entry.summary:
        parts.append(inspect.cleandoc(entry.target.__doc__).partition("\n\n")[2])
    return "\n\n".join(filter(None, parts))
