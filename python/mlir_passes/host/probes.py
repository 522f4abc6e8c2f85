"""Asking a host about its passes and operations. It has no functions for that, so these parse and
run small pipelines, chosen such that none can abort and no pass ever runs."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ..model.syntax.options import Option, is_balanced
from ..model.syntax.text import is_name
from .backends.context_lock import exclusive
from .internals.stderr_capture import captured_stderr

if TYPE_CHECKING:
    from .host import Host

_CACHE_LIMIT = 10_000


class Probes:
    """The answers of one host. Those that cannot change are kept."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._kinds: dict[str, Literal["pass", "pipeline"]] = {}
        self._accepted: set[str] = set()
        self._isolated: dict[str, bool] = {}
        self._schedulable: dict[tuple[str, str], bool] = {}

    @cached_property
    def _context(self) -> Any:
        return self._host.bare_context()

    def _parse_error(self, text: str) -> tuple[str, str] | None:
        """The host's error, and what it wrote to file descriptor 2 meanwhile."""
        with captured_stderr() as written:
            try:
                self._host.passmanager.PassManager.parse(text, self._context)
                return None
            except ValueError as error:
                message = str(error)
        return message, written[0]

    def kind_of(self, name: str) -> Literal["pass", "pipeline"] | None:
        """What is registered under this name. A later import may add to that."""
        if name not in self._kinds and is_name(name):
            message, _ = self._parse_error(f"any({name}{{zzz=1}})") or ("failed to add", "")
            if "failed to add" in message and "does not refer" not in message:
                # Only a pass reports its options to the caller.
                self._kinds[name] = "pass" if "no such option" in message else "pipeline"
        return self._kinds.get(name)

    def refusal(self, text: str) -> str | None:
        """Why the host refuses a pass's options, if it does. Under `any`, parsing cannot abort."""
        if text in self._accepted:
            return None
        if error := self._parse_error(f"any({text})"):
            message, written = error
            return f"{written}\n{message.partition('failed to add `')[0]}".strip()
        if len(self._accepted) > _CACHE_LIMIT:
            self._accepted.clear()
        self._accepted.add(text)
        return None

    def would_hang(self, name: str, option: Option) -> bool:
        """Hosts before MLIR 22 may loop for ever on a list with an open quote or bracket."""
        if not self._host.is_before_22 or is_balanced(option.value or ""):
            return False
        from .catalogue.listing import describe

        types = {known.name: known.type for known in describe(self._host, name).options}
        return types.get(option.key, "list").startswith("list")

    def printed(self, text: str) -> str:
        """The elements that the host makes of a registered pipeline, as it prints them."""
        manager = self._host.passmanager.PassManager.parse(f"any({text})", self._context)
        return str(manager).removeprefix("any(").removesuffix(")")

    def restriction(self, name: str) -> str | None:
        """The one operation that a pass is restricted to. Asking this of a pipeline would abort."""
        error = self._parse_error(f"zz.zz({name})") if self.kind_of(name) == "pass" else None
        match = re.search(r"restricted to '([^']+)'", error[0]) if error else None
        return match[1] if match else None

    def _errors_of(self, manager: Any, op: Any) -> list[Any]:
        capture = self._host.backend.capture(op.context)
        try:
            manager.run(op, lambda slot, target: True)
        finally:
            diagnostics = capture.close()
        return [diagnostic for diagnostic in diagnostics if diagnostic._kind == "error"]

    def _hollow(self, context: Any, name: str, label: str, ip: Any = False) -> Any:
        """An operation with no contents, and with more regions than any verifier accepts."""
        ir = self._host.ir
        location = ir.Location.name(label, context=context)
        return ir.Operation.create(name, regions=7, loc=location, ip=ip).operation

    def is_isolated(self, context: Any, name: str) -> bool:
        """Whether a pass may run on this operation. Safe inside a run."""
        if not context.is_registered_operation(name):
            return False
        if name not in self._isolated:
            manager = self._host.backend.manager(context, "any")
            manager.manager.enable_verifier(False)
            try:
                manager.add_python(0, "probe", "probe", "")
            except NotImplementedError:
                return True  # The run itself will tell.
            with exclusive(self._host, context):
                errors = self._errors_of(manager, self._hollow(context, name, "op"))
            self._isolated[name] = not errors
        return self._isolated[name]

    def try_scheduling(self, context: Any, text: str, op_name: str) -> bool | str:
        """Whether a pass or a pipeline can run on an operation, or why it cannot be initialised.

        This loads the dialects that it depends on, so it must not happen inside a run.

        An `any` nest takes an operation only if all its passes accept it. The nest's first pass
        here does nothing, and then the verifier stops the run, at a location that tells whether
        the nest took the inner operation.
        """
        manager = self._host.backend.manager(context, "any")
        manager.manager.add(f"any(any({text}),{text})")
        with exclusive(self._host, context):
            outer = self._hollow(context, "builtin.module", "outer")
            point = self._host.ir.InsertionPoint(outer.regions[0].blocks.append())
            self._hollow(context, op_name, "inner", point)
            errors = self._errors_of(manager, outer)
            self._host.invalidate_inside(outer)
        where = {str(error.location) for error in errors}
        if where & {'loc("inner")', 'loc("outer")'}:
            return 'loc("inner")' in where
        return "\n".join(map(str, errors))

    def can_schedule(self, context: Any, text: str, op_name: str) -> bool | str:
        """`try_scheduling`, remembered. The operation must be registered."""
        known: bool | str | None = self._schedulable.get((text, op_name))
        if known is None:
            known = self.try_scheduling(context, text, op_name)
            if isinstance(known, bool):
                if len(self._schedulable) > _CACHE_LIMIT:
                    self._schedulable.clear()
                self._schedulable[text, op_name] = known
        return known
