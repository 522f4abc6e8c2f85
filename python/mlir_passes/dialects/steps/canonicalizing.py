"""The patterns of `canonicalize`: each class's own, and those that follow from its traits."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from ...host import host_of
from ...ir.defined.records import DialectDefinition, OperationDefinition
from ...ir.defined.traits import Commutative
from ...ir.queries import CONSTANT_NAME
from ...ir.structure import listed
from ...model.ir import Operation
from ...rewriting.greedy.driver import apply_patterns
from ...rewriting.pattern import Pattern, pattern
from .merging import PURE_DIALECT, gather_constants


class Canonicalizer:
    """What `canonicalize` does in Python. It is the body of a pass.

    In the options `enable-patterns` and `disable-patterns`, a pattern goes by its operation's name.
    """

    def __init__(
        self,
        dialects: Mapping[str, DialectDefinition],
        present: Collection[str],
        options: Mapping[str, str],
    ) -> None:
        self._enabled, self._disabled = (
            set(filter(None, options.get(f"{which}-patterns", "").split(",")))
            for which in ("enable", "disable")
        )
        self._dialects = dialects
        self._known = {n: op for each in dialects.values() for n, op in each.operations.items()}
        self._constants = [n for n in {*present, *self._known, "arith.constant"} if self._is_one(n)]
        self._patterns = [each for op in self._known.values() for each in self._patterns_of(op)]
        self.has_changed = False

    def __call__(self, root: Operation) -> None:
        pure = [name for name, each in self._known.items() if each.is_pure]
        pure.append(f"{PURE_DIALECT}*")
        backend = host_of(root).backend
        self.has_changed |= apply_patterns(root, self._patterns, pure=pure)
        # Patterns may compare values, so they get another turn once equal constants are one.
        while backend.find(root, self._constants) and gather_constants(
            root, self._known, self._is_one
        ):
            self.has_changed = True
            if not apply_patterns(root, self._patterns, pure=pure):
                break

    def _is_one(self, name: str) -> bool:
        """Whether operations of this name are constants."""
        if name in self._known:
            return self._known[name].is_constant
        return bool(CONSTANT_NAME.search(name))

    def _patterns_of(self, definition: OperationDefinition) -> list[Pattern]:
        view, patterns = definition.view, []
        is_enabled = not self._enabled or definition.name in self._enabled
        if hasattr(view, "canonicalize") and is_enabled and definition.name not in self._disabled:
            patterns.append(pattern(definition.name)(view.canonicalize))
        dialect = self._dialects[definition.name.partition(".")[0]].view
        folds = hasattr(view, "evaluate") and hasattr(dialect, "materialize_constant")
        folds = folds and definition.is_pure and not definition.regions
        if folds or Commutative in definition.traits:
            function = partial(self._on_constants, definition, dialect if folds else None)
            function.__name__ = f"{view.__name__}.evaluate"  # type: ignore[attr-defined]
            patterns += [
                pattern(definition.name, operands=[name], benefit=2)(function)
                for name in self._constants
            ]
        return patterns

    def _on_constants(self, definition: OperationDefinition, dialect: Any, view: Any) -> Any:
        """Folds an operation whose first operand is a constant, or else moves that to the right."""
        op = view.operation
        operands = listed(op.operands)
        sources = [getattr(each.owner, "operation", None) for each in operands]
        is_constant = [source is not None and self._is_one(source.name) for source in sources]
        if all(is_constant):
            from .folding import fold

            return fold(view, definition, dialect) if dialect and len(op.results) else None
        if Commutative not in definition.traits:
            return None
        for position, old in enumerate(sorted(range(len(operands)), key=is_constant.__getitem__)):
            op.operands[position] = operands[old]
        return view
