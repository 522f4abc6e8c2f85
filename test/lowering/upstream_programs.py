"""One function for each operation on vectors, tensors and buffers, to be run on random values."""

import itertools
import re
from typing import NamedTuple

import numpy as np
from stablehlo_programs import edges, numbers

from mlir_passes.ir.arrays import from_array
from support import ir

FLOAT_KINDS = "add mul minimumf maximumf minnumf maxnumf"
INTEGER_KINDS = "add mul and or xor minsi maxsi minui maxui"


class Program(NamedTuple):
    """`signature` is like `a:v2x3 m:b3 -> t4`, for a vector, a mask and a tensor. `s` is a scalar.

    `body` defines `%r`. In it `$a` is the type of `%a`, `E` the element, `%i` and `%j` are small
    indices, and `%z` is 0.
    """

    element: str
    signature: str
    body: str

    def __str__(self):
        return " ".join(f"{self.element} {self.signature} {self.body}".split())

    def _values(self):
        given, _, result = self.signature.partition("-> ")
        return [each.split(":") for each in (*given.split(), f"r:{result}")]

    def _type(self, code, container=None):
        element = {"b": "i1", "n": "index"}.get(code[0], self.element)
        container = container or ("tensor" if code[0] == "t" else "vector")
        return element if code == "s" else f"{container}<{code[1:]}{'x' * bool(code[1:])}{element}>"

    def arguments(self, random):
        """Edge values, or small whole ones where the order of a sum or a product would show."""
        is_sum = re.search("add|mul|conv|dot|sum|contract|product|fma|matvec|vecmat", self.body)
        found = []
        for _, code in self._values()[:-1]:
            element = {"b": "i1", "n": "i64"}.get(code[0], self.element)
            pool = numbers(element, 50) if is_sum or code[0] == "n" else edges(element)
            shape = [int(size) for size in re.findall(r"\d+", code)]
            pool = abs(pool) if code[0] == "n" else pool
            values = np.array(random.choice(pool, shape), pool.dtype)
            found.append(values[()] if code == "s" else values)
        return [*found, *map(int, random.integers(0, 4, 2))]

    def text(self, name, constants=None):
        """With `constants`, it ignores its arguments, and so tries the host's folders."""
        *given, (_, result) = values = self._values()
        given += [["i", "index"], ["j", "index"]]
        arguments, start = [], "%z = arith.constant 0 : index\n"
        for position, (value, code) in enumerate(given):
            kind = code if code == "index" else self._type(code)
            is_vector = kind.startswith("vector")
            outer = self._type(code, "tensor") if is_vector else kind
            is_direct = constants is None and not is_vector
            arguments.append(f"%{value}{'' if is_direct else '_given'}: {outer}")
            if constants is not None:
                start += _constant(value, kind, constants[position])
            elif is_vector:
                element = {"b": "i1", "n": "index"}.get(code[0], self.element)
                start += f"""%{value}_pad = ub.poison : {element}
                    %{value} = vector.transfer_read %{value}_given[{_zeros(code)}], %{value}_pad
                      : {outer}, {kind}\n"""
        body = re.sub(r"\bE\b|(?<=x)E\b", self.element, self.body)
        for value, code in values:
            body = re.sub(rf"\${value}\b", self._type(code), body)
        kind, outer = self._type(result), self._type(result, "tensor")
        end = f"return %r : {kind}"
        if kind.startswith("vector"):
            end = f"""%blank = tensor.empty() : {outer}
                %all = vector.transfer_write %r, %blank[{_zeros(result)}] : {kind}, {outer}
                return %all : {outer}"""
        return f"func.func @{name}({', '.join(arguments)}) -> {outer} {{ {start} {body}\n{end} }}\n"


def _zeros(code):
    return ", ".join("%z" for _ in re.findall(r"\d+", code))


