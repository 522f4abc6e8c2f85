"""``mlir-passes prove``: shows that passes keep what a file computes, for all arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...checking.miscompiles.result import Miscompile, case_of
from ...checking.proving.prove import prove_range
from ..console.errors import say
from ..console.flags import Command, Flag
from ..console.output import Output, write_output
from ..loading.job import JOB_FLAGS, Job, load
from ..loading.search_flags import FAST_MATH_FLAG, check_has_steps, isolation_of
from .find_miscompile import write_case

_SECONDS = 10
_UNKNOWN = 3

PROVE = Command(
    "prove",
    "[FILE] [--PASS[=OPTIONS]]... [--function=NAME] [--shrink] [-o FILE] [flags]",
    "Shows that the passes keep what the program computes for all arguments, or finds some for\n"
    f"which they do not. Exits with 0 if it is proved, 1 if refuted, and {_UNKNOWN} if unknown.",
    (
        *JOB_FLAGS,
        Flag("function", "The function to prove. By default each public one.", "text", "NAME"),
        Flag("timeout", f"The solver's time. By default {_SECONDS}.", "text", "SECONDS"),
        FAST_MATH_FLAG,
        Flag("allow-unknown", "Exit with 0 unless it is refuted."),
        Flag("shrink", "Cut a refuted program down to a test case of a few operations."),
        Flag("o", "If it is refuted, write a test case to this file.", "text", "FILE"),
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = PROVE.parse(argv)
    isolation = isolation_of(arguments)
    seconds, isolation = isolation.timeout or _SECONDS, replace(isolation, timeout=None)
    path = arguments["o"] or ("-" if arguments["shrink"] else None)
    output = None if path is None else Output(path)
    with load(arguments) as loaded:
        check_has_steps(loaded)
        function, fast_math = arguments["function"], arguments["fast-math"]
        proof = prove_range(
            loaded.op, loaded.whole, function, seconds, fast_math, isolation, loaded.ends
        )
        if path == "-":
            say("note", proof)
        else:
            write_output("-", f"{proof}\n".encode())
        if proof.miscompile is not None and output is not None:
            _write_proof(loaded.job, proof.miscompile, output)
    if proof.verdict == "unknown":
        return 0 if arguments["allow-unknown"] else _UNKNOWN
    return 0 if proof else 1


def _write_proof(job: Job, wrong: Miscompile, output: Output) -> None:
    """It passes once the step is no longer refuted, since the mended step may be hard to prove."""
    arguments = job.arguments
    case = case_of(wrong, shrink=arguments["shrink"])
    call = case.verdict.case.call
    flags = [f"--function={call.function}", "--allow-unknown"]
    flags += [f"--timeout={arguments['timeout']}"] * bool(arguments["timeout"])
    flags += ["--fast-math"] * arguments["fast-math"]
    write_case(job, wrong, case, output, "prove", *flags)
