"""Changing what a function takes and returns."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ....ir.attributes import attribute
from ....ir.editing import erase_arguments
from ....ir.structure import blocks_of, terminator
from .rebuilding import rebuild, without

_PORT = re.compile(r'[<\s](input|output|inout) ("(?:[^"\\]|\\.)*"|[^\s"]+) : ')


@dataclass
class Function:
    """An operation with a body and a signature of a known form, of whatever dialect."""

    ir: Any
    op: Any
    entry: Any
    declared: int
    """How many arguments the signature has. `entry` may have been given more since."""

    @classmethod
    def of(cls, ir: Any, op: Any) -> Function | None:
        """`op` as a function, if it is one."""
        if len(op.regions) != 1 or not (blocks := blocks_of(op)):
            return None
        function = cls(ir, op, blocks[0], len(blocks[0].arguments))
        if op.name in ("llvm.func", "hw.module"):
            return function
        signature = getattr(attribute(op, "function_type"), "value", None)
        # A `gpu.func` has arguments for its memory, beyond those of its signature.
        fits = isinstance(signature, ir.FunctionType) and len(signature.inputs) == function.declared
        return function if fits else None

    @property
    def returns(self) -> list[Any]:
        """The operations that return from it."""
        ends = map(terminator, blocks_of(self.op))
        return [op for op in ends if not len(op.successors) and "unreachable" not in op.name]

    @property
    def result_count(self) -> int:
        """How many values it returns."""
        return min((len(op.operands) for op in self.returns), default=0)

    def change(
        self, arguments: Collection[int], results: Collection[int], more: Sequence[Any] = ()
    ) -> None:
        """Removes results and then unused arguments, returns `more`, and mends the signature."""
        ir, attributes, result_count = self.ir, self.op.attributes, self.result_count
        if self.op.name == "llvm.func":  # It has one result at most.
            more = more[-1:] if len(results) == result_count else ()
        for op in self.returns:
            rebuild(op, operands=results, more_operands=more)
        erase_arguments(self.entry, arguments)
        inputs = [argument.type for argument in self.entry.arguments]
        outputs = [value.type for op in self.returns[:1] for value in op.operands]

        for name, gone, types in (
            ("arg_attrs", arguments, inputs),
            ("res_attrs", results, outputs),
        ):
            if name in attributes:
                kept = without(attributes[name], gone)
                kept += [ir.DictAttr.get({})] * (len(types) - len(kept))
                attributes[name] = ir.ArrayAttr.get(kept)
        if self.op.name == "hw.module":
            self._set_ports({"input": (arguments, inputs), "output": (results, outputs)})
        elif self.op.name == "llvm.func":
            text = (
                f"!llvm.func<{outputs[0] if outputs else 'void'} ({', '.join(map(str, inputs))})>"
            )
            attributes["function_type"] = ir.TypeAttr.get(ir.Type.parse(text))
        else:
            attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(inputs, outputs))

    def _set_ports(self, sides: dict[str, tuple[Collection[int], list[Any]]]) -> None:
        """The signature of CIRCT's modules holds a name for each port."""
        attributes = self.op.attributes
        old = _PORT.findall(str(attributes["module_type"]))
        taken = {name for _, name in old}
        unused = (name for n in itertools.count() if (name := f"p{n}") not in taken)
        ports = []
        for side, (gone, types) in sides.items():
            names = [name for kind, name in old if (kind == "output") == (side == "output")]
            for type_, name in zip(
                types, itertools.chain(without(names, gone), unused), strict=False
            ):
                inner = re.fullmatch(r"!hw\.inout<(.*)>", str(type_)) if side == "input" else None
                ports.append(f"inout {name} : {inner[1]}" if inner else f"{side} {name} : {type_}")
        signature = self.ir.Type.parse(f"!hw.modty<{', '.join(ports)}>")
        attributes["module_type"] = self.ir.TypeAttr.get(signature)
        if "per_port_attrs" in attributes:
            attributes["per_port_attrs"] = self.ir.ArrayAttr.get([])
        places = [self.op.location.attr] * len(sides["output"][1])
        attributes["result_locs"] = self.ir.ArrayAttr.get(places)
