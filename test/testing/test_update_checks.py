"""``mlir-passes update-checks``. Most RUN lines use `sed` as the tool, which is quick."""

import os
import re
import subprocess
import sys

import pytest

from command import COMMAND, on_one_host
from mlir_passes.cli import main
from support import HOST, source

pytest.importorskip("lit", reason="needs lit and llvm-testing-tools from PyPI")

# Prints the file as an `opt` tool would: with its split markers, and without other comments.
TOOL = "sed -e '/^ *\\/\\/ [^-]/d' -e '/^..$/d' -e 's, // .*,,' %s"
RUN = f"// RUN: {TOOL} | FileCheck %s\n"
F = "func.func @f(%a: i8) -> i8 {\n  %0 = arith.subi %a, %a : i8\n  return %0 : i8\n}\n"
G = "func.func @g() {\n  return\n}\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a-test.mlir"


@pytest.fixture
def update(file, capsys):
    """Updates `file` twice, after writing `text` to it, and returns what it then holds."""

    def update(text=None, *flags):
        if text is not None:
            file.write_bytes(text.encode())
        assert main(["update-checks", str(file), *flags]) == 0, capsys.readouterr().err
        data = file.read_bytes()
        assert main(["update-checks", str(file)]) == 0
        assert capsys.readouterr().out.endswith("up to date\n") and file.read_bytes() == data
        return data.decode()

    return update


@pytest.fixture
def refusal(file, capsys):
    def refusal(text):
        file.write_bytes(text.encode())
        assert main(["update-checks", str(file)]) == 1
        assert file.read_bytes() == text.encode()
        return capsys.readouterr().err

    return refusal


def without_checks(text):
    return re.sub(r"(?m)^ *// (Lines for |[A-Z]+-[A-Z]+:|CHECK:).*\n", "", text)


def lit(folder, *flags):
    command = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", folder, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_our_own_tool(update):
    run = f"// RUN: {' '.join(COMMAND)} opt --host {HOST} %s \\\n// RUN:   -cse | FileCheck %s\n"
    text = update(run + source(2))
    assert without_checks(text) == run + source(2)
    assert re.findall(r"@f\d", text) == ["@f0", "@f0", "@f1", "@f1"]
    assert len(re.findall(r"CHECK-NEXT.*\.add", text)) == 2


@on_one_host
class TestPlaces:
    def test_lines_stand_above_their_function_in_their_chunk(self, update):
        before = f"{RUN}#map = affine_map<() -> ()>\n// About f.\n{F}{G}// -----\n{F}"
        text = update(before)
        assert without_checks(text) == before
        assert re.findall(r"(?m)^(?:#map|func.func @.|// (?:CHECK: +#|CHECK-LABEL|A|-))", text) == [
            *("// CHECK:       #", "#map", "// A", "// CHECK-LABEL", "func.func @f"),
            *("// CHECK-LABEL", "func.func @g", "// -", "// CHECK-LABEL", "func.func @f"),
        ]

    def test_a_function_that_is_new_or_gone(self, update):
        text = update(RUN.replace("sed", "sed -e s/@f/@new/") + G + F)
        assert text.index("@g") < text.index("LABEL: func.func @new") < text.index("\nfunc.func @g")

    @pytest.mark.parametrize("call", ["call", "func.call", "spirv.FunctionCall"])
    def test_a_call_is_not_the_place_of_its_callee(self, update, call):
        caller = f"func.func @caller() {{\n  {call} @g() : () -> ()\n  return\n}}\n"
        assert caller in update(RUN + caller + G)

    @pytest.mark.parametrize("where", ["@below", "@+1"])
    def test_an_expectation_stays_with_its_line(self, update, where):
        case = f"// expected-remark {where} {{{{here}}}}\n{F}"
        assert case in update(RUN + G + case)

    def test_an_offset_still_holds_when_the_lines_that_it_spans_go(self, update):
        text = update(f"{RUN}// expected-remark @+2 {{{{x}}}}\n// CHECK: f\n{F}", "--overwrite")
        assert f"{{{{x}}}}\n//\n{F}" in text

    def test_line_ends_a_byte_order_mark_and_permissions_are_kept(self, update, file):
        before = "\ufeff" + (RUN + F + G).replace("\n", "\r\n").rstrip()
        before = before.replace(TOOL, "tail -n 3 %s")
        file.touch(0o640)
        text = update(before)
        assert text.startswith("\ufeff// Lines") and text.count("\n") == text.count("\r\n")
        assert without_checks(text[1:]) == before[1:]
        assert file.stat().st_mode & 0o777 == 0o640

    def test_folders_and_line_numbers_may_change(self, update, file):
        text = update(f"// RUN: grep -Hn '^  return' %s | FileCheck %s\n{F}")
        assert "{{.*}}/a-test.mlir:{{[0-9]+}}:" in text and str(file.parent) not in text


