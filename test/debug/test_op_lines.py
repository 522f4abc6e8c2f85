"""Which line of a listing an operation is on, and which of them a failure is about."""

import re

import mlir_passes as mp
from mlir_passes.debug.tracing.op_lines import place
from mlir_passes.debug.tracing.report_data import report_data
from support import FUNC, MUL, break_ir, ir, needs_default_host, program

NESTED = """\
module {
  func.func @f(%arg0: i1, %arg1: index, %arg2: memref<2x2xf32>, %arg3: f32) {
    scf.if %arg0 {
      linalg.matmul ins(%arg2, %arg2 : memref<2x2xf32>, memref<2x2xf32>) outs(%arg2 : memref<2x2xf32>)
      %0 = arith.mulf %arg3, %arg3 : f32
    } else {
      %0 = scf.execute_region -> f32 {
        scf.yield %arg3 : f32
      }
    }
    scf.index_switch %arg1 
    case 0 {
      func.call @f(%arg0, %arg1, %arg2, %arg3) : (i1, index, memref<2x2xf32>, f32) -> ()
      scf.yield
    }
    default {
      %0 = arith.negf %arg3 : f32
    }
    return
  }
}"""  # noqa: E501, W291


@needs_default_host
def test_operations_that_are_not_printed_take_no_line_from_others(context):
    module = ir.Module.parse(NESTED)
    assert str(module).strip() == NESTED
    placed = [(p.name, p.line + 1, p.spelled) for p in place(module.operation, NESTED.split("\n"))]
    assert [each for each in placed if each[0] != each[2]] == [
        ("builtin.module", 1, "module"),
        ("arith.mulf", 4, None),
        ("arith.addf", 4, None),
        ("linalg.yield", 4, None),
        ("scf.yield", 6, None),
        ("scf.yield", 10, None),
        ("scf.yield", 18, None),
        ("func.return", 19, "return"),
    ]
    assert [line for name, line, spelled in placed if name == spelled] == [
        2,
        3,
        4,
        5,
        7,
        8,
        11,
        13,
        14,
        17,
    ]


def marked(trace):
    """The lines that the report marks after the step that failed."""
    lines = trace[-1]._after.short_text().split("\n")
    return [lines[number] for number in report_data(trace, None)["steps"][-1]["culprits"][1]]


def in_one_place(count):
    """A `program()` whose operations all have one location."""
    text = program(count).operation.get_asm(enable_debug_info=True, use_local_scope=True)
    return ir.Module.parse(re.sub(r":\d+:\d+\)", ":1:1)", text))


def test_the_operation_of_an_error_among_those_that_share_its_location(context):
    def refuse(op, pass_):
        pass_.signal_pass_failure("no", at=mp.find(op, MUL)[3])

    trace = mp.trace(in_one_place(3), refuse)
    assert report_data(trace, None)["steps"][-1]["culprits"] == [[], [12]]
    assert MUL in marked(trace)[0]


def test_the_operation_that_the_verifier_shows(context):
    (line,) = marked(mp.trace(in_one_place(1), break_ir))
    assert "func.return" in line or "hw.output" in line


def test_an_operation_that_the_pass_erased_is_marked_before_it(module):
    def refuse(op, pass_):
        dead = mp.find(op, MUL)[1]
        pass_.signal_pass_failure("no", at=dead)
        dead.erase()

    assert report_data(mp.trace(module, refuse), None)["steps"][-1]["culprits"] == [[5], []]


def test_an_exception_marks_the_function(module):
    def explode(op):
        if "f1" in str(op.attributes["sym_name"]):
            raise ValueError

    (line,) = marked(mp.trace(module, mp.Step(explode, op_name=FUNC)))
    assert f"{FUNC} @f1" in line


@needs_default_host
def test_a_pass_inside_a_pipeline_has_the_marks_of_the_whole(context):
    module = ir.Module.parse(
        """func.func @f(%m: memref<f32>) {
             %0 = arith.constant 0 : i32
             memref.dealloc %m : memref<f32>
             return
           }"""
    )
    trace = mp.trace(module, "buffer-deallocation-pipeline", inside=True)
    inner, whole = (step for step in report_data(trace, None)["steps"] if step.get("failed"))
    assert whole["culprits"][1] == inner["culprits"][1]
    assert "memref.dealloc" in marked(trace)[0]
