"""Applying the user's patterns, to the program and to what they build."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...engine.guard import position
from ...engine.walk import find, matches
from ...host import Host
from ...host.changing.links import address
from ...model.errors import add_note, listing, quoted
from ..pattern import Pattern
from ..queries import producer
from ..replace import as_values, take_back
from .attributes import Attributes
from .types import Unconvertible, shown
from .values import Values, arguments_of, listed

MAX_DEPTH = 1000


class _Origin(NamedTuple):
    """The patterns that an operation came of, and how many applications deep it is."""

    patterns: tuple[Pattern, ...] = ()
    depth: int = 0


class Applying:
    """Visits each operation once, in IR order. What a pattern builds comes next."""

    def __init__(
        self,
        host: Host,
        values: Values,
        attributes: Attributes,
        patterns: Sequence[Pattern],
        illegal: Sequence[str],
    ) -> None:
        self._host = host
        self._values = values
        self._attributes = attributes
        self._patterns = sorted(patterns, key=lambda pattern: -pattern.benefit)
        self._roots = [root for pattern in patterns for root in pattern.roots]
        self._illegal = illegal
        self._by_name: dict[str, tuple[list[Pattern], bool]] = {}
        self._pending: list[tuple[Any, _Origin]] = []
        self._seen: set[int] = set()

    def run(self, root: Any) -> None:
        """Afterwards `values` knows what replaces what, and which new operations are finished."""
        values = self._values
        self._push(find(root, *self._roots), _Origin())
        while self._pending:
            op, origin = self._pending.pop()
            if values.is_finished(op) or values.guard.is_erased(op):
                continue
            for pattern in self._candidates(op.name, origin):
                try:
                    if pattern.accepts(op) and self._apply(pattern, op, origin):
                        break
                except Unconvertible:  # Retyping meets the same type, and says where.
                    break
                except BaseException as error:
                    add_note(error, f"in pattern {pattern.name!r}, on {op.name}{position(op)}")
                    raise

    def _push(self, ops: Sequence[Any], origin: _Origin) -> None:
        self._pending += [(op, origin) for op in reversed(ops) if address(op) not in self._seen]
        self._seen.update(map(address, ops))

    def _candidates(self, name: str, origin: _Origin) -> list[Pattern]:
        """A pattern gets what came of its own work only if that could not stay."""
        if name not in self._by_name:
            patterns = [pattern for pattern in self._patterns if matches(name, pattern.roots)]
            self._by_name[name] = patterns, matches(name, self._illegal)
        patterns, is_illegal = self._by_name[name]
        if not patterns or not origin.patterns:
            return patterns
        others = [pattern for pattern in patterns if pattern not in origin.patterns]
        return others + [p for p in patterns if p not in others] if is_illegal else others

    def _apply(self, pattern: Pattern, op: Any, origin: _Origin) -> bool:
        values, ir = self._values, self._host.ir
        if origin.depth >= MAX_DEPTH:
            names = listing([repr(each.name) for each in origin.patterns])
            raise RecursionError(
                f"the patterns {names} keep building illegal operations: {op.name} is the "
                f"product of {MAX_DEPTH} applications in a row"
            )
        operands = [self._operand(value) for value in listed(op.operands)]
        wanted = [values.types_of(result) for result in listed(op.results)]
        old_arguments = set(arguments_of(op))
        with values.guard.watch() as changes, ir.InsertionPoint(op), op.location:
            returned = pattern.function(op.opview, [v[0] if len(v) == 1 else v for v in operands])
        is_erased = bool(changes.displaced) and values.guard.is_erased(op)
        if returned is None and not is_erased and take_back(values.guard, changes):
            return False
        built = list(filter(values.guard.is_live, changes.built))
        if isinstance(returned, bool):
            raise TypeError(
                f"pattern {pattern.name!r} returned {returned}; return the converted results, "
                "or None if it does not apply"
            )
        is_itself = returned is None or (
            isinstance(returned, ir.OpView | ir.Operation) and returned.operation == op
        )
        groups = None if is_erased or is_itself else self._grouped(pattern, op, returned, wanted)

        new_types = {type for types in wanted for type in types}
        new_types.update(value.type for group in operands for value in group)
        is_final = groups is None or [tuple(v.type for v in group) for group in groups] == wanted
        patterns = origin.patterns if pattern in origin.patterns else (*origin.patterns, pattern)
        inner = _Origin(patterns, origin.depth + 1)
        self._adopt(built, inner, new_types, old_arguments, is_final=is_final)
        if groups is not None:
            self._replace(pattern, op, groups, wanted)
        return True

    def _operand(self, value: Any) -> tuple[Any, ...]:
        """A constant is converted at once, so that a pattern can read its new value too."""
        values = self._values
        new = values.change(value)
        if new is not None and len(new) == 1 and not values.has_new(value):
            view = producer(value, "arith.constant")
            if view is not None and not matches("arith.constant", [*self._roots, *self._illegal]):
                try:
                    attributes = self._attributes.changes(view.operation)
                except Unconvertible:
                    return values.converted(value)
                copy = view.operation.clone(ip=values.ir.InsertionPoint(view)).operation
                copy.attributes["value"] = attributes["value"]
                copy.result.set_type(new[0])
                values.final.add(copy.result)
                values.finish(copy)
                values.replace(view.operation, [copy.result])
        return values.converted(value)

    def _grouped(
        self, pattern: Pattern, op: Any, returned: Any, wanted: Sequence[Sequence[Any]]
    ) -> list[list[Any]]:
        """The returned values for each result. They may come flat, or as one item for each."""
        items = returned if isinstance(returned, list | tuple) else [returned]
        try:
            groups = [as_values(self._host, item) for item in items]
        except TypeError as error:
            raise TypeError(
                f"pattern {pattern.name!r} returned {quoted(returned)}: {error}"
            ) from None
        flat = [value for group in groups for value in group]
        if len(wanted) == 1:
            return [flat]
        if len(groups) == len(wanted) and any(isinstance(item, list | tuple) for item in items):
            return groups
        if len(flat) == sum(map(len, wanted)) and (
            len(flat) != len(wanted) or [v.type for v in flat] != [r.type for r in op.results]
        ):
            rest = iter(flat)
            return [[next(rest) for _ in types] for types in wanted]
        if len(flat) == len(wanted):
            return [[value] for value in flat]
        raise TypeError(
            f"pattern {pattern.name!r} returned {len(flat)} value(s) for {op.name}, whose "
            f"{len(wanted)} result(s) become {shown(t for types in wanted for t in types)}"
        )

    def _adopt(
        self,
        built: list[Any],
        origin: _Origin,
        new_types: set[Any],
        old_arguments: set[Any],
        *,
        is_final: bool,
    ) -> None:
        """Decides whether what a pattern built is converted further.

        What is made of converted values alone is left as it is, so a pattern for `bf16` can compute
        in `f32`. Otherwise it is treated like the program, but for its values of the new types.
        """
        values, own = self._values, set(map(address, built))
        defined, inside = [], []
        for op in built:
            defined += listed(op.results)
            if len(op.regions):
                defined += [each for each in arguments_of(op) if each not in old_arguments]
                inside += find(op, "*")
        changing = {value for value in defined if values.change(value) is not None}
        is_final = is_final and own.issuperset(map(address, inside))
        for op in built:
            if not is_final:
                break
            old = [each for each in listed(op.operands) if values.change(each) is not None]
            is_final = changing.issuperset(old)
            if self._candidates(op.name, origin) and (old or changing.intersection(op.results)):
                is_final = False
        values.final.update(v for v in changing if is_final or v.type in new_types)
        if is_final:
            for op in built:
                if not self._candidates(op.name, origin) and not self._by_name[op.name][1]:
                    values.finish(op)
        ops = built + [op for op in inside if address(op) not in own]
        self._push([op for op in ops if self._candidates(op.name, origin)], origin)

    def _replace(
        self, pattern: Pattern, op: Any, groups: list[list[Any]], wanted: Sequence[Sequence[Any]]
    ) -> None:
        values = self._values
        for number, (group, types) in enumerate(zip(groups, wanted, strict=True)):
            result = op.results[number]
            if result in group:
                raise ValueError(
                    f"pattern {pattern.name!r} returned a result of {op.name} in its own place; "
                    "after changing it in place, return the operation"
                )
            if tuple(type for value in group for type in values.types_of(value)) != types:
                raise TypeError(
                    f"pattern {pattern.name!r} returned {shown(v.type for v in group)} for result "
                    f"{number} of {op.name}, where {result.type} becomes {shown(types)}"
                )
        values.replace(op, values.flatten(value for group in groups for value in group))
