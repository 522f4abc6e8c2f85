"""What `list` and `show` tell about the passes and pipelines that were registered from Python."""

from __future__ import annotations

from ..host.catalogue.description import OptionDescription, PassDescription
from ..model.registered import registry
from ..model.registered.definition import Definition
from ..model.steps.actions import FIXPOINT
from ..model.syntax.options import format_option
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


def python_descriptions() -> dict[str, PassDescription]:
    """Each name that pipeline text can use besides the host's own."""
    return {FIXPOINT: _FIXPOINT} | {name: _describe(name) for name in registry.names()}


def _describe(name: str) -> PassDescription:
    entry = registry.lookup(name)
    if isinstance(entry, Definition):
        options = tuple(map(_option, entry.signature.options.values()))
        return PassDescription(name, "pass", entry.summary, entry.op_name or None, options)
    assert entry is not None
    pipeline = entry()
    parts = dict.fromkeys(step.stages[0] if step.stages else step.name for step in pipeline)
    anchor = None if pipeline.anchor == "any" else pipeline.anchor
    return PassDescription(name, "pipeline", ", ".join(parts), anchor)


def _option(option: TypedOption) -> OptionDescription:
    # "an int", "a bool (true or false)", "one of 'a', 'b'"
    article, word, *_ = option.scalar.expected.split()
    is_choice = article == "one"
    kind = "str" if is_choice else word
    default = None if option.default is None else format_option(option.key, option.default).value
    notes = ["Required."] * option.required + [f"Takes {option.expected}."] * is_choice
    kind = f"list[{kind}]" if option.container else kind
    return OptionDescription(option.key, kind, default, summary=" ".join(notes))
