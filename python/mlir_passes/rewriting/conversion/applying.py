"""Applying the user's patterns, to the program and to what they build."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from ...engine.guard import check_links
from ...host.changing.links import address
from ...ir.queries import producer
from ...ir.walk import find, matches
from ...model.errors import listing
from ...model.ir import Operation
from ..pattern import Pattern
from ..rewriter import Rewriter
from .attributes import Attributes
from .plain import PlainCases
from .returned import Group, check_types, groups_of
from .types import Unconvertible
from .values import Values, arguments_of

MAX_DEPTH = 1000


class _Origin(NamedTuple):
    """The patterns that an operation came of, and how many applications deep it is."""

    patterns: tuple[Pattern, ...] = ()
    depth: int = 0

    def then(self, pattern: Pattern) -> _Origin:
        is_known = pattern in self.patterns
        return _Origin(self.patterns if is_known else (*self.patterns, pattern), self.depth + 1)


class Applying:
    """Visits each operation once, in IR order. What a pattern builds comes next."""

    def __init__(
        self,
        rewriter: Rewriter,
        values: Values,
        attributes: Attributes,
        roots: Sequence[str],
        illegal: Sequence[str],
    ) -> None:
        self._guard = values.guard
        self._values = values
        self._attributes = attributes
        self._rewriter = rewriter
        self._plain = PlainCases(rewriter, values)
        self._roots = roots
        self._illegal = illegal
        self._retypes_constants = not matches("arith.constant", [*self._roots, *illegal])
        self._by_name: dict[str, tuple[list[Pattern], bool]] = {}
        self._pending: list[tuple[Operation, int, _Origin]] = []
        self._seen: set[int] = set()

    def run(self, root: Operation) -> None:
        """Afterwards `values` knows what replaces what, and which new operations are finished."""
        self._push(find(root, *self._roots), _Origin())
        while self._pending:
            op, at, origin = self._pending.pop()
            if at in self._values.finished or not self._guard.links.is_under(op, root):
                continue
            for pattern in self._candidates(op.name, origin):
                try:
                    if pattern.accepts(op) and self._apply(pattern, op, origin):
                        break
                except Unconvertible as error:
                    self._values.refuse(op, error)
                    break
                except BaseException as error:
                    self._rewriter.blame(error, pattern, op)
                    raise

    def _push(self, ops: Sequence[Operation], origin: _Origin) -> None:
        for op in reversed(ops):
            if (at := address(op)) not in self._seen:
                self._seen.add(at)
                self._pending.append((op, at, origin))

    def _rules(self, name: str) -> tuple[list[Pattern], bool]:
        """The patterns that are rooted at an operation, and whether it is illegal."""
        if name not in self._by_name:
            self._by_name[name] = self._rewriter.patterns_of(name), matches(name, self._illegal)
        return self._by_name[name]

    def _candidates(self, name: str, origin: _Origin) -> list[Pattern]:
        """A pattern gets what came of its own work only if that could not stay."""
        patterns, is_illegal = self._rules(name)
        if not patterns or not origin.patterns:
            return patterns
        others = [pattern for pattern in patterns if pattern not in origin.patterns]
        return others + [p for p in patterns if p not in others] if is_illegal else others

    def _apply(self, pattern: Pattern, op: Operation, origin: _Origin) -> bool:
        guard, values, ir = self._guard, self._values, self._guard.ir
        if origin.depth >= MAX_DEPTH:
            names = listing([repr(each.name) for each in origin.patterns])
            raise RecursionError(
                f"the patterns {names} keep building illegal operations: {op.name} is the "
                f"product of {MAX_DEPTH} applications in a row"
            )
        if guard.detached and len(guard.links.roots(op)) > 1:
            check_links(guard)  # An earlier pattern has detached what it uses.
        rewriter, outline = self._rewriter, None if origin.depth else guard.links.outline(op)
        operands: list[Any] = list(map(values.known.get, outline[1])) if outline else [None]
        if None in operands:
            operands = list(map(self._operand, op.operands))
        old_arguments = () if outline else set(map(address, arguments_of(op)))
        rewriter.clear()
        returned = rewriter.call(
            pattern.function, op, [v[0] if len(v) == 1 else v for v in operands]
        )
        if outline and self._plain.repeat(pattern, op, outline, returned):
            return True

        wanted = list(map(values.types_of, op.results))
        # A function or a global has its types in attributes, which a pattern gets unconverted.
        is_final = bool(wanted or operands)
        is_erased = rewriter.has_erased(op)
        if returned is None and not is_erased and rewriter.take_back():
            return False
        is_itself = isinstance(returned, (ir.OpView, ir.Operation)) and returned.operation == op
        built, groups = list(filter(guard.is_live, rewriter.built)), None
        if not (returned is None or is_erased or is_itself):
            groups = groups_of(guard.host, pattern.name, op, returned, wanted)
            if [tuple([value.type for value in group]) for group in groups] != wanted:
                # Going from converted values back to an old type is meant, and so is not undone.
                converted = set(map(address, values.flatten(filter(values.change, op.operands))))
                is_final = any(address(v) in converted for each in built for v in each.operands)
        self._adopt(
            built,
            origin.then(pattern),
            chain(*wanted, (value.type for group in operands for value in group)),
            old_arguments,
            is_final=is_final,
        )
        if groups is not None:
            check_types(values, pattern.name, op, groups, wanted)
            values.replace(op, map(values.flatten, groups))
            if outline:
                self._plain.learn()
        return True

    def _operand(self, value: Any) -> Group:
        """A constant is converted at once, so that a pattern can read its new value too."""
        values = self._values
        if self._retypes_constants and not values.is_known(value):
            new = values.change(value)
            if new and len(new) == 1 and (view := producer(value, "arith.constant")):
                with suppress(Unconvertible):  # Retyping says so, at the constant.
                    self._replace_constant(view.operation, new[0])
        return values.converted(value)

    def _replace_constant(self, op: Operation, type: Any) -> None:
        values, attribute = self._values, self._attributes.changes(op)["value"]
        copy = op.clone(ip=values.ir.InsertionPoint(op)).operation
        copy.attributes["value"] = attribute
        copy.result.set_type(type)
        values.keep([copy.result])
        values.finish(copy)
        values.replace(op, [[copy.result]])

    def _adopt(
        self,
        built: list[Operation],
        origin: _Origin,
        new_types: Iterable[Any],
        old_arguments: Container[int],
        *,
        is_final: bool,
    ) -> None:
        """Decides whether what a pattern built is converted further.

        What is made of converted values alone is left as it is, so a pattern for `bf16` can compute
        in `f32`. Otherwise it is treated like the program, but for its values of the new types.
        """
        values = self._values
        defined, inside = [], []
        for op in built:
            defined += op.results
            if len(op.regions):
                defined += [a for a in arguments_of(op) if address(a) not in old_arguments]
                inside += find(op, "*")
        own = set(map(address, built))
        taken = [op for op in inside if address(op) not in own]
        changing = {address(value): value for value in defined if values.change(value) is not None}
        if is_final and not taken and all(self._is_closed(op, changing, origin) for op in built):
            values.keep(changing.values())
            for op in built:
                if not self._candidates(op.name, origin) and not self._rules(op.name)[1]:
                    values.finish(op)
        elif changing:
            kept = set(new_types)
            values.keep(value for value in changing.values() if value.type in kept)
        if more := [op for op in built + taken if self._candidates(op.name, origin)]:
            self._push(more, origin)

    def _is_closed(self, op: Operation, changing: Container[int], origin: _Origin) -> bool:
        """Whether a new operation uses no old value, and has no old type for another pattern."""
        old = [address(value) for value in op.operands if self._values.change(value) is not None]
        has_old = old or any(address(value) in changing for value in op.results)
        if has_old and self._candidates(op.name, origin):
            return False
        return all(each in changing for each in old)
