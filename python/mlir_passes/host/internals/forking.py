"""Calling host code that may abort or hang, at the cost of one result and not of the process.

This forks, so it is for the catalogue's worker only, which has never run a threaded pipeline.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
from collections.abc import Callable, Sequence
from typing import TypeVar

SECONDS_PER_ITEM = 20

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def isolated_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item]
) -> list[_Result | None]:
    """`function` of each item, or `None` where it raised, crashed or took too long.

    One child process works through the items, and a new one takes over after each casualty.
    """
    results: list[_Result | None] = []
    while len(results) < len(items):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.close(reader)
                with open(writer, "wb") as output:
                    for item in items[len(results) :]:
                        signal.alarm(SECONDS_PER_ITEM)
                        pickle.dump(function(item), output)
                        output.flush()
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader, "rb") as stream, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                results.append(pickle.load(stream))
        os.waitpid(child, 0)
        if len(results) < len(items):
            results.append(None)
    return results
