"""The guard: while a Python pass runs, the host's mutators are checked and nothing is freed."""

from .closing import check_links, settle
from .graveyard import placeholder
from .guard import Changes, Guard
from .scopes import guard_of, guarded, unguarded
from .wording import located, position

__all__ = [
    "Changes",
    "Guard",
    "check_links",
    "guard_of",
    "guarded",
    "located",
    "placeholder",
    "position",
    "settle",
    "unguarded",
]
