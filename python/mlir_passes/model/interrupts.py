"""`with` statements that Ctrl-C cannot leave entered.

Python 3.14 looks for Ctrl-C after any call of C, even that of `__enter__`, and then skips
`__exit__`. An `__exit__` has to stay in C, since one in Python can be interrupted as it starts.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable
from typing import Any


def interrupt_safe(enter: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """An `__enter__` that calls one written in C."""

    def __enter__(self: Any) -> Any:
        (entered,) = map(enter, [self])  # Unpacking is no call.
        return entered

    return __enter__


class InterruptSafeLock(_thread.RLock):  # type: ignore[misc]
    """A reentrant lock."""

    __enter__ = interrupt_safe(_thread.RLock.acquire)  # type: ignore[assignment]
