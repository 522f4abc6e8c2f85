# ruff: noqa: F821  (lit defines `config`)
import os
import sysconfig

import lit.formats

config.name = "my-passes"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.test_source_root, "Output")
# Finds `mlir-passes` and `FileCheck` beside `lit`, even if the environment is not activated.
config.environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
