"""Taking what is defined in this process to another."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..host.discovery import defined_dialects
from ..ir.defined.records import DialectDefinition
from ..ir.defined.table import install
from ..ir.meanings import meanings


class Definitions(NamedTuple):
    """The dialects and the `@semantics`, for `cloudpickle`."""

    dialects: list[DialectDefinition]
    meanings: dict[str, Any]


def pack_definitions(package: str) -> Definitions:
    """All that is defined for one host."""
    dialects = [each for each in defined_dialects.values() if each.host == package]
    return Definitions(dialects, dict(meanings))


def install_definitions(definitions: Definitions) -> None:
    """Defines it all here, so that `new_context` loads it."""
    for each in definitions.dialects:
        install(each)
    meanings.update(definitions.meanings)
