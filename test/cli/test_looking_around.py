"""`list`, `show`, `stubs`, `hosts`, and the command by itself."""

import ast
from pathlib import Path

import mlir_passes as mp
from command import PASSES, cli, on_one_host, refusal
from mlir_passes.cli.commands.catalogue.stubs import INSTALLED_STUB
from mlir_passes.host.known import KNOWN_HOSTS
from support import HOST, needs_passes


def on_host(subcommand, *arguments):
    return cli(subcommand, "--host", HOST, "--load", PASSES, *arguments)


@on_one_host
def test_the_command_by_itself():
    assert "  opt " in cli("--help").out
    assert "a subcommand is needed" in refusal(cli())
    assert "did you mean 'hosts'?" in refusal(cli("host"))


def test_list_has_native_and_python_passes():
    rows = {line.split()[0]: line.split(None, 2)[1:] for line in on_host("list").out.splitlines()}
    assert rows["canonicalize"][0] == "pass"
    assert rows["peel"] == ["pass", "Erases one toy.layer."]
    assert rows["alphabet"] == ["pipeline", "early, cse, costly, late"]


@on_one_host
def test_list_searches_names_and_summaries():
    assert on_host("list", "TILE_SIZES", "records").out.split()[:2] == ["tile-sizes", "pass"]
    assert "matches 'zzzz'" in refusal(on_host("list", "zzzz"))


def test_show_a_pass():
    assert "max-iterations: int = 10" in on_host("show", "CANONICALIZE").out
    text = on_host("show", "tile-sizes").out
    assert "Anchor: func.func\nOptions:\n    sizes: list[int]\n        Required." in text
    assert "did you mean 'cse'?" in refusal(on_host("show", "csee"))


@on_one_host
def test_show_a_pipeline_gives_its_stages_and_labels():
    words = on_host("show", "alphabet").out.partition("take:")[2].split()
    assert words[:6] == ["early:", "mark#1", "mark{text=a}", "mark#2", "mark{text=b}", "cse"]


@needs_passes("buffer-deallocation-pipeline")
def test_show_a_pipeline_of_the_hosts():
    assert "\n    expand-realloc" in on_host("show", "buffer-deallocation-pipeline").out


def test_stubs(tmp_path):
    assert on_host("stubs", "-o", tmp_path / "passes.pyi").status == 0
    tree = ast.parse((tmp_path / "passes.pyi").read_text())
    assert "CANONICALIZE" in {n.target.id for n in tree.body if isinstance(n, ast.AnnAssign)}


def test_stubs_installs_beside_the_module_that_it_describes():
    assert Path(mp.passes.__file__).with_suffix(".pyi") == INSTALLED_STUB


def test_hosts():
    lines = cli("hosts").out.splitlines()
    assert {line.partition(":")[0] for line in lines if ": " in line} == set(KNOWN_HOSTS)
    first = next(i for i, line in enumerate(lines) if line.startswith(f"{HOST}: installed"))
    assert lines[first + 1].split() == ["Python", "passes", "yes"]


def test_list_and_show_describe_an_option_as_help_does(tmp_path):
    (tmp_path / "odd.py").write_text(
        "from typing import Literal\nimport mlir_passes as mp\n"
        "@mp.python_pass\ndef odd(op, *, width: Literal[1, 2] = 1, text: str = 'a{'): pass\n"
    )
    flags = "--host", HOST, "--load", tmp_path / "odd.py"
    shown = cli("show", "odd", *flags).out
    assert "width: int = 1\n        One of: 1, 2" in shown and "text: str = 'a{'" in shown
    assert ["odd", "pass"] in [line.split() for line in cli("list", "odd", *flags).out.splitlines()]
