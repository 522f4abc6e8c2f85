"""Makes Ctrl-C or a request to terminate end a command cleanly, even while native code runs."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

from ...host.internals import scratch

_GRACE_SECONDS = 0.5


def status_after(interrupt: KeyboardInterrupt) -> int:
    """The exit status that a shell gives for the signal behind it."""
    return 128 + next((n for n in interrupt.args if isinstance(n, int)), signal.SIGINT)


@contextlib.contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Within this block, these signals raise `KeyboardInterrupt`, or failing that exit the process.

    Python runs a signal handler only between its own instructions, so a native pass that never
    ends would never be interrupted. No output file is open during a pass: exiting there is safe.
    """
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: signal.SIG_DFL,
        signal.SIGHUP: signal.SIG_DFL,
    }
    # One that is ignored, as under `nohup`, or has a handler of the caller's, stays so.
    ours = [number for number, handler in usual.items() if signal.getsignal(number) is handler]
    raised = threading.Event()
    reader, writer = os.pipe()

    def interrupt(number: int, _: object) -> None:
        raised.set()
        raise KeyboardInterrupt(number)

    def watch() -> None:
        while received := os.read(reader, 1):
            # A debugger installs its own handler, and then the signal is not ours.
            if signal.getsignal(received[0]) is interrupt:
                if not raised.wait(_GRACE_SECONDS):
                    scratch.remove_all()
                    os._exit(128 + received[0])
                raised.clear()
        os.close(reader)

    os.set_blocking(writer, False)
    previous = signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in ours:
        signal.signal(number, interrupt)
    threading.Thread(target=watch, name="mlir-passes-interrupt", daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        scratch.remove_all()  # It may have struck within a clean-up.
        raise
    finally:
        for number in ours:
            signal.signal(number, usual[number])  # type: ignore[arg-type]
        signal.set_wakeup_fd(previous)
        os.close(writer)