def _constant(name, kind, value):
    if "<" in kind:
        return f"%{name} = arith.constant {from_array(value, ir.Type.parse(kind))}\n"
    splat = from_array(value, ir.Type.parse(f"tensor<{kind}>"))
    return f"%{name} = arith.constant {splat.get_splat_value()}\n"


def _maps(loops, *results):
    return ", ".join(f"affine_map<({loops}) -> ({each})>" for each in results)


def _contraction(iterators, *results):
    kinds = ", ".join('"parallel"' if each == "p" else '"reduction"' for each in iterators)
    maps = _maps(", ".join("ijkl"[: len(iterators)]), *results)
    return f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


def _masked(operation, result="$r"):
    return f"%r = vector.mask %m {{ {operation} }} : $m -> {result}"


def _reductions(kind):
    whole = f"vector.reduction <{kind}>, %a"
    yield "a:v5 -> s", f"%r = {whole} : $a into E"
    yield "a:v5 c:s m:b5 -> s", _masked(f"{whole}, %c : $a into E")
    for along, left in ("0", "v3"), ("1", "v2"), ("0, 1", "s"):
        some = f"vector.multi_reduction <{kind}>, %a, %c [{along}] : $a to $r"
        yield f"a:v2x3 c:{left} -> {left}", f"%r = {some}"
        yield f"a:v2x3 c:{left} m:b2x3 -> {left}", _masked(some)
    for inclusive in "true", "false":
        flags = f"{{inclusive = {inclusive}, reduction_dim = 1}}"
        yield "a:v2x3 c:v2 -> v2x3", f"%r, %last = vector.scan <{kind}>, %a, %c {flags} : $a, $c"
    outer = f"vector.outerproduct %a, %b, %c {{kind = #vector.kind<{kind}>}} : $a, $b"
    yield "a:v2 b:v3 c:v2x3 -> v2x3", f"%r = {outer}"
    yield "a:v2 b:v3 c:v2x3 m:b2x3 -> v2x3", _masked(outer)
    for signature, mask, shape in (
        ("a:v2x4 b:v4x3 c:v2x3 {} -> v2x3", "2x3x4", ("ppr", "i, k", "k, j", "i, j")),
        ("a:v4x2 b:v3x4 c:v3x2 {} -> v3x2", "2x3x4", ("ppr", "k, i", "j, k", "j, i")),
        ("a:v2x4 b:v4 c:v2 {} -> v2", "2x4", ("pr", "i, j", "j", "i")),
        ("a:v4 b:v4 c:s {} -> s", "4", ("r", "i", "i", "")),
        ("a:v2x2x4 b:v2x4 c:v2x2 {} -> v2x2", "2x2x4", ("ppr", "i, j, k", "i, k", "i, j")),
    ):
        product = f"{_contraction(*shape)[:-1]}, kind = #vector.kind<{kind}>}}"
        product += " %a, %b, %c : $a, $b into $c"
        yield signature.format(""), f"%r = {product}"
        yield signature.format(f"m:b{mask}"), _masked(product)


def _in_memory(operation, is_read=True):
    """`operation` on `%x`, a buffer that holds `%a`."""
    start = """%x = memref.alloc() : memref<4x5xE>
        bufferization.materialize_in_destination %a in writable %x : ($a, memref<4x5xE>) -> ()"""
    end = "" if is_read else "%r = bufferization.to_tensor %x restrict : memref<4x5xE> to $a"
    return f"{start}\n{operation.replace('$x', 'memref<4x5xE>')}\n{end}"


