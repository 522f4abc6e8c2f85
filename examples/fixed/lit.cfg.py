# ruff: noqa: F821  (lit defines `config` and `lit_config`)
import os

here = os.path.dirname(__file__)
lit_config.load_config(config, os.path.join(here, "..", "lit", "lit.cfg.py"))
config.name = "fixed"
config.test_source_root = here
config.test_exec_root = os.path.join(here, "Output")
config.substitutions.append(
    ("fixed-opt", f"mlir-passes opt --load '{here}/../02_custom_dialect.py'")
)
