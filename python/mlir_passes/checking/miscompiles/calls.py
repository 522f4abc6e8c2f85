"""Reading what the user wants called, and what it should give."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...execution.calling.conversions import as_array, as_scalar
from ...execution.signatures import Signature, public_signatures
from ...ir.attributes import attribute
from ...ir.structure import as_module
from ...ir.symbols import public_functions
from ...model.errors import did_you_mean, listing, quoted, warn
from .arguments import Arguments, can_generate, generate
from .comparison import Outputs
from .invoking import Call, several


def generated_calls(op: Any, *, oblong: bool) -> list[Call]:
    """A few for each public function whose arguments can be made."""
    return [
        Call(name, arguments)
        for name, signature in public_signatures(as_module(op)).items()
        if can_generate(signature)
        for arguments in generate(signature, oblong=oblong)
    ]


def chosen_calls(
    op: Any, function: str | None, arguments: Arguments | None, *, oblong: bool
) -> list[Call]:
    """The call with these arguments, or else generated ones."""
    module = as_module(op)
    names = list(public_functions(module))
    if function is not None and function not in names and (names or arguments is None):
        advice = did_you_mean(str(function), names) or f"it has {listing(names, 10) or 'none'}"
        raise ValueError(f"the program has no public function {quoted(function)}; {advice}")
    names = names if function is None else [function]
    if not names:
        raise ValueError("the program has no public function to call")
    if arguments is not None:
        if len(names) > 1 and "main" not in names:
            raise ValueError(f"say which function the arguments are for: {listing(names, 10)}")
        call = Call("main" if len(names) > 1 else names[0], arguments)
        if signature := public_signatures(module).get(call.function):
            _check_arguments(call, signature)
        return [call]
    calls = [call for call in generated_calls(module, oblong=oblong) if call.function in names]
    if rest := [f"@{name}" for name in names if all(call.function != name for call in calls)]:
        problem = f"cannot generate arguments for the types of {listing(rest, 10)}"
        if not calls:
            raise ValueError(f"{problem}: give arguments")
        warn(f"{problem}, which is not checked")
    return calls


def _check_arguments(call: Call, signature: Signature) -> None:
    """Raises what `jit`'s function would. Later, that would look like a fault of the IR."""
    if (count := len(signature.arguments)) != len(call.arguments):
        raise TypeError(
            f"@{call.function}{signature} takes {count} argument{'s' * (count != 1)}, "
            f"got {len(call.arguments)}"
        )
    for number, (kind, value) in enumerate(
        zip(signature.arguments, call.arguments, strict=True), 1
    ):
        what = f"argument {number} of @{call.function}"
        if kind.kind == "scalar":
            as_scalar(kind, value, what)
        else:
            as_array(kind, value, what, in_place=kind.kind == "memref")


def expected_outputs(op: Any, call: Call, expected: Any) -> Outputs:
    """The user's values by name: the results, and then the last buffers."""
    module, values = as_module(op), several(expected)
    function = public_functions(module).get(call.function)
    declared = function and attribute(function, "function_type").value
    count = len(getattr(declared, "results", values))
    signature = public_signatures(module).get(call.function)
    buffers = [
        f"argument {n + 1}"
        for n, value in enumerate(call.arguments)
        if (signature.arguments[n].kind == "memref" if signature else isinstance(value, np.ndarray))
    ]
    if not count <= len(values) <= count + len(buffers):
        raise ValueError(
            f"expected has {len(values)} values, and @{call.function} has {count} results and "
            f"{len(buffers)} buffers; give several values as a tuple"
        )
    names = [f"result {n + 1}" for n in range(count)] + buffers[
        len(buffers) + count - len(values) :
    ]
    return dict(zip(names, map(np.asarray, values), strict=True))
