"""Listing a host's passes, describing them, the cache, and the stub."""

import ast
import dataclasses
import enum
import importlib.util
import inspect
import json
import os
import pydoc
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.host import discovery, known
from mlir_passes.host.catalogue import libraries as catalogue_libraries
from mlir_passes.host.catalogue import listing as catalogue
from mlir_passes.host.catalogue import stubs
from mlir_passes.host.catalogue.cache import Cache
from mlir_passes.host.internals.help_text import parse_help
from support import HOST, IS_DEFAULT_HOST, host, needs_default_host, needs_host, needs_passes
from support import run_script as run_with_support

STUB = Path(passes.__file__).with_suffix(".pyi")
NOT_UPSTREAM = [
    "gpu-register-host-buffers",
    "jir-affine-transform",
    "jir-terminal-subview-eliminate",
]
LEAST_PASSES = {"iree.compiler": 672, "torch_mlir": 367, "circt": 189, "jaxlib.mlir": 100}

needs_help = pytest.mark.skipif(HOST == "jaxlib.mlir", reason="jaxlib has no help text")


@pytest.fixture(scope="module", autouse=True)
def cache_dir(tmp_path_factory):
    """Starts from nothing, so that an earlier version's answers cannot hide a fault."""
    directory = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLIR_PASSES_CACHE_DIR", str(directory))
        patch.setattr(catalogue, "_caches", {})
        yield directory


@pytest.fixture(scope="module")
def described(cache_dir):
    return {description.name: description for description in catalogue.describe_all(host)}


def options_of(description):
    return {option.name: option for option in description.options}


def run_bare(source, **env):
    """Runs Python in a process in which nothing has loaded a host yet."""
    command = [sys.executable, "-c", inspect.cleandoc(source)]
    env = {**os.environ, **env}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


# Hosts


def test_finding_the_installed_hosts_imports_none():
    output = run_bare("""
        import sys
        from mlir_passes.host import discovery, known
        print(known.installed_hosts(), [name for name in sys.modules if "_mlir_libs" in name])
    """)
    assert repr(HOST) in output and output.endswith(" []\n")


@needs_host("mlir")
def test_a_host_needs_no_entry(monkeypatch):
    monkeypatch.setattr(known, "KNOWN_HOSTS", {})
    assert known.new_context(discovery.load_host(HOST)).is_registered_operation("builtin.module")


def test_each_context_is_new():
    assert known.new_context(host) is not known.new_context(host)


# Listing


def test_the_listing_is_whole_and_silent(capfd):
    kinds = catalogue.entries(host)
    least = LEAST_PASSES.get(HOST, 291 if IS_DEFAULT_HOST else 236)
    assert list(kinds.values()).count("pass") >= least
    assert "pipeline" in kinds.values()
    assert kinds["cse"] == kinds["canonicalize"] == "pass"
    assert capfd.readouterr() == ("", "")


def test_the_listing_has_all_that_the_hosts_own_tool_has():
    tools = [*Path(host.extension_path).parent.glob("*-opt"), Path(sys.prefix, "bin", "mlir-opt")]
    tool = next(filter(Path.exists, tools if HOST == "mlir" else tools[:-1]), None)
    if tool:
        command = [tool, "--help"]
    elif IS_DEFAULT_HOST or HOST == "circt":
        library = f"ctypes.CDLL({host.extension_path!r})"
        call = f"import ctypes, {HOST}.ir; {library}._ZN4mlir21printRegisteredPassesEv()"
        command = [sys.executable, "-c", call]
    else:
        pytest.skip(f"{HOST} has nothing that lists its passes")
    text = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    registered = set(filter(host.kind_of, re.findall(r"^ +--([\w-]+) ", text, re.MULTILINE)))
    assert len(registered) > 60
    assert registered <= set(passes.available())


def test_every_listed_name_has_an_id():
    listed = passes.available()
    assert listed == sorted(listed)
    assert sorted(getattr(passes, name) for name in dir(passes) if name.isupper()) == listed
    assert {"available", "pipeline", "CSE", "LOWER_TO_LLVM"} <= set(dir(passes))


def test_the_listing_follows_python_registrations():
    assert "late-arrival" not in passes.available()
    mp.python_pass("late-arrival")(lambda op: None)
    assert "late-arrival" in passes.available() and "LATE_ARRIVAL" in dir(passes)


