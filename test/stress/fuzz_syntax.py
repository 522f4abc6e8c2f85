"""The targets of `fuzz_targets.py` for custom syntax."""

import contextlib
import functools
import random
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

import mlir_passes as mp
from mlir_passes.dialects import Dialect, NoTerminator, Operand, Region, Result
from mlir_passes.host import host_of

_TYPES = ["i8", "index", "tensor<2x?xf32>", "(i8) -> (i8, i1)", "!made.unit", "tuple<!made.unit>"]
_TYPES += ["memref<4xf32, affine_map<(d0) -> (d0 + 1)>>"]
_ATTRIBUTES = {
    "Attribute": [*_TYPES, "unit", "{a = [1]}", "affine_set<(d0) : (d0 >= 0)>", '"s" : i8'],
    "IntegerAttr": ["-1", "2 : i8", "true"],
    "FloatAttr": ["0.1", "1.0 : f32", "0x7FF0000000000000 : f64"],
    "StringAttr": ['"made.op"', r'"} // %0 \22 \C3\A9"'],
    "ArrayAttr": ['[1, "]"]'],
    "DenseElementsAttr": ["dense<[1, 2]> : tensor<2xi8>"],
    "SymbolRefAttr": ['@a::@"b c"'],
    "UnitAttr": ["unit"],
}
_LITERALS = ["to", "in", "i8", "->", *":,=<>()[]*+?"]
_T = TypeVar("_T")


def _generic(module):
    return mp.to_text(module, print_generic_op_form=True)


def assert_round_trip(module):
    """Both forms of its text read back the same."""
    for text in (mp.to_text(module), _generic(module)):
        assert _generic(mp.parse(text, module.context)) == _generic(module), text


@functools.cache
def _sample():
    import defined

    module = defined.sample()
    context = mp.new_context(module.HOST)
    context.enable_multithreading(False)
    return module, context


def custom_syntax(data):
    """Any text of the sample dialect is refused with an `MLIRError`, or else round-trips."""
    sample, context = _sample()
    sample.Sample.load(context)
    try:
        module = mp.parse(data.replace(b"ML\xefR", b""), context)
    except sample.ir.MLIRError:
        return
    except ValueError as error:
        assert "save it as UTF-8" in str(error)
        return
    with contextlib.suppress(UnicodeDecodeError):  # The host's own printer may raise it.
        assert_round_trip(module)


def _random_fields(choose, ir):
    """The annotations of an operation, and the elements of a format for it in some order."""
    fields, elements = {}, [choose.choice(["attr-dict", "attr-dict-with-keyword"])]
    for number in range(choose.randint(0, 4)):
        name, kind = f"f{number}", choose.choice([Operand, Operand, Result, Region, None, None])
        own = [f"${name}"] * (kind is not Result)
        if kind in (Operand, Result):
            constraint = choose.choice([Any, Any, _T, ir.IndexType])
            hint = choose.choice([kind[constraint], Sequence[kind[constraint]]])
            own += [f"type(${name})"] * (constraint is Any or choose.random() < 0.6)
        else:
            hint = kind or getattr(ir, choose.choice(list(_ATTRIBUTES)))
        is_list = getattr(hint, "__origin__", None) is Sequence
        is_optional = not is_list and choose.random() < 0.4
        fields[name] = hint | None if is_optional else hint
        if own and (is_list or is_optional) and choose.random() < 0.6:
            start = choose.choice(["", f"`{choose.choice(_LITERALS)}`", f"`key{number}`"])
            otherwise = choose.choice(["", "", ": (`none_given`)"])
            own = [f"({start} {own[0]}^ {' `:` '.join(['', *own[1:]])}){otherwise}?"]
        elements += own
    if choose.random() < 0.5:
        choose.shuffle(elements)
    literals = [*(f"`{each}`" for each in _LITERALS), "``", "` `", *[""] * 12]
    return fields, " ".join(f"{choose.choice(literals)} {each}" for each in elements)


def _random_operation(choose, ir, view, values):
    arguments, shared = {}, choose.choice(_TYPES)
    for field in view._fields:
        count = {"single": 1, "optional": choose.randint(0, 1)}.get(
            field.count, choose.randint(0, 2)
        )
        if field.kind == "attribute":
            texts = _ATTRIBUTES.get(str(field.constraint), ["unit"])
            texts = [*chain(*_ATTRIBUTES.values())] if texts is _ATTRIBUTES["Attribute"] else texts
            items = [ir.Attribute.parse(choose.choice(texts)) for _ in range(count)]
        else:
            only = field.constraint.only_text() or (field.constraint.variables() and shared)
            items = [values[only or choose.choice(_TYPES)] for _ in range(count)]
            items = [each.type for each in items] if field.kind == "result" else items
        if field.kind != "region":
            arguments[field.name] = items if field.count == "variadic" else next(iter(items), None)
    op = view(**arguments).operation
    if choose.random() < 0.3:
        op.attributes[choose.choice(["made.op", "a b"])] = ir.Attribute.parse('"}"')
    return op


def random_format(data, context=None):
    """A format is refused, or else its operations round-trip. Returns whether it was accepted."""
    context = context or _sample()[1]
    choose, ir = random.Random(data), host_of(context).ir
    with mp.temporary_registrations(), ir.Location.unknown(context):

        class Made(Dialect, name="made", host=host_of(context).package): ...

        class Unit(Made.Type, name="unit"): ...

        fields, text = _random_fields(choose, ir)
        members = {"__annotations__": fields, "assembly_format": text}
        try:
            view = type("Op", (Made.Operation,), members, name="op", traits=[NoTerminator])
        except TypeError as error:
            assert "assembly_format" in str(error)
            return False
        module = mp.parse(f"%0:7 = unrealized_conversion_cast to {', '.join(_TYPES)}", context)
        values = dict(zip(_TYPES, module.body.operations[0].results, strict=True))
        blocks = [module.body]
        for _ in range(6):
            with ir.InsertionPoint(choose.choice(blocks)):
                op = _random_operation(choose, ir, view, values)
            for index in range(len(view._definition.regions)):
                blocks += [op.regions[index].blocks.append()] if choose.random() < 0.6 else []
        try:
            assert not re.search(r'(?m)^ *(%\S+ = )?"made.op"', mp.to_text(module))
            assert_round_trip(module)
        except (AssertionError, ir.MLIRError) as error:
            error.add_note(f"{fields}\n{text}\n{mp.to_text(module)}")
            raise
    return True


SEEDS = [
    '!b = !t.box<!t.bits<8 : i64>>\n%0:2 = t.input {k = "t.add"} : i1, !b // t.add\n'
    't.many fast(%0#1) if %0#0 tagged #t.tag<"a", 2> of @f : [!b] loc("x":1:2)\n',
    "%c = t.const 1 : i1\nt.if %c { t.yield } else {\n^bb0(%a: i8):\n"
    "%0 = t.widen %a by 2 : i8 %1 = t.wrap %0 : i10\nt.yield %1 : !t.box<i10> } attributes {a}\n",
    '%r = t.lazy -> i8 { %0 = t.const 2 : i8\n%1 = t.add %0, %0 {t.yield} : i8\n"t.plain"() '
    '<{number = 1}> : () -> ()\nt.yield %1 : i8 }\n"t.island"() ({}) : () -> ()\n',
]
