"""Running a parallel pass's calls on threads of our own.

MLIR's threads will not do. A pool can be shared between contexts, as all of IREE's are. A worker
that waits for the GIL then blocks a thread that holds it and waits for the pool, as parsing does.
"""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable

from ...host.backends.base import Backend


def in_parallel(backend: Backend, call: Callable[[int], None], count: int, threads: int) -> None:
    """Calls `call(0)` to `call(count - 1)`, with the caller's context variables.

    After an exception no more calls start. It is raised once the running ones have ended.
    """
    positions = iter(range(count))
    raised: list[BaseException] = []

    def work() -> None:
        try:
            while not raised and (position := next(positions, None)) is not None:
                call(position)
        except BaseException as error:
            raised.append(error)

    def help_out() -> None:
        # It signs up by itself, because Ctrl-C can end `start()` once the thread is under way.
        with (busy := threading.Lock()):
            helpers.append(busy)
            work()

    # Ctrl-C can leave an `Event` locked for good, so these are plain locks. And since a thread
    # starts by setting an event, it is a daemon, which cannot hold up the exit.
    helpers: list[threading.Lock] = []
    try:
        for _ in range(min(threads, count) - 1):
            run = contextvars.copy_context().run
            threading.Thread(
                target=run, args=(backend.call_on_helper, help_out), daemon=True
            ).start()
    except RuntimeError:
        pass  # No thread starts once the interpreter is exiting, so this one does all the work.
    except BaseException as error:
        raised.append(error)
    # Even Ctrl-C waits: the others are still changing the IR.
    while True:
        try:
            work()
            list(positions)  # Leaves nothing for a helper that signs up too late to be waited for.
            for busy in helpers:
                with busy:
                    pass
            break
        except BaseException as error:
            raised.append(error)
    if raised:
        try:
            raise raised[0]
        finally:
            raised.clear()
