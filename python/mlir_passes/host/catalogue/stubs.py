"""The type stub of `mlir_passes.passes` for a host, which gives editors completion.

It holds names and types only: summaries are the host's prose, and stay with the host.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...model.syntax.text import identifier
from ..host import Host
from .description import OptionDescription, PassDescription
from .listing import describe_all

_HEADER = """\
# Generated; do not edit. `mlir-passes stubs` writes this file for any MLIR distribution.
# fmt: off
# ruff: noqa: E501

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypeVar

from mlir_passes.engine.ids import PassID
from mlir_passes.model.items import Item
from mlir_passes.model.pipeline import Pipeline
from mlir_passes.model.targets import Target

_Op = TypeVar("_Op")
_Text: TypeAlias = str | PathLike[str] | Pipeline

def pipeline(
    op: _Op,
    passes: Item | Iterable[Item] | None = None,
    *,
    from_: Target | None = None,
    to: Target | None = None,
    after: Target | None = None,
    before: Target | None = None,
    instruments: Iterable[Any] = (),
    **keyword: Target | None,
) -> _Op: ...
def available() -> list[PassID]: ...
def __getattr__(name: str) -> PassID: ...

class _NoOptions(PassID):
    def __call__(self) -> Self: ...
"""


def _annotation(option: OptionDescription) -> str:
    element = option.type.removeprefix("list[").removesuffix("]")
    if option.choices:
        element = f"Literal[{', '.join(map(repr, option.choices))}]"
    elif element == "str":
        element = "_Text"
    return f"Sequence[{element}] | {element}" if option.type.startswith("list[") else element


def _declaration(description: PassDescription, name: str) -> Iterator[str]:
    if not description.options:
        yield f"{name}: {'_NoOptions' if description.complete else 'PassID'}"
        return
    options = {option.keyword: option for option in description.options}
    parameters = [
        f"{word}: {_annotation(option)} | None = ..."
        for word, option in options.items()
        if word.isidentifier()
    ]
    has_others = not description.complete or len(parameters) < len(description.options)
    yield f"class _{name}(PassID):"
    yield "    def __call__("
    yield "        self, /," + (" *," if parameters else "")
    yield from (f"        {parameter}," for parameter in parameters)
    if has_others:
        yield "        **_others: Any,"
    yield "    ) -> Self: ..."
    yield f"{name}: _{name}"


def render_stub(host: Host, *, exclude: Collection[str] = ()) -> str:
    """The text of `passes.pyi` for what `host` has registered, except the names in `exclude`."""
    descriptions = {identifier(d.name): d for d in describe_all(host) if d.name not in exclude}
    blocks = (
        "\n".join(_declaration(description, name)) + "\n"
        for name, description in sorted(descriptions.items())
        if name.isidentifier()
    )
    return "\n".join([_HEADER, "".join(blocks)])
