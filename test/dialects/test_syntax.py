"""Custom syntax, and `parse` and `to_text`."""

import codecs
import io
import re
from collections.abc import Sequence
from typing import Any

import pytest

import mlir_passes as mp
import support
from defined import body, error_of
from mlir_passes.dialects import Operand, Region, Result
from stress import fuzz_syntax
from support import ir

TEXT = """\
module {
  %0:2 = t.input {note = "t.add %a, %b : i8 // !t.bits<1 : i64>", t.yield} : i1, !t.box<i8>
  t.many fast(%0#1) if %0#0 tagged #t.tag<"\\C3\\A9", 2> of @f : [!t.box<i8>]
  t.if %0#0 {
    t.yield
  } else {
  ^bb0(%arg0: i8):
    %2 = t.widen %arg0 by 2 : i8
    t.yield %2 : i10
  } attributes {t.yield}
  %1 = t.const -3 {t.yield} : tensor<2x!t.bits<4>>
  "t.plain"() {number = 1 : i64, t.add = 2 : i64} : () -> ()
}
"""


def test_text_prints_as_it_was_written(t):
    module = mp.parse(TEXT)
    assert mp.to_text(module) == TEXT
    assert mp.to_text(mp.parse(mp.to_text(module, enable_debug_info=True))) == TEXT
    bytecode = io.BytesIO()
    module.operation.write_bytecode(bytecode)
    assert mp.to_text(mp.parse(bytecode.getvalue())) == TEXT


def test_the_generic_form_is_for_the_hosts_own_parser(t):
    generic = mp.to_text(mp.parse(TEXT), print_generic_op_form=True)
    plain = support.new_context()
    plain.allow_unregistered_dialects = True
    assert ir.Module.parse(generic, plain).operation.get_asm(print_generic_op_form=True) == generic


def test_files_as_people_save_them(t, tmp_path):
    path, data = tmp_path / "é.mlir", TEXT.encode()
    spaced = re.sub(rb"(?m)(,| :|\{$)(?= [%i!]|$)", rb" \1\t// t.add {\n\n", data)
    spaced = spaced.replace(b"%a ,\t// t.add {\n\n %b  :\t// t.add {\n\n", b"%a, %b :")
    spaced = spaced.replace(b"<1  :\t// t.add {\n\n", b"<1 :")
    for variant in (codecs.BOM_UTF8 + data, data.replace(b"\n", b"\r\n"), spaced, data.strip()):
        path.write_bytes(variant)
        assert mp.to_text(mp.parse(path)) == mp.to_text(mp.parse(variant.decode())) == TEXT
    path.write_text(TEXT, encoding="utf-16")
    with pytest.raises(ValueError, match="UTF-16: save it as UTF-8"):
        mp.parse(path)
    path.write_text("\n  %0 = t.const 1 : f33")
    with pytest.raises(ir.MLIRError, match=r"é.mlir:2:20: error: .*\n  %0 = .*\n {19}\^"):
        mp.parse(path)
    with pytest.raises(ir.MLIRError, match="to read a file, give Path"):
        mp.parse("model.mlir")


def test_a_type_has_one_spelling(t):
    module = mp.parse("""
        #four = 4
        !bits = !t.bits< #four >
        %0 = t.input : !t.box<!bits>
        t.keep %0 : !t.box<!t.bits<4 : i64>>""")
    assert body(module)[1] == "t.keep %0 : !t.box<!t.bits<4>>"


ERRORS = [
    ("%0 = t.add %a ^%a : i8", "custom op 't.add' expected ','"),
    ("%0 = t.add %a, %a^\n%1 = t.input : i8", "expected ':'"),
    ("%0 = t.add %a,\n   ^%nothing : i8", "use of undeclared SSA value name"),
    ("%0 = t.add ^%a, %a : i16", "expects different type"),
    ("%0 = t.add %a, %a {x = ^nonsense} : i8", "expected attribute value"),
    ("%0 = t.add %a, %a : i8  %1 = t.add %0, ^%2 : i8", "undeclared"),
    ("%0 = t.add %a, %a : i8  %1 = ^t.add %f, %f : f32", "must be IntegerType"),
    ("%0 = t.const\n1\n:\ni8\n%1 = unrealized_conversion_cast ^%2 : i8 to i8", "undeclared"),
    ("%0 = t.input : !t.bits<1 : i64>, !t.bits<2 : i64>, tuple<^f3>", "expected non-function type"),
    ("^t.keep %a, %a : i8", "has 2 values and 1 types for 'values'"),
    ("t.scope ^{ t.yield", "this '{' is never closed"),
    ("t.scope attributes {\na} { t.yield ^%z : i8 }", "undeclared"),
    ("^t.plain 1", "has no assembly_format"),
    ("%0 = t.const 1 ^{value = 2} : i8", "has a place for 'value' outside the dictionary"),
    ("%0 = ^t.widen %f by 1 : f32", "operand 'value' must be IntegerType"),
]


