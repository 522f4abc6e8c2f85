"""Flags that live in a host's own command-line parser, as global state of the process.

MLIR's C API has no way to set some printing flags, and none for a vendor's global flags. Only
the ``mlir-passes`` command, which owns its process, may use this module, and only once.
"""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Sequence
from typing import Any

from ..host import Host
from .forking import survives

_IREE = "iree.compiler"
# `void mlir::registerAsmPrinterCLOptions()`, which depends on no class's layout.
_REGISTER_PRINTER_FLAGS = "_ZN4mlir27registerAsmPrinterCLOptionsEv"
_PARSE_FLAGS = "LLVMParseCommandLineOptions"


def _library(host: Host) -> Any:
    import ctypes

    return ctypes.CDLL(host.extension_path)


def has_printer_flags(host: Host) -> bool:
    """Whether the host's own parser can be given MLIR's printing flags."""
    library = _library(host)
    if host.package == _IREE:
        return hasattr(library, "ireeOptRunMain") and hasattr(os, "mkfifo")
    return all(hasattr(library, f) for f in (_REGISTER_PRINTER_FLAGS, _PARSE_FLAGS))


def ignores_unknown_flags(host: Host) -> bool:
    """Whether the host's parser passes over a flag that it lacks. LLVM's C API has it do so."""
    return host.package != _IREE


def is_vendor_flag(host: Host, name: str) -> bool:
    """Whether `name`, which is not a pass, is for the host's own parser to judge."""
    return host.package == _IREE and name.startswith("iree-") and has_printer_flags(host)


def apply_flags(host: Host, flags: Sequence[str]) -> bool:
    """Sets `host` up as its own ``opt`` tool would. Returns whether `flags` took effect.

    They are MLIR's printing flags and vendor flags. For a wrong one, IREE names it on
    standard error and exits with status 1.
    """
    if host.package != _IREE and not flags:
        return True
    if not has_printer_flags(host):
        return False
    library = _library(host)
    if host.package != _IREE:
        library[_REGISTER_PRINTER_FLAGS]()
        library[_PARSE_FLAGS](*_argv(flags), b"")
    elif survives(lambda: _start_iree_opt(library, [])):
        _start_iree_opt(library, flags)
    else:  # Early releases cannot start the tool beside their bindings, and so have no targets.
        library.ireeCompilerSetupGlobalCL(*_argv(flags), b"", False)
    return True


def _argv(flags: Sequence[str]) -> tuple[int, Any]:
    import ctypes

    words = [b"mlir-passes", *map(os.fsencode, flags)]
    return len(words), (ctypes.c_char_p * (len(words) + 1))(*words, None)


def _start_iree_opt(library: Any, flags: Sequence[str]) -> None:
    """Runs the start of ``iree-opt``, the only code that fills IREE's registry of targets.

    Without it, every pass that looks up a back end fails. The tool must never return, because it
    would then shut LLVM down. So it runs on a thread and reads from a pipe that stays empty; it
    opens that pipe once its set-up is complete.
    """
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        pipe = os.path.join(folder, "input")
        os.mkfifo(pipe)
        gave_up = threading.Event()

        def run() -> None:
            library.ireeOptRunMain(*_argv([pipe, *flags]))
            gave_up.set()
            os.close(os.open(pipe, os.O_RDONLY))

        threading.Thread(target=run, name="iree-opt", daemon=True).start()
        os.open(pipe, os.O_WRONLY)  # Stays open for the life of the process.
    if threading.current_thread() is threading.main_thread():
        # LLVM has taken them from Python.
        for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.getsignal(number))
    if gave_up.is_set():
        raise SystemExit(1)  # The tool has said why.
