"""Random changes to the IR, valid or not, through the host's own methods. Run in a subprocess.

A pass keeps every handle that it comes across, so that many are stale when they are used.
"""

import contextlib
import gc
import random
from functools import partial

import mlir_passes as mp
from guard_cases import SOURCE, open_context
from mlir_passes import passes
from support import ADD, HOST, MUL, ir, source

BRANCHES = """
func.func @branches(%c: i1, %a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.if %c -> i32 {
    %s = arith.addi %a, %one : i32
    scf.yield %s : i32
  } else {
    %t = func.call @f0(%a, %a) : (i32, i32) -> i32
    scf.yield %t : i32
  }
  cf.cond_br %c, ^left(%r : i32), ^right
^left(%x: i32):
  return %x : i32
^right:
  cf.br ^left(%one : i32)
}
"""
# CIRCT has no `func`, and its verifier crashes on an `hw.module` that has lost its body.
SUMS = f"""
module @f0 {{
  %a = "t.a"() : () -> i32
  %0 = {ADD} %a, %a : i32
  %1 = {MUL} %0, %a : i32
  "t.use"(%1) : (i32) -> ()
}}
"""
TEXT = SOURCE + (SUMS if HOST == "circt" else source(2) + BRANCHES)
REFUSALS = RuntimeError, ValueError, TypeError, LookupError, AttributeError, ir.MLIRError

CHANGES = []


def change(function):
    CHANGES.append(function)
    return function


class Mutator:
    def __init__(self, rng, root, changes):
        self.rng, self.root, self.changes, self.depth = rng, root, changes, 0
        self.kept = {"op": [], "value": [], "block": [], "point": [], "table": []}

    def pick(self, kind, new):
        """One that was picked before, or a new one."""
        kept = self.kept[kind]
        if not kept or self.rng.random() < 0.5:
            kept.append(new())
            return kept[-1]
        return self.rng.choice(kept)

    def keep(self, kind, handle):
        if self.rng.random() < 0.6:
            self.kept[kind].append(handle)

    def op(self):
        return self.pick("op", lambda: self.rng.choice([self.root, *mp.find(self.root, "*")]))

    def value(self):
        def new():
            if self.rng.random() < 0.25:
                return self.rng.choice(list(self.block().arguments))
            return self.rng.choice([*(op := self.op()).results, *op.operands])

        return self.pick("value", new)

    def region(self):
        ops = [op for op in (self.op(), self.root, *mp.find(self.root, "*")) if len(op.regions)]
        return self.rng.choice(list(self.rng.choice(ops).regions))

    def block(self):
        return self.pick("block", lambda: self.rng.choice(list(self.region().blocks)))

    def point(self):
        where = self.rng.choice([self.op, self.op, self.block])
        return self.pick("point", lambda: ir.InsertionPoint(where()))

    def somewhere(self):
        return self.rng.choice([lambda: False, self.point, self.point])()

    def table(self):
        return self.pick("table", lambda: ir.SymbolTable(self.root))

    def step(self):
        self.depth += 1
        with contextlib.suppress(*REFUSALS):
            self.rng.choice(self.changes)(self)
        self.depth -= 1

    def maybe_step(self):
        if self.depth < 2 and self.rng.random() < 0.2:
            self.step()


@change
@change
def erase(m):
    m.op().erase()


@change
def erase_with_users(m):
    op = m.op()
    for user in [use.owner for result in op.results for use in result.uses]:
        user.operation.erase()
    op.erase()


@change
def detach(m):
    m.keep("op", m.op().detach_from_parent().operation)


@change
def move(m):
    getattr(m.op(), m.rng.choice(["move_before", "move_after"]))(m.op())


@change
def insert(m):
    m.point().insert(m.op())


@change
def append(m):
    m.block().append(m.op())


@change
def clone(m):
    m.keep("op", m.op().clone(ip=m.somewhere()).operation)


@change
def build(m):
    name, operands = m.rng.choice(["t.new", ADD, MUL]), [m.value(), m.value()]
    regions = int(m.rng.random() < 0.2)
    op = ir.Operation.create(name, [operands[0].type], operands, regions=regions, ip=m.somewhere())
    m.keep("op", op.operation)


@change
def branch(m):
    m.keep("op", ir.Operation.create("t.br", successors=[m.block()], ip=m.somewhere()).operation)


