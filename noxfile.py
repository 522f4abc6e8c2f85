"""The checks that need an environment of their own. The Makefile has a target for each."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import nox

ROOT = Path(__file__).parent
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
DEFAULT_HOST = PROJECT["project"]["optional-dependencies"]["mlir"]
TEST_TOOLS = nox.project.dependency_groups(PROJECT, "test")
STRICT = "-Ccmake.define.MLIR_PASSES_WERROR=ON"
CONDA = "micromamba|mamba|conda"
Action = Callable[[nox.Session], None]

nox.options.default_venv_backend = "venv"
nox.options.error_on_missing_interpreters = True


class Host(NamedTuple):
    package: str
    python: str
    pip: list[str]
    conda: str | None = None


HOSTS = {
    "mlir": Host("mlir", "3.14", DEFAULT_HOST),
    "mlir19": Host("mlir", "3.12", [], "mlir-python-bindings=19.1.7"),
    "iree": Host(
        "iree.compiler", "3.14", ["iree-base-compiler==3.14.*", "iree-base-runtime==3.14.*"]
    ),
    # With the default host beside it, for the tests of two hosts in one process.
    "torch": Host("torch_mlir", "3.13", ["torch-mlir==20261001", *DEFAULT_HOST]),
    "circt": Host("circt", "3.13", ["circt==1.162.*"]),
    "jax": Host("jaxlib.mlir", "3.13", ["jax==0.12.*"]),
}

# Releases that differ in layout, age or what they export. Their own dependencies run to gigabytes,
# so these lists hold only what importing them needs.
_CUTLASS = [
    f"nvidia-cutlass-dsl{part}==4.9.*" for part in ("", "-libs-base", "-libs-core", "-libs-cu12")
]
MORE_HOSTS = {
    "jax06": Host("jaxlib.mlir", "3.12", ["jax==0.6.2", "jaxlib==0.6.2", "opt_einsum", "scipy"]),
    "iree31": Host("iree.compiler", "3.12", ["iree-base-compiler==3.1.0"]),
    "flydsl": Host("flydsl._mlir", "3.12", ["flydsl==0.5.0"]),
    "aster": Host("aster", "3.12", ["aster-mlir==0.0.4"]),
    "cutlass": Host("cutlass._mlir", "3.12", [*_CUTLASS, "cuda-bindings<13", "cuda-pathfinder"]),
}
SHORT_SUITE = ["test/host/test_any_host.py", "test/engine/test_guard.py"]


def has_python(version: str) -> bool:
    """Whether it is on PATH and starts, which a version manager's shim may not."""
    path = shutil.which(f"python{version}")
    return bool(path) and subprocess.run([path, "-V"], capture_output=True).returncode == 0


def new_session(action: Action, name: str, host: Host, run: Action) -> None:
    """Defines `<action>-<name>`, tagged `<action>`. Conda supplies a Python that is missing."""
    backend = CONDA if host.conda or not has_python(host.python) else "venv"
    run.__doc__ = action.__doc__
    nox.session(
        run,
        name=f"{action.__name__}-{name}",
        tags=[action.__name__],
        python=host.python,
        venv_backend=backend,
        venv_params=["--channel=conda-forge"] if backend == CONDA else [],
    )


_wheels: list[Path] = []


def wheel(session: nox.Session) -> str:
    """The project's wheel. One build serves every Python from 3.12 on, and so every host."""
    if not _wheels:
        shutil.rmtree(folder := session.cache_dir / "wheel", ignore_errors=True)
        build = "wheel", STRICT, "--no-deps", "-w", folder, "."
        session.run("python", "-m", "pip", *build, silent=True)
        _wheels.extend(folder.glob("*.whl"))
    return str(_wheels[0])


def for_each_host(action: Action, names: Iterable[str] = HOSTS) -> None:
    for name in names:

        def run(session: nox.Session, host: Host = HOSTS[name]) -> None:
            if host.conda:
                session.conda_install(host.conda, channel="conda-forge")
            session.install(wheel(session), *host.pip, *TEST_TOOLS, silent=True)
            session.env["MLIR_PASSES_TEST_HOST"] = host.package
            action(session)

        new_session(action, name, HOSTS[name], run)


