"""The search for a lowering, as it runs in the other process.

It goes depth first. A move is the known order, or a candidate that lessens the operations that the
known order is stuck on. It tells the caller of each move before and after, so that it can be
started again, without that move, after a crash or a hang.
"""

from __future__ import annotations

import os
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..engine.planning.checks import has_dialect
from ..host import host_of
from ..host.known import new_context
from ..ir.symbols import is_public, symbol_of
from ..ir.walk import find
from ..model.pipeline import Pipeline
from ..model.steps.nesting import MODULE
from ..trials.isolation import Emit
from ..trials.trial import Rules
from .candidates import candidates
from .faults.names import original_name
from .goal import Goal, dialect_of
from .leftovers import culprits, shortfall
from .recipes import recipes_for
from .refusal import is_final
from .route import Attempt, follow, foreign, has_passes, run_keeping_changes

KNOWN_ORDER = "the known order"
_DEAD_ENDS = 4
"""The search gives up after so many. More seldom finds anything, and each costs every candidate."""
_DEPTH = 24
_FRAMEWORKS = frozenset({"stablehlo", "chlo", "torch"})

Moves = tuple[str, ...]


class Trying(NamedTuple):
    """Emitted before each step of the last of `moves`."""

    moves: Moves
    step: str


class Useless(NamedTuple):
    """Emitted if the last of `moves` led nowhere."""

    moves: Moves


class Failed(NamedTuple):
    """Emitted if a recipe or a user's pass failed. Most of the host's passes are expected to."""

    step: str
    reason: str
    progress: int
    """How far into its move that was."""


class Job(NamedTuple):
    """One start of the search."""

    seconds: float
    useless: frozenset[Moves]
    dropped: frozenset[str]
    """Candidates that crashed or hung."""


class _Node(NamedTuple):
    op: Any
    moves: Moves
    steps: Pipeline
    left: Counter[str]


@dataclass
class Search:
    """The task of the other process. It returns a `Pipeline`, or `None`."""

    goal: Goal
    own: Sequence[str]
    native: Sequence[str]
    rules: Rules
    scratch: str

    def __call__(self, op: Any, job: Job, emit: Emit) -> Pipeline | None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, job.seconds)
        os.environ["TMPDIR"] = self.scratch
        root = _Node(op, (), Pipeline(anchor=MODULE), self.goal.left_in(op))
        return self.rules.call(_Walk(self, job, emit, root).result)


def _public_functions(op: Any, *names: str) -> set[str]:
    return {original_name(each) for each in find(op, *names) if symbol_of(each) and is_public(each)}


def _reason(error: BaseException) -> str:
    first = next(iter(getattr(error, "error_diagnostics", ())), f"{type(error).__name__}: {error}")
    return str(first).partition("\n")[0]


