# ruff: noqa: F821  (lit defines `config` and `lit_config`)
import os

from mlir_passes.testing import configure_lit

configure_lit(config, lit_config)
config.name = "toy"
config.environment["TOY_HOST"] = os.environ.get("TOY_HOST", "mlir")
here = os.path.dirname(__file__)
config.substitutions.append(("toy-opt", f"mlir-passes opt --load '{here}/toy.py'"))
