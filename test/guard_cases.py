"""Passes that mistreat the IR, and ones that only look as if they did. Run in a subprocess.

Each gets a module of the generic operations in `SOURCE`, which every host can parse.
"""

import contextlib
import gc
import json

import mlir_passes as mp
from mlir_passes import passes
from support import ADD, host, ir, new_context

SOURCE = """
module @f {
  %a = "t.a"() : () -> i32
  %b = "t.b"(%a) : (i32) -> i32
  %l = "t.loop"(%b) ({
  ^body(%i: i32, %unused: i32):
    %x = "t.x"(%i, %a) : (i32, i32) -> i32
    "t.yield"(%x) : (i32) -> ()
  }) : (i32) -> i32
  "t.dead"(%a) : (i32) -> ()
  "t.cfg"() ({
    "t.br"()[^next] : () -> ()
  ^next:
    "t.stop"() : () -> ()
  }) : () -> ()
  "t.use"(%l) : (i32) -> ()
}
module @g {}
"""

MISTAKES = {}
"""For each pass, what its error says."""
CORRECT = {}
"""For each pass, the operations in `@f` afterwards."""
ALL = "a b loop x yield dead cfg br stop use"


def parse(context):
    return ir.Module.parse(SOURCE, context)


def open_context():
    context = new_context()
    context.allow_unregistered_dialects = True
    return context


def get(root, name):
    """A new handle each time, on the hosts that have several."""
    return mp.find(root, f"t.{name}")[0]


def block(op, index=0):
    return op.regions[0].blocks[index]


def build(name, *operands, **options):
    i32 = ir.IntegerType.get_signless(32)
    return ir.Operation.create(f"t.{name}", [i32], list(operands), **options).operation


def symbol(name):
    text = f"module {{ module @{name} {{ module @new {{}} }} }}"
    return ir.Module.parse(text).body.operations[0].detach_from_parent()


def mistake(*fragments):
    return lambda body: MISTAKES.setdefault(body.__name__, (body, fragments)) and body


def correct(left=ALL):
    return lambda body: CORRECT.setdefault(body.__name__, (body, left)) and body


def without(names):
    return " ".join(name for name in ALL.split() if name not in names.split())


@mistake("cannot erase 't.b' at -:4:8: its result is still used by 't.loop' at -:5:8", "replace")
def erase_used(op):
    get(op, "b").erase()


@mistake("a value inside it is still used by 't.x' at -:7:10")
def erase_what_holds_a_used_value(op):
    get(op, "x").move_before(get(op, "dead"))
    get(op, "use").erase()
    get(op, "loop").erase()


@mistake("argument 0 of a block of 't.loop' at -:5:8: it is still used by 't.x'")
def erase_used_argument(op):
    block(get(op, "loop")).erase_argument(0)


@mistake("which has 2")
def erase_missing_argument(op):
    block(get(op, "loop")).erase_argument(2)


@mistake("left 't.loop' at -:5:8 using 't.b' at -:4:8, which was detached at", "guard_cases.py:")
def detach_used(op):
    get(op, "b").detach_from_parent()


@mistake("using 't.new'", "never inserted; build it inside `with ir.InsertionPoint(op):`")
def replacement_never_inserted(op):
    get(op, "b").result.replace_all_uses_with(build("new", get(op, "a").result).result)
    get(op, "b").erase()


@mistake("using 't.new'", "never inserted")
def operand_never_inserted(op):
    build("user", build("new").result, ip=ir.InsertionPoint(get(op, "b")))


@mistake("using 't.a'", "never inserted")
def clone_never_inserted(op):
    get(op, "b").operands[0] = get(op, "a").clone().result


class NewOp(ir.OpView):
    """As the hosts generate them."""

    OPERATION_NAME = "t.new"

    def __init__(self, type_):
        if host.is_before_22:
            super().__init__(self.build_generic(results=[type_], operands=[]))
        else:
            super().__init__(self.OPERATION_NAME, self._ODS_REGIONS, results=[type_], operands=[])