def for_each_more_host(action: Action) -> None:
    for name, host in MORE_HOSTS.items():

        def run(session: nox.Session, host: Host = host) -> None:
            tools = "hypothesis", "pytest", "pytest-xdist", "typing_extensions"
            session.install("--no-compile", wheel(session), *tools)
            session.install("--no-compile", "--no-deps", *host.pip)
            # What the tests import is compiled then, which is far less than all.
            session.env.update(MLIR_PASSES_TEST_HOST=host.package, PYTHONDONTWRITEBYTECODE=None)
            action(session)

        new_session(action, name, host, run)


@for_each_more_host
def more(session: nox.Session) -> None:
    """Runs a short suite on a host that is unlike the others."""
    tests = session.posargs or SHORT_SUITE
    session.run("python", "-m", "pytest", "-n", "auto", "-q", "-rfE", *tests)


@for_each_host
def test(session: nox.Session) -> None:
    """Runs the test suite on a host."""
    session.run("python", "-m", "pytest", "-n", "auto", "-q", "-rfE", *session.posargs)


@for_each_host
def sweep(session: nox.Session) -> None:
    """Runs every pass and pipeline of a host."""
    session.run("python", "test/stress/sweep.py", *session.posargs)


def lowering(session: nox.Session) -> None:
    """Compares compiled code with the interpreters: on each operation, and on random programs."""
    session.run("python", "test/stress/compare_lowering.py")
    host = str(session.env["MLIR_PASSES_TEST_HOST"])
    session.run("python", "test/stress/fuzz_lowering.py", "20000", "0", host)
    loops = "test/execution/test_checks_on_random_loops.py"
    session.run("python", "-m", "pytest", "-q", loops, env={"MLIR_PASSES_TEST_BATCHES": "40"})


for_each_host(lowering, ["mlir", "mlir19", "torch"])


@nox.session
def packaging(session: nox.Session) -> None:
    """Installs the wheel, the sdist and the git checkout, and uses each from somewhere else."""
    readme = (ROOT / "README.md").read_text()
    example = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0]
    session.install("build", "pip>=25.1")  # An older pip refuses `name @ git+file:///...`.
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.run("python", "-m", "build", STRICT, "-o", ".", ROOT, silent=True)
        (built,), (sdist,) = Path(folder).glob("*.whl"), Path(folder).glob("*.tar.gz")
        shipped = set(zipfile.ZipFile(built).namelist())
        for name in ("py.typed", "_native.pyi", "passes.pyi"):
            if f"mlir_passes/{name}" not in shipped:
                session.error(f"the wheel lacks {name}")

        Path("example.py").write_text(example)
        for source in (f"git+{ROOT.as_uri()}", sdist.as_uri(), built.as_uri()):
            session.run("python", "-m", "pip", "uninstall", "-qy", "mlir-passes", silent=True)
            session.install(f"mlir-passes[mlir] @ {source}")
            session.run("python", "example.py")

        session.install(f"mlir-passes[test] @ {built.as_uri()}")
        shutil.copytree(ROOT / "examples/lit", "suite")
        session.run("lit", "-v", "suite")


@nox.session
def sanitizers(session: nox.Session) -> None:
    """Runs the tests that reach the extension under AddressSanitizer and UBSan."""
    flags = "-Ccmake.define.MLIR_PASSES_SANITIZE=ON", "-Ccmake.build-type=RelWithDebInfo"
    session.install(*flags, "-Cinstall.strip=false", ".[mlir]", *TEST_TOOLS)
    # Python is not built with the sanitizer, so its runtime has to be loaded first. So has the C++
    # library, for it to find `__cxa_throw`.
    libraries = [
        subprocess.check_output(["c++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    environment = {
        "LD_PRELOAD": " ".join(libraries),
        # CPython and LLVM both keep memory until exit. `make soak` looks for leaks.
        # LLVM gives a thread a signal stack from `malloc`, which the sanitizer would try to unmap.
        "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0",
        "PYTHONMALLOC": "malloc",
    }
    names = ("failures", "pass_context", "python_passes", "safety")
    tests = [f"test/engine/test_{name}.py" for name in (*names, "guard", "invalid_input")]
    tests += ["test/ir"]
    tests += [f"test/rewriting/test_{name}.py" for name in ("pairs", "pattern_pass")]
    session.run("python", "-m", "pytest", "-n", "auto", "-q", "-rfE", *tests, env=environment)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzzes each of the project's parsers and the prover, for the given number of seconds."""
    session.install(".[mlir]", *TEST_TOOLS, *nox.project.dependency_groups(PROJECT, "fuzz"))
    session.run("python", "test/stress/fuzz.py", *session.posargs)
    session.run("python", "test/stress/proofs.py", *session.posargs)