@change
def take_from_a_template(m):
    m.keep("op", m.rng.choice(mp.find(ir.Module.parse(SOURCE), "*")))


@change
def replace_uses(m):
    m.value().replace_all_uses_with(m.value())


@change
def replace(m):
    mp.replace(m.op(), m.rng.choice([m.op, m.value])())


@change
def set_operand(m):
    m.op().operands[0] = m.value()


@change
def set_successor(m):
    m.op().successors[0] = m.block()


@change
def erase_argument(m):
    m.block().erase_argument(m.rng.randrange(2))


@change
def add_block(m):
    m.keep("block", m.region().blocks.append(ir.IntegerType.get_signless(32)))


@change
def add_neighbour(m):
    m.keep("block", getattr(m.block(), m.rng.choice(["create_before", "create_after"]))())


@change
def move_block(m):
    m.block().append_to(m.region())


@change
def erase_symbol(m):
    table = m.table()
    table.erase(m.rng.choice([m.op, lambda: table[m.rng.choice(["f", "g", "f0", "f1"])]])())


@change
def insert_symbol(m):
    op = m.op()
    m.table().insert(op if m.rng.random() < 0.5 else op.clone(ip=False))


@change
def rename(m):
    ir.SymbolTable.set_symbol_name(m.op(), m.rng.choice(["f", "f0", "other"]))


@change
def retype(m):
    m.value().set_type(ir.IntegerType.get_signless(m.rng.choice([1, 32])))


@change
def loop(m):
    for count, op in enumerate(m.block()):
        m.keep("op", op.operation)
        m.maybe_step()
        if count > 30:
            break


@change
def loop_over_uses(m):
    for count, use in enumerate(m.value().uses):
        m.keep("op", use.owner.operation)
        m.maybe_step()
        if count > 30:
            break


@change
def loop_over_blocks(m):
    for count, block in enumerate(m.region()):
        m.keep("block", block)
        m.maybe_step()
        if count > 30:
            break


@change
def walk(m):
    left = iter(range(60, -1, -1))

    def visit(op):
        m.keep("op", op)
        m.maybe_step()
        return ir.WalkResult.ADVANCE if next(left) else ir.WalkResult.INTERRUPT

    m.op().walk(visit, m.rng.choice([ir.WalkOrder.PRE_ORDER, ir.WalkOrder.POST_ORDER]))


@change
@change
def show(m):
    str(m.rng.choice([m.op, m.value, m.block, lambda: m.root, lambda: m.op().opview])())


@change
def verify(m):
    m.rng.choice([m.op, lambda: m.root])().verify()


@change
def read(m):
    op, value = m.op(), m.value()
    return op.name, op.parent, [each.type for each in op.operands], value.owner, value.get_name()


@change
def forget(m):
    m.rng.choice(list(m.kept.values())).clear()


REMOVALS = [erase, erase_with_users, detach, loop, walk, show, read, forget]
"""For pairs with no limit, whose pass should come to an end."""


def run(seed, context):
    """Returns how the run ended."""
    rng = random.Random(seed)

    def mutate(op, changes=CHANGES):
        mutator = Mutator(rng, op, changes)
        for _ in range(rng.choice([1, 2, 4, 8, 30])):
            mutator.step()

    def as_pattern(op, *rewriter, changes=CHANGES):
        if rng.random() < 0.1:
            mutate(op.operation.parent, changes)
        return bool(rewriter) or None

    step = rng.choice(
        [
            *[mutate] * 4,
            mp.Step(mutate, op_name="any"),
            mp.pattern_pass([(ADD, partial(as_pattern, changes=REMOVALS))]),
            mp.pattern_pass([(ADD, as_pattern)], max_rewrites=9),
            mp.pattern_pass([mp.pattern(ADD)(as_pattern)], max_rewrites=9),
        ]
    )
    module, ending = ir.Module.parse(TEXT, context), "passed"
    for pipeline in [step, "cse"], ["cse"]:
        try:
            passes.pipeline(module, pipeline)
        except (mp.PassFailure, mp.PipelineWarning, RuntimeError) as error:
            ending = type(error).__name__ if ending == "passed" else ending
    gc.collect(0)
    module.operation.get_asm(print_generic_op_form=True)
    return ending


def main(seeds):
    endings = set()
    with open_context() as context:
        for seed in seeds:
            print(seed, flush=True)
            endings.add(run(seed, context))
    print(*sorted(endings))
