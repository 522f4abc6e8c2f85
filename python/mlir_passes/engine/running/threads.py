"""Running a parallel pass's calls on threads of our own.

MLIR's threads will not do. A pool can be shared between contexts, as all of IREE's are. A worker
that waits for the GIL then blocks a thread that holds it and waits for the pool, as parsing does.
"""

from __future__ import annotations

import _thread
import contextlib
import contextvars
import queue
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
        # It signs up by itself, because Ctrl-C can end the start once the thread is under way.
        with (busy := threading.RLock()):
            helpers.append(busy)
            work()

    def start() -> None:
        try:
            with contextlib.suppress(RuntimeError):
                for context in contexts:
                    arguments = backend.call_on_helper, help_out
                    threading.Thread(target=context.run, args=arguments, daemon=True).start()
        finally:
            contexts.clear()
            started.put(None)

    # Ctrl-C can leave a lock held that the main thread was taking. So it takes none of those
    # inside `threading`, which a bare thread does for it, and ours are ones it can take again.
    helpers: list[threading.RLock] = []
    contexts = [contextvars.copy_context() for _ in range(min(threads, count) - 1)]
    started: queue.SimpleQueue[None] = queue.SimpleQueue()
    starter = None
    try:
        if contexts:
            starter = _thread.start_new_thread(start, ())
    except RuntimeError:
        pass  # No thread starts once the interpreter is exiting, so this one does all the work.
    except BaseException as error:
        raised.append(error)
    # Even Ctrl-C waits: the others are still changing the IR.
    while True:
        try:
            work()
            list(positions)  # Leaves nothing for a helper that signs up too late to be waited for.
            while starter is not None and contexts:
                started.get()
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
