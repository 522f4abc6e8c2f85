"""What the guard knows during one run of one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from ...host import Host
from ...host.changing.keeping import Remains
from ...host.changing.links import Use, address, enclosing, is_among, links_of
from ...host.changing.mutators import call_with_guard
from .graveyard import Graveyard
from .loops import Cursor
from .loose import Loose
from .symbols import Table
from .wording import calling_line, located


@dataclass
class Changes:
    """What the host's methods did while someone watched. Each list holds `ir.Operation`s."""

    built: list[Any] = field(default_factory=list)
    """Created or cloned, wherever that was."""
    rewired: list[Any] = field(default_factory=list)
    """Given another operand, by replacing the uses of a value."""
    displaced: list[Any] = field(default_factory=list)
    """Erased, detached or moved, or robbed of a block."""
    released: list[Any] = field(default_factory=list)
    """Relieved of a user, which was erased."""
    shortened: list[Any] = field(default_factory=list)
    """Robbed of the last operation of a block."""

    @property
    def any(self) -> bool:
        """Whether anything was seen to happen."""
        return bool(self.built or self.rewired or self.displaced)


class Guard:
    """Keeps the IR of one context sound while one thread runs a pass on `root`.

    Whatever leaves the IR is kept: an erased operation in the graveyard, and one that a handle owns
    among the loose. So every handle stays readable, and a mistake can be refused when it is made,
    or be undone and reported at the end. Its own calls of the host are made with the hooks off.
    """

    def __init__(self, host: Host, root: Any, name: str) -> None:
        self.host = host
        self.ir = host.ir
        self.links = links_of(host)
        self.root = root
        self.context = root.context
        self.name = name
        self.visitor: Any = None
        """Its `op` is the operation under `root` that a nested pass is on."""
        self.changes: Changes | None = None
        self.cursors: list[Cursor] = []
        self.loose: dict[int, Loose] = {}
        self.tables: dict[int, Table] = {}
        self.has_displaced = False
        """Whether any operation has left its place."""
        self.is_tangled = False
        """Whether `root` may have links that the graveyard and the loose do not show."""
        self.opened: Graveyard | None = None
        """The graveyard, once there is one."""
        self.remains = Remains()
        self._home = 0

    @property
    def home(self) -> int:
        """The address of the outermost operation around `root`."""
        self._home = self._home or self.links.homes(self.root)[0]
        return self._home

    @property
    def running(self) -> Any:
        """The operation that the pass is on."""
        return (self.visitor and self.visitor.op) or self.root

    @property
    def graveyard(self) -> Graveyard:
        """Made when it is first needed."""
        self.opened = self.opened or Graveyard(self.host, self.context)
        return self.opened

    def error(self, what: str, advice: str) -> RuntimeError:
        """An error that names the pass."""
        return RuntimeError(f"pass {self.name!r} {what}; {advice}")

    def is_erased(self, handle: Any) -> bool:
        """Whether an operation, a value or a block, or anything around it, was erased."""
        graveyard = self.opened
        return graveyard is not None and self.links.homes(handle)[0] == graveyard.address

    def is_live(self, handle: Any) -> bool:
        """Whether it is in the same IR as `root`."""
        return self.links.homes(handle)[0] == self.home

    def is_dropped(self, home: int) -> bool:
        """Whether this outermost operation is one that only the guard keeps."""
        if (loose := self.loose.get(home)) is None:
            return False
        if self.remains.handles:
            self.remains.handles.pop(id(loose.owner), None)
        return loose.is_dropped

    def is_used_in(self, op: Any, home: int) -> bool:
        """Whether a result of `op` is used in the IR under this outermost operation."""
        uses = (use for result in op.results for use in result.uses)
        return any(self.links.homes(use.owner)[0] == home for use in uses)

    def is_knotted(self, op: Any) -> bool:
        """Whether freeing `op` by itself may meet a use: of its results, or between its regions."""
        users = (use.owner.operation for result in op.results for use in result.uses)
        return len(op.regions) > 1 or any(op in enclosing(user) for user in users)

    def hold(self, owner: Any, how: Literal["built", "detached", "module"]) -> None:
        """Keeps a module or a detached operation alive."""
        self.loose[address(owner.operation)] = Loose(owner, how, calling_line(self.host.package))

    def owning_handle(self, op: Any) -> Any:
        """The handle that owns `op` if that is in no block, and otherwise `None`."""
        if self.links.block_of(op):
            return None
        if address(op) not in self.loose:
            try:
                op.parent  # noqa: B018
            except ValueError:  # It was detached before the pass began.
                self.hold(op, "detached")
        loose = self.loose.get(address(op))
        if loose is None or loose.how == "module":
            raise self.error(
                f"cannot erase or move {located(op)}, which an ir.Module or another handle owns",
                "use its contents, or a clone",
            )
        return loose.owner

    def check_movable(self, op: Any, *, within_ir: bool = False) -> None:
        """Refuses to take away what the pass runs on. A nested one is found out after a move."""
        running = self.root if within_ir else self.running
        if op == self.root or (len(op.regions) and op in enclosing(running)):
            raise self.error(
                f"erased or moved the operation that it runs on, or one around it: {located(op)}",
                "to do that, run the pass on the parent operation",
            )

    def note(self, handle: Any) -> None:
        """Notes a value, a block or an operation that is getting a new link."""
        for home in self.links.homes(handle):
            if home != self.home and home not in self.loose:
                self.is_tangled = True

    def leaving(self, op: Any) -> None:
        """`op` is about to leave its place."""
        self.has_displaced = True
        for cursor in self.cursors:
            cursor.look_ahead()
            cursor.leaving(op)
        if self.changes:
            self.changes.displaced.append(op)
            if self.links.block_of(op) and self.links.following(op) is None:
                self.changes.shortened.append(op.parent)

    def erase(self, *ops: Any) -> None:
        """Buries operations, which may use each other. If anything else does, nothing changes."""
        call_with_guard(None, self.erase_all, [op.operation for op in ops])

    def erase_all(self, ops: list[Any]) -> None:
        """`erase`, for when the hooks are off."""
        going = [op for op in ops if not self.is_erased(op)]
        self.check_erasable(going)
        for op in going:
            if len(going) == 1 or not self.is_erased(op):
                self.bury(op)

    def check_erasable(self, ops: list[Any]) -> None:
        """Refuses operations that the pass runs on, or that anything but themselves uses."""
        going: set[int] = set()
        for op in ops:
            self.check_movable(op)
            self.owning_handle(op)
            if not self.links.outside_uses(op):
                continue
            going = going or set(map(address, ops))
            for user, position in self.real_uses(partial(self.links.outside_uses, op)):
                if not any(address(outer) in going for outer in enclosing(user)):
                    is_result = is_among(user.operands[position], op.results)
                    what = "its result" if is_result else "a value inside it"
                    raise self.error(
                        f"cannot erase {located(op)}: {what} is still used by {located(user)}",
                        "replace the uses first, as mp.replace(op, new) does, or erase the users",
                    )

    def real_uses(self, uses: Callable[[], list[Use]]) -> list[Use]:
        """Ends the uses by what the pass has dropped, as freeing it would have. Gives the rest."""
        # No user's handle may be alive here: it could be the one whose references are counted.
        for home in {self.links.homes(user)[0] for user, _ in uses()} if self.loose else ():
            if self.is_dropped(home):
                self.graveyard.disconnect(self.loose[home].op)
        return uses()

    def bury(self, op: Any) -> None:
        """Moves an operation to the graveyard, unchecked."""
        self.leaving(op)
        if self.changes:
            self.changes.released += self.links.lenders(op)
        loose = self.loose.pop(address(op), None) if self.loose else None
        self.graveyard.bury(loose.op if loose else op, is_detached=loose is not None)

    @contextmanager
    def watch(self) -> Iterator[Changes]:
        """Records what the host's methods do in the block. An outer watcher sees it too."""
        outer, self.changes = self.changes, Changes()
        try:
            yield self.changes
        finally:
            inner, self.changes = self.changes, outer
            if outer:
                for name, ops in vars(inner).items():
                    getattr(outer, name).extend(ops)
