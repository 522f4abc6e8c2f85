"""A heap that counts its blocks, and random programs on tensors to try it with."""

import random

import mlir_passes as mp
from support import ir

# A block is never given back. Freeing fills it with NaNs, and a second time spoils the count.
_HEAP = """
llvm.mlir.global internal @live(0 : i64) : i64
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func internal @counted_malloc(%size: i64) -> !llvm.ptr {
  %header = llvm.mlir.constant(16 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %total = llvm.add %size, %header : i64
  %start = llvm.call @malloc(%total) : (i64) -> !llvm.ptr
  llvm.store %size, %start : i64, !llvm.ptr
  %weight = llvm.getelementptr %start[1] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %one, %weight : i64, !llvm.ptr
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %before = llvm.atomicrmw add %live, %one seq_cst : !llvm.ptr, i64
  %block = llvm.getelementptr %start[2] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.return %block : !llvm.ptr
}
llvm.func internal @counted_free(%block: !llvm.ptr) {
  %start = llvm.getelementptr %block[-2] : (!llvm.ptr) -> !llvm.ptr, i64
  %weight = llvm.getelementptr %block[-1] : (!llvm.ptr) -> !llvm.ptr, i64
  %size = llvm.load %start : !llvm.ptr -> i64
  %amount = llvm.load %weight : !llvm.ptr -> i64
  %spoilt = llvm.mlir.constant(1000000 : i64) : i64
  llvm.store %spoilt, %weight : i64, !llvm.ptr
  %ones = llvm.mlir.constant(-1 : i8) : i8
  "llvm.intr.memset"(%block, %ones, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %before = llvm.atomicrmw sub %live, %amount seq_cst : !llvm.ptr, i64
  llvm.return
}
llvm.func @live_blocks() -> i64 {
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %count = llvm.load %live : !llvm.ptr -> i64
  llvm.return %count : i64
}
"""


def _count_blocks(module):
    for call in mp.find(module, "llvm.call"):
        name = call.attributes["callee"].value
        # The frame of a coroutine comes from `aligned_alloc`.
        if name in ("malloc", "free") and not mp.producer(call.operands[0], "llvm.intr.coro.free"):
            call.attributes["callee"] = ir.FlatSymbolRefAttr.get(f"counted_{name}")
    names = {str(each.attributes["sym_name"]) for each in mp.find(module, "llvm.func")}
    heap = ir.Module.parse(_HEAP)
    for each in heap.body.operations:
        if str(each.attributes["sym_name"]) not in names:
            each.operation.clone(ip=ir.InsertionPoint(module.regions[0].blocks[0]))


def counting(module, pipeline="lower-to-llvm", **options):
    """`jit` with that heap, for functions that return no buffer. It adds `live_blocks()`."""
    return mp.jit(module, [pipeline, _count_blocks], opt_level=0, **options)


T = "tensor<4xf32>"


