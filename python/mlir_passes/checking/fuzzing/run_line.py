"""The RUN line of a finding's test, which has to find passes that were only objects in a script."""

from __future__ import annotations

import ast
import os
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...debug.searching.lit_case import quote
from ...engine.planning.plan import check_pipeline
from ...engine.replay.references import as_text, home_of, is_written_out, reference_to
from ...host import host_of
from ...ir.defined.table import dialects_in
from ...ir.meanings import meaning_of
from ...ir.walk import op_counts
from ...model.editing.step_list import StepList
from ...model.steps.actions import PythonPass, Registered
from ...model.steps.data import all_steps, print_nested
from ...model.steps.nesting import MODULE
from ...rewriting.pattern import Pattern


class RunLine(NamedTuple):
    """A command, and what the user must do before it works."""

    text: str
    obstacles: list[str]


def running_lines() -> dict[str, int]:
    """For each file whose top level is among the callers, the line that it has got to."""
    stack = traceback.walk_stack(sys._getframe())
    return {f.f_code.co_filename: line for f, line in stack if f.f_code.co_name == "<module>"}


def name_in_module(pattern: Pattern) -> str | None:
    """The name by which `--pattern` finds it, once its module is loaded."""
    module = sys.modules.get(home_of(pattern.function))
    members = vars(module).items() if module else ()
    return next((name for name, value in members if value is pattern), None)


def run_line(
    module: Any,
    steps: StepList,
    pattern: Pattern | None,
    flags: Iterable[str],
    setup: object,
    running: Mapping[str, int],
) -> RunLine:
    """Checks the file under some steps and then a pattern. `running` is from `running_lines`."""
    context, obstacles = module.context, []
    used = op_counts(module)
    homes = [
        each.view.__module__ for each in dialects_in(context).values() if _is_used(each, module)
    ]
    homes += [home_of(meaning) for name in used if (meaning := meaning_of(name))]
    for step in all_steps(steps.steps):
        if isinstance(step.action, Registered):
            homes.append(step.action.module)
        elif isinstance(step.action, PythonPass) and not is_written_out(step.action.run):
            homes.append(home_of(step.action.run))
            if not reference_to(step.action.run):
                obstacles.append(
                    f"to run this test, register {step.name} with python_pass in a file, and in "
                    "the RUN line --load that file and name the pass"
                )
    plan = check_pipeline(module.operation, steps).steps.values()
    elements = print_nested((planned.nesting, as_text(planned.step)) for planned in plan)
    words = ["-p", f"{MODULE}({elements})"] if elements else []
    if pattern is not None:
        homes.append(home_of(pattern.function))
        words.append(f"--pattern={(name := name_in_module(pattern)) or pattern.name}")
        if name is None:
            obstacles.append(f"to run this test, define {pattern.name} at the top level of a file")
    if setup is not None:
        homes.append(home_of(setup))
        if getattr(sys.modules.get(homes[-1]), "setup_context", None) is not setup:
            obstacles.append("to run this test, name the setup function setup_context in its file")
    loads = [word for home in dict.fromkeys(homes) for word in _load(home, running, obstacles)]
    words += ["--allow-unregistered-dialect"] * any(
        not context.is_registered_operation(name)
        and name.partition(".")[0] not in dialects_in(context)
        for name in used
    )
    words = ["--host", host_of(module).package, *loads, *words, *flags]
    return RunLine(" ".join(["mlir-passes fuzz %s", *map(quote, words)]), obstacles)


def _is_used(dialect: Any, module: Any) -> bool:
    return f"{dialect.name}." in str(module)


def _load(home: str, running: Mapping[str, int], obstacles: list[str]) -> list[str]:
    module = sys.modules.get(home)
    path, spec = getattr(module, "__file__", None), getattr(module, "__spec__", None)
    if home.partition(".")[0] == "mlir_passes":
        return []
    if not (path and os.path.isfile(path)):
        obstacles.append("to run this test, move the Python code into a file, and --load that")
        return []
    if path in running and not _is_guarded(path, running[path]):
        obstacles.append(
            f"this test loads {path}, which would fuzz again: put the code from its line "
            f'{running[path]} on under `if __name__ == "__main__":`'
        )
    # A module of a package may have relative imports.
    return ["--load", spec.name if spec and spec.parent else os.path.abspath(path)]


def _is_guarded(path: str, line: int) -> bool:
    return any(
        isinstance(each, ast.If)
        and "__name__" in ast.unparse(each.test)
        and each.lineno <= line <= (each.end_lineno or 0)
        for each in ast.parse(Path(path).read_bytes()).body
    )
