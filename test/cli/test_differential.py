"""`mlir-passes opt` against the host's own tool: the same standard output and exit status."""

import shlex
import shutil
import sysconfig
from pathlib import Path

import pytest

from command import opt, run
from support import HOST, INPUTS, IS_DEFAULT_HOST

OWN_INPUTS = Path(__file__).parent / "inputs"
TOOL_NAME = {
    "mlir": "mlir-opt-22" if IS_DEFAULT_HOST else "mlir-opt",
    "iree.compiler": "iree-opt",
    "torch_mlir": "torch-mlir-opt",
}.get(HOST, f"{HOST}-opt")
TOOL = shutil.which(TOOL_NAME, path=sysconfig.get_path("scripts")) or (
    shutil.which(TOOL_NAME) if IS_DEFAULT_HOST else None
)

# Each is the exit status, and flags. `|` pipes into the tool again, and `<` feeds it a file.
SPLIT = "printing.mlir -split-input-file"
EVERY_TOOL = [
    (0, SPLIT),
    (0, "--cse < printing.mlir --split-input-file -canonicalize='top-down=false' - -o -"),
    (0, f"{SPLIT} -p 'builtin.module(func.func(cse), any(canonicalize), symbol-dce)'"),
    (0, f"{SPLIT} -mlir-print-op-generic -output-split-marker=//cut | -split-input-file=//cut"),
    (0, f"{SPLIT} -mlir-elide-elementsattrs-if-larger=2 -mlir-disable-threading=true"),
    (0, f"{SPLIT} -mlir-print-local-scope -mlir-print-assume-verified -verify-each=0"),
    (0, f"{SPLIT} -mlir-print-skip-regions -cse -mlir-timing -dump-pass-pipeline"),
    (0, f"{SPLIT} -cse -mlir-print-ir-after-all -mlir-print-ir-before=cse"),
    (1, f"{SPLIT} -no-implicit-module -p 'func.func(cse)'"),
    (1, f"{SPLIT} -p 'builtin.module(no-such-pass)'"),
    (1, "diagnostics.mlir -split-input-file"),
    (1, "diagnostics.mlir -verify-diagnostics"),
    (0, f"{SPLIT} -snapshot-op-locations=filename=-"),
    (1, "printing.mlir -cse -p 'builtin.module(cse)'"),
]
SINCE_22 = [
    (0, f"{SPLIT} -mlir-print-debuginfo -cse"),
    (0, "< printing.mlir -split-input-file -mlir-print-debuginfo -mlir-pretty-debuginfo"),
    (0, f"{SPLIT} -mlir-use-nameloc-as-prefix -mlir-elide-resource-strings-if-larger=14"),
    (0, "diagnostics.mlir -split-input-file -verify-diagnostics"),
    (0, f"{SPLIT} -verify-diagnostics=only-expected -verify-roundtrip"),
]
NATIVE_PRINTER = [
    (0, f"{SPLIT} -mlir-print-value-users -mlir-print-unique-ssa-ids"),
    (0, f"{SPLIT} -mlir-print-elementsattrs-with-hex-if-larger=1"),
]
UPSTREAM = [
    (0, "up_tosa_mlp.mlir -emit-bytecode | -canonicalize -mlir-print-debuginfo"),
    (0, "up_tosa_mlp.mlir -tosa-to-linalg-pipeline -one-shot-bufferize -convert-linalg-to-loops"),
    (0, "up_sparse_spmv.mlir --sparsifier=enable-runtime-library=false"),
    (0, f"{SPLIT} -convert-scf-to-cf -affine-scalrep -convert-to-llvm"),
    (1, "up_tosa_mlp.mlir -p 'builtin.module(affine-scalrep)'"),
    (1, "up_tosa_mlp.mlir -tosa-to-linalg"),
]
BY_TOOL = {
    "mlir-opt": [*EVERY_TOOL, *NATIVE_PRINTER, *UPSTREAM[2:]],
    "mlir-opt-22": [
        *EVERY_TOOL,
        *SINCE_22,
        *NATIVE_PRINTER,
        *UPSTREAM,
        (0, "transform.mlir -transform-interpreter -verify-diagnostics -canonicalize"),
        (0, "up_tosa_mlp.mlir -emit-bytecode -emit-bytecode-version=1"),
    ],
    "iree-opt": [
        *EVERY_TOOL,
        *SINCE_22,
        *NATIVE_PRINTER,
        (0, "iree_matmul.mlir -iree-abi-transformation-pipeline -emit-bytecode | -cse"),
        (0, "iree_matmul.mlir --iree-hal-assign-legacy-target-devices=targetBackends=vmvx"),
        (0, "< iree_matmul.mlir --iree-gpu-test-target gfx942 -cse -mlir-print-always-use-aliases"),
        (1, "iree_matmul.mlir -cse --iree-gpu-test-target"),
        (0, f"{SPLIT} --iree-flow-dump-dispatch-graph-pass=output-file=-"),
        (0, "iree_parameter.mlir --iree-stream-split-parameter-encoder"),
        (
            0,
            "iree_matmul.mlir -iree-common-input-transformation-pipeline"
            " -iree-dispatch-creation-pipeline -iree-flow-transformation-pipeline"
            " --iree-flow-trace-dispatch-tensors",
        ),
    ],
    "torch-mlir-opt": [
        *EVERY_TOOL,
        *SINCE_22,
        (0, "torch_mlp.mlir -torch-backend-to-linalg-on-tensors-backend-pipeline"),
        (0, "< torch_mlp.mlir -torch-decompose-complex-ops -convert-torch-to-linalg | -cse"),
        (0, "torch_dialects.mlir -convert-torch-to-tosa -canonicalize"),
    ],
}


def resolve(word):
    return next((f / word for f in (OWN_INPUTS, INPUTS) if (f / word).is_file()), word)


def through(tool, line):
    data = b""
    for command in line.split(" | "):
        words = list(map(resolve, shlex.split(command)))
        if "<" in words:
            position = words.index("<")
            data = words[position + 1].read_bytes()
            del words[position : position + 2]
        result = tool(*words, text=data)
        data = result.data
    return result


@pytest.mark.skipif(TOOL is None, reason=f"{TOOL_NAME} is not installed")
@pytest.mark.parametrize(("status", "line"), BY_TOOL.get(TOOL_NAME, EVERY_TOOL[:1]))
def test_the_same_output_and_status(status, line):
    theirs = through(lambda *words, text: run([TOOL, *words], text), line)
    assert theirs.status == status, theirs.err
    ours = through(opt, line)
    assert ours.status == status, ours.err
    assert ours.data.decode("latin-1") == theirs.data.decode("latin-1")
