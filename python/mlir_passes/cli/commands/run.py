"""``mlir-passes run``: stands in for ``mlir-opt ... | mlir-runner``."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...engine.instrument import PassInstrument
from ...engine.run import run_pipeline
from ...execution.compiled.jit import compile_module
from ...execution.compiled.lower import Signatures, with_checks
from ...execution.executable import Executable, Function
from ...execution.interpreted.entries import functions_in
from ...execution.interpreted.interpret import interpret_module
from ...execution.signatures import C_INTERFACE
from ...host.internals.global_flags import apply_flags
from ...host.jit import has_engine
from ...host.opt_tool.parser import with_file_name
from ...ir.structure import has_body
from ...ir.symbols import is_public, make_public, name_of, symbol_of
from ...ir.walk import op_counts
from ...model.errors import Error, listing
from ...model.ir import IR
from ..console.errors import CommandError, nearest
from ..console.flags import Arguments, Command, Flag
from ..console.output import Output
from ..loading.job import JOB_FLAGS, load
from ..loading.search_flags import isolation_of
from ..loading.values import INPUT_FLAG, as_literal, as_npy, read_value

_RUNNER_FORMATS = {"f32": "e", "i32": "d", "i64": "d"}
"""The results that mlir-runner takes, and how it prints each."""

_LLVM_FLAGS = (
    Flag("enable-matrix", "Let LLVM compile its matrix intrinsics."),
    Flag("matrix-allow-contract", "Let it fuse their products and sums."),
    Flag("matrix-default-layout", "Their layout.", "text", choices=("column-major", "row-major")),
)

RUN = Command(
    "run",
    "[FILE] [--PASS[=OPTIONS]]... [-e NAME] [--input=VALUE]... [flags]",
    "Runs passes on FILE, or on standard input, lowers whatever is left, and calls a function.\n"
    "It prints the results, after what the program prints.",
    (
        Flag(
            "e",
            "The function to call. By default main, or the only public one.",
            "text",
            "NAME",
            alias="function",
        ),
        Flag(
            "interpret",
            "Interpret it, and stop at undefined behaviour. The default if the host has no JIT.",
        ),
        Flag(
            "entry-point-result",
            "Check that the function returns this.",
            "text",
            choices=(*_RUNNER_FORMATS, "void"),
        ),
        Flag(
            "shared-libs",
            "Libraries to link. MLIR's runner functions need none.",
            "list",
            "FILE,...",
        ),
        Flag("O0", "Do not optimize in LLVM, which is the default."),
        *(Flag(f"O{level}", f"Optimize in LLVM at level {level}.") for level in (1, 2, 3)),
        Flag("no-checks", "Do not check sizes and indices."),
        Flag("dump-object-file", "Also write the compiled code, by default to FILE.o."),
        Flag("object-filename", "Where --dump-object-file writes.", "text", "FILE"),
        *_LLVM_FLAGS,
        INPUT_FLAG,
        Flag(
            "output",
            "Where the next result goes: @FILE.npy, - to print it, or nothing to drop it. "
            "After the results come the memref arguments. Repeatable.",
            "list",
            "PLACE",
        ),
        Flag("timeout", "How long to search for a lowering.", "text", "SECONDS"),
        *JOB_FLAGS,
    ),
    takes_passes=True,
)


def run(argv: Sequence[str]) -> int:
    """Runs the subcommand, and returns its exit status."""
    arguments = RUN.parse(argv)
    inputs = [read_value(text) for text in arguments["input"]]
    places = [_place(text) for text in arguments["output"]]
    signatures = Signatures((), {})
    with load(arguments) as loaded, _naming(loaded.job.source.name):
        if interprets := arguments["interpret"] or not has_engine(loaded.host):
            _refuse_compiler_flags(arguments)
        # Some of MLIR's passes abort on a dialect that they build and do not declare.
        loaded.context.load_all_available_dialects()
        given = [f"--{f.name}={arguments[f.name]}" for f in _LLVM_FLAGS if arguments[f.name]]
        if not apply_flags(loaded.host, given):
            raise CommandError(f"LLVM's own flags cannot be set in {loaded.host.package}")
        object_file = _object_file(arguments, loaded.job.source.name)
        name = _entry_point(loaded.op, arguments["e"], must_exist=not loaded.whole)
        watcher = PassInstrument("signatures", run_before_pass=signatures.note)
        passes = loaded.whole if interprets or arguments["no-checks"] else with_checks(loaded.whole)
        run_pipeline(loaded.op, passes, ends=loaded.ends, instruments=[watcher])
    with loaded.context, _naming(loaded.job.source.name):
        name = _entry_point(loaded.op, name, must_exist=True)
        if interprets:
            program = interpret_module(loaded.op, [str(name)], signatures=signatures.known)
        else:
            program = _compile(loaded.op, arguments, signatures, object_file)
        _call(program[str(name)], inputs, places, arguments)
    return 0


def _compile(
    op: IR, arguments: Arguments, signatures: Signatures, object_file: Output | None
) -> Executable:
    if arguments["matrix-default-layout"] == "row-major":
        _refuse_flat_matrices(op)
    program = compile_module(
        op,
        opt_level=max((n for n in range(4) if arguments[f"O{n}"]), default=0),
        shared_libs=[p for paths in arguments["shared-libs"] for p in paths.split(",") if p],
        checks=not arguments["no-checks"],
        take_object_code=object_file.write if object_file else None,
        signatures=signatures.known,
        isolation=isolation_of(arguments),
    )
    if object_file:
        object_file.commit()
    return program


def _refuse_compiler_flags(arguments: Arguments) -> None:
    """`--shared-libs` and `-O` pass, so that a RUN line for `mlir-runner` works as it is."""
    for flag in ("dump-object-file", "no-checks", *(each.name for each in _LLVM_FLAGS)):
        if arguments[flag]:
            raise CommandError(f"--{flag} is for compiled code, and this program is interpreted")


@contextlib.contextmanager
def _naming(file: str) -> Iterator[None]:
    """Names the input in an error's diagnostics."""
    try:
        yield
    except Error as error:
        error.args = (with_file_name(str(error), file),)
        raise


