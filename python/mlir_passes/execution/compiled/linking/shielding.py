"""Preparing a module in the LLVM dialect so that it compiles, and a call can be left at will."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from ....host import host_of
from ....host.changing.links import links_of
from ....ir.attributes import attribute, attributes_of
from ....ir.structure import has_body, top_level
from ....ir.walk import find

_LOOPS_ONLY = {
    f"omp.{name}"
    for name in ("parallel", "wsloop", "simd", "loop_nest", "barrier", "declare_reduction")
} | {"omp.yield", "omp.terminator"}
_TEMPLATE = """
    llvm.func @mlir_passes.enter_library()
    llvm.func @mlir_passes.leave_library()
    llvm.func @template() {
      llvm.call @mlir_passes.enter_library() : () -> ()
      llvm.call @mlir_passes.leave_library() : () -> ()
      llvm.return
    }"""


def mark_library_calls(module: Any, names: Collection[str]) -> None:
    """Tells the runtime when these functions or OpenMP's run, since they may hold a lock."""
    host = host_of(module)
    calls = [
        op
        for op in find(module, "llvm.call", "omp.parallel")
        if op.name == "omp.parallel"
        or (
            getattr(attribute(op, "callee"), "value", None) in names
            and "musttail" not in str(attribute(op, "TailCallKind"))
        )
    ]
    if not calls:
        return
    template = host.ir.Module.parse(_TEMPLATE, module.context)
    for declaration in top_level(template)[:2]:
        declaration.clone(ip=host.ir.InsertionPoint(module.body))
    enter, leave = find(template, "llvm.call")
    for call in calls:
        leave.clone(ip=host.ir.InsertionPoint(links_of(host).following(call)))
        enter.clone(ip=host.ir.InsertionPoint(call))


def has_only_parallel_loops(module: Any) -> bool:
    """Whether its OpenMP has no locks, tasks or queues, so that a thread can fail by itself."""
    return all(
        op.name in _LOOPS_ONLY
        and not any(re.search("schedule|ordered", name) for name in attributes_of(op))
        and (op.name != "omp.parallel" or all(str(each.type) != "i1" for each in op.operands))
        for op in find(module, "omp.*")
    )


def probe_the_stack(module: Any) -> None:
    """Has a large frame touch each page, so that it cannot step over the end of the stack."""
    for function in filter(has_body, top_level(module, "llvm.func")):
        _pass_through(function, '["probe-stack", "inline-asm"]')


def inline_what_passes_one_bit(module: Any) -> None:
    """With AVX-512, LLVM aborts on a call that moves a `vector<1xi1>` to a mask's register."""
    for function in filter(has_body, top_level(module, "llvm.func")):
        passes_a_bit = "vector<1xi1>" in str(function.attributes["function_type"])
        if passes_a_bit and "no_inline" not in function.attributes:
            _pass_through(function, '"alwaysinline"')


def _pass_through(function: Any, text: str) -> None:
    """Gives a function an attribute of LLVM's."""
    ir, others = host_of(function).ir, attribute(function, "passthrough") or ()
    added = ir.Attribute.parse(text, function.context)
    function.attributes["passthrough"] = ir.ArrayAttr.get([*others, added], function.context)
