"""Makes Ctrl-C end a command even while native code runs."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

INTERRUPTED = 128 + signal.SIGINT
_GRACE_SECONDS = 0.5


@contextlib.contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Within this block, Ctrl-C raises `KeyboardInterrupt`, or failing that exits the process.

    Python runs a signal handler only between its own instructions, so a native pass that never
    ends would never be interrupted. No output file is open during a pass: exiting there is safe.
    """
    if (
        os.name != "posix"
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    raised = threading.Event()
    reader, writer = os.pipe()

    def interrupt(*_: object) -> None:
        raised.set()
        raise KeyboardInterrupt

    def watch() -> None:
        while received := os.read(reader, 1):
            # A debugger installs its own handler, and then the signal is not ours.
            if received[0] == signal.SIGINT and signal.getsignal(signal.SIGINT) is interrupt:
                if not raised.wait(_GRACE_SECONDS):
                    os._exit(INTERRUPTED)
                raised.clear()
        os.close(reader)

    os.set_blocking(writer, False)
    previous = signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, name="mlir-passes-interrupt", daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(previous)
        os.close(writer)
