# ruff: noqa: F821  (lit defines `config` and `lit_config`)
"""IR tests, on the host that `MLIR_PASSES_TEST_HOST` names. `test/test_lit.py` runs them too."""

import os
import shlex
import sys
import sysconfig

import lit.formats

config.name = "mlir-passes"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = os.path.dirname(__file__)
tests = os.path.dirname(config.test_source_root)
config.test_exec_root = lit_config.params.get("output", os.path.join(tests, "..", "build", "lit"))

sys.path.insert(0, tests)
from mlir_passes.host.opt_tool.contexts import irdl_loader  # noqa: E402
from support import HOST, host  # noqa: E402

config.environment = {
    **os.environ,
    "MLIR_PASSES_TEST_HOST": HOST,
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    "PYTHONPATH": os.pathsep.join(filter(None, [tests, os.environ.get("PYTHONPATH")])),
}
python = shlex.quote(sys.executable)
config.substitutions += [
    ("%python", python),
    ("%passes", shlex.quote(os.path.join(config.test_source_root, "Inputs", "sample_passes.py"))),
    ("mlir-passes opt", f"{python} -m mlir_passes opt --host {HOST}"),
]

features = {
    "func": HOST != "circt",
    "irdl": irdl_loader(host) is not None,
    "lowering": all(map(host.kind_of, ("one-shot-bufferize", "convert-func-to-llvm"))),
    "mlir-22": host.has_tree_printing,
}
config.available_features |= {name for name, has_it in features.items() if has_it}
