"""What the tests of the interpreter share."""

import pytest

import mlir_passes as mp
from support import FUNC, HOST, ir, new_context


def needs_dialects(*names):
    """Skips a test on a host that lacks one of these operations."""
    context = new_context()
    context.load_all_available_dialects()
    missing = [name for name in names if not context.is_registered_operation(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{HOST} has no {', '.join(missing)}")


needs_func = pytest.mark.skipif(FUNC != "func.func", reason=f"{HOST} has no func dialect")


def interpreted(text, **options):
    return mp.interpret(ir.Module.parse(text), **options)


def function(arguments, body, result):
    """`@f`, which returns `%r` unless it has no result."""
    end = f"return %r : {result}" if result else "return"
    return f"func.func @f({arguments}) -> ({result}) {{\n{body}\n{end}\n}}"
