"""Reading an environment variable that can be switched off."""

from __future__ import annotations

import os

_OFF = ("", "0", "false", "no", "off")


def setting(variable: str) -> str:
    """A variable's value, or nothing if it is unset or switched off."""
    value = os.environ.get(variable, "").strip()
    return "" if value.lower() in _OFF else value


def folder_setting(variable: str) -> str:
    """The same for a folder. A `~` that no shell has expanded is the home folder."""
    value = setting(variable)
    return value and os.path.expanduser(value)
