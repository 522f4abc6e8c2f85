"""`@python_pass`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, overload

from ..model.errors import quoted
from ..model.registered import registry
from ..model.registered.definition import Definition, signature_of
from ..model.step import Step
from ..model.steps.actions import PythonPass, check_mode
from ..model.steps.data import Rule, as_rules, check_opt_level
from ..model.steps.nesting import check_anchor
from .body import PassBody
from .ids import PassID


def _default_name(target: Any) -> str:
    """`fold_zeros` and `FoldZeros` are both `fold-zeros`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", target.__name__)
    return words.strip("_").replace("_", "-").lower()


@overload
def python_pass(name: Callable[..., object] | Step) -> PassID: ...
@overload
def python_pass(
    name: str | None = None,
    *,
    op_name: str = "",
    opt_level: int = 0,
    requires: Rule | Iterable[Rule] = (),
    followed_by: Rule | Iterable[Rule] = (),
    parallel: bool = False,
    reentrant: bool = False,
) -> Callable[[Callable[..., object] | Step], PassID]: ...
def python_pass(
    name: str | Callable[..., object] | Step | None = None,
    *,
    op_name: str = "",
    opt_level: int = 0,
    requires: Rule | Iterable[Rule] = (),
    followed_by: Rule | Iterable[Rule] = (),
    parallel: bool = False,
    reentrant: bool = False,
) -> PassID | Callable[[Callable[..., object] | Step], PassID]:
    """Registers a function, a class or a `pattern_pass` under a name that pipeline text can use.

    The decorated name becomes the pass's ID. A function's keyword-only parameters, or a
    dataclass's fields, are its typed options: `unroll(factor=4)` in Python, `unroll{factor=4}` in
    text. A class needs `__call__` or `run`, and gets a new instance for each step of each run.
    Running the same definition again replaces it.

    Args:
        name: By default the function's or class's, in kebab case.
        op_name: The operation that the pass runs on.
        opt_level: The pass is skipped in a `PassContext` of a lower level.
        requires: Passes or stages that must come earlier in the pipeline.
        followed_by: Passes or stages that must come later.
        parallel: As in `PassManager.add`.
        reentrant: As in `PassManager.add`.
    """
    check_mode(parallel, reentrant)
    anchor = check_anchor(op_name) if op_name else ""
    metadata = anchor, check_opt_level(opt_level), as_rules(requires), as_rules(followed_by)

    def register(target: Any) -> PassID:
        runs_on, level, earlier, later = metadata
        action = target._data.action if isinstance(target, Step) else None
        if isinstance(action, PythonPass) and isinstance(action.run, PassBody):
            runs_on, level = runs_on or "".join(target.nesting[-1:]), level or target.opt_level
            earlier, later = earlier + target.requires, later + target.followed_by
            target = action.run
        if isinstance(target, str) or not (callable(target) and hasattr(target, "__qualname__")):
            raise TypeError(f"@python_pass decorates a function or a class, got {quoted(target)}")
        chosen = str(name) if isinstance(name, str) else _default_name(target)
        signature = signature_of(chosen, target)
        between = reentrant or (isinstance(target, PassBody) and target.reentrant)
        rest = runs_on, level, earlier, later, parallel, between
        registry.register(chosen, Definition(chosen, target, signature, *rest))
        return PassID(chosen)

    return register if isinstance(name, str | None) else register(name)