@mistake("using 't.new'", "never inserted")
def op_view_never_inserted(op):
    get(op, "b").operands[0] = NewOp(get(op, "a").result.type).result


def erased_value(op):
    value = get(op, "loop").result
    get(op, "use").erase()
    get(op, "loop").erase()
    return value


@mistake("cannot use a value or a block of 't.loop' at -:5:8, which was erased")
def build_with_erased_value(op):
    build("new", erased_value(op), ip=ir.InsertionPoint(get(op, "dead")))


@mistake("of 't.loop' at -:5:8, which was erased")
def replace_by_erased_value(op):
    get(op, "a").result.replace_all_uses_with(erased_value(op))


@mistake("of 't.loop' at -:5:8, which was erased")
def set_erased_value(op):
    get(op, "dead").operands[0] = erased_value(op)


@mistake("an operand read from an erased operation")
def use_operand_of_erased(op):
    dead = get(op, "dead")
    dead.erase()
    get(op, "b").operands[0] = dead.operands[0]


@mistake("cannot change what an erased operation uses")
def change_erased(op):
    dead = get(op, "dead")
    dead.erase()
    dead.operands[0] = get(op, "a").result


@mistake("cannot insert before 't.dead' at -:10:3, which was erased")
def build_before_erased(op):
    with ir.InsertionPoint(get(op, "dead")):
        get(op, "dead").erase()
        build("new")


@mistake("has left the insertion point's block")
def build_before_moved(op):
    with ir.InsertionPoint(get(op, "dead")):
        get(op, "dead").move_before(get(op, "x"))
        build("new")


@mistake("cannot move 't.x'", "inside what was")
def move_out_of_erased(op):
    inner = get(op, "x")
    erased_value(op)
    inner.move_before(get(op, "dead"))


@mistake("cannot move 't.loop' at -:5:8 into itself")
def move_into_itself(op):
    get(op, "loop").move_before(get(op, "x"))


@mistake("which is in no block")
def move_next_to_detached(op):
    get(op, "dead").move_before(build("new"))


@mistake("cannot move a block into 't.loop'")
def move_block_into_itself(op):
    op.regions[0].blocks[0].operations[0].regions[0].blocks[0].append_to(get(op, "loop").regions[0])


@mistake("left 't.br'", "using a part of 't.cfg'", "which was erased")
def erase_a_target_of_a_branch(op):
    block(get(op, "cfg")).append_to(get(op, "loop").regions[0])
    get(op, "cfg").erase()


@mistake("left 't.b'", "using 't.a'", "which is in another module")
def take_half_a_template(op):
    get(parse(op.context), "b").move_before(get(op, "use"))


@mistake("left 't.b'", "which is in another module")
def clone_from_an_older_module(op):
    get(OTHER[0], "b").clone(ip=ir.InsertionPoint(get(op, "use")))


@mistake("belongs to another context")
def use_another_context(op):
    with open_context() as context:
        other = parse(context)
    get(op, "b").operands[0] = get(other, "a").result


@mistake("erased or moved the operation that it runs on")
def erase_root(op):
    op.erase()


@mistake("erased or moved the operation that it runs on", "'builtin.module' at -:2:1")
def nested_erase_own(op):
    mp.find(op.parent, "builtin.module")[0].erase()


@mistake("erased or moved the operation that it runs on")
def nested_detach_own(op):
    mp.find(op.parent, "builtin.module")[0].detach_from_parent()


@mistake("erased or moved the operation that it runs on")
def nested_erase_own_symbol(op):
    del ir.SymbolTable(op.parent)["f"]


@mistake("an ir.Module or another handle owns")
def erase_a_module(op):
    ir.Module.create().operation.erase()


def walk(op, name, action, order=ir.WalkOrder.POST_ORDER, then=ir.WalkResult.ADVANCE):
    def visit(inner):
        if inner.name != f"t.{name}":
            return ir.WalkResult.ADVANCE
        action(inner)
        return then

    op.walk(visit, order)


