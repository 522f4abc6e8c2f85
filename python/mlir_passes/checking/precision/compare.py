"""`compare`: for a pipeline that is meant to lose precision, how much it loses and where."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...display.tables import Row, Table
from ...engine.instrument import PassInstrument
from ...engine.run import run_pipeline
from ...execution.interpreted.errors import Uninterpretable
from ...host import host_of
from ...host.jit import has_engine
from ...ir.structure import as_module
from ...model.errors import listing, pipeline_error
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...trials.isolation import Isolation
from ...trials.snapshot import checked_copy
from ..miscompiles.inputs import calls as inputs
from ..miscompiles.inputs.arguments import Arguments
from ..miscompiles.inputs.profile import Profile
from ..miscompiles.running.conventions import Conventions
from ..miscompiles.running.invoking import HANG, Call, Ending, Fault, Ran
from ..miscompiles.running.programs import STEPS, Compiled, Interpreted
from .errors import Distance, ErrorRecord
from .following import Follower, Recorder, with_distinct_locations

_OPERATIONS_SHOWN = 8


class Comparison:
    """How far a pipeline moves a function's numbers. Print it for a table.

    Each record has `name`, `location`, `max_error`, `relative_error` (by the L2 norm), `cosine`
    and `growth`.

    Attributes:
        results: A record for each result and each buffer.
        operations: One for each operation that both programs have, by its source location. Those
            that add most to their operands' relative error come first.
        first_non_finite: That of the first operation to make a NaN or an infinity that the input
            does not, or `None`.
    """

    __module__ = "mlir_passes"

    results: list[ErrorRecord]
    operations: list[ErrorRecord]
    first_non_finite: ErrorRecord | None

    def __init__(
        self,
        results: list[ErrorRecord],
        operations: Sequence[ErrorRecord],
        first_non_finite: ErrorRecord | None,
    ) -> None:
        """Use `compare`."""
        self.results, self.first_non_finite = results, first_non_finite
        self.operations = sorted(operations, key=lambda record: -(record.growth or 0))

    @property
    def records(self) -> list[ErrorRecord]:
        """Those of the results, and then those of the operations."""
        return [*self.results, *self.operations]

    def _table(self) -> Table:
        worst = [each for each in self.operations[:_OPERATIONS_SHOWN] if (each.growth or 0) > 0]
        heads = "", ">max error", ">relative L2", ">cosine", ">growth"
        return Table(heads, [Row(_cells(each)) for each in (*self.results, *worst)])

    def _remarks(self) -> list[str]:
        if (first := self.first_non_finite) is not None:
            return [f"the first NaN or infinity comes from {first.name} at {first.location}"]
        if not self.operations:
            return ["no operation's values could be followed: the result keeps them in buffers"]
        return []

    def __repr__(self) -> str:
        return "\n".join([str(self._table()), *self._remarks()])

    def _repr_html_(self) -> str:
        return self._table().html() + "".join(f"<p>{html.escape(t)}</p>" for t in self._remarks())


def _cells(record: ErrorRecord) -> list[str]:
    title = record.name if record.location is None else f"{record.name} at {record.location}"
    errors = f"{record.max_error:.3g}", f"{record.relative_error:.3g}", f"{record.cosine:.6f}"
    return [title, *errors, "" if record.growth is None else f"{record.growth:+.3g}"]


def compare(
    op: IR, pipeline: Item | Iterable[Item], *arguments: Any, function: str | None = None
) -> Comparison:
    """Runs a function before and after `pipeline`, and measures the error of all that it computes.

    Args:
        op: A module or a function. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        arguments: NumPy arrays and Python numbers, for the input's types. By default, seeded ones.
        function: The name of the function to call. By default the only public one, or `main`.

    Raises:
        PipelineError: The pipeline is wrong, or a program does not run on the arguments.
        PassFailure: A step failed.
    """
    return comparison(op, pipeline, arguments, function, WHOLE)


def comparison(
    op: IR, pipeline: Item | Iterable[Item], arguments: Arguments, function: str | None, ends: Ends
) -> Comparison:
    """`compare`, in a range of the pipeline."""
    before, sources = with_distinct_locations(checked_copy(as_module(op)))
    calls, after = _calls(before, arguments, function), host_of(op).clone(before)
    recorder, conventions = Recorder(), Conventions(before)
    for call in calls:
        if isinstance(expected := _run(before, conventions, call, recorder), Ran):
            break
    expected = _returned(expected, "the input program", call)
    watcher = PassInstrument("compare", run_after_pass=conventions.note)
    run_pipeline(after, pipeline, ends=ends, instruments=[watcher])
    follower = Follower(recorder)
    got = _returned(_run(after, conventions, call, follower), "the pipeline's result", call)
    results = [_result(name, expected, got) for name in expected.outputs]
    return Comparison(results, *follower.records(sources))


def _calls(module: IR, arguments: Arguments, function: str | None) -> list[Call]:
    """The user's call, or else a few to try in turn, those with numbers of both signs first."""
    profile = Profile.of(module)
    if arguments:
        return inputs.given_calls(module, profile, function, arguments)[:1]
    names = inputs.function_names(module, function)
    if len(names) > 1 and "main" not in names:
        raise ValueError(f"say which function to compare: {listing(names, 10)}")
    name = "main" if len(names) > 1 else names[0]
    calls = inputs.generated_calls(module, profile, name, edges=0, fast_math=False)
    inputs.check_all_are_called([name], calls)
    return calls[1:2] + calls[:1] + calls[2:]


def _run(module: IR, conventions: Conventions, call: Call, watch: Recorder | Follower) -> Ending:
    """Interprets it if it can, since compiled code shows only its results."""
    can_compile = has_engine(host_of(module))
    with module.operation.context, module.operation.location:
        try:
            program = Interpreted(module, conventions, [call], watch)
            watch.start(program.module)
            ending = program.run(call, STEPS if can_compile else None)
            if ending != HANG or not can_compile:
                return ending
        except Uninterpretable:
            if not can_compile:
                raise
        watch.start(host_of(module).ir.Module.create())
        return Compiled(module, conventions, Isolation(), has_state=False).run(call, None)


def _returned(ending: Ending, who: str, call: Call) -> Ran:
    if isinstance(ending, Fault):
        problem = f"{who} cannot run on these arguments: @{call.function} {ending.what}"
        raise pipeline_error(problem, None, ending.detail)
    return ending


def _result(name: str, expected: Ran, got: Ran) -> ErrorRecord:
    want, have = expected.outputs[name], got.outputs.get(name)
    if have is None or have.shape != want.shape:
        shape = "is missing" if have is None else f"has the shape {have.shape}, not {want.shape}"
        raise pipeline_error(f"after the pipeline, {name} {shape}")
    undefined, distance = expected.poison.get(name, np.False_), Distance()
    distance.add(np.ma.masked_array(want, np.broadcast_to(undefined, want.shape)), have)
    distance.is_spoilt |= bool((got.poison.get(name, np.False_) & ~undefined).any())
    return distance.record(name)
