"""Where programs come from. The same seed and number always give the same one."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from random import Random
from typing import Any

from ...host import host_of
from ...ir.text import parse
from ...trials.packed import Packed
from .generating.builder import Unfit
from .generating.hints import Hints
from .generating.programs import RECIPES, Generator, Target, has_operation

_ATTEMPTS = 30


@dataclass(frozen=True)
class Sources:
    """What the user gave. It can be sent to another process."""

    seed: int
    dialects: tuple[str, ...]
    targets: tuple[Target, ...]
    hints: Hints
    examples: tuple[Packed, ...]


class Programs:
    """Makes them in one context."""

    def __init__(self, sources: Sources, context: Any) -> None:
        self._sources, self._context, self._host = sources, context, host_of(context)
        known = [each for each in RECIPES if has_operation(context, each.name)]
        self._generator = Generator(known, sources.dialects, sources.targets, sources.hints)

    def make(self, number: int) -> Any | None:
        """A valid module, or `None` if many attempts gave none."""
        random = Random(f"{self._sources.seed} {number}")
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(Unfit, self._host.ir.MLIRError):
                return parse(self._generator.function(random), self._context)
        return None