@on_one_host
class TestRunLines:
    def test_runs_share_the_functions_on_which_they_agree(self, update):
        text = update(
            f"// RUN: {TOOL} | FileCheck %s --check-prefixes=CHECK,SUB\n"
            f"// RUN: {TOOL} -e s/subi/addi/ | FileCheck -check-prefix CHECK -check-prefix=ADD %s\n"
            f"// RUN: {TOOL} | FileCheck %s --check-prefixes=CHECK,SUB,SPARE\n{F}{G}"
        )
        labels = re.findall(r"(\w+)-LABEL: func.func @(.)", text)
        assert labels == [("SUB", "f"), ("ADD", "f"), ("CHECK", "g")]

    def test_runs_that_differ_under_one_prefix_check_what_they_share(self, file, capsys):
        file.write_text(RUN + RUN.replace("sed", "sed -e s/subi/addi/") + F + G)
        assert main(["update-checks", str(file)]) == 0
        assert "have only 4 of 5 lines of output in common" in capsys.readouterr().err
        assert re.findall(r"CHECK.*(return|arith)", file.read_text()) == ["return", "return"]

    def test_runs_that_share_little_are_refused(self, refusal):
        other = "// RUN: echo other > %t && FileCheck %s < %t\n"
        assert "RUN lines at 1 and 2 share a prefix" in refusal(RUN + other + F)

    @pytest.mark.parametrize(
        "run",
        [
            f"{TOOL} > %t\n// RUN: FileCheck --input-file %t %s",
            f"{TOOL} > %t && FileCheck %s < %t",
            f"{TOOL} | FileCheck %s --match-full-lines",
            f"{TOOL} | FileCheck %s --match-full-lines --strict-whitespace",
            f"\n// DEFINE: %{{tool}} = {TOOL}\n// RUN: %{{tool}} 2>&1 | FileCheck %s -D X=1",
        ],
    )
    def test_ways_to_call_filecheck(self, update, run):
        assert "arith.subi %[[A]], %[[A]]" in update(f"// RUN: {run}\n{F}")

    @pytest.mark.parametrize(
        ("run", "message"),
        [
            ("no-such-opt %s | FileCheck %s", "'no-such-opt': command not found"),
            ("sed --no-such-flag 2>&1 | FileCheck %s", "no-such-flag\nsed: "),
            (f"{TOOL} | FileCheck %s \\", "unterminated"),
            ("true | FileCheck %s\rfunc.func @g()", "end with CR alone"),
            ("true | FileCheck %s", "FileCheck would fail on the new file"),
            ("wc -l %s | FileCheck %s", "differs from one run to the next"),
        ],
    )
    def test_a_failure_leaves_the_file_alone(self, refusal, run, message):
        assert message in refusal(f"// RUN: {run}\n{F}")

    def test_one_bad_file_does_not_stop_the_others(self, file, tmp_path, capsys):
        file.write_text(RUN + F)
        (tmp_path / "plain.mlir").write_text("// RUN: true\n")
        paths = [tmp_path / "missing.mlir", tmp_path / "plain.mlir", file]
        assert main(["update-checks", *map(str, paths)]) == 1
        out, err = capsys.readouterr()
        assert "missing.mlir: No such file" in err and "plain.mlir: skipped" in out
        assert "CHECK-LABEL" in file.read_text()
        assert sorted(os.listdir(tmp_path)) == [file.name, "plain.mlir"]