def test_errors_point_at_the_users_text(t):
    for marked, message in ERRORS:
        before, _, after = f"%a, %f = t.input : i8, f32 // é\n{marked}".partition("^")
        place = f"{before.count(chr(10)) + 1}:{len(before.rpartition(chr(10))[2]) + 1}: "
        said = error_of(before + after)
        assert said.startswith(place) and message in said, marked


@support.needs_mlir_22
def test_locations_are_those_of_the_users_text(t):
    module = mp.parse("%0 = t.const\n  1 : i8  t.scope { t.yield }\nt.keep %0 : i8")
    places = [str(op.location).removeprefix('loc("-":')[:-1] for op in mp.find(module, "*")]
    assert places == ["1:6", "2:11", "2:21", "3:1"]


FIELDS = {"a": Operand[Any], "b": Sequence[Operand[Any]], "n": ir.Attribute | None}
FIELDS |= {"r": Result[Any], "body": Region}
GOOD = "$a `(` $b `)` $body attr-dict `:` functional-type(operands, results)"
FORMATS = [
    (GOOD.replace("$a", "$aa"), "has $aa, which is no field; did you mean '$a'?"),
    (GOOD.replace("$a", ""), "leaves out the operand 'a'"),
    (GOOD.replace("$body", ""), "leaves out the region 'body'"),
    (GOOD.replace("attr-dict", ""), "needs attr-dict exactly once"),
    (GOOD.replace("attr-dict", "attr-dic"), "did you mean 'attr-dict'?"),
    (GOOD.replace("$a", "$a $a"), "has 'a' twice"),
    (GOOD.replace("$a", "$a $r"), "a result only as type($r)"),
    (GOOD.replace("$a", "$a `a b`"), "neither one keyword nor"),
    (GOOD.replace("$a", "$a custom<X>($n)"), "known directive"),
    (GOOD.replace("$a", "(`x` $a^)?"), "not optional in a group"),
    (GOOD.replace("$a", "$a (`x` $n)?"), "needs one variable marked with ^"),
    (GOOD.replace("$a", "$a (`x` $n^)? `x`"), "is ambiguous"),
    (GOOD.replace("$a `(` $b `)`", "$b $a"), "is ambiguous"),
    (GOOD.replace("$a `(` $b `)`", "$b `,` $a"), "could be taken for more of it"),
    (GOOD.replace("$body attr-dict", "attr-dict $body"), "use attr-dict-with-keyword"),
    (GOOD.replace("functional-type(operands, results)", "type(operands)"), "the type of 'r'"),
    (GOOD[:-1], "ends too early"),
]


def test_a_format_that_cannot_be_parsed_back_is_refused(t):
    def define(text):
        members = {"__annotations__": FIELDS, "assembly_format": text}
        return type("Op", (t.Sample.Operation,), members, name="op")

    define(GOOD)
    for text, message in FORMATS:
        with pytest.raises(TypeError, match=re.escape(message)):
            define(text)


def test_every_format_that_is_accepted_round_trips(context):
    count = 200 if support.IS_DEFAULT_HOST else 50
    accepted = [fuzz_syntax.random_format(seed, context) for seed in range(count)]
    assert 0.25 < sum(accepted) / count < 0.95


def test_depth(t):
    deep = "t.scope {\n" * 600 + "t.yield }\n" * 600
    assert mp.to_text(mp.parse(deep)).count("t.scope {") == 600
    with pytest.raises(ValueError, match="nested more than 1,000 deep"):
        mp.parse("module {" * 100_000)
    assert "more than 50 deep" in error_of(f"t.input : {'!t.box<' * 60}i8{'>' * 60}")
    doubling = "".join(f"!a{n + 1} = tuple<!a{n}, !a{n}>\n" for n in range(40))
    assert "stands for more than" in error_of(f"!a0 = i8\n{doubling}t.input : !t.box<!a40>")
