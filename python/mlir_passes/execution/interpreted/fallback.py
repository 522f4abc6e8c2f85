"""Lowering what has no meaning, and no further than until it has one."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ...engine.planning.checks import has_dialect
from ...engine.run import run_pipeline
from ...host import host_of
from ...host.discovery import load_host
from ...ir.structure import top_level
from ...ir.walk import find, matches, op_counts
from ...lowering.candidates import users_passes
from ...lowering.finding import SECONDS, look_for
from ...lowering.gaps.sparse import has_sparse_tensors
from ...lowering.goal import Goal, dialect_of
from ...lowering.order import STAGES, in_stages
from ...lowering.recipes import apply_recipes
from ...lowering.route import KNOWN_DIALECTS, Attempt, follow, has_passes, run_keeping_changes
from ...model.errors import Error
from ...model.ir import IR
from ...model.pipeline import Pipeline
from ...model.steps.nesting import MODULE
from ...trials.isolation import Isolation
from .errors import Uninterpretable
from .whole_arrays import ROOTS, sort_and_scatter_whole_arrays

Translate = Callable[[IR], list[Uninterpretable]]

_NEEDS_LINALG = "stablehlo-legalize-to-linalg"
_CHLO = "func.func(chlo-legalize-to-stablehlo)"
_TARGET = Goal.of("linalg")
_BUFFERS = Goal(("memref",), Goal.of("affine").dialects | {"affine", "linalg"})


def lower_until(
    module: IR, refusals: list[Uninterpretable], translate: Translate
) -> tuple[IR, Pipeline]:
    """The first lowering of a module that `translate` accepts, and the passes that made it."""
    lowering = _Lowering(module, refusals, translate)
    try:
        lowering.run()
    except Uninterpretable:
        raise
    except Error as error:
        first = lowering.refusals[0]
        raise Uninterpretable(f"{first}\nNor can it be lowered: {error}", first.operation) from None
    return lowering.module, lowering.steps


def _silently(name: str) -> None:
    pass


def _succeeded(lowered: IR, attempt: Attempt) -> tuple[IR, Pipeline]:
    if attempt.error is not None:
        raise attempt.error
    return lowered, attempt.steps


def _load_linalg(module: IR) -> None:
    """Our passes write `linalg` as text. A host may load it only for a pass that needs it."""
    host, root = host_of(module), module.operation
    if not has_dialect(root.context, "linalg.generic") and has_passes(host, _NEEDS_LINALG):
        run_pipeline(host.ir.Module.create(root.location), _NEEDS_LINALG, private=True)


class _Lowering:
    def __init__(self, module: IR, refusals: list[Uninterpretable], translate: Translate) -> None:
        self.module, self.refusals, self._translate = module, refusals, translate
        self.steps = Pipeline(anchor=MODULE)

    def run(self) -> None:
        for lowered, steps in self._moves():
            if len(steps):
                self.module, self.steps = lowered, self.steps + steps
                self.refusals = self._translate(lowered)
                if not self.refusals:
                    return
        raise self.refusals.pop(0)

    @property
    def _refused(self) -> set[str]:
        return {refusal.operation for refusal in self.refusals if refusal.operation}

    def _moves(self) -> Iterator[tuple[IR, Pipeline]]:
        """From the best known to a search. Each is made only if the one before was not enough."""
        yield from self._known_moves()
        strangers = [name for name in self._refused if dialect_of(name) not in KNOWN_DIALECTS]
        if strangers and (users_passes() or self._host_may_lower(strangers)):
            yield self._search(set(map(dialect_of, strangers)))
            yield from self._known_moves()
        if has_sparse_tensors(self.module) or "tm_tensor" in map(dialect_of, self._refused):
            # These are lowered only together with bufferization.
            copy = host_of(self.module).clone(self.module)
            yield _succeeded(copy, follow(copy, _BUFFERS, _silently))

    def _host_may_lower(self, names: list[str]) -> bool:
        """Its passes know no unregistered operation, and make no function of hardware."""
        is_known = all(map(self.module.operation.context.is_registered_operation, names))
        return is_known and not top_level(self.module, "hw.module")

    def _known_moves(self) -> Iterator[tuple[IR, Pipeline]]:
        if set(map(dialect_of, self._refused)) - KNOWN_DIALECTS:
            host = load_host(host_of(self.module).package)  # That registers the vendor's passes.
            _load_linalg(self.module)
            if find(self.module, *ROOTS):
                first = [_CHLO] if has_passes(host, _CHLO) else []
                yield self._after(Pipeline([*first, sort_and_scatter_whole_arrays], anchor=MODULE))
            yield _succeeded(*apply_recipes(self.module, _TARGET, _silently))
        host = host_of(self.module)
        if "tosa" in map(dialect_of, self._refused):
            rows = [row for row in STAGES["tosa"] if has_passes(host, row.text)]
            yield self._after(in_stages({"tosa": rows}))
        for row in STAGES["tensors"]:
            roots = row.needed_by.split() if isinstance(row.needed_by, str) else []
            if any(matches(name, roots) for name in self._refused) and has_passes(host, row.text):
                yield self._after(in_stages({"tensors": [row]}))

    def _after(self, pipeline: Pipeline) -> tuple[IR, Pipeline]:
        copy = host_of(self.module).clone(self.module)
        return _succeeded(copy, run_keeping_changes(copy, pipeline, _silently))

    def _search(self, stuck: set[str]) -> tuple[IR, Pipeline]:
        present = map(dialect_of, op_counts(self.module))
        allowed = {*_TARGET.dialects, "builtin", *present} - stuck
        goal = Goal(_TARGET.asked, frozenset(allowed))
        return self._after(look_for(self.module, goal, Isolation(SECONDS)).pipeline)
