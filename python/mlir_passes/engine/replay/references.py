"""Naming plain Python callables in a reproducer's pipeline, and finding them again.

Such a pass is written as ``python-callable{name=... module=... attribute=...}``, or with the
``pipeline`` and ``index`` at which a registered pipeline holds it. Reading imports nothing: it
looks only at modules that the user has loaded, and only at what they define themselves.
"""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ...model.errors import pipeline_error
from ...model.pipeline import Pipeline
from ...model.registered import registry
from ...model.step import Step
from ...model.steps.actions import Fixpoint, PythonPass
from ...model.syntax.options import format_option
from ...model.targets import inner_steps

CALLABLE = "python-callable"


def home_of(run: Any) -> str:
    """The name of the module that defines a callable."""
    while isinstance(run, functools.partial):
        run = run.func
    return str(getattr(run, "__module__", ""))


def _plain(name: str) -> str:
    return re.sub(r"[^\w.<>-]+", "_", name)


def _short_name(module: ModuleType) -> str:
    """The same whether the file was imported, loaded by its path or run as a script."""
    path = Path(getattr(module, "__file__", None) or module.__name__)
    return _plain(path.parent.name if path.stem == "__init__" else path.stem)


def _callables(pipeline_name: str) -> Iterator[Callable[..., object]]:
    entry = registry.lookup(pipeline_name)
    for outer in entry() if callable(entry) else ():
        for step in (outer, *inner_steps(outer)):
            if isinstance(step._action, PythonPass):
                yield step._action.run


def reference_to(run: Any) -> dict[str, object]:
    """Where another process can find `run`. Empty if it is local to a function."""
    for name in registry.names():
        for index, candidate in enumerate(_callables(name)):
            if candidate is run:
                return {"pipeline": name, "index": index}
    module = sys.modules.get(home_of(run))
    for attribute, value in vars(module).items() if module else ():
        if module and value is run:
            return {"module": _short_name(module), "attribute": attribute}
    return {}


def _rewritten(step: Step, rewrite: Callable[[Step], Step]) -> Step:
    if not isinstance(step._action, Fixpoint):
        return rewrite(step)
    body = tuple(_rewritten(inner, rewrite) for inner in step._action.steps)
    return step._with(_action=replace(step._action, steps=body))


def as_text(step: Step) -> str:
    """The text of a Python pass or a fixpoint, without its nesting, that `restore` reads."""

    def refer(step: Step) -> Step:
        action = step._action
        if not isinstance(action, PythonPass):
            return step
        modes = {mode: True for mode in ("parallel", "reentrant") if getattr(action, mode)}
        values = {"name": _plain(step.name), **reference_to(action.run), **modes}
        options = tuple(format_option(key, value) for key, value in values.items())
        return step._with(name=CALLABLE, _action=None, _options=options)

    return _rewritten(step, refer)._text()


def restore(pipeline: Pipeline, modules: Sequence[ModuleType]) -> Pipeline:
    """The pipeline of a reproducer, with its callables found among `modules`.

    It holds exactly the steps that ran, so levels and ordering rules no longer apply.
    """

    def resolve(step: Step) -> Step:
        if step.name == CALLABLE:
            options = step.options
            modes = {mode: mode in options for mode in ("parallel", "reentrant")}
            action = PythonPass(_find(options, modules), "", "", **modes)
            step = step._with(name=options.get("name", CALLABLE), _action=action, _options=())
        return step._with(opt_level=0, requires=(), followed_by=())

    return pipeline._with([_rewritten(step, resolve) for step in pipeline])


def _find(options: Mapping[str, str], modules: Sequence[ModuleType]) -> Callable[..., object]:
    for index, run in enumerate(_callables(options.get("pipeline", ""))):
        if str(index) == options.get("index"):
            return run
    for module in modules:
        if _short_name(module) == options.get("module"):
            found: Callable[..., object] | None = vars(module).get(options.get("attribute", ""))
            if (
                callable(found)
                and not isinstance(found, type)
                and home_of(found) == module.__name__
            ):
                return found
    if "pipeline" in options:
        advice = f"--load the file that registers the pipeline {options['pipeline']!r}"
    elif "module" in options:
        advice = f"--load the module {options['module']!r}, which must define it itself"
    else:
        advice = "it was local to a function: give it a name at module level, or use @python_pass"
    raise pipeline_error(f"cannot find the Python pass {options.get('name', '')!r}", None, advice)
