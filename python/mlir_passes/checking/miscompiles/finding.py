"""`find_miscompile`: from wrong numbers to the step that is to blame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...model.ir import IR
from ...model.items import Item
from ...trials.isolation import Isolation, Setup
from .comparison import Tolerance
from .result import Miscompile
from .running.programs import Runner
from .search import searching


def find_miscompile(
    op: IR,
    pipeline: Item | Iterable[Item],
    *arguments: Any,
    function: str | None = None,
    expected: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    runner: Runner | None = None,
    timeout: float | None = None,
    setup: Setup | None = None,
    fast_math: bool = False,
) -> Miscompile | None:
    """The step of `pipeline` that changes what the program computes, or `None` if none is seen to.

    The reference is `interpret`. Wherever the input is defined, the result must be defined and
    equal, in its results, its buffers and what it prints. Everything runs in another process, so a
    step is also to blame if the code crashes or hangs after it.

    Args:
        op: A module or a function. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        arguments: NumPy arrays and Python numbers. By default, ordinary and edge values, and for
            a small function, any that a solver finds.
        function: The name of the function to call. Without it and `arguments`, each public one.
        expected: What the call should return, in place of what the input program does. More values
            than it has results are the contents of its last buffers.
        rtol: As for `numpy.isclose`. The defaults allow for another order of float arithmetic.
        atol: Likewise.
        runner: Called as `runner(module, function, arguments)` in place of our ways to run, and
            returns the results. If it raises, that module counts as one that cannot be run.
        timeout: The seconds after which a call or a step counts as hung. By default a call gets
            thirty times as long as in the input program, and two seconds more.
        setup: Called with the other process's context, to register dialects.
        fast_math: Leave out infinities, NaNs and the sign of zero, as the `fastmath` flags do.

    Raises:
        PipelineError: The pipeline is wrong, the input or the result cannot be run, or the check
            would compare nothing.
        PassFailure: A step failed.
    """
    tolerance, isolation = Tolerance(rtol, atol, fast_math), Isolation(timeout, setup)
    with searching(op, pipeline, tolerance, isolation, runner=runner) as search:
        return search.find(arguments, function, expected)
