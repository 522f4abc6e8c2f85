"""The extension's declarations: of MLIR's C API, and of itself."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mlir_passes
from support import ROOT, host, needs_default_host

CHECK = """
#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"
#include "capi.h"
#include <type_traits>

// Outside our namespace, the same declarations name MLIR's own types.
#define SAME_FUNCTION(name, result, parameters) \\
  static_assert(std::is_same_v<decltype(name), result parameters>, #name);
MP_CAPI_FUNCTIONS(SAME_FUNCTION)
MP_NEWER_CAPI_FUNCTIONS(SAME_FUNCTION)

#define SAME_FIELD(type, field) \\
  static_assert(sizeof(type) == sizeof(mp::capi::type) && \\
                offsetof(type, field) == offsetof(mp::capi::type, field) && \\
                sizeof(type::field) == sizeof(mp::capi::type::field), #type);
#define SAME_VALUE(name) static_assert(int(name) == int(mp::capi::name), #name);
"""


@needs_default_host
@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_c_api_declarations_match_mlirs_headers(tmp_path):
    import re

    header = (ROOT / "cpp/capi.h").read_text()
    lines = [CHECK]
    for name, body in re.findall(r"struct (\w+) \{(.*?)\};", header, re.DOTALL):
        fields = re.findall(r"\(\*(\w+)\)\(", body) or re.findall(r"(\w+);", body)
        lines += [f"SAME_FIELD({name}, {field})" for field in fields]
    for body in re.findall(r"enum \w+ \{(.*?)\};", header, re.DOTALL):
        lines += [f"SAME_VALUE({name})" for name in re.findall(r"\w+", body)]
    assert len(lines) > 25
    (tmp_path / "check.cpp").write_text("\n".join(lines))
    includes = [f"-I{ROOT / 'cpp'}", f"-I{Path(host.extension_path).parent / 'include'}"]
    command = ["c++", "-std=c++17", "-fsyntax-only", *includes, tmp_path / "check.cpp"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_stub_is_the_generated_one(tmp_path):
    pytest.importorskip("nanobind", reason="needs nanobind's stub generator")
    command = [
        "-m",
        "nanobind.stubgen",
        "-q",
        "-m",
        "mlir_passes._native",
        "-o",
        tmp_path / "n.pyi",
    ]
    subprocess.run([sys.executable, *command], check=True)
    shipped = Path(mlir_passes.__file__).with_name("_native.pyi")
    # From Python 3.12 on, a type's buffer shows as two methods.
    buffer = r'(?s)def __(release_)?buffer__\(.*?""".*?"""'
    assert (
        re.sub(buffer, "", (tmp_path / "n.pyi").read_text()).split() == shipped.read_text().split()
    )
    assert shipped.with_name("py.typed").exists()
