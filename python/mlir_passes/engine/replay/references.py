"""Naming plain Python callables in a reproducer's pipeline, and finding them again.

Such a pass is written as ``python-callable{name=... module=... attribute=...}``, or with the
``pipeline`` and ``index`` at which a registered pipeline holds it. A body that is only text is
written out, as its ``kind`` and its fields in base64. Reading imports nothing: it looks only at
modules that the user has loaded, and only at what they define themselves.
"""

from __future__ import annotations

import base64
import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ...model.editing.step_list import StepList
from ...model.errors import pipeline_error, quoted
from ...model.pipeline import as_step_list
from ...model.registered import registry
from ...model.steps.actions import PythonPass
from ...model.steps.data import Fixpoint, StepData, all_steps, unconditional
from ...model.syntax.options import format_option
from ..body import PassBody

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
    for step in all_steps(as_step_list(entry()).steps) if callable(entry) else ():
        if isinstance(step.action, PythonPass):
            yield step.action.run


def is_written_out(run: Any) -> bool:
    """Whether a reproducer holds the pass itself."""
    return isinstance(run, PassBody) and bool(run.kind)


def reference_to(run: Any) -> dict[str, object]:
    """Where another process can find `run`. Empty if it is local to a function."""
    if is_written_out(run):
        fields = dataclasses.asdict(run).items()
        return {"kind": run.kind} | {k: base64.b64encode(v.encode()).decode() for k, v in fields}
    for name in registry.names():
        for index, candidate in enumerate(_callables(name)):
            if candidate is run:
                return {"pipeline": name, "index": index}
    module = sys.modules.get(home_of(run))
    for attribute, value in vars(module).items() if module else ():
        if module and value is run:
            return {"module": _short_name(module), "attribute": attribute}
    return {}


def _rewritten(step: StepData, rewrite: Callable[[StepData], StepData]) -> StepData:
    if not isinstance(step.action, Fixpoint):
        return rewrite(step)
    return step.with_inner(_rewritten(inner, rewrite) for inner in step.inner)


def as_text(step: StepData) -> str:
    """The text of a Python pass or a fixpoint, without its nesting, that `restore` reads."""

    def refer(step: StepData) -> StepData:
        action = step.action
        if not isinstance(action, PythonPass):
            return step
        modes = {mode: True for mode in ("parallel", "reentrant") if getattr(action, mode)}
        values = {"name": _plain(step.name), **reference_to(action.run), **modes}
        options = tuple(format_option(key, value) for key, value in values.items())
        return step.replace(name=CALLABLE, action=None, options=options)

    return _rewritten(step, refer).text()


def restore(
    pipeline: StepList, modules: Sequence[ModuleType], kinds: Sequence[type[PassBody]]
) -> StepList:
    """The pipeline of a reproducer, with its callables found among `modules` or made of `kinds`.

    It holds exactly the steps that ran, so levels and ordering rules no longer apply.
    """

    def resolve(step: StepData) -> StepData:
        if step.name == CALLABLE:
            options = step.option_values
            modes = {mode: mode in options for mode in ("parallel", "reentrant")}
            run = _make(options, kinds) if "kind" in options else _find(options, modules)
            action = PythonPass(run, "", "", **modes)
            step = step.replace(name=options.get("name", CALLABLE), action=action, options=())
        return unconditional(step)

    return pipeline.with_steps([_rewritten(step, resolve) for step in pipeline.steps])


def _make(options: Mapping[str, str], kinds: Sequence[Any]) -> PassBody:
    try:
        kind = {each.kind: each for each in kinds}[options["kind"]]
        stored = (options[field.name] for field in dataclasses.fields(kind))
        body: PassBody = kind(*(base64.b64decode(text, validate=True).decode() for text in stored))
    except (KeyError, ValueError):
        raise pipeline_error(
            f"cannot read the {quoted(options['kind'])} of the pass {options.get('name', '')!r}",
            None,
            "its text is damaged, or a newer mlir-passes wrote it",
        ) from None
    return body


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
