"""Calls that nest more deeply than Python's own may."""

from __future__ import annotations

import contextvars
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .core.operation import Call
from .core.runtime import Runtime
from .core.values import Value
from .errors import TooDeep

MOST_NESTED_CALLS = 20_000


def deeper(run: Call, arguments: Sequence[Value], runtime: Runtime) -> Sequence[Value]:
    """Makes a call, on a new thread's stack if this one is half used.

    To raise Python's limit instead would affect the whole process, and could overflow C's stack.
    """
    if runtime.depth > MOST_NESTED_CALLS:
        raise TooDeep(f"calls are nested more than {MOST_NESTED_CALLS} deep")
    try:
        sys._getframe(min(sys.getrecursionlimit(), 1000) // 2)
    except ValueError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(contextvars.copy_context().run, run, arguments).result()
            except KeyboardInterrupt:
                runtime.is_interrupted = True
                raise
            except Exception as error:
                # Each level would add its frames, and they say nothing.
                raise error.with_traceback(None) from error.__cause__
    return run(arguments)
