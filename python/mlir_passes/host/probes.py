"""Asking a host about its passes and operations. It has no functions for that, so these parse and
run small pipelines, chosen such that none can abort and no pass ever runs."""

from __future__ import annotations

from functools import partial

from ..model.ir import Context
from ..model.syntax.text import is_name
from .backends.base import Backend
from .bindings import Bindings
from .internals import wording
from .internals.stderr_capture import refusal_of
from .internals.wording import Kind

_CACHE_LIMIT = 10_000


class Probes:
    """The answers of one host. Those that cannot change are kept."""

    def __init__(self, host: Bindings, backend: Backend) -> None:
        self._host = host
        self._backend = backend
        self._kinds: dict[str, Kind] = {}
        self._accepted: set[str] = set()
        self._schedulable: dict[tuple[str, str], bool] = {}

    def _parse_error(self, text: str) -> tuple[str, str] | None:
        """The host's error, and what it wrote to file descriptor 2 meanwhile."""
        # A context that was kept would count as alive for ever. This one outlives the manager.
        context = self._host.bare_context()
        return refusal_of(partial(self._host.passmanager.PassManager.parse, text, context))

    def kind_of(self, name: str) -> Kind | None:
        """What is registered under this name. A later import may add to that."""
        if name not in self._kinds and is_name(name):
            error = self._parse_error(f"any({name}{{zzz=1}})")
            if kind := wording.kind_that_refused(error[0]) if error else "pipeline":
                self._kinds[name] = kind
        return self._kinds.get(name)

    def refusal(self, text: str) -> str | None:
        """Why the host refuses a pass's options, if it does. Under `any`, parsing cannot abort."""
        if text in self._accepted:
            return None
        if error := self._parse_error(f"any({text})"):
            message, written = error
            return f"{written}\n{wording.reason_of_refusal(message)}".strip()
        if len(self._accepted) > _CACHE_LIMIT:
            self._accepted.clear()
        self._accepted.add(text)
        return None

    def printed(self, text: str) -> str:
        """The elements that the host makes of a registered pipeline, as it prints them."""
        context = self._host.bare_context()
        printed = str(self._host.passmanager.PassManager.parse(f"any({text})", context))
        return printed.removeprefix("any(").removesuffix(")")

    def restriction(self, name: str) -> str | None:
        """The one operation that a pass is restricted to. Asking this of a pipeline would abort."""
        error = self._parse_error(f"zz.zz({name})") if self.kind_of(name) == "pass" else None
        return wording.restriction_in(error[0]) if error else None

    def try_scheduling(self, context: Context, text: str, op_name: str) -> bool | str:
        """Whether a pass or a pipeline can run on an operation, or why it cannot be initialised.

        This loads the dialects that it depends on, so it must not happen inside a run.

        An `any` nest takes an operation only if all its passes accept it. The nest's first pass
        here does nothing, and then the verifier stops the run, at a location that tells whether
        the nest took the inner operation.
        """
        manager = self._backend.manager(context, "any")
        manager.manager.add(f"any(any({text}),{text})")
        with self._backend.exclusive(context):
            outer = self._backend.hollow(context, "builtin.module", "outer")
            point = self._host.ir.InsertionPoint(outer.regions[0].blocks.append())
            self._backend.hollow(context, op_name, "inner", point)
            errors = self._backend.errors_of(manager, outer)
            self._host.invalidate_inside(outer)
        where = {str(error.location) for error in errors}
        if where & {'loc("inner")', 'loc("outer")'}:
            return 'loc("inner")' in where
        return "\n".join(map(str, errors))

    def can_schedule(self, context: Context, text: str, op_name: str) -> bool | str:
        """`try_scheduling`, remembered. The operation must be registered."""
        known: bool | str | None = self._schedulable.get((text, op_name))
        if known is None:
            known = self.try_scheduling(context, text, op_name)
            if isinstance(known, bool):
                if len(self._schedulable) > _CACHE_LIMIT:
                    self._schedulable.clear()
                self._schedulable[text, op_name] = known
        return known
