"""The README and the manual: their examples run, and their links lead somewhere."""

import re
import subprocess
import sys
import tomllib
from importlib import import_module

import pytest

import mlir_passes as mp
from support import ROOT, needs_default_host

PUBLIC_MODULES = "dialects", "instruments", "passes", "testing"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run(code, folder):
    (folder / "page.py").write_text(code)
    command = [sys.executable, "-W", "error::UserWarning", "page.py"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


@needs_default_host
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    output = run("\n".join(examples(page)), tmp_path)
    if page.name == "README.md":
        assert f"```text\n{output}```" in page.read_text()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_lists_every_public_name():
    listed = re.findall(
        r"^\| \[`([\w.]+)`\]", (ROOT / "docs/reference.md").read_text(), re.MULTILINE
    )
    modules = {m: import_module(f"mlir_passes.{m}") for m in PUBLIC_MODULES}
    inner = [f"{m}.{name}" for m, module in modules.items() for name in module.__all__]
    assert sorted(listed) == sorted([*mp.__all__, *inner])


def test_the_wheel_is_for_the_macos_that_the_readme_names():
    wheels = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["cibuildwheel"]
    target = wheels["macos"]["environment"]["MACOSX_DEPLOYMENT_TARGET"]
    assert f"macOS {target.removesuffix('.0')}" in PAGES[0].read_text()


def test_the_tutorial_shows_its_example():
    script = (ROOT / "examples" / "02_custom_dialect.py").read_text().splitlines()
    shown = "".join(examples(ROOT / "docs" / "tutorial.md")).splitlines()
    code = script[script.index("import numpy as np") :]
    missing = {line.strip() for line in code} - {line.strip() for line in shown}
    assert missing == {'if __name__ == "__main__":'}
