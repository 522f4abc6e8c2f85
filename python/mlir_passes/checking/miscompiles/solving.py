"""Asking the solver for arguments that sampling has missed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...ir.dtypes import limits_of
from ..numbers import is_float, widened
from .inputs.profile import Profile
from .running.invoking import Call

_MOST_COST = 400
_MOST_ELEMENTS = 16
_MOST_FUNCTIONS = 16


def is_worth_asking(profile: Profile) -> bool:
    """Whether the program is small enough for a small effort to decide."""
    return profile.cost <= _MOST_COST and profile.largest <= _MOST_ELEMENTS


@dataclass(frozen=True)
class Question:
    """Which calls of these functions might the second module get wrong? It pickles."""

    functions: Sequence[str]
    fast_math: bool

    def __call__(self, before: Any, after: Any) -> list[Call]:
        from ..proving.refinement import check_refinement  # It loads the solver.

        # Another order of arithmetic may overflow elsewhere, which is no miscompile.
        profile = Profile.of(before)
        ask = partial(
            check_refinement,
            fast_math=self.fast_math or profile.has_complex_functions,
            confirm=lambda arguments: profile.has_one_order or all(map(_is_moderate, arguments)),
        )
        answers = {name: ask(before, after, name) for name in self.functions[:_MOST_FUNCTIONS]}
        return [
            Call(name, answer.arguments)
            for name, answer in answers.items()
            if answer.verdict == "candidate"
        ]


def _is_moderate(value: Any) -> bool:
    """Whether no product of a few such numbers overflows, in whatever order it is formed."""
    array = np.asarray(value)
    if not is_float(array.dtype):
        return True
    sizes, bound = np.abs(widened(array)), float(limits_of(array.dtype).max) ** 0.25
    sizes = sizes[np.isfinite(sizes) & (sizes != 0)]
    return bool(((1 / bound <= sizes) & (sizes <= bound)).all())
