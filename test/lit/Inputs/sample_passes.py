"""Passes for the command's tests. They work on unregistered operations, and so on every host."""

import importlib
import os
import sys
import time
from dataclasses import dataclass
from typing import Literal

import mlir_passes as mp

ir = importlib.import_module(os.environ["MLIR_PASSES_TEST_HOST"] + ".ir")


def append_mark(op, text):
    old = ir.StringAttr(op.attributes["toy.marks"]).value if "toy.marks" in op.attributes else ""
    op.attributes["toy.marks"] = ir.StringAttr.get(old + text)


@mp.python_pass
def mark(op, *, text: str = "x", times: int = 1, case: Literal["lower", "upper"] = "lower"):
    """Appends text to the attribute toy.marks."""
    append_mark(op, getattr(text, case)() * times)


@mp.python_pass(op_name="func.func")
@dataclass(frozen=True)
class TileSizes:
    """Records sizes on each function."""

    sizes: tuple[int, ...]

    def __call__(self, op):
        append_mark(op, "x".join(map(str, self.sizes)))


@mp.python_pass(opt_level=3)
def costly(op):
    append_mark(op, "costly")


@mp.python_pass
def peel(op):
    """Erases one toy.layer."""
    for layer in mp.find(op, "toy.layer")[:1]:
        layer.erase()


@mp.python_pass
def forbid(op, pass_):
    """Refuses each toy.bad."""
    for bad in mp.find(op, "toy.bad"):
        pass_.signal_pass_failure("toy.bad is forbidden", at=bad)


@mp.python_pass
def fail_silently(op, pass_):
    pass_.signal_pass_failure()


@mp.python_pass
def locate(op):
    for inner in mp.find(op, "toy.*"):
        print(inner.name, inner.location)


@mp.python_pass
def explode(op):
    if mp.find(op, "toy.bad"):
        raise KeyError("a bug in the pass")


@mp.python_pass
def crash(op):
    os.abort()


@mp.python_pass
def wait(op):
    print("waiting", file=sys.stderr, flush=True)
    time.sleep(60)


mp.register_pipeline(
    mp.Pipeline(
        [
            mp.Pipeline([mark(text="a"), mark(text="b")], name="early"),
            "cse",
            costly,
            mp.Pipeline([mark(text="c"), mark(text="d")], name="late"),
        ],
        name="alphabet",
    )
)


def _refuser(message):
    return lambda op, pass_: pass_.signal_pass_failure(message)


mp.register_pipeline(mp.Pipeline([_refuser("from a closure")], name="with-closure"))


def setup_context(context):
    context.allow_unregistered_dialects = True
