# ruff: noqa: F821  (lit defines `config` and `lit_config`)
from mlir_passes.testing import configure_lit

configure_lit(config, lit_config)
config.name = "my-passes"
