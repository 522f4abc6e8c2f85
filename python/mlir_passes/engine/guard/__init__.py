"""The guard: while a Python pass runs, the host's mutators are checked and nothing is freed."""

from .closing import check_links
from .guard import Guard, Listener
from .scopes import guard_of, guarded, unguarded
from .wording import located, position

__all__ = [
    "Guard",
    "Listener",
    "check_links",
    "guard_of",
    "guarded",
    "located",
    "position",
    "unguarded",
]