@mistake("erased or moved 't.dead' at -:10:3, where a `walk` was to go on", "mp.find")
def walk_erase_next(op):
    walk(op, "x", lambda _: get(op, "dead").erase())


@mistake("where a `walk` was to go on")
def walk_move_next(op):
    walk(op, "loop", lambda _: get(op, "dead").move_before(get(op, "x")))


@mistake("where a `walk` was to go on")
def walk_move_block(op):
    walk(op, "stop", lambda _: block(get(op, "cfg"), 1).append_to(get(op, "loop").regions[0]))


@mistake("cannot erase 'builtin.module' at -:2:1 with the symbol table of")
def erase_from_another_table(op):
    ir.SymbolTable(ir.SymbolTable(op)["g"]).erase(ir.SymbolTable(op)["f"])


@mistake("use that of its parent")
def insert_into_another_table(op):
    ir.SymbolTable(ir.SymbolTable(op)["g"]).insert(ir.SymbolTable(op)["f"])


@mistake("cannot replace the 1 result(s) of 't.b' at -:4:8 by 2 value(s)")
def replace_wrong_count(op):
    mp.replace(get(op, "b"), [get(op, "a").result] * 2)


@mistake("cannot replace 't.b' at -:4:8 by itself")
def replace_by_itself(op):
    mp.replace(get(op, "b"), get(op, "b").result)


@mistake("by what it holds")
def replace_by_its_contents(op):
    mp.replace(get(op, "loop"), get(op, "x"))


@mistake("which was never inserted")
def replace_by_detached(op):
    mp.replace(get(op, "b"), build("new"))


@mistake("the first was erased")
def replace_twice(op):
    old = get(op, "b")
    for _ in range(2):
        mp.replace(old, get(op, "a"))


@mistake("build a constant operation")
def replace_by_number(op):
    mp.replace(get(op, "b"), 0)


@mistake("needs the place of 'builtin.module'", "use a block inside it")
def insert_before_the_module(op):
    ir.InsertionPoint(op)


@mistake("cannot make a symbol table of 'builtin.module' at -:2:1, which has 2 blocks")
def table_of_two_blocks(op):
    inner = get(op, "a").parent
    block(inner).create_after()
    ir.SymbolTable(inner)


@mistake("cannot make an IntegerAttr of type f32; use a FloatAttr")
def integer_of_a_float_type(op):
    ir.IntegerAttr.get(ir.F32Type.get(), 1)


@mistake("returned None; return ir.WalkResult.ADVANCE")
def walk_without_a_result(op):
    op.walk(lambda inner: None)


@mistake("using 't.new'", "never inserted")
def print_and_verify_before_inserting(op):
    new = ir.Operation.create(ADD, [get(op, "a").result.type], [get(op, "a").result] * 2)
    get(op, "x").operands[0] = build("new", new.result).result
    assert '"t.x"' in str(op) and "t.x" in ir.Value.__str__(get(op, "x").result)
    with contextlib.suppress(ir.MLIRError):
        op.verify()


@correct(f"{ALL} {ALL}")
def clone_a_symbol_and_then_make_the_table(op):
    copy = op.regions[0].blocks[0].operations[0].clone(ip=ir.InsertionPoint(block(op)))
    assert ir.SymbolTable(op).insert(copy).value == "f_0"


@correct()
def drop_what_uses_itself(op):
    new = build("new", get(op, "a").result)
    new.operands[0] = new.result


@correct(without("b"))
def replace(op):
    mp.replace(get(op, "b").opview, get(op, "a"))


@correct(without("cfg br stop"))
def erase_all_found_when_they_nest(op):
    for each in mp.find(op, "t.cfg", "t.br", "t.stop"):
        each.erase()


@correct(without("loop x yield use"))
def read_and_erase_after_the_parent(op):
    inner = get(op, "x")
    erased_value(op)
    assert (inner.name, inner.parent.name, len(inner.operands)) == ("t.x", "t.loop", 2)
    assert "(i32, i32) -> i32" in str(inner)
    inner.erase()
    inner.erase()