@needs_host("torch_mlir", "jaxlib.mlir")
def test_the_listing_follows_later_imports_and_calls(tmp_path):
    prepare, register, name = {
        "torch_mlir": ("", "import torch_mlir.dialects.torch", "convert-torch-to-linalg"),
        "jaxlib.mlir": (
            "from jaxlib.mlir.dialects import stablehlo",
            "stablehlo.register_stablehlo_passes()",
            "stablehlo-refine-shapes",
        ),
    }[HOST]
    source = f"""
        import {HOST}.ir
        from mlir_passes import passes
        from mlir_passes.host import discovery, known
        {prepare}
        print({name!r} in passes.available())
        {register}
        print({name!r} in passes.available())
        discovery.load_host({HOST!r})
        print(len(passes.available()))
    """
    for _ in ("cold", "cached"):
        output = run_bare(source, MLIR_PASSES_CACHE_DIR=str(tmp_path))
        assert output.split() == ["False", "True", str(len(passes.available()))]


def test_using_ids_never_lists():
    run_with_support("""
        assert passes.CANONICALIZE(top_down=False) == "canonicalize{top-down=false}"
        if HOST == "jaxlib.mlir":
            assert passes.MOSAIC_GPU_SERDE == "mosaic_gpu-serde"
        with new_context():
            passes.pipeline(program(), [passes.CSE])
        assert "mlir_passes.host.catalogue" not in sys.modules
    """)


def test_dir_works_without_a_host():
    output = run_bare("""
        import sys
        sys.modules.update(dict.fromkeys(["mlir", "iree", "torch_mlir", "circt", "jaxlib"]))
        from mlir_passes import passes
        print("pipeline" in dir(passes), "CSE" in dir(passes))
    """)
    assert output == "True False\n"


def test_a_library_that_is_not_elf_is_read_whole(tmp_path):
    library = tmp_path / "library.dylib"
    library.write_bytes(b"\xcf\xfa\xed\xfe\0my-pass\0run the other-pass\0apply_fuse\0Not A Name!\0")
    likely, unlikely = catalogue_libraries.scan([str(library), str(tmp_path / "gone.so")])
    assert {"my-pass", "other-pass"} <= likely and "fuse" in unlikely


# The cache


def refuse(*arguments):
    raise AssertionError("the cache was not used")


def test_a_later_process_neither_scans_nor_starts_a_worker(described, monkeypatch):
    catalogue.entries(host)
    monkeypatch.setattr(catalogue, "_caches", {})
    monkeypatch.setattr(catalogue_libraries, "_string_tails", refuse)
    monkeypatch.setattr(catalogue, "_ask_worker", refuse)
    assert catalogue.describe_all(host) == list(described.values())


@pytest.fixture
def cached_library(tmp_path, monkeypatch):
    """A file that a cache was made from."""
    monkeypatch.setenv("MLIR_PASSES_CACHE_DIR", str(tmp_path / "cache"))
    library = tmp_path / "library.so"
    library.write_bytes(b"old")
    cache = Cache(host, "test")
    cache.data["answer"] = 42
    cache.save([str(library)])
    assert Cache(host, "test").data == {"answer": 42}
    return library


def reinstall(library):
    """Replaces the file by one of the same size and date."""
    new = library.with_suffix(".new")
    new.write_bytes(b"new")
    shutil.copystat(library, new)
    new.replace(library)


@pytest.mark.parametrize(
    "change", [lambda path: path.write_bytes(b"newer"), reinstall, Path.unlink]
)
def test_the_cache_notices_a_changed_library(cached_library, change):
    change(cached_library)
    assert Cache(host, "test").data == {}


