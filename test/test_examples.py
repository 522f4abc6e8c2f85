"""The scripts in examples/ run, each on the host that it is written for."""

import re
import subprocess
import sys

import pytest

from support import ROOT, needs_default_host, needs_host, run_script

EXPECTED = {
    "01_tosa_to_numpy.py": (
        needs_default_host,
        [
            "after the pattern:    {'math.exp2': 1}",
            "matches NumPy",
            "pass 'no-division' failed on func.func @layer",
            "network.mlir:8:8: error: this target has no divider\n  %2 = tosa.sigmoid",
        ],
    ),
    "02_custom_dialect.py": (needs_default_host, ["fixed.const -7.500000e-01", "matches NumPy"]),
    "03_torch_mlir.py": (
        needs_host("torch_mlir"),
        ["stopped with 1 matmul", 'tagged: "npu"', "read back with 1 scan", "matches NumPy"],
    ),
    "04_iree.py": (needs_host("iree.compiler"), ["dispatches: 0\ndispatches: 1\n"]),
    "06_tile_a_matmul.py": (needs_default_host, ["3 loops around 3 vector", "scheduled, it match"]),
    "07_iree_to_vmfb.py": (
        needs_host("iree.compiler"),
        [f"{way}.vmfb: [0. 1. 4. 6. 6. 6. 6. 6.]" for way in ("after_any_phase", "in_a_session")],
    ),
    "08_jax.py": (needs_host("jaxlib.mlir"), ["gives signs", "the old one is as it was"]),
    "09_torch_to_numpy.py": (needs_host("torch_mlir"), ["2 sigmoids became", "matches NumPy"]),
    "10_iree_miscompile.py": (
        needs_host("iree.compiler"),
        ["arguments_first (step 2 of 4) miscompiles @residual", "16 of 16 elements differ"],
    ),
    "11_fast_model.py": (
        needs_host("mlir", "torch_mlir"),
        ["the step that miscompiles it: None", "made fast, it matches NumPy"],
    ),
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


def test_the_page_on_hosts_quotes_the_scripts():
    def flat(code):
        return re.sub(r"\s+", " ", code)

    scripts = flat("".join((ROOT / "examples" / name).read_text() for name in EXPECTED))
    quotes = re.findall(r"```py\n(.*?)```", (ROOT / "docs/hosts.md").read_text(), re.DOTALL)
    assert quotes
    assert [quote for quote in quotes if flat(quote) not in scripts] == []


@needs_host("jaxlib.mlir")
def test_what_the_page_on_hosts_says_of_jax():
    run_script(f"""
        import runpy, jax, numpy as np, pytest
        example = runpy.run_path({str(ROOT / "examples/08_jax.py")!r})
        x, w, binarise, binarised = (example[n] for n in ("x", "w", "binarise", "binarised"))
        with pytest.raises(ValueError, match="No VJP"):
            jax.grad(lambda x: binarised(x, w).sum())(x)

        for has_run in (True, False):
            function = lambda x: jax.numpy.tanh(x)
            if has_run:
                jax.jit(function)(x)
            lowered = jax.jit(function).lower(x)
            mp.passes.pipeline(lowered.compiler_ir(), binarise)
            for call in (lowered.compile(), jax.jit(function)):
                assert np.allclose(call(x), np.tanh(x) if has_run else np.sign(x))
    """)