def _refuse_flat_matrices(op: IR) -> None:
    """Our lowering takes these by columns, and leaves no intrinsic for LLVM's flag to act on."""
    if flat := op_counts(op).keys() & {"vector.matrix_multiply", "vector.flat_transpose"}:
        raise CommandError(f"'{min(flat)}' is row-major only after --convert-vector-to-llvm")


def _object_file(arguments: Arguments, source: str) -> Output | None:
    path = arguments["object-filename"]
    if not arguments["dump-object-file"]:
        if path is not None:
            raise CommandError("--object-filename needs --dump-object-file")
        return None
    if path is None and not os.path.isfile(source):
        raise CommandError("--dump-object-file needs --object-filename when the input is no file")
    return Output(f"{source}.o" if path is None else path)


def _place(text: str) -> Output | str:
    if text in ("", "-"):
        return text
    if not text.startswith("@"):
        raise CommandError(f"--output takes @FILE.npy, - or nothing, not '{text}'")
    return Output(text[1:])


def _entry_point(op: IR, name: str | None, *, must_exist: bool) -> str | None:
    """Chooses the function, and makes it public. Before the passes, it need not be there yet."""
    is_module = op.operation.name == "builtin.module"
    found = functions_in(op).values() if is_module else [op.operation]
    functions = {name_of(f): f for f in found if symbol_of(f) and has_body(f)}
    public = [n for n, f in functions.items() if is_public(f) and not n.startswith(C_INTERFACE)]
    chosen = name or (public[0] if len(public) == 1 and "main" not in functions else "main")
    if chosen in functions:
        make_public(functions[chosen])
        return chosen
    if must_exist:
        advice = (
            nearest(chosen, functions) or f"\nchoose one with -e: {listing(list(functions), 10)}"
        )
        raise CommandError(
            f"entry point not found: there is no @{chosen}{advice * bool(functions)}"
        )
    return name


def _call(
    function: Function, inputs: list[Any], places: list[Output | str], arguments: Arguments
) -> None:
    signature, title = function.signature, f"@{function.name}{function.signature}"
    returns = ", ".join(kind.llvm_result for kind in signature.results) or "void"
    if arguments["entry-point-result"] not in (None, returns):
        raise CommandError(
            f"--entry-point-result={arguments['entry-point-result']} does not fit {title}"
        )
    if len(inputs) != len(signature.arguments):
        raise CommandError(f"{title} needs {len(signature.arguments)} --input, got {len(inputs)}")
    memrefs = [n for n, kind in enumerate(signature.arguments) if kind.kind == "memref"]
    kinds = [*signature.results, *(signature.arguments[n] for n in memrefs)]
    if len(places) > len(kinds):
        raise CommandError(f"{title} has values for {len(kinds)} --output, got {len(places)}")
    try:
        returned = function(*inputs)
    except (TypeError, ValueError) as error:
        raise CommandError(error) from None
    count = len(signature.results)
    values = [*(returned if count > 1 else [returned][:count]), *(inputs[n] for n in memrefs)]
    places = places + ["-"] * (count - len(places))
    for place, kind, value in zip(places, kinds, values, strict=False):
        array = np.asarray(value, kind.dtype if kind.kind == "scalar" else None)
        if isinstance(place, Output):
            place.write(as_npy(array))
            place.commit()
        elif place and kind.kind == "scalar" and returns in _RUNNER_FORMATS:
            print(format(value, _RUNNER_FORMATS[returns]).replace("inf", "INF"))
        elif place:
            print(as_literal(kind, array))
