"""The shape of the source. `make lint` checks the order of the rooms."""

import graphlib
from collections import Counter

import pytest

from support import ROOT, run_script


def test_no_files_import_each_other_in_a_circle():
    grimp = pytest.importorskip("grimp", reason="needs import-linter")
    graph = grimp.build_graph("mlir_passes", cache_dir=None)  # With lazy and type-only imports.
    # The extension is compiled, so its import looks like one of the package.
    imports = {
        m: graph.find_modules_directly_imported_by(m) - {"mlir_passes"} for m in graph.modules
    }
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_no_folder_is_crowded():
    files = (path for path in (ROOT / "python").rglob("*.py") if path.stem != "__init__")
    assert {
        folder: n for folder, n in Counter(path.parent for path in files).items() if n > 14
    } == {}


def test_a_run_loads_no_lowering_that_it_does_not_name():
    result = run_script("""
        import sys

        passes.pipeline(program(context=new_context()), "cse")
        print(*sorted(name for name in sys.modules if name.startswith("mlir_passes.lowering.")))
    """)
    assert result.stdout.split() == ["mlir_passes.lowering.builtin"]
