"""Building IR from text, which is shorter than the builders and reads like the result."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

import mlir_passes as mp

# In your copy, keep the import of the bindings that your module comes from.
try:
    from torch_mlir import ir
except ImportError:
    from mlir import ir


def constant(array: np.ndarray) -> ir.Value:
    value = ir.DenseElementsAttr.get(np.ascontiguousarray(array))
    return ir.Operation.create("arith.constant", [value.type], [], {"value": value}).result


def call(op: ir.OpView, text: str, *arguments: ir.Value) -> ir.Value:
    """Adds the function in `text` to the module of `op`, and calls it. `inline` does the rest."""
    module = op.parent
    while module.name != "builtin.module":
        module = module.parent
    symbols = ir.SymbolTable(module)
    (function,) = mp.find(ir.Module.parse(text), "func.func")
    function = function.clone(ip=False)
    function.attributes["sym_visibility"] = ir.StringAttr.get("private")
    callee = ir.FlatSymbolRefAttr.get(symbols.insert(function).value)
    results = function.attributes["function_type"].value.results
    return ir.Operation.create("func.call", results, arguments, {"callee": callee}).result


class Function:
    """Writes a function on tensors of one element type. A value is its name, such as `%a`."""

    def __init__(self, arguments: Mapping[str, ir.Value]) -> None:
        types = {name: value.type for name, value in arguments.items()}
        self.signature = ", ".join(f"{name}: {kind}" for name, kind in types.items())
        self.shapes = {name: kind.shape for name, kind in types.items()}
        (self.element,) = {kind.element_type for kind in types.values()}
        self.lines: list[str] = []

    def type(self, value: str) -> str:
        return str(ir.RankedTensorType.get(self.shapes[value], self.element))

    def add(self, shape: list[int], text: str) -> str:
        """Adds an operation. In its text, `!result` and `!element` stand for those types."""
        value = f"%{len(self.lines)}"
        self.shapes[value] = shape
        text = text.replace("!result", self.type(value)).replace("!element", str(self.element))
        self.lines.append(f"{value} = {text}")
        return value

    def copy(self, source: str, indices: Collection[str], loops: Mapping[str, int]) -> str:
        """Gives the tensor for which `result[*loops] == source[*indices]`."""
        if list(indices) == list(loops):
            return source
        shape, names = list(loops.values()), ", ".join(loops)
        empty = self.add(shape, "tensor.empty() : !result")
        text = f"""linalg.generic {{
            indexing_maps = [affine_map<({names}) -> ({", ".join(indices)})>,
                             affine_map<({names}) -> ({names})>],
            iterator_types = [{", ".join('"parallel"' for _ in loops)}]
          }} ins({source} : {self.type(source)}) outs({empty} : !result) {{
          ^bb0(%in: !element, %out: !element):
            linalg.yield %in : !element
          }} -> !result"""
        return self.add(shape, text)

    def reshape(self, source: str, shape: Sequence[int]) -> str:
        sizes, kind = f"%sizes{len(self.lines)}", f"tensor<{len(shape)}xindex>"
        self.lines.append(f"{sizes} = arith.constant dense<{list(shape) or ''}> : {kind}")
        text = f"tensor.reshape {source}({sizes}) : ({self.type(source)}, {kind}) -> !result"
        return self.add(list(shape), text)

    def extract_strips(self, source: str, start: int, count: int, width: int) -> str:
        """Views `count` strips of `width` columns in a batch of matrices."""
        batch, rows, _ = self.shapes[source]
        shape = [batch, rows, count * width]
        text = f"tensor.extract_slice {source}[0, 0, {start}] {shape} [1, 1, 1]"
        part = self.add(shape, f"{text} : {self.type(source)} to !result")
        shape = [batch, rows, count, width]
        text = f"tensor.expand_shape {part} [[0], [1], [2, 3]] output_shape {shape}"
        return self.add(shape, f"{text} : {self.type(part)} into !result")

    def insert_strips(self, strips: str, target: str, start: int) -> str:
        batch, rows, count, width = self.shapes[strips]
        shape = [batch, rows, count * width]
        text = f"tensor.collapse_shape {strips} [[0], [1], [2, 3]]"
        part = self.add(shape, f"{text} : {self.type(strips)} into !result")
        text = f"tensor.insert_slice {part} into {target}[0, 0, {start}] {shape} [1, 1, 1]"
        return self.add(self.shapes[target], f"{text} : {self.type(part)} into !result")

    def returning(self, value: str) -> str:
        """The text of the whole function."""
        head = f"func.func @part({self.signature}) -> {self.type(value)} {{"
        return "\n".join([head, *self.lines, f"return {value} : {self.type(value)}", "}"])
