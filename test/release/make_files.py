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
from support import ADD, FUNC, ir, new_context, program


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
        "lower-to-llvm": mp.get_pipeline("lower-to-llvm"),
        "failure": failure_of(mp.Step(stored_passes.refuse, op_name=FUNC)),
        "timing-records": timing.records,
        "op-count-records": counts.records,
        "dump-records": [record._replace(path=Path(record.path.name)) for record in dump.records],
        "report": counts.render(),
        "diff": mp.trace(program(), "cse")[0].diff(),
        "suggestions": suggestions,
    }


def main(folder):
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
