"""`fuzz`, and reading what it is given."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ...host import host_of, loaded_hosts
from ...host.discovery import host_named, new_context
from ...host.opt_tool.setups import set_up_by_plugins
from ...ir.structure import as_module
from ...ir.text import parse
from ...model.errors import quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE
from ...rewriting.pattern import Pattern
from ...trials.isolation import Isolation, Setup
from ...trials.snapshot import checked_copy
from ..patterns import with_pattern_passes
from .findings import Findings
from .run_line import run_line, running_lines
from .search import Options, search


def fuzz(
    pipeline: Pattern | Item | Iterable[Pattern | Item],
    *examples: IR,
    dialects: str | type | Iterable[str | type] = (),
    programs: int = 1000,
    timeout: float | None = None,
    seed: int = 0,
    fast_math: bool = False,
    setup: Setup | None = None,
) -> Findings:
    """Looks for bugs in a pipeline, on programs that it makes up.

    Each result is checked by the verifier, the interpreter and the solver, in another process. A
    pass that refuses a program with a diagnostic is no finding. After Ctrl-C, the result is what
    has been found so far.

    Args:
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name. A `@pattern`
            counts as one, and is applied without folding.
        examples: Modules to mutate. They are left as they are.
        dialects: Names or `Dialect` classes to generate from. By default those of the patterns or
            the examples, or else all that the interpreter knows.
        programs: How many to try.
        timeout: The seconds after which to start no more of them.
        seed: The same one gives the same programs and findings.
        fast_math: Leave out infinities, NaNs and the sign of zero, as the `fastmath` flags do.
        setup: Called with each context that is made, here or in the other process, to register
            dialects.

    Raises:
        PipelineError: The pipeline is wrong, or it changed no program.
    """
    options = Options(programs, timeout, seed, fast_math)
    listed = [dialects] if isinstance(dialects, str | type) else list(dialects)
    modules = list(map(_example, examples))
    context = modules[0].context if modules else _context(listed, setup)
    if any(host_of(each) is not host_of(context) for each in modules):
        raise ValueError("the examples must all belong to one host")
    names = [_dialect_name(each) for each in listed]
    flags = ["--check", *["--fast-math"] * fast_math]
    name = partial(run_line, flags=flags, setup=setup, running=running_lines())
    isolation, home = Isolation(None, setup), parse("", context)
    steps = with_pattern_passes(pipeline)
    return search(home, steps, WHOLE, modules, names, options, isolation, name)[0]


def _example(example: Any) -> Any:
    if isinstance(example, str | bytes | os.PathLike | list | tuple):
        raise TypeError(
            f"each example is a module, got {quoted(example)}: read text or a file with parse(), "
            "give a list as *examples, a dialect in `dialects=`, "
            "and a folder to the command `mlir-passes fuzz`"
        )
    return as_module(checked_copy(example))


def _dialect_name(dialect: Any) -> str:
    name = getattr(dialect, "DIALECT_NAMESPACE", dialect)
    if not isinstance(name, str):
        raise TypeError(f"a dialect is a name or a Dialect class, got {quoted(dialect)}")
    return name


def _context(dialects: Sequence[Any], setup: Setup | None) -> Any:
    """The current one, or else a new one of the host that the dialects are for."""
    packages = [each._definition.host for each in dialects if hasattr(each, "_definition")]
    for host in map(host_named, packages) if packages else loaded_hosts():
        if (context := host.current_context()) is not None:
            return context
    context = new_context(packages[0] if packages else None)
    if setup is None:
        set_up_by_plugins(context)
    else:
        with context, host_of(context).ir.Location.unknown():
            setup(context)
    return context