@correct(without("dead cfg br stop"))
def erase_ahead_of_a_loop(op):
    seen = []
    for each in block(get(op, "a").parent):
        seen.append(each.name)
        if each.name == "t.loop":
            get(op, "dead").erase()
            get(op, "cfg").detach_from_parent()
    assert seen == ["t.a", "t.b", "t.loop", "t.use"]


@correct(without("dead"))
def walk_erase_current_and_advance(op):
    walk(op, "dead", lambda inner: inner.erase(), ir.WalkOrder.PRE_ORDER)


@correct(without("cfg br stop"))
def walk_erase_parent(op):
    walk(op, "br", lambda inner: inner.parent.erase())


@correct(without("dead"))
def walk_erase_next_and_stop(op):
    walk(op, "loop", lambda _: get(op, "dead").erase(), then=ir.WalkResult.INTERRUPT)


@correct("")
def walk_tables_and_erase(op):
    ir.SymbolTable.walk_symbol_tables(op, True, lambda table, _: table == op or table.erase())


@correct("a dead b loop x yield cfg br stop use")
def detach_and_reinsert(op):
    for name, before in (("b", "loop"), ("dead", "b")):
        detached = get(op, name).detach_from_parent()
        ir.InsertionPoint(get(op, before)).insert(detached)


@correct()
def reinsert_through_another_handle(op):
    other, following = get(op, "b"), get(op, "loop")
    get(op, "b").detach_from_parent()
    other.move_before(following)


@correct("a b loop x yield dead cfg br stop")
def detach_and_drop(op):
    get(op, "use").detach_from_parent()
    assert list(get(op, "loop").result.uses) == []


@correct(without("loop x yield use"))
def erase_what_only_dropped_operations_use(op):
    get(op, "use").clone(ip=False)
    build("new", get(op, "loop").result)
    erased_value(op)


@correct()
def replace_uses_by_themselves(op):
    get(op, "a").result.replace_all_uses_with(get(op, "a").result)


@correct()
def erase_unused_argument(op):
    block(get(op, "loop")).erase_argument(1)
    assert len(block(get(op, "loop")).arguments) == 1


@correct("a b loop x yield dead cfg br stop a use")
def take_from_a_dropped_template(op):
    inner = parse(op.context).body.operations[0].regions[0].blocks[0].operations[0]
    inner.clone(ip=ir.InsertionPoint(get(op, "use")))


@correct("")
def erase_a_symbol_and_reuse_its_name(op):
    table, inner = ir.SymbolTable(op), get(op, "x")
    KEPT.append(table)
    table.erase(table["f"])
    assert "f" not in table
    assert inner.name == "t.x"
    assert [table.insert(symbol("f")).value for _ in range(2)] == ["f", "f_0"]
    assert len(block(table["f"]).operations) == 1


OTHER, KEPT = [], []


def run(body):
    """The error, if any, and the operations that are left."""
    with open_context() as context:
        module, error = parse(context), None
        OTHER.append(parse(context))
        pm = mp.PassManager("builtin.module")
        nested = body.__name__.startswith("nested")
        (pm.nest("builtin.module") if nested else pm).add(body)
        try:
            pm.run(module)
        except Exception as raised:
            error = "\n".join(
                [f"{type(raised).__name__}: {raised}", *getattr(raised, "__notes__", [])]
            )
        OTHER.clear()
        gc.collect()
        left = " ".join(op.name.removeprefix("t.") for op in mp.find(module, "t.*"))
        module.operation.get_asm(print_generic_op_form=True)
        for table in KEPT:
            assert len(block(table["f"]).operations) == 1
        KEPT.clear()
        passes.pipeline(parse(context), "cse")
    return error, left


def main():
    for name, (body, _) in (MISTAKES | CORRECT).items():
        print(json.dumps([name, *run(body)]), flush=True)