def _moves():
    unary = "ins(%a : $a) outs(%c : $c)"
    yield "a:v2x3x2 -> v2x2x3", "%r = vector.transpose %a, [2, 0, 1] : $a to $r"
    yield "a:v1x3 -> v2x2x3", "%r = vector.broadcast %a : $a to $r"
    yield "a:v2x3 -> v3x2", "%r = vector.shape_cast %a : $a to $r"
    yield "a:v2x3 b:v1x3 -> v3x3", "%r = vector.shuffle %a, %b [2, 0, 0] : $a, $b"
    yield "a:v2x3 b:v2x3 -> v2x6", "%r = vector.interleave %a, %b : $a -> $r"
    yield "a:v2x4 -> v2x2", "%even, %r = vector.deinterleave %a : $a -> $r"
    yield "a:v4x4 -> s", "%r = vector.extract %a[%i, %j] : E from $a"
    yield "a:v4x4 c:s -> v4x4", "%r = vector.insert %c, %a[%i, %j] : E into $a"
    part = "{offsets = [1, 2], sizes = [2, 2], strides = [1, 1]}"
    yield "a:v4x4 -> v2x2", f"%r = vector.extract_strided_slice %a {part} : $a to $r"
    part = "{offsets = [1, 2], strides = [1]}"
    yield "a:v4x4 b:v2 -> v4x4", f"%r = vector.insert_strided_slice %b, %a {part} : $b into $a"
    mask = "%far = arith.subi %i, %j : index %m = vector.create_mask %far, %j : vector<2x2xi1>"
    yield "a:v2x2 b:v2x2 -> v2x2", f"{mask} %r = arith.select %m, %a, %b : vector<2x2xi1>, $a"
    for result, order, mask in ("3x4", "i, j", "3x4"), ("4x3", "j, i", "3x4"), ("2x3", "0, i", "3"):
        bounds = f"in_bounds = [{str(order[0] == '0').lower()}, false]"
        flags = f"{{permutation_map = {_maps('i, j', order)}, {bounds}}}"
        read = f"%r = vector.transfer_read %a[%i, %j], %c{{}} {flags} : $a, $r"
        yield f"a:t4x5 c:s -> v{result}", read.replace("{}", "")
        yield f"a:t4x5 c:s m:b{mask} -> v{result}", read.replace("{}", ", %m")
        write = f"%r = vector.transfer_write %b, %a[%i, %j]{{}} {flags} : $b, $a"
        if order[0] != "0":
            yield f"a:t4x5 b:v{result} -> t4x5", write.replace("{}", "")
            yield f"a:t4x5 b:v{result} m:b{mask} -> t4x5", write.replace("{}", ", %m")
    yield "a:t4x5 -> v2x2", _in_memory("%r = vector.load %x[%i, %j] : $x, $r")
    yield "a:t4x5 b:v2x2 -> t4x5", _in_memory("vector.store %b, %x[%i, %j] : $x, $b", False)
    for name in "maskedload", "expandload":
        load = f"%r = vector.{name} %x[%i, %z], %m, %b : $x, $m, $b into $r"
        yield "a:t4x5 b:v4 m:b4 -> v4", _in_memory(load)
    for name in "maskedstore", "compressstore":
        store = f"vector.{name} %x[%i, %z], %m, %b : $x, $m, $b"
        yield "a:t4x5 b:v4 m:b4 -> t4x5", _in_memory(store, False)
    gather = "%r = vector.gather %x[%i, %z] [%n], %m, %b : $x, $n, $m, $b into $r"
    yield "a:t4x5 b:v2x3 m:b2x3 n:n2x3 -> v2x3", _in_memory(gather)
    yield "a:t4x5 -> t2", "%r = tensor.extract_slice %a[%i, %j] [1, 2] [1, 2] : $a to $r"
    insert = "%r = tensor.insert_slice %b into %a[%i, %j] [2, 1] [2, 1] : $b into $a"
    yield "a:t4x5 b:t2 -> t4x5", insert
    yield "a:t2x3 b:t2x1 -> t2x4", "%r = tensor.concat dim(1) %a, %b : ($a, $b) -> $r"
    yield "a:t2x3 -> t6", "%r = tensor.collapse_shape %a [[0, 1]] : $a into $r"
    yield "a:t6 -> t2x3", "%r = tensor.expand_shape %a [[0, 1]] output_shape [2, 3] : $a into $r"
    region = "{ ^body(%p: index, %q: index): tensor.yield %c : E }"
    yield "a:t2x3 c:s -> t3x5", f"%r = tensor.pad %a low[1, 0] high[0, 2] {region} : $a to $r"
    yield (
        "a:t4x5 -> t2x5",
        """%at = arith.constant dense<[[3], [1]]> : tensor<2x1xindex>
        %r = tensor.gather %a[%at] gather_dims([0]) : ($a, tensor<2x1xindex>) -> $r""",
    )
    yield (
        "a:t2x3 c:t3x2 -> t3x2",
        f"%r = linalg.transpose {unary} permutation = [1, 0]",
    )
    yield "a:t3 c:t3x2 -> t3x2", f"%r = linalg.broadcast {unary} dimensions = [1]"


