"""`conversion_pass` against MLIR's own `apply_full_conversion`, on random programs."""

import random

import pytest

import mlir_passes as mp
from conversions import build, convert, mapping, parse
from support import HOST, host, ir

rewrite = getattr(host.extension, "rewrite", None)
pytestmark = pytest.mark.skipif(
    not hasattr(rewrite, "apply_full_conversion"), reason=f"{HOST} has no apply_full_conversion"
)

TABLE = {"!toy.t": "i32"}


def random_program(seed):
    """MLIR's driver needs a pattern for everything, so here functions and loops are `toy`'s."""
    rng, names = random.Random(seed), (f"%v{number}" for number in range(10_000))

    def body(known, depth):
        lines = []
        for _ in range(rng.randint(1, 8)):
            a, b, new = rng.choice(known), rng.choice(known), next(names)
            kind = rng.choice(["add", "triple", "same", "one", "call"] + ["region"] * (depth < 3))
            if kind == "region":
                inner = next(names)
                held = f"({{ ^bb0({inner}: T):\n{body([*known, inner], depth + 1)} }})"
                lines.append(f'{new} = "toy.region"({a}) {held} : (T) -> T')
            else:
                operands = {"add": [a, b], "one": []}.get(kind, [a])
                types = ", ".join("T" * len(operands))
                lines.append(f'{new} = "toy.{kind}"({", ".join(operands)}) : ({types}) -> T')
            known = [*known, new]
        return "\n".join([*lines, f'"toy.yield"({known[-1]}) : (T) -> ()'])

    text = f'"toy.region"() ({{ ^bb0(%x: T):\n{body(["%x"], 0)} }}) : () -> ()'
    return text.replace("T", "!toy.t")


def take_over(op, operands):
    new = ir.Operation.create(
        "low.region", [ir.Type.parse("i32")] * len(op.results), operands, regions=1
    )
    op.regions[0].blocks[0].append_to(new.regions[0])
    return new


def triple(op, operands):
    x = op.operands[0]
    return build("toy.add", [build("toy.add", [x, x], [x.type]), x], [x.type])


def one(op, operands):
    value = ir.Attribute.parse("1 : i32")
    return build("arith.constant", [], ["i32"], attributes={"value": value})


PATTERNS = {
    "toy.add": lambda op, operands: build("arith.addi", operands, ["i32"]),
    "toy.call": lambda op, operands: build("low.call", operands, ["i32"]),
    "toy.yield": lambda op, operands: build("low.yield", operands),
    "toy.same": lambda op, operands: operands[0],
    "toy.triple": triple,
    "toy.one": one,
    "toy.region": take_over,
}


def convert_type(type):
    return mapping(TABLE)(type) or type


def for_the_host(op, adaptor, converter, rewriter):
    with rewriter.ip, op.location:
        if len(op.regions):
            rewriter.convert_region_types(op.regions[0], converter)
        operands = list(adaptor.operands)
        if op.name == "toy.triple":  # The host's driver is not told what Python builds.
            add = PATTERNS["toy.add"]
            new = add(op, [add(op, operands * 2), *operands])
        else:
            new = PATTERNS[op.name](op, operands)
    rewriter.replace_op(op, [new] if isinstance(new, ir.Value) else new)


def with_the_hosts_driver(module):
    # The host does not keep these functions alive, so neither may be a closure.
    converter, patterns = rewrite.TypeConverter(), rewrite.RewritePatternSet()
    converter.add_conversion(convert_type)
    for root in PATTERNS:
        patterns.add_conversion(root, for_the_host, converter)
    target = rewrite.ConversionTarget()
    target.add_legal_dialect("arith", "builtin", "low")
    rewrite.apply_full_conversion(module.operation, target, patterns.freeze())
    return module


@pytest.mark.parametrize("seed", range(20))
def test_the_same_ir(context, seed):
    text = random_program(seed)
    patterns = [mp.pattern(root)(function) for root, function in PATTERNS.items()]
    ours = convert(text, TABLE, patterns, illegal="toy.*")
    assert str(ours) == str(with_the_hosts_driver(parse(text)))
