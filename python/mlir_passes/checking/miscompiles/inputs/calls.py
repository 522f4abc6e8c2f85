"""Which calls to make, and what the user says that one should give."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....execution.calling.conversions import as_array, as_number
from ....execution.interpreted.entries import callable_signatures
from ....execution.signatures import Signature
from ....ir.attributes import attribute
from ....ir.structure import as_module
from ....ir.symbols import public_functions
from ....model.errors import did_you_mean, listing, quoted, warn
from ..comparison import Outputs
from ..running.invoking import Call, several
from .arguments import Arguments, at_edges, can_generate, ordinary
from .profile import Profile

EDGES = 400
"""The most calls with edge values for one function."""
_COST_OF_EDGES = 60_000
"""What those of a program may cost together, in scalar operations."""
_MOST_SEQUENCES = 32


def function_names(op: Any, function: str | None, *, may_be_unseen: bool = False) -> list[str]:
    """The public functions, or the chosen one. A runner may know one that we do not see."""
    module = as_module(op)
    names = list({**public_functions(module), **callable_signatures(module)})
    if function is not None and function not in names and (names or not may_be_unseen):
        advice = did_you_mean(str(function), names) or f"it has {listing(names, 10) or 'none'}"
        raise ValueError(f"the program has no public function {quoted(function)}; {advice}")
    if function is None and not names:
        raise ValueError("the program has no public function to call")
    return names if function is None else [function]


def generated_calls(
    op: Any, profile: Profile, function: str | None = None, *, edges: int, fast_math: bool
) -> list[Call]:
    """Those of each public function whose arguments can be made, with up to `edges` edge ones.

    With no edges, dynamic sizes are equal too: only our own ways of running notice a mismatch.
    """
    signatures = {n: s for n, s in callable_signatures(as_module(op)).items() if can_generate(s)}
    usual = {
        name: [Call(name, each) for each in ordinary(signature, unequal_sizes=edges > 0)]
        for name, signature in signatures.items()
    }
    wanted = [name for name in signatures if function in (None, name)]
    calls = [call for name in wanted for call in usual[name]]
    if profile.has_state and edges:
        pairs = [(name, name) for name in wanted]
        pairs += [(first, name) for name in wanted for first in usual if first != name]
        for first, name in pairs[: max(_MOST_SEQUENCES, len(wanted))]:
            # Ordinary arguments that differ, and then ones that are the same.
            earlier = usual[first][1:2] + usual[first][:1]
            calls.append(usual[name][0]._replace(earlier=tuple(earlier)))
            calls.append(usual[name][0]._replace(earlier=tuple(reversed(earlier))))
    count = min(edges, _COST_OF_EDGES // max(1, profile.cost))
    for name in wanted:
        sets = at_edges(signatures[name], profile, count, fast_math=fast_math)
        calls += [Call(name, each, is_edge=True) for each in sets]
    return calls


def check_all_are_called(names: list[str], calls: list[Call]) -> None:
    """Warns of a function whose arguments cannot be made, and raises if none is left."""
    if rest := [f"@{name}" for name in names if all(call.function != name for call in calls)]:
        problem = f"cannot generate arguments for the types of {listing(rest, 10)}"
        if not calls:
            raise ValueError(f"{problem}: give arguments")
        warn(f"{problem}, which is not checked")


def given_calls(
    op: Any, profile: Profile, function: str | None, arguments: Arguments
) -> list[Call]:
    """The call with these arguments. If the program has state, then that call twice as well."""
    names = function_names(op, function, may_be_unseen=True)
    if len(names) > 1 and "main" not in names:
        raise ValueError(f"say which function the arguments are for: {listing(names, 10)}")
    call = Call("main" if len(names) > 1 else names[0], arguments)
    if signature := callable_signatures(as_module(op)).get(call.function):
        call = call._replace(arguments=_checked(call, signature))
    return [call, *[call._replace(earlier=(call,))] * profile.has_state]


def _checked(call: Call, signature: Signature) -> Arguments:
    """Raises what `jit`'s function would. Later, that would look like a fault of the IR."""
    if len(call.arguments) != len(signature.arguments):
        raise signature.wrong_count(call.function, len(call.arguments))
    values = []
    for n, (kind, value) in enumerate(zip(signature.arguments, call.arguments, strict=True), 1):
        what = f"argument {n} of @{call.function}"
        if kind.kind == "scalar":
            values.append(as_number(kind, value, what).item())
        else:
            values.append(as_array(kind, value, what, in_place=kind.kind == "memref"))
    return tuple(values)


def expected_outputs(op: Any, call: Call, expected: Any) -> Outputs:
    """The user's values by name: the results, and then the last buffers."""
    module, values = as_module(op), several(expected)
    function = public_functions(module).get(call.function)
    declared = function and attribute(function, "function_type").value
    count = len(getattr(declared, "results", values))
    signature = callable_signatures(module).get(call.function)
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
