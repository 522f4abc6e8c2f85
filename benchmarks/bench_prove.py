"""How long a peephole takes to decide, and Bitwuzla against the other solvers on PyPI."""

from __future__ import annotations

import multiprocessing
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import bitwuzla
import cvc5
import z3
from harness import Row, duration

import mlir_passes as mp
from mlir_passes.checking.proving.refinement import check_refinement

LIMIT = 3
"""The seconds of CPU that a question gets."""

# Each side is in prefix notation, on the arguments x, y and z. The last is hard.
PEEPHOLES = [
    ("i64", "muli x 8", "shli x 3"),
    ("i64", "muli x 7", "subi shli x 3 x"),
    ("i64", "remsi x 8", "andi x 7"),
    ("i64", "divsi x 8", "shrsi addi x shrui shrsi x 63 61 3"),
    ("i64", "addi x y", "addi xori x y shli andi x y 1"),
    ("i64", "muli x addi y z", "addi muli x y muli z x"),
    ("i64", "divsi muli x ori y 1 ori y 1", "x"),
    ("f32", "mulf x 2.0", "addf x x"),
    ("f32", "divf x 2.0", "mulf x 0.5"),
    ("f32", "divf x 3.0", "mulf x 0.33333334"),
    ("f32", "subf addf x y y", "x"),
    ("f32", "addf x y", "addf y x"),
    ("f32", "mulf mulf x y z", "mulf x mulf y z"),
    ("i64", "remui x y", "subi x muli y divui x y"),
    ("i64", "divui x shli 1 andi y 63", "shrui x andi y 63"),
    ("i64", "divui muli shrui x 32 ori shrui y 32 1 ori shrui y 32 1", "shrui x 32"),
]
SMT = {
    "addi": "bvadd", "subi": "bvsub", "muli": "bvmul", "divsi": "bvsdiv", "divui": "bvudiv",
    "remsi": "bvsrem", "remui": "bvurem", "andi": "bvand", "ori": "bvor", "xori": "bvxor",
    "shli": "bvshl", "shrsi": "bvashr", "shrui": "bvlshr", "addf": "fp.add RNE",
    "subf": "fp.sub RNE", "mulf": "fp.mul RNE", "divf": "fp.div RNE",
}  # fmt: skip


def as_smt(type: str, before: str, after: str) -> str:
    def term(words: Iterator[str]) -> str:
        word = next(words)
        if word in SMT:
            return f"({SMT[word]} {term(words)} {term(words)})"
        if word.isalpha():
            return word
        return f"(_ bv{word} 64)" if type == "i64" else f"((_ to_fp 8 24) RNE {word})"

    sort = "(_ BitVec 64)" if type == "i64" else "Float32"
    declarations = "".join(f"(declare-const {name} {sort})" for name in "xyz")
    old, new = term(iter(before.split())), term(iter(after.split()))
    return f"{declarations}(assert (distinct {old} {new}))"


def as_mlir(type: str, side: str) -> str:
    lines: list[str] = []

    def value(words: Iterator[str]) -> str:
        word = next(words)
        if word in ("x", "y", "z"):
            return f"%{word}"
        text = f"{word} {value(words)}, {value(words)}" if word in SMT else f"constant {word}"
        lines.append(f"%{len(lines)} = arith.{text} : {type}")
        return f"%{len(lines) - 1}"

    result = value(iter(side.split()))
    head = f"func.func @f(%x: {type}, %y: {type}, %z: {type}) -> {type} {{"
    return "\n".join([head, *lines, f"return {result} : {type} }}"])


def by_bitwuzla(text: str) -> None:
    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    parser.parse(text, True, False)
    parser.bitwuzla().check_sat()


def by_z3(text: str) -> None:
    solver = z3.SolverFor("QF_FP" if "Float32" in text else "QF_BV")
    solver.from_string(text)
    solver.check()


def by_cvc5(text: str) -> None:
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setLogic("QF_FP" if "Float32" in text else "QF_BV")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "question")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    solver.checkSat()


def timed(solve: Callable[[str], None], text: str) -> float:
    solve(as_smt("i64", "x", "y"))
    signal.setitimer(signal.ITIMER_VIRTUAL, LIMIT)
    start = time.thread_time()
    solve(text)
    return time.thread_time() - start


def seconds_of(solve: Callable[[str], None], text: str) -> float:
    """In a process that the limit ends."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(timed, solve, text).result()
        except BrokenProcessPool:
            return LIMIT


def measure() -> Iterator[Row]:
    questions = [as_smt(*each) for each in PEEPHOLES]
    ours = [seconds_of(by_bitwuzla, text) for text in questions]
    for name, solve in (("Z3", by_z3), ("cvc5", by_cvc5)):
        theirs = [seconds_of(solve, text) for text in questions]
        ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
        decided = [sum(each < LIMIT for each in times) for times in (theirs, ours)]
        detail = f"decides {decided[0]} and {decided[1]} of {len(ours)}; at best {min(ratios):.2g}"
        yield Row(f"{name} over Bitwuzla, median peephole", statistics.median(ratios), detail)

    times = []
    with mp.new_context():
        for type, *sides in PEEPHOLES:
            before, after = (mp.parse(as_mlir(type, side)) for side in sides)
            start = time.thread_time()
            if check_refinement(before, after, "f", seconds=LIMIT).verdict != "unknown":
                times.append(time.thread_time() - start)
        detail = (
            f"decides {len(times)} of {len(PEEPHOLES)}; median {duration(statistics.median(times))}"
        )
        yield Row("The slowest peephole that is decided", max(times), detail, at_most=1, unit="s")

        module = mp.parse(as_mlir("i64", "subi addi x y y"))
        assert mp.prove(module, "canonicalize")
        start = time.perf_counter()
        assert mp.prove(module, "canonicalize")
        spent = time.perf_counter() - start
        yield Row("`prove` of a peephole, with its other process", spent, at_most=1, unit="s")
