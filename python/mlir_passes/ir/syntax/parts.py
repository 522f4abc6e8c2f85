"""An operation as pieces of text, and its generic form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..defined.records import OperationDefinition, Segments
from .scanner import (
    ARROW,
    CLOSE,
    COLON,
    COMMA,
    GAP,
    OPEN,
    OPEN_BRACE,
    VALUE,
    Scanner,
    literal,
)

Span = tuple[int, int]
Piece = str | Span
"""New text, or a region, which stays where it is in the old."""

_OPEN_ANGLE, _CLOSE_ANGLE = literal("<"), literal(">")
_EMPTY_REGION = re.compile(rf"\{{{GAP}\}}")


@dataclass(slots=True)
class Parts:
    """An operation's pieces, by the names of its fields."""

    text: str
    """The whole text, which the regions are spans of."""
    values: dict[str, Sequence[str]] = field(default_factory=dict)
    types: dict[str, Sequence[str]] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    regions: dict[str, Span] = field(default_factory=dict)
    guessed: list[str] = field(default_factory=list)
    """The attributes that took a `: type` which may have been the format's."""
    untyped: frozenset[str] = frozenset()
    """Those for which that guess has been wrong."""

    def has_blocks(self, region: str) -> bool:
        """Whether a region is there, and not empty."""
        return region in self.regions and not _EMPTY_REGION.match(
            self.text, self.regions[region][0]
        )


@dataclass(slots=True)
class Generic:
    """The generic form: `"name"(values) (regions) {attributes} : (types) -> types`."""

    values: Sequence[str]
    regions: Sequence[Piece]
    attributes: dict[str, str]
    operand_types: Sequence[str]
    result_types: Sequence[str]

    @classmethod
    def read(cls, scanner: Scanner) -> Generic:
        """Reads what follows the name. Properties count as attributes."""
        scanner.expect(OPEN, "'('")
        values = scanner.separated(scanner.value, VALUE)
        scanner.expect(CLOSE, "')'")
        attributes: dict[str, str] = {}
        regions: list[Piece] = []
        if not scanner.take(COLON):
            if scanner.take(_OPEN_ANGLE):
                attributes |= scanner.dictionary()
                scanner.expect(_CLOSE_ANGLE, "'>'")
            if scanner.take(OPEN):
                regions.append(scanner.region())
                while scanner.take(COMMA):
                    regions.append(scanner.region())
                scanner.expect(CLOSE, "')'")
            if scanner.sees(OPEN_BRACE):
                attributes |= scanner.dictionary()
            scanner.expect(COLON, "':'")
        operand_types = scanner.types_in_parentheses()
        scanner.expect(ARROW, "'->'")
        return cls(values, regions, attributes, operand_types, scanner.result_types())

    def write(self, name: str) -> list[Piece]:
        """The operation from its name on."""
        head = f'"{name}"({", ".join(self.values)})'
        tail = f" {dictionary(self.attributes)}" if self.attributes else ""
        tail += f" : {function_type(self.operand_types, self.result_types)}"
        if not self.regions:
            return [head + tail]
        separated = [piece for region in self.regions for piece in (", ", region)]
        return [f"{head} (", *separated[1:], f"){tail}"]

    @classmethod
    def of(cls, parts: Parts, definition: OperationDefinition) -> Generic:
        """From the parts of an operation, which have all their types."""
        operands, results, types = definition.operands, definition.results, parts.types
        for segments in (operands, results):
            if segments.sizes_name:
                sizes = ", ".join(str(len(types[each.name])) for each in segments.fields)
                parts.attributes[segments.sizes_name] = f"array<i32: {sizes}>"
        regions: list[Piece] = [parts.regions.get(each.name, "{}") for each in definition.regions]
        return cls(
            [value for each in operands.fields for value in parts.values.get(each.name, ())],
            regions + ["{}"] * (definition.region_count - len(regions)),
            parts.attributes,
            [type for each in operands.fields for type in types[each.name]],
            [type for each in results.fields for type in types[each.name]],
        )

    def without_spare_region(self, text: str, definition: OperationDefinition) -> None:
        """Drops the empty region that is only there for MLIR's sake."""
        if len(self.regions) == definition.region_count > len(definition.regions):
            spare = self.regions[-1]
            if isinstance(spare, str) or _EMPTY_REGION.match(text, spare[0]):
                self.regions = self.regions[:-1]

    def parts(self, text: str, definition: OperationDefinition) -> Parts:
        """Raises `ValueError` if the operation does not have the fields of its definition."""
        operands, results, attributes = definition.operands, definition.results, {**self.attributes}
        sizes = _take_sizes(operands, attributes)
        types = operands.split(self.operand_types, sizes)
        types |= results.split(self.result_types, _take_sizes(results, attributes))
        pairs = zip(definition.regions, self.regions, strict=True)
        regions = {each.name: span for each, span in pairs if not isinstance(span, str)}
        return Parts(text, operands.split(self.values, sizes), types, attributes, regions)


def _take_sizes(segments: Segments, attributes: dict[str, str]) -> list[int] | None:
    if segments.sizes_name not in attributes:
        return None
    listed = attributes.pop(segments.sizes_name).removeprefix("array<i32:").removesuffix(">")
    return [int(size) for size in listed.split(",")]


def dictionary(attributes: Mapping[str, str]) -> str:
    """`{a = 1, b}`."""
    entries = (key if value == "unit" else f"{key} = {value}" for key, value in attributes.items())
    return f"{{{', '.join(entries)}}}"


def function_type(inputs: Sequence[str], results: Sequence[str]) -> str:
    """`(i32, i32) -> i32`."""
    is_bare = len(results) == 1 and not results[0].startswith("(")
    return f"({', '.join(inputs)}) -> " + (results[0] if is_bare else f"({', '.join(results)})")
