"""Compares `jit` with the interpreters on all programs, of which the tests take a sample."""

import sys
from pathlib import Path

TESTS = Path(__file__).parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "lowering")]

import stablehlo_programs  # noqa: E402
import test_against_interpreter  # noqa: E402
import test_against_stablehlo  # noqa: E402
import upstream_programs  # noqa: E402

from support import HOST, new_context  # noqa: E402

BATCH = 50


def main():
    suites = [(test_against_interpreter, list(upstream_programs.programs()))]
    if HOST == "torch_mlir":
        elements = "f32", "bf16", "i8", "ui8", "i1", "complex<f32>"
        shaped = stablehlo_programs.shaped_programs(elements)
        suites += [(test_against_stablehlo, [*stablehlo_programs.elementwise_programs(), *shaped])]
    found = []
    for suite, programs in suites:
        for level in 0, 2:
            for start in range(0, len(programs), BATCH):
                with new_context():
                    found += suite.disagreements(programs[start : start + BATCH], level)
    return "\n".join(found) or 0


if __name__ == "__main__":
    sys.exit(main())