@on_one_host
class TestHandwriting:
    def test_it_stays_without_overwrite(self, refusal, update):
        text = f"{RUN}// Mind the CHECK lines.\n// CHECK: @f\n{F[:-1]} // CHECK-NOT: mine\n"
        assert "line 3; `mlir-passes update-checks --overwrite`" in refusal(text)
        assert without_checks(update(text, "--overwrite")) == f"{RUN}// Mind the CHECK lines.\n{F}"

    def test_an_edit_among_generated_lines_stays(self, refusal, update):
        text = update(RUN + F)
        assert "edited by hand" in refusal(text + "// CHECK-NOT: mine\n")
        assert "edited by hand" in refusal(text.replace("]] : i8", "]]"))

    def test_generated_lines_follow_the_test(self, update):
        text = update(RUN + F + G)
        assert "subi" not in update(text.replace("%0 = arith.subi", "%0 = arith.muli"))
        assert "@g" not in update(text[: text.index("// CHECK-LABEL: func.func @g")])
        assert "CHECK" not in update(text.replace("FileCheck %s", "FileCheck %s --check-prefix=A"))

    def test_another_prefix_is_written_beside_it(self, update):
        text = update(f"{RUN}{RUN[:-1]} --check-prefix=NEW\n// CHECK: @f\n{F}")
        assert text.count("CHECK") == 1 and "NEW-LABEL" in text


@on_one_host
def test_lit_updates_a_configured_suite(file, update):
    folder = file.parent
    (folder / "lit.cfg.py").write_text(
        "from mlir_passes.testing import configure_lit\n"
        "configure_lit(config, lit_config)\n"
        f"config.substitutions.append(('my-opt', {TOOL.removesuffix(' %s')!r}))\n"
    )
    run = "// RUN: my-opt %s | FileCheck %s\n"
    file.write_text(update(run + F).replace("%0 = arith.subi", "%0 = arith.muli"))
    (folder / "new.mlir").write_text(run + G)
    (folder / "by-hand.mlir").write_text(by_hand := f"{run}// CHECK: @f\n{G}")

    report = lit(folder, "--update-tests").stdout
    assert "hand-written CHECK lines" in report and report.count("FIXED: ") == 2
    assert (folder / "by-hand.mlir").read_text() == by_hand
    results = re.findall(r"(?m)^(PASS|FAIL): mlir :: (\S+)", lit(folder).stdout)
    assert sorted(results) == [("FAIL", "by-hand.mlir"), ("PASS", file.name), ("PASS", "new.mlir")]


@on_one_host
def test_a_configuration_that_does_not_load(file, refusal, capsys):
    (file.parent / "lit.cfg.py").write_text("config.build_folder\n")
    assert "--no-config" in refusal(RUN + F)
    assert main(["update-checks", "--no-config", str(file)]) == 0


@on_one_host
def test_a_configuration_that_cmake_completes(file, capsys):
    folder, build = file.parent, file.parent / "build"
    (folder / "lit.cfg.py").write_text("config.substitutions.append(('sed', config.tool))\n")
    (folder / "lit.site.cfg.py.in").touch()
    file.write_text(RUN + F)
    assert main(["update-checks", str(file)]) == 0
    assert "needs a build folder" in capsys.readouterr().err

    build.mkdir()
    (build / "lit.site.cfg.py").write_text(
        f"config.tool, config.test_source_root = 'sed -e s/subi/muli/', {str(folder)!r}\n"
        f"lit_config.load_config(config, {str(folder / 'lit.cfg.py')!r})\n"
    )
    assert main(["update-checks", str(build / file.name)]) == 0
    assert "]] = arith.muli" in file.read_text()


@on_one_host
def test_a_path_is_one_word_whatever_it_holds(tmp_path):
    file = tmp_path / "it's 100%true" / "a; touch b.mlir"
    file.parent.mkdir()
    file.write_text(f"// RUN: {TOOL} > %t\n// RUN: FileCheck %s < %t\n{F}")
    assert main(["update-checks", str(file)]) == 0
    assert "CHECK-LABEL" in file.read_text() and os.listdir(file.parent) == [file.name]
