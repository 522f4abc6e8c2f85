"""What the tests of `conversion_pass` share."""

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import HOST, ir, new_context


def mapping(table):
    """A `types` function from a table of types' texts."""

    def types(type):
        new = table.get(str(type))
        if new is None:
            return None
        return ir.Type.parse(new) if isinstance(new, str) else list(map(ir.Type.parse, new))

    return types


def parse(text):
    ir.Context.current.allow_unregistered_dialects = True
    return ir.Module.parse(text)


def convert(text, table=None, patterns=(), **options):
    types = None if table is None else mapping(table)
    return passes.pipeline(parse(text), mp.conversion_pass(patterns, types=types, **options))


def assert_ir(module, expected):
    assert str(module) == str(parse(expected))


def errors(text, table=None, patterns=(), **options):
    """Each error of a conversion that must fail, after its line."""
    with pytest.raises(mp.PassFailure) as caught:
        convert(text, table, patterns, **options)
    found = caught.value.error_diagnostics
    return [f"{str(each.location).split(':')[1]}: {each.message}" for each in found]


def build(name, operands=(), results=(), **options):
    """The generic builder, since some hosts have a dialect without its Python classes."""
    types = [ir.Type.parse(each) if isinstance(each, str) else each for each in results]
    op = ir.Operation.create(name, types, list(operands), **options).operation
    return op.result if len(types) == 1 else op


def needs_dialects(*names):
    context, missing = new_context(), []
    for name in names:
        try:
            context.get_dialect_descriptor(name)
        except ValueError:
            missing.append(name)
    return pytest.mark.skipif(bool(missing), reason=f"{HOST} has no {', '.join(missing)}")
