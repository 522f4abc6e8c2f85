"""The example notebooks, on a real kernel."""

import pytest

from support import ROOT, needs_default_host


@needs_default_host
@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_displays_richly(path, tmp_path, monkeypatch):
    nbclient, nbformat, _ = (
        pytest.importorskip(name, reason=f"needs {name}")
        for name in ("nbclient", "nbformat", "ipykernel")
    )
    # Without the user's own kernels, `python3` is this interpreter.
    for variable in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": tmp_path}}
    ).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    assert not any(" object at 0x" in data["text/plain"] for data in results)
    # Only numbers and short strings go without a rich form.
    assert all("text/html" in data or len(data["text/plain"]) < 30 for data in results)
    assert any("text/html" in data for data in results)