class Writer:
    """Writes functions of `(x, y, bits)` that pass tensors through loops, branches and calls."""

    def __init__(self, seed):
        self.random, self.count, self.functions = random.Random(seed), 0, []

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def bit(self):
        name = self.name()
        return (
            name,
            f"""
            {name}_at = arith.constant {self.random.randrange(4)} : i32
            {name}_low = arith.shrui %bits, {name}_at : i32
            {name} = arith.trunci {name}_low : i32 to i1
            {name}_short = arith.extui {name} : i1 to i32
            {name}_once = arith.index_cast {name}_short : i32 to index
            {name}_rounds = arith.muli {name}_once, %three : index""",
        )

    def block(self, known, depth, calls):
        """Lines that define more tensors, and the names of two to go on with."""
        known, text = list(known), ""
        for _ in range(self.random.randrange(4)):
            a, b, new = self.random.choice(known), self.random.choice(known), self.name()
            pair, (bit, test) = f"{new}, {new}_2", self.bit()
            kinds = ["add", "insert", "select", "constant", "slice"]
            kind = self.random.choice(kinds + ["if", "for", "while", "call"] * 2 * bool(depth))
            if kind == "add":
                text += f"\n{new} = arith.addf {a}, {b} : {T}"
            elif kind == "insert":
                text += f"""
                    {new}_x = tensor.extract {a}[%three] : {T}
                    {new} = tensor.insert {new}_x into {b}[%one] : {T}"""
            elif kind == "slice":
                text += f"""
                    {new}_x = tensor.extract_slice {a}[1] [2] [1] : {T} to tensor<2xf32>
                    {new} = tensor.insert_slice {new}_x into {b}[2] [2] [1]
                      : tensor<2xf32> into {T}"""
            elif kind == "select":
                text += f"{test}\n{new} = arith.select {bit}, {a}, {b} : {T}"
            elif kind == "constant" or (kind == "call" and not calls):
                text += f"\n{new} = arith.constant dense<[1.0, 2.0, 3.0, 5.0]> : {T}"
            else:
                text += test + f"\n{pair} = " + self.control(kind, bit, a, b, known, depth, calls)
                known.append(f"{new}_2")
            known.append(new)
        return text, ", ".join(self.random.choice(known[-4:]) for _ in "ab")

    def control(self, kind, bit, a, b, known, depth, calls):
        both = f"{T}, {T}"
        if kind == "call":
            callee = self.random.choice(calls)
            return f"func.call @{callee}({a}, {b}, %bits) : ({both}, i32) -> ({both})"
        if kind == "if":
            sides = (self.block(known, depth - 1, calls) for _ in "ab")
            then, other = (f"{{ {text}\nscf.yield {pair} : {both} }}" for text, pair in sides)
            return f"scf.if {bit} -> ({both}) {then} else {other}"
        p, q, i = self.name(), self.name(), self.name()
        text, pair = self.block([*known, p, q], depth - 1, calls)
        if kind == "for":
            return f"""scf.for {i} = %zero to {bit}_rounds step %one
                iter_args({p} = {a}, {q} = {b}) -> ({both}) {{ {text}
                scf.yield {pair} : {both} }}"""
        after, again = self.block([*known, p, q], depth - 1, calls)
        return f"""scf.execute_region -> ({both}) {{
              {i}_end:3 = scf.while ({p} = {a}, {q} = {b}, {i} = %zero)
                  : ({both}, index) -> ({both}, index) {{ {text}
                {i}_more = arith.cmpi ult, {i}, {bit}_rounds : index
                scf.condition({i}_more) {pair}, {i} : {both}, index
              }} do {{
              ^body({p}: {T}, {q}: {T}, {i}: index): {after}
                {i}_next = arith.addi {i}, %one : index
                scf.yield {again}, {i}_next : {both}, index
              }}
              scf.yield {i}_end#0, {i}_end#1 : {both}
            }}"""

    def program(self, name):
        """A public function that returns one number, and those that it calls."""
        start = "".join(
            f"%{word} = arith.constant {number} : index\n"
            for word, number in (("zero", 0), ("one", 1), ("three", 3))
        )
        head, text, calls = f"(%x: {T}, %y: {T}, %bits: i32)", "", []
        for number in range(3):
            body, pair = self.block(["%x", "%y"], 2, calls)
            visibility = self.random.choice(["private", "private", ""])
            text += f"""func.func {visibility} @{name}_{number}{head} -> ({T}, {T}) {{
                {start}{body}\nreturn {pair} : {T}, {T} }}\n"""
            calls.append(f"{name}_{number}")
        return f"""{text} func.func @{name}{head} -> (f32, f32, f32, f32) {{ {start}
            %a, %b = call @{calls[-1]}(%x, %y, %bits) : ({T}, {T}, i32) -> ({T}, {T})
            %0 = tensor.extract %a[%one] : {T}
            %1 = tensor.extract %a[%three] : {T}
            %2 = tensor.extract %b[%one] : {T}
            %3 = tensor.extract %b[%three] : {T}
            return %0, %1, %2, %3 : f32, f32, f32, f32 }}"""
