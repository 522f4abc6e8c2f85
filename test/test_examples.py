"""The scripts in examples/ run, each on the host that it is written for."""

import subprocess
import sys

import pytest

from support import ROOT, needs_default_host, needs_host

EXPECTED = {
    "01_tosa_to_numpy.py": (
        needs_default_host,
        [
            "after the Python pass: {'math.exp2': 1}",
            "matches NumPy",
            "pass 'no-division' failed on func.func @layer",
            "network.mlir:8:8: error: this target has no divider\n  %2 = tosa.sigmoid",
        ],
    ),
    "02_custom_dialect.py": (needs_default_host, ["exponent = 6", "= 37.0"]),
    "03_torch_mlir.py": (needs_host("torch_mlir"), ["stopped with 1 matmul", 'tagged: "npu"']),
    "04_iree.py": (needs_host("iree.compiler"), ["dispatches: 0\ndispatches: 1\n"]),
    "06_tile_a_matmul.py": (needs_default_host, ["3 loops around 3 vector", "scheduled, it match"]),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=mark) for name, (mark, _) in EXPECTED.items()]
)
def test_example(name, tmp_path):
    command = [sys.executable, "-W", "error::UserWarning", ROOT / "examples" / name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for text in EXPECTED[name][1]:
        assert text in result.stdout


def test_no_script_is_left_out():
    assert {path.name for path in (ROOT / "examples").glob("[0-9]*.py")} == set(EXPECTED)
