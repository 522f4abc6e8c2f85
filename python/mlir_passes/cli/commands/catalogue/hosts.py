"""``mlir-passes hosts``: which hosts are installed, and what works on each."""

from __future__ import annotations

import importlib.metadata
import subprocess
import sys
from collections.abc import Sequence

from ....host import Host
from ....host.internals.global_flags import has_printer_flags
from ....host.known import KNOWN_HOSTS, installed_hosts
from ....host.opt_tool.contexts import irdl_loader
from ...console.flags import Command, Flag
from ...loading.hosting import import_host

HOSTS = Command(
    "hosts",
    "[--host PACKAGE]",
    "Says which hosts are installed, and what works on each.",
    [Flag("host", "Describe only this one.", "text", "PACKAGE")],
    positional=(0, 0),
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    package = HOSTS.parse(argv)["host"]
    if package is not None:
        print(_describe(import_host(package)))
        return 0
    installed = installed_hosts()
    for package in installed:
        # Some hosts cannot share a process, and a broken one may take it down.
        command = [sys.executable, "-m", "mlir_passes", "hosts", "--host", package]
        child = subprocess.run(command, capture_output=True, text=True, errors="replace")
        reason = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        broken = f"{package}: installed, but does not load\n  {reason}\n"
        print(broken if child.returncode else child.stdout, flush=True)
    for package, known in KNOWN_HOSTS.items():
        if package not in installed:
            print(f"{package}: not installed (pip install '{known.distribution}')")
    return 0


def _describe(host: Host) -> str:
    has_c_api = host.backend.fuses
    works = {
        "Python passes": True,
        "Python passes inside a native run": host.backend.has_inner_passes,
        "one native run, without the GIL": has_c_api,
        "errors name the native pass that failed": host.has_tree_printing,
        "MLIR's own IR printing": host.has_tree_printing,
        "MLIR's own timing report": host.can_enable("enable_timing"),
        "pass statistics": host.can_enable("enable_statistics"),
        "MLIR's own parser of printing flags": has_printer_flags(host),
        "--irdl-file": irdl_loader(host) is not None,
        "ExecutionEngine": host.module("execution_engine") is not None,
    }
    rows = (f"  {what:42}{'yes' if answer else 'no'}" for what, answer in works.items())
    return "\n".join([f"{host.package}: installed{_release(host)}", *rows])


def _release(host: Host) -> str:
    """The distribution that the host's extension came with, if it is one of pip's."""
    for distribution in importlib.metadata.distributions():
        files = (
            line.partition(",")[0] for line in (distribution.read_text("RECORD") or "").split()
        )
        if any(host.extension_path.endswith(f"/{file}") for file in files):
            return f" ({distribution.name} {distribution.version})"
    return ""
