# ruff: noqa: F821  (lit defines `config` and `lit_config`)
import os

from mlir_passes.testing import configure_lit

configure_lit(config, lit_config)
config.name = "fixed"
here = os.path.dirname(__file__)
config.substitutions.append(
    ("fixed-opt", f"mlir-passes opt --load '{here}/../02_custom_dialect.py'")
)