@dataclass
class _Walk:
    search: Search
    job: Job
    emit: Emit
    root: _Node
    seen: set[Any] = field(default_factory=set)
    stuck_at: dict[Moves, set[str]] = field(default_factory=dict)
    """For a node, the locations of what the known order did not lower from there."""
    dead_ends: int = 0

    def result(self) -> Pipeline | None:
        found = self._descend(self.root)
        if found is None:
            return None
        # An early move may have helped a little where a later one does it all.
        for move in found.moves:
            fewer = tuple(each for each in found.moves if each != move)
            if move != KNOWN_ORDER and set(fewer) - {KNOWN_ORDER}:
                found = self._replay(fewer) or found
        return found.steps

    def _replay(self, moves: Moves) -> _Node | None:
        node: _Node | None = self.root
        for move in moves:
            node = node and self._move(node, move)
        return node if node and self._has_arrived(node) else None

    def _has_arrived(self, node: _Node) -> bool:
        """Removing the program is no way to lower it."""
        if node.left:
            return False
        wanted = _public_functions(self.root.op, "func.func")
        return wanted <= _public_functions(
            node.op, *(f"{d}.func*" for d in self.search.goal.dialects)
        )

    def _descend(self, node: _Node) -> _Node | None:
        if not node.left:
            return node if self._has_arrived(node) else None
        for child in self._children(node) if len(node.moves) < _DEPTH else ():
            key = frozenset(child.left.items()), child.moves[-1] == KNOWN_ORDER
            if child.left and key in self.seen:
                continue
            self.seen.add(key)
            if found := self._descend(child):
                return found
            if self.dead_ends >= _DEAD_ENDS:
                return None
        self.dead_ends += 1
        return None

    def _children(self, node: _Node) -> Iterator[_Node]:
        strangers = foreign(node.left)
        stuck = strangers or node.left
        may_follow = node.moves[-1:] != (KNOWN_ORDER,)
        if may_follow and not strangers:
            if child := self._move(node, KNOWN_ORDER):
                yield child
            # Only the operations that it was stuck on are worth another way.
            places = self.stuck_at.get(node.moves, ())
            suspects = {each.name for each in find(node.op, "*") if str(each.location) in places}
            stuck = Counter({name: stuck[name] for name in suspects if name in stuck}) or stuck
        search, dialects = self.search, set(map(dialect_of, stuck))
        host, native = host_of(node.op), search.native
        if not any(map(self._is_the_hosts, dialects)):
            native = [name for name in native if any(each in name for each in dialects)]
        recipes = recipes_for(node.op, dialects, search.goal)
        if strangers and dialects <= _FRAMEWORKS and any(has_passes(host, r) for r in recipes):
            native = []  # They are in the recipe, and without the rest of it may be wrong.
        for text in (*recipes, *candidates(dialects, search.goal, search.own, native)):
            if child := self._move(node, text):
                if any(child.left[name] < count for name, count in stuck.items()):
                    yield child
                else:
                    self.emit(Useless(child.moves))
        if may_follow and strangers and (child := self._move(node, KNOWN_ORDER)):
            yield child

    def _is_the_hosts(self, dialect: str) -> bool:
        """If not, no native pass knows it, unless the vendor of a pass names it."""
        return has_dialect(self._plain_context, f"{dialect}.any")

    @cached_property
    def _plain_context(self) -> Any:
        context = new_context(host_of(self.root.op))
        context.load_all_available_dialects()
        return context

    def _move(self, node: _Node, move: str) -> _Node | None:
        """Where `move` leads, unless it fails or changes nothing."""
        moves, goal = (*node.moves, move), self.search.goal
        if moves in self.job.useless or move in self.job.dropped:
            return None
        op = host_of(node.op).clone(node.op)
        attempt = self._attempt(op, moves)
        if attempt is not None:
            if attempt.error is not None and is_final(attempt.error):
                raise attempt.error
            steps = node.steps + attempt.steps
            if move == KNOWN_ORDER:
                stuck = culprits(op, goal, attempt.error)
                self.stuck_at[node.moves] = {str(each.location) for each in stuck}
            self.emit(shortfall(op, goal, steps, attempt.error, routed=move == KNOWN_ORDER))
            if attempt.error is None and len(attempt.steps):
                return _Node(op, moves, steps, goal.left_in(op))
        self.emit(Useless(moves))
        return None

    def _attempt(self, op: Any, moves: Moves) -> Attempt | None:
        started: list[str] = []

        def on_step(name: str) -> None:
            started.append(name)
            self.emit(Trying(moves, name))

        if moves[-1] == KNOWN_ORDER:
            return follow(op, self.search.goal, on_step)
        host, text, home = host_of(op), moves[-1], os.getcwd()
        on_step(text)
        try:
            if not has_passes(host, text):
                return None
            if text in self.search.native:
                os.chdir(self.search.scratch)  # Some write files.
                anchor = host.restriction(text)
                text = text if anchor in (None, MODULE) else f"{anchor}({text})"
            attempt = run_keeping_changes(op, Pipeline(text, anchor=MODULE), on_step)
            if attempt.error:
                raise attempt.error
            return attempt
        except (Exception, SystemExit) as error:  # A user's pass may raise anything.
            if is_final(error):
                raise
            if moves[-1] not in self.search.native:
                self.emit(Failed(started[-1], _reason(error), len(started)))
            return None
        finally:
            os.chdir(home)
