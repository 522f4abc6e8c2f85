"""What the guard knows during one run of one pass."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal

from ...host import Host
from ...host.changing.handles import owner_of, untrack
from ...host.changing.links import Use, address, enclosing, is_among, links_of
from ...host.changing.mutators import call_with_guard
from .detached import Detached
from .graveyard import Graveyard
from .loops import Cursor
from .symbols import Table
from .wording import calling_line, located


class Listener:
    """Is told what the host's methods do. Each list holds `ir.Operation`s."""

    def __init__(self) -> None:
        self.built: list[Any] = []
        """Created or cloned, wherever that was."""
        self.modified: list[Any] = []
        """Erased, detached or moved, or given another operand, or robbed of a block."""
        self.released: list[Any] = []
        """Relieved of a user, which was erased."""


class Guard:
    """Keeps the IR of one context sound while one thread runs a pass on `root`.

    Whatever leaves the IR is kept: an erased operation in the graveyard, and one that a handle owns
    in `detached`. So every handle stays readable, and a mistake can be refused when it is made,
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
        self.shortcuts: Any = None
        """The extension's, which makes the plain changes without a handler."""
        self.listener: Listener | None = None
        self.cursors: list[Cursor] = []
        self.detached: dict[int, Detached] = {}
        self.tables: dict[int, Table] = {}
        self.may_have_strays = False
        """Whether `root` may have links that the graveyard and `detached` do not show."""
        self.opened: Graveyard | None = None
        """The graveyard, once there is one."""

    @cached_property
    def outermost(self) -> int:
        """The address of the outermost operation around `root`."""
        return self.links.roots(self.root)[0]

    @cached_property
    def owner(self) -> object:
        """The handles that the pass is given or builds hold this, which keeps their IR alive."""
        return call_with_guard(None, owner_of, self.host, self.root)

    @property
    def running(self) -> Any:
        """The operation that the pass is on."""
        return (self.visitor and self.visitor.op) or self.root

    @property
    def graveyard(self) -> Graveyard:
        """The graveyard, which is made when it is first needed."""
        self.opened = self.opened or Graveyard(self.host, self.context, self.shortcuts)
        return self.opened

    def error(self, what: str, advice: str) -> RuntimeError:
        """Makes the exception for a mistake, which names the pass and says what to do."""
        return RuntimeError(f"pass {self.name!r} {what}; {advice}")

    def is_erased(self, handle: Any) -> bool:
        """Whether an operation, a value or a block, or anything around it, was erased."""
        graveyard = self.opened
        return graveyard is not None and self.links.roots(handle)[0] == graveyard.address

    def is_live(self, handle: Any) -> bool:
        """Whether it is in the same IR as `root`."""
        return self.links.roots(handle)[0] == self.outermost

    def is_dropped(self, root: int) -> bool:
        """Whether this outermost operation is one that only the guard keeps."""
        self.forget_point()
        return root in self.detached and self.detached[root].is_dropped

    def forget_point(self) -> None:
        """Has the shortcuts let go of the latest insertion point, and so of its operation."""
        if self.shortcuts:
            self.shortcuts.forget_point()

    def is_used_in(self, op: Any, root: int) -> bool:
        """Whether a result of `op` is used in the IR under this outermost operation."""
        uses = (use for result in op.results for use in result.uses)
        return any(self.links.roots(use.owner)[0] == root for use in uses)

    def has_inner_uses(self, op: Any) -> bool:
        """Whether freeing `op` by itself may meet a use: of its results, or between its regions."""
        users = (use.owner.operation for result in op.results for use in result.uses)
        return len(op.regions) > 1 or any(op in enclosing(user) for user in users)

    def hold(self, owner: Any, how: Literal["built", "detached", "module"]) -> None:
        """Keeps a module or a detached operation alive."""
        untrack(owner.operation)
        self.detached[address(owner.operation)] = Detached(
            owner, how, calling_line(self.host.package)
        )

    def owning_handle(self, op: Any) -> Any:
        """The handle that owns `op` if that is in no block, and otherwise `None`."""
        if self.links.block_of(op):
            return None
        if address(op) not in self.detached:
            try:
                op.parent  # noqa: B018
            except ValueError:  # It was detached before the pass began.
                self.hold(op, "detached")
        detached = self.detached.get(address(op))
        if detached is None or detached.how == "module":
            raise self.error(
                f"cannot erase or move {located(op)}, which an ir.Module or another handle owns",
                "use its contents, or a clone",
            )
        return detached.owner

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
        for root in self.links.roots(handle):
            if root != self.outermost and root not in self.detached:
                self.may_have_strays = True

    def leaving(self, op: Any) -> None:
        """`op` is about to leave its place."""
        for cursor in self.cursors:
            cursor.look_ahead()
            cursor.leaving(op)
        if self.listener:
            self.listener.modified.append(op)

    def erase(self, *ops: Any) -> None:
        """Buries operations, which may use each other. If anything else does, nothing changes."""
        call_with_guard(None, self.erase_all, [op.operation for op in ops])

    def erase_all(self, ops: list[Any]) -> None:
        """`erase`, for when the hooks are off."""
        if ops and self.shortcuts and self.graveyard and self.shortcuts.erase_all(self, ops):
            return
        going = [op for op in ops if not self.is_erased(op)]
        self._check_erasable(going)
        for op in going:
            if len(going) == 1 or not self.is_erased(op):
                self.bury(op)

    def _check_erasable(self, ops: list[Any]) -> None:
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
        for root in {self.links.roots(user)[0] for user, _ in uses()} if self.detached else ():
            if self.is_dropped(root):
                self.graveyard.disconnect(self.detached[root].op)
        return uses()

    def bury(self, op: Any) -> None:
        """Moves an operation to the graveyard, unchecked."""
        self.leaving(op)
        if self.listener:
            self.listener.released += self.links.producers(op)
        detached = self.detached.pop(address(op), None) if self.detached else None
        self.graveyard.bury(detached.op if detached else op, is_detached=detached is not None)
