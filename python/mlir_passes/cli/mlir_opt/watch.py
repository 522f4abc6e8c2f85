"""The flags of ``opt`` that watch a run: IR printing, timing and statistics."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ... import instruments
from ...host.internals.dump_headers import ALL, only_dumps_of, only_files_of
from ...ir.defined.table import dialects_of
from ..console.errors import CommandError
from ..loading.job import Job
from ..loading.pipeline_flags import is_pass
from .emit import unsupported


class Watch:
    """Uses MLIR's own reports, and on a host that lacks one, the instrument that is like it."""

    def __init__(self, job: Job, print_keywords: dict[str, Any]) -> None:
        self._job = job
        self.features: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []
        """For `Settings.features`."""
        arguments = job.arguments
        self._before, self._after = self._passes("before"), self._passes("after")
        if arguments["mlir-print-ir-after-failure"]:
            self._after = [ALL]
        if arguments["mlir-print-ir-module-scope"] and not arguments["mlir-disable-threading"]:
            raise CommandError("--mlir-print-ir-module-scope needs --mlir-disable-threading")
        self._prints = bool(self._before or self._after)
        self._filters = any(names and names != [ALL] for names in (self._before, self._after))
        only_host = [
            n for n in ("mlir-print-ir-after-failure", "mlir-print-ir-tree-dir") if arguments[n]
        ]
        # With a dialect in Python, a pipeline is several native runs, and MLIR lacks its syntax.
        is_one_run = not any(dialects_of(job.host))
        sees_all = job.host.backend.has_inner_passes and is_one_run
        self._prints_natively = job.host.has_tree_printing and (sees_all or bool(only_host))
        if self._prints and self._prints_natively:
            self._enable_printing(print_keywords)
        elif self._prints and only_host:
            raise unsupported(job.host, only_host[0])
        self._lists_times = arguments["mlir-timing-display"] == "list"
        can_time = job.host.can_enable("enable_timing") and is_one_run
        self._times_natively = can_time and not self._lists_times
        if arguments["mlir-timing"] and self._times_natively:
            self.features.append(("enable_timing", (), {}))
        if arguments["mlir-pass-statistics"]:
            if not job.host.can_enable("enable_statistics"):
                raise unsupported(job.host, "mlir-pass-statistics")
            modes = job.host.passmanager.PassDisplayMode
            mode = getattr(modes, arguments["mlir-pass-statistics-display"].upper())
            self.features.append(("enable_statistics", (mode,), {}))

    def _passes(self, when: str) -> list[str]:
        flag = f"mlir-print-ir-{when}"
        names = [name for value in self._job.arguments[flag] for name in value.split(",")]
        for name in names:
            if not is_pass(self._job.host, name):
                raise CommandError(f"--{flag}: there is no pass named '{name}'")
        return [ALL] if self._job.arguments[f"{flag}-all"] else names

    def _enable_printing(self, print_keywords: dict[str, Any]) -> None:
        arguments = self._job.arguments
        keywords = {
            key: value
            for key, value in print_keywords.items()
            if self._job.host.prints_ir_with(key)
        }
        keywords |= {
            "print_before_all": bool(self._before),
            "print_after_all": bool(self._after),
            "print_module_scope": arguments["mlir-print-ir-module-scope"],
            "print_after_change": arguments["mlir-print-ir-after-change"],
            "print_after_failure": arguments["mlir-print-ir-after-failure"],
        }
        if keywords["print_after_change"] and keywords["print_after_failure"]:
            raise CommandError(
                "--mlir-print-ir-after-change and --mlir-print-ir-after-failure exclude each other"
            )
        if folder := arguments["mlir-print-ir-tree-dir"]:
            keywords["tree_printing_dir_path"] = folder
        self.features.append(("enable_ir_printing", (), keywords))

    @contextlib.contextmanager
    def run(self) -> Iterator[list[Any]]:
        """Surrounds one run, and gives the instruments for it."""
        arguments = self._job.arguments
        watchers: list[Any] = []
        with contextlib.ExitStack() as stack:
            if self._prints and not self._prints_natively:
                printer = instruments.PrintIR(
                    before=self._before == [ALL] or self._before,
                    after=self._after == [ALL] or self._after,
                    only_changed=arguments["mlir-print-ir-after-change"],
                )
                watchers.append(printer)
            elif self._filters and (folder := arguments["mlir-print-ir-tree-dir"]):
                stack.enter_context(only_files_of(folder, self._before, self._after))
            elif self._filters:
                stack.enter_context(only_dumps_of(self._before, self._after))
            if arguments["mlir-timing"] and not self._times_natively:
                timer = instruments.PassTimingInstrument()
                watchers.append(timer)
                render = (
                    _time_list if self._lists_times else instruments.PassTimingInstrument.render
                )
                stack.callback(lambda: print(render(timer), file=sys.stderr))
            yield watchers


def _time_list(timer: instruments.PassTimingInstrument) -> str:
    """The time of each pass over all its steps, longest first."""
    seconds: dict[str, float] = {}
    for record in timer.records:
        seconds[record.name] = seconds.get(record.name, 0.0) + record.self_seconds
    total = sum(seconds.values())
    rows = [*sorted(seconds.items(), key=lambda row: -row[1]), ("Total", total)]
    lines = (f"  {time:8.4f} ({time / (total or 1):6.1%})  {name}" for name, time in rows)
    return "\n".join(["Execution time report", "  ----Wall Time----  ----Name----", *lines])
