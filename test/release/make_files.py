"""Stores what a user can store, in the folder that is given. Run it once, with a new release.

PYTHONPATH=test python test/release/make_files.py test/release/COMMIT
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import stored_passes

import mlir_passes as mp
from mlir_passes import instruments, passes
from schedules import TILE
from support import ADD, FUNC, ir, new_context, program, source

RARELY_ADDS = """
func.func @f0(%a: i32, %b: i32) -> i32 {
  %rare = arith.constant 12345 : i32
  %is_rare = arith.cmpi eq, %a, %rare : i32
  %sum = arith.addi %a, %b : i32
  %result = arith.select %is_rare, %sum, %b : i32
  return %result : i32
}"""


def failure_of(pipeline, **settings):
    try:
        with mp.PassContext(**settings):
            passes.pipeline(program(), pipeline)
    except mp.PassFailure as failure:
        return failure
    raise AssertionError("it did not fail")


def storable():
    """One value of each kind that pickles, by name."""
    timing, counts = instruments.PassTimingInstrument(), instruments.OpCounts()
    with tempfile.TemporaryDirectory() as folder:
        dump = instruments.DumpIR(folder)
        passes.pipeline(program(), "cse", instruments=[timing, counts, dump])
    suggestions = mp.Explorer(program()).suggest(["cse"])
    return {
        "pass-id": passes.CANONICALIZE(max_iterations=4),
        "step": mp.Step(stored_passes.note, op_name=FUNC, opt_level=1, requires="cse"),
        "fixpoint": mp.until_fixpoint(["cse", stored_passes.note], 3),
        "pattern-pass": mp.pattern_pass([(ADD, stored_passes.keep_addition)], "keep"),
        "patterns": mp.pattern_pass([stored_passes.drop_product], "drop", fold=False),
        "conversion": mp.conversion_pass(types=stored_passes.widen, name="widen"),
        "schedule": mp.transform(TILE, "tile"),
        "lower-to-llvm": mp.get_pipeline("lower-to-llvm"),
        "failure": failure_of(mp.Step(stored_passes.refuse, op_name=FUNC)),
        "timing-records": timing.records,
        "op-count-records": counts.records,
        "dump-records": [record._replace(path=Path(record.path.name)) for record in dump.records],
        "report": counts.render(),
        "diff": mp.trace(program(), "cse")[0].diff(),
        "suggestions": suggestions,
    }


def write_test_cases(folder):
    """What `shrink` and `find-miscompile` write. The full path of `--load` is made relative."""
    loaded = os.fspath(Path(stored_passes.__file__).with_name("stored_wrong_pass.py"))
    wrong = "find-miscompile", "--load", loaded, "--add-to-subtract"
    inputs = "--input=12345", "--input=20000"
    commands = {
        "failure": ("shrink", "--canonicalize=max-iterations=1 test-convergence=true"),
        "rejected": ("shrink", "--cse", "--test", "! grep -q arith.muli"),
        "miscompile": (*wrong, "--shrink"),
        "miscompile-with-inputs": (*wrong, *inputs, "--rtol=0.1", "-o", "-"),
    }
    for name, arguments in commands.items():
        command = [sys.executable, "-m", "mlir_passes", *arguments]
        text = RARELY_ADDS if name.endswith("inputs") else source(1)
        case = subprocess.check_output(command, input=text, text=True)
        case = case.replace(loaded, "%S/../stored_wrong_pass.py")
        (folder / f"case-{name}.mlir").write_text(case)


def main(folder):
    write_test_cases(folder)
    with new_context(), ir.Location.unknown():
        for name, value in storable().items():
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, 4))
        with tempfile.TemporaryDirectory() as scratch:
            steps = ["cse", mp.until_fixpoint([stored_passes.note]), stored_passes.refuse]
            failure = failure_of(steps, reproducer_dir=scratch)
            shutil.copy(failure.reproducer, folder / "reproducer.mlir")
    (folder / "lower-to-llvm.txt").write_text(f"{mp.get_pipeline('lower-to-llvm')}\n")
    stub = os.fspath(folder / "passes.pyi.txt")
    subprocess.run([sys.executable, "-m", "mlir_passes", "stubs", "-o", stub], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
