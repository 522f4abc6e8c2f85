"""``mlir-passes find-miscompile``: finds the step that changes what a file computes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...checking.miscompiles.comparison import Tolerance
from ...checking.miscompiles.narrowing import TestCase
from ...checking.miscompiles.result import Miscompile, case_of
from ...checking.miscompiles.search import searching
from ...debug.searching.lit_case import lit_case
from ...execution.interpreted.entries import callable_signatures
from ...execution.value_types import ValueType
from ...ir.structure import as_module
from ..console.errors import CommandError, say
from ..console.flags import Arguments, Command, Flag
from ..console.output import Output, write_output
from ..loading.job import JOB_FLAGS, Job, load
from ..loading.run_line import command
from ..loading.search_flags import FAST_MATH_FLAG, check_has_steps, isolation_of
from ..loading.values import INPUT_FLAG, as_literal, read_value

_LONGEST_WORD = 100_000  # Linux takes 128 KiB.
_NUMBERS = (
    Flag("rtol", "The relative tolerance. By default it suits the type.", "text", "NUMBER"),
    Flag("atol", "The absolute tolerance. By default it suits the numbers.", "text", "NUMBER"),
    Flag("timeout", "When a call or a step counts as hung.", "text", "SECONDS"),
)

FIND_MISCOMPILE = Command(
    "find-miscompile",
    "[FILE] [--PASS[=OPTIONS]]... [--input=VALUE]... [--shrink] [-o FILE] [flags]",
    "Runs the program before and after the passes, and names the step that changes its results\n"
    "or makes it crash or hang. Exits with 0 if there is such a step, and with 1 if not.",
    (
        *JOB_FLAGS,
        Flag("function", "The function to call. By default each public one.", "text", "NAME"),
        INPUT_FLAG,
        *_NUMBERS,
        FAST_MATH_FLAG,
        Flag("shrink", "Cut the program down to a test case of a few operations."),
        Flag("o", "Write a test case to this file.", "text", "FILE"),
        Flag("check", "Exit with 0 only if the results are right, as a test should."),
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = FIND_MISCOMPILE.parse(argv)
    isolation = isolation_of(arguments)
    rtol, atol = _tolerance(arguments, "rtol"), _tolerance(arguments, "atol")
    tolerance = Tolerance(rtol, atol, arguments["fast-math"])
    values = tuple(map(read_value, arguments["input"]))
    path = arguments["o"] or ("-" if arguments["shrink"] else None)
    output = None if path is None else Output(path)
    with load(arguments) as loaded:
        check_has_steps(loaded)
        with searching(loaded.op, loaded.whole, tolerance, isolation, loaded.ends) as search:
            wrong = search.find(values, arguments["function"], None)
        if wrong is None:
            say("note", "the results are the same before and after")
            return 0 if arguments["check"] else 1
        if path == "-":
            say("note", wrong)
        else:
            write_output("-", f"{wrong}\n".encode())
        if output is not None:
            _write_check(loaded.job, wrong, output)
    return 1 if arguments["check"] else 0


def _tolerance(arguments: Arguments, name: str) -> float | None:
    text = arguments[name]
    try:
        return None if text is None else float(text)
    except ValueError:
        raise CommandError(f"--{name} takes a number, not '{text}'") from None


def _write_check(job: Job, wrong: Miscompile, output: Output) -> None:
    arguments = job.arguments
    case = case_of(wrong, shrink=arguments["shrink"])
    flags = [f"--{flag.name}={arguments[flag.name]}" for flag in _NUMBERS if arguments[flag.name]]
    flags += ["--fast-math"] * arguments["fast-math"]
    if (call := case.example.call) is not None:
        kinds = callable_signatures(as_module(case.example.op))[call.function].arguments
        texts = arguments["input"] or [""] * len(kinds)
        inputs = map(_self_contained, texts, kinds, call.arguments)
        flags += [f"--function={call.function}", *(f"--input={text}" for text in inputs)]
    write_case(job, wrong, case, output, "find-miscompile", "--check", *flags)


def write_case(
    job: Job, wrong: Miscompile, case: TestCase, output: Output, subcommand: str, *flags: str
) -> None:
    """Writes a lit test that runs this subcommand. If Ctrl-C ended the shrinking, raises that."""
    op, verdict = case.example.op, case.verdict
    notes = [f"{wrong.step.name} miscompiles @{verdict.case.call.function}", *verdict.lines]
    output.write(lit_case(command(job, subcommand, op, case.steps, *flags), notes, op))
    output.commit()
    if case.interrupt:
        raise case.interrupt


def _self_contained(text: str, kind: ValueType, value: Any) -> str:
    """An argument as a literal, unless that is too long for a command line and it has a file."""
    array = np.asarray(value, kind.dtype)
    if array.size > 1 and array.tobytes() == array.flat[:1].tobytes() * array.size:
        head = "x".join(map(str, array.shape))
        return f"{head}x{as_literal(kind, array.flat[:1].reshape(()))}"
    has_file = text.startswith("@")
    if not has_file or array.size <= _LONGEST_WORD:
        literal = as_literal(kind, array)
        if not has_file or len(literal) <= _LONGEST_WORD:
            return literal
    say("warning", f"the test case needs '{text[1:]}', which is too large for its RUN line")
    return f"@{os.path.abspath(text[1:])}"