def test_two_installations_have_two_caches(cached_library):
    other = SimpleNamespace(package=HOST, extension_path=str(cached_library))
    assert Cache(other, "test").data == {}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: data.replace(b": 42", b": 43"),
        lambda data: b"\xff\0" * 50,
        lambda data: json.dumps([1]).encode(),
    ],
)
def test_a_damaged_cache_is_dropped(cached_library, damage):
    (file,) = (cached_library.parent / "cache").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert Cache(host, "test").data == {}


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    expected = catalogue.entries(host)
    (tmp_path / "file").touch()  # Permissions would not stop root.
    monkeypatch.setenv("MLIR_PASSES_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(catalogue, "_caches", {})
    assert catalogue.entries(host) == expected


# Descriptions


def test_one_pass_is_described_without_a_listing(tmp_path, monkeypatch):
    monkeypatch.setenv("MLIR_PASSES_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(catalogue, "_caches", {})
    monkeypatch.setattr(catalogue, "_requests", catalogue.collections.Counter())
    monkeypatch.setattr(catalogue, "entries", refuse)
    description = catalogue.describe(host, "canonicalize")
    assert (description.kind, description.anchor, description.complete) == ("pass", None, True)
    options = {option.name: (option.type, option.default) for option in description.options}
    assert options["max-iterations"] == ("int", "10")
    assert options["top-down"] == ("bool", "true")
    assert options["region-simplify"] == ("str", "normal")
    assert options["disable-patterns"] == options["enable-patterns"] == ("list[str]", None)


@needs_help
def test_summaries_and_choices(described):
    assert "anonicalize" in described["canonicalize"].summary
    option = options_of(described["canonicalize"])["region-simplify"]
    assert (
        option.choices == ("disabled", "normal", "aggressive") and "control flow" in option.summary
    )


@needs_passes("affine-loop-tile", "sparsifier")
def test_anchors_and_lists_of_numbers(described):
    assert described["affine-loop-tile"].anchor == "func.func"
    options = options_of(described["affine-loop-tile"])
    assert (options["tile-size"].type, options["tile-sizes"].type) == ("int", "list[int]")
    sparsifier = described["sparsifier"]
    assert (sparsifier.kind, sparsifier.anchor) == ("pipeline", "builtin.module")
    if HOST == "mlir":
        assert options_of(sparsifier)["vl"].type == "int"
    else:
        assert "the host does not tell" in sparsifier.render()


def test_the_host_accepts_every_described_default_and_choice(described):
    checked = 0
    for description in described.values():
        for option in description.options if description.kind == "pass" else ():
            for value in filter(None, (option.default, *option.choices)):
                text = f"{description.name}{{{option.name}={value}}}"
                assert host.probes.refusal(text) is None, text
                checked += 1
    assert checked > 50


def test_nearly_all_passes_are_described_in_full(described):
    incomplete = [d.name for d in described.values() if d.kind == "pass" and not d.complete]
    assert incomplete in ([], ["spirv-attach-target"])


@needs_passes("llvm-use-default-visibility")
def test_a_pass_that_cannot_be_printed_is_described(tmp_path):
    result = run_with_support(
        "print(passes.LLVM_USE_DEFAULT_VISIBILITY.__doc__)",
        env={"MLIR_PASSES_CACHE_DIR": str(tmp_path)},
    )
    assert "    visibility: str\n" in result.stdout and result.stderr == ""


@pytest.mark.parametrize("executable", ["", "/no/such/python", shutil.which("false")])
def test_without_a_worker_the_kind_is_still_told(executable, tmp_path, monkeypatch):
    monkeypatch.setenv("MLIR_PASSES_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(catalogue, "_caches", {})
    monkeypatch.setattr(catalogue, "_requests", catalogue.collections.Counter())
    monkeypatch.setattr(catalogue, "_unanswered", set())
    monkeypatch.setattr(sys, "executable", executable)
    assert catalogue.describe(host, "cse") == catalogue.PassDescription(
        "cse", "pass", complete=False
    )
    assert not list(tmp_path.iterdir())


def test_an_unknown_name_has_no_description():
    with pytest.raises(KeyError, match="has no pass or pipeline 'nonesuch'"):
        catalogue.describe(host, "nonesuch")


def test_help_text_is_read_up_to_the_tools_own_flags():
    entries = parse_help(
        "  --before         - A flag\n"
        "    Passes:\n"
        "      --tile       -   Tiles - quickly\n"
        "        -O <uint>  - Level,\n"
        "                     on two lines\n"
        "        --mode=<value> - How\n"
        "    =8k            -   Large\n"
        "    =v1.0\n"
        "  --after=<value>  - A flag\n"
        "    =other\n"
    )
    assert list(entries) == ["tile"] and entries["tile"].summary == "Tiles - quickly"
    assert entries["tile"].options["O"].summary == "Level, on two lines"
    assert entries["tile"].options["mode"].choices == ["8k", "v1.0"]


@needs_passes("spirv-attach-target", "nvvm-attach-target")
def test_keywords_reach_keys_that_are_not_in_kebab_case():
    assert passes.SPIRV_ATTACH_TARGET(device_id=3) == "spirv-attach-target{device_id=3}"
    assert passes.NVVM_ATTACH_TARGET(O=3) == "nvvm-attach-target{O=3}"


# help()


def through_help(subject, capsys):
    help(subject)
    return capsys.readouterr().out


def through_ipython(subject, capsys):
    pytest.importorskip("IPython", reason="needs IPython")
    from IPython.core.oinspect import getdoc

    return getdoc(subject)


@pytest.fixture(
    params=[
        through_help,
        through_ipython,
        lambda subject, capsys: pydoc.render_doc(subject),
        lambda subject, capsys: inspect.getdoc(subject),
        lambda subject, capsys: subject.__doc__,
    ],
    ids=["help", "IPython", "render_doc", "getdoc", "__doc__"],
)
def documentation(request, capsys):
    return lambda subject: request.param(subject, capsys)


def test_help_on_a_native_id(described, documentation):
    text = documentation(passes.CANONICALIZE(top_down=False))
    assert described["canonicalize"].summary in text
    assert "max-iterations: int = 10" in text and "Anchor: not restricted" in text


class Order(enum.Enum):
    ROW_MAJOR = 0
    COLUMN_MAJOR = 1


def test_help_on_a_python_pass(documentation):
    @mp.python_pass("my.tile", op_name="func.func")
    @dataclasses.dataclass
    class Tile:
        """Tiles loops.

        Only perfect nests.
        """

        target: str
        sizes: tuple[int, ...] = (4, 8)
        order: Order = Order.ROW_MAJOR
        width: Literal[32, 64] = 32
        budget: float | None = None

        def run(self, op):
            pass

    lines = [line.strip() for line in documentation(Tile).splitlines() if line.strip()]
    assert lines[lines.index("my.tile: Tiles loops.") :] == [
        "my.tile: Tiles loops.",
        "Kind: pass",
        "Anchor: func.func",
        "Options:",
        "target: str",
        "Required.",
        "sizes: list[int] = 4,8",
        "order: str = row-major",
        "One of: row-major, column-major",
        "width: int = 32",
        "One of: 32, 64",
        "budget: float",
        "Set options as in passes.MY_TILE(target=...),",
        "or my.tile{target=...} in text.",
        "Only perfect nests.",
    ]


def test_help_on_a_registered_pipeline(documentation):
    mp.register_pipeline(mp.Pipeline(["cse", "canonicalize"], name="tidy"))
    assert "tidy: Runs cse, canonicalize" in documentation(passes.TIDY)


def test_an_id_is_an_ordinary_string_to_everything_but_pydoc():
    identifier = mp.python_pass("a.b")(lambda op: None)
    assert identifier.split(".") == ["a", "b"] and type(identifier.strip()) is str
    assert type(identifier).__doc__.startswith("The text of a pass")


# The stub


def test_a_stub_declares_every_pass(described):
    tree = ast.parse(stubs.render_stub(host))
    declared = [node.target.id for node in tree.body if isinstance(node, ast.AnnAssign)]
    assert {getattr(passes, name) for name in declared if name[0] != "_"} == set(described)
    assert not any(
        isinstance(node, ast.Expr) and ast.unparse(node) != "..." for node in ast.walk(tree)
    )


@needs_default_host
def test_the_checked_in_stub_is_the_generators(described):
    """To renew it: `STUB.write_text(expected)`."""
    expected = stubs.render_stub(host, exclude=NOT_UPSTREAM)
    assert STUB.read_text() == expected
    assert all(map(host.kind_of, NOT_UPSTREAM)) and "JIR_" not in expected


def test_the_stubs_functions_are_the_modules():
    def signatures(path):
        functions = (n for n in ast.parse(path.read_text()).body if isinstance(n, ast.FunctionDef))
        texts = {f.name: f"{ast.unparse(f.args)} -> {ast.unparse(f.returns)}" for f in functions}
        return {name: re.sub(r"\b_[a-z]+\.", "", text) for name, text in texts.items()}

    module = signatures(Path(passes.__file__))
    del module["__dir__"]
    assert signatures(STUB) == module


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="needs mypy")
def test_a_type_checker_knows_the_options(tmp_path):
    (tmp_path / "user.py").write_text(
        "from mlir_passes import passes\n"
        "good: str = passes.CANONICALIZE(top_down=False, disable_patterns=['a'])\n"
        "passes.SOME_VENDOR_PASS(anything=1)\n"
        "passes.CANONICALIZE(max_iterations='4')\n"
        "passes.CANONICALIZE(region_simplify='all')\n"
        "passes.CSE(top_down=False)\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "user.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert re.findall(r"user.py:(\d+): error", result.stdout) == ["4", "5", "6"], result.stdout
