"""Checks the solver against the interpreter, at length.

First each operation's meaning, on many arguments. Then random programs on three-bit integers, each
against a copy with one change: the solver must prove exactly those that no argument tells apart.

Usage: proofs.py [SECONDS]
"""

import itertools
import random
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from checking import solver_cases as cases
from mlir_passes.checking.proving.refinement import check_refinement
from mlir_passes.execution.interpreted.errors import UndefinedBehavior
from mlir_passes.execution.interpreted.machine import Machine
from support import INPUTS, ir, new_context

BINARY = "addi subi muli andi ori xori divsi remui shli shrsi maxsi floordivsi".split()  # noqa: SIM905
BUFFER = "memref<2xi3>"


def statement(generator, name, values):
    """Text that defines `name`."""
    a, b, c = (generator.choice(values) for _ in range(3))
    binary = f"arith.{generator.choice(BINARY)}"
    test = f"{name}c = arith.cmpi {generator.choice(['eq', 'slt', 'ule'])}, {a}, {b} : i3\n"
    place = f"{name}i = arith.index_castui {a} : i3 to index\n{name}j = index.and {name}i, %one\n"
    cell = f"{generator.choice(['%m', '%own'])}[{name}{generator.choice('ijjj')}] : {BUFFER}"
    return generator.choice(
        [
            *[f"{name} = {binary} {a}, {b} : i3"] * 3,
            f"{name} = arith.addi {a}, {b} overflow<{generator.choice(['nsw', 'nuw'])}> : i3",
            f"{name} = arith.constant {generator.randint(-4, 3)} : i3",
            f"{test}{name} = arith.select {name}c, {c}, {a} : i3",
            f"{place}{name} = memref.load {cell}",
            f"""{place}{test}{name} = scf.if {name}c -> i3 {{
              memref.store {c}, {cell}
              %t = {binary} {b}, {c} : i3
              scf.yield %t : i3
            }} else {{ scf.yield {c} : i3 }}""",
            f"""{name} = scf.for %i = {a} to {b} step %step iter_args(%s = {c}) -> i3 : i3 {{
              %t = {binary} %s, %i : i3
              scf.yield %t : i3
            }}""",
        ]
    )


def pair(generator):
    """A program, and one with another statement in one place."""
    names = ["%a", "%b", *(f"%v{n}" for n in range(generator.randint(2, 5)))]
    lines = [statement(generator, name, names[:n]) for n, name in enumerate(names) if n > 1]
    changed, at = list(lines), generator.randrange(len(lines))
    changed[at] = statement(generator, names[at + 2], names[: at + 2])
    head = f"""func.func @f(%a: i3, %b: i3, %m: {BUFFER}) -> i3 {{
      %one = index.constant 1
      %step = arith.constant 1 : i3
      %own = memref.alloca() : {BUFFER}"""
    return ["\n".join([head, *each, f"return {names[-1]} : i3 }}"]) for each in (lines, changed)]


def outputs(machine, arguments):
    """The result and the buffer, with `None` for poison; or `None` if the call is undefined."""
    try:
        outcome = machine.call("f", *arguments)
    except UndefinedBehavior:
        return None
    seen = [*outcome.results, *outcome.buffers.values()]
    return [x for each in seen for x in np.ma.array(each.data, mask=each.poison).ravel().tolist()]


def differs(before, after, arguments):
    """Whether the second fails to refine the first on these arguments."""
    old = outputs(before, arguments)
    new = old and outputs(after, arguments)
    return old is not None and (
        new is None or any(a not in (None, b) for a, b in zip(old, new, strict=True))
    )


def check_pair(texts):
    """The solver's verdict, which has to be right."""
    modules = [ir.Module.parse(text) for text in texts]
    machines = [Machine(module, lower=False) for module in modules]
    answer = check_refinement(*modules, "f", seconds=60)
    if answer.verdict == "candidate":
        assert differs(*machines, answer.arguments), "\n".join([*texts, str(answer)])
    else:
        assert answer.verdict == "proved", "\n".join([*texts, str(answer)])
        for a, b, *cells in itertools.product(range(-4, 4), range(-4, 4), (0, -3), (1, -1)):
            assert not differs(*machines, (a, b, np.array(cells, np.int8))), "\n".join(texts)
    return answer.verdict


def check_meanings():
    """Each operation, at more types and on more arguments than the tests have."""
    integers = map(cases.integer_cases, ("i1", "i5", "i64", "i70"))
    floats = map(cases.float_cases, ("f16", "f32", "f64", "bf16", "f8E5M2"))
    for text in itertools.chain(*integers, *floats, cases.index_cases(), cases.complex_cases()):
        cases.check(text, 100)
    for text in (INPUTS / "solver_programs.mlir").read_text().split("// -----"):
        cases.check(text, 200, is_small=True)


def main():
    verdicts = Counter()
    with new_context():
        check_meanings()
        deadline = time.monotonic() + float(sys.argv[1] if sys.argv[1:] else 60)
        while time.monotonic() < deadline:
            verdicts[check_pair(pair(random.Random(verdicts.total())))] += 1
    print(f"{verdicts['proved']} proofs and {verdicts['candidate']} counterexamples were right")


if __name__ == "__main__":
    main()
