"""The guard: while a Python pass runs, the host's mutators are checked and nothing is freed."""

from .guard import Changes, Guard
from .scopes import guard_of, guarded, unguarded
from .wording import located

__all__ = ["Changes", "Guard", "guard_of", "guarded", "located", "unguarded"]
