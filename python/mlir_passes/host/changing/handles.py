"""Telling when a host's handle is no longer used. Most take no weak references."""

from __future__ import annotations

import sys
from typing import Any

from ... import _native

shared = _native.shared


def is_last_reference(container: Any, key: Any) -> bool:
    """Whether nothing but `container[key]` refers to that object."""
    return sys.getrefcount(container[key]) == 2  # The argument is the other.