def _named(name, a, b, c, attributes=""):
    inputs = "%a, %b : $a, $b" if b else "%a : $a"
    body = f"%r = linalg.{name} {attributes} ins({inputs}) outs(%c : $c) -> $c"
    return f"a:t{a} {f'b:t{b}' * bool(b)} c:t{c} -> t{c}", body


def _linalg(is_float):
    window = "{strides = dense<2> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}"
    yield _named("matmul", "2x4", "4x3", "2x3")
    yield _named("batch_matmul", "2x2x4", "2x4x3", "2x2x3")
    yield _named("batch_reduce_matmul", "2x2x4", "2x4x3", "2x3")
    yield _named("matvec", "2x4", "4", "2")
    yield _named("mmt4d", "1x2x2x3", "1x2x2x3", "1x1x2x2")
    yield _named("conv_2d_nhwc_hwcf", "1x4x5x2", "2x2x2x3", "1x2x2x3", window)
    yield _named("conv_2d_ngchw_gfchw", "1x2x1x4x5", "2x2x1x2x2", "1x2x2x2x2", window)
    yield _named("depthwise_conv_2d_nhwc_hwcm", "1x4x5x2", "2x2x2x2", "1x2x2x2x2", window)
    for name in ["sum", "max", "min", *["max_unsigned"] * (not is_float)]:
        yield _named(f"pooling_nhwc_{name}", "1x4x5x2", "2x2", "1x2x2x2", window)
    for name in "max", "min":
        yield _named(name, "9", "9", "9")


def _scalars(is_float):
    """The folders look for constants on either side, and for the same value on both."""
    integers = "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi andi ori xori"
    integers += " shli shrsi shrui maxsi maxui minsi minui"
    floats = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
    special = "0.0 -0.0 1.0 0x7F800000 0xFF800000 0x7FC00000" if is_float else "0 1 -1 -128"
    for name in (floats if is_float else integers).split():
        yield "a:s b:s -> s", f"%r = arith.{name} %a, %b : E"
        yield "a:s -> s", f"%r = arith.{name} %a, %a : E"
        for number, operands in itertools.product(special.split(), ("%a, %k", "%k, %a")):
            constant = f"%k = arith.constant {number} : E"
            yield "a:s -> s", f"{constant} %r = arith.{name} {operands} : E"


def programs():
    for element in "f32", "i8", "bf16", "i1", "i4", "f8E4M3FN":
        is_float = "f" in element
        kinds = (FLOAT_KINDS if is_float else INTEGER_KINDS).split()
        cases = [*_moves(), *(each for kind in kinds for each in _reductions(kind))]
        if element == "f8E4M3FN":  # MLIR refuses these.
            refused = re.compile(r"deinterleave|vector\.mask .*(contract|outerproduct)", re.S)
            cases = [each for each in cases if not refused.search(each[1])]
        if element == "i8":
            cases += [("a:v2x3 b:v2x3 -> v2x3", "%low, %r = arith.mului_extended %a, %b : $a")]
            for name in "ctlz", "cttz", "absi":
                cases.append(("a:v2x3 -> v2x3", f"%r = math.{name} %a : $a"))
        if element in ("f32", "i8"):
            cases += [*_linalg(is_float), *_scalars(is_float)]
        yield from (Program(element, *each) for each in cases)
