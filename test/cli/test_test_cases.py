"""`mlir-passes shrink` and `find-miscompile`, and the files that they write, under lit."""

import os
import re
import shlex
import signal
import sys

import numpy as np
import pytest

from command import cli, run
from support import ADD, FUNC, HOST, MUL, needs_default_host, source

pytest.importorskip("lit", reason="needs lit from PyPI")

PASSES = f"""
import os
import mlir_passes as mp

os.environ.setdefault("COMMAND_PID", str(os.getpid()))
IS_BROKEN = not os.path.exists(os.path.join(os.path.dirname(__file__), "mended"))

@mp.python_pass(op_name="{FUNC}")
def picky(op, pass_, *, crash: bool = False):
    if IS_BROKEN and mp.find(op, "{MUL}"):
        os.abort() if crash else pass_.signal_pass_failure("no products!")

@mp.python_pass
def swap(op):
    for each in mp.find(op, "arith.subf") * IS_BROKEN:
        each.operands[0], each.operands[1] = each.operands[1], each.operands[0]
"""
CONFIGURATION = f"""
import os, lit.formats
config.name, config.suffixes, config.test_format = "cases", [".mlir"], lit.formats.ShTest()
config.environment = dict(os.environ)
config.substitutions += [("mlir-passes ", {shlex.quote(sys.executable)!r} + " -m mlir_passes ")]
"""
# The results differ only for one value of the key.
RARELY = """
func.func @f(%key: tensor<2xi32>, %a: f32, %b: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %secret = arith.constant 424242 : i32
  %given = tensor.extract %key[%c1] : tensor<2xi32>
  %fits = arith.cmpi eq, %given, %secret : i32
  %less = arith.subf %a, %b : f32
  %r = arith.select %fits, %less, %a : f32
  return %r : f32
}"""


class Folder:
    """Holds the input and the passes. Test cases go to a lit suite beside it."""

    def __init__(self, parent):
        self.path, self.case = parent / "it's 100%s", parent / "case.mlir"
        self.path.mkdir()
        (parent / "lit.cfg.py").write_text(CONFIGURATION)
        (self.path / "in.mlir").write_text(source())
        (self.path / "buggy.py").write_text(PASSES)

    def run(self, subcommand, *flags, status=0):
        words = [subcommand, "--host", HOST, "--load=buggy.py", "in.mlir", *flags]
        done = cli(*words, cwd=self.path)
        assert (done.status, "Traceback" in done.err) == (status, False), done.err
        return done

    def lit(self, *, mended=False):
        """Its output, with the input gone."""
        (self.path / "in.mlir").unlink(missing_ok=True)
        if mended:
            (self.path / "mended").touch()
        command = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", self.case]
        output = run(command).out
        assert re.search(f"^{'PASS' if mended else 'FAIL'}: cases :: case", output, re.M), output
        return output


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


TO_FILE = ("-o", "../case.mlir")


def test_a_failure_becomes_a_test_that_fails_until_it_is_mended(folder):
    done = folder.run("shrink", "--cse", "--picky", "--canonicalize", *TO_FILE)
    assert "kept 3 of 18 operations and 1 of 3 steps" in done.err
    assert folder.case.read_text().startswith("// RUN: mlir-passes opt %s ")
    assert (folder.case.read_text().count(MUL), ADD in folder.case.read_text()) == (1, False)
    assert "no products!" in folder.lit()
    folder.lit(mended=True)


@needs_default_host
def test_a_crash_goes_to_standard_output(folder):
    text = folder.run("shrink", "--picky=crash", "--cse").out
    assert "picky{crash}))'\n// picky crashed (Abort" in text
    folder.case.write_text(text)
    assert "exit status: -6" in folder.lit()


@needs_default_host
def test_the_test_command_is_in_the_run_line(folder):
    mended = shlex.quote(str(folder.path / "mended"))
    test = f"test -e {mended} && exit\necho 'it is %s \\ \"bad\"'; ! grep llvm.mul {{}}"
    folder.run("shrink", "--cse", "--convert-arith-to-llvm", "--test", test, *TO_FILE)
    assert ("cse" in folder.case.read_text(), folder.case.read_text().count(MUL)) == (False, 1)
    assert '| it is %s \\ "bad"\n' in folder.lit()
    folder.lit(mended=True)


@needs_default_host
def test_a_signal_leaves_the_smallest_so_far(folder):
    stop = "kill $COMMAND_PID; sleep 100"
    test = f"test $(grep -c {MUL} {{}}) = 1 && {{ {stop}; }}; ! grep {MUL}"
    done = folder.run("shrink", "--test", test, *TO_FILE, status=128 + signal.SIGTERM)
    assert "the smallest so far" in done.err
    assert folder.case.read_text().count(f"= {MUL}") == 2


@needs_default_host
def test_a_miscompile_is_shown_and_shrunk(folder):
    (folder.path / "in.mlir").write_text(RARELY.replace("eq", "ne"))
    done = folder.run("find-miscompile", "--cse", "--swap", "--lower-to-llvm", "--shrink", *TO_FILE)
    assert re.match(r"swap \(step 2 of \d+\) miscompiles @f\nresult 1 differs", done.out)
    assert "\n+    %1 = arith.subf %arg2, %arg1" in done.out
    assert folder.case.read_text().startswith("// RUN: mlir-passes find-miscompile %s ")
    assert re.findall(r"arith\.\w+", folder.case.read_text()) == ["arith.subf"]
    assert "swap (step 1 of 1) miscompiles @f" in folder.lit()
    folder.lit(mended=True)


@needs_default_host
def test_inputs_that_a_miscompile_needs_go_into_the_file(folder):
    (folder.path / "in.mlir").write_text(RARELY)
    assert "are the same" in folder.run("find-miscompile", "--canonicalize", status=1).err
    np.save(folder.path / "key.npy", np.array([0, 424242], np.int32))
    inputs = "--input=@key.npy", "--input=f32=\n5", "--input=3"
    assert (
        "expected 2.0, got -2.0" in folder.run("find-miscompile", "--swap", *inputs, *TO_FILE).out
    )
    os.remove(folder.path / "key.npy")
    assert "expected 2.0, got -2.0" in folder.lit()


@needs_default_host
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shrink"], "no passes were given"),
        (["shrink", "--cse"], "there is nothing to shrink: it does not fail"),
        (["shrink", "--cse", "--test=echo no such tool; false"], "good IR\nno such tool"),
        (["find-miscompile", "--cse", "--rtol=tight"], "--rtol takes a number"),
        (["find-miscompile", "--cse", "--function=f0", "--input=1"], "takes 2 arguments, got 1"),
    ],
)
def test_mistakes_end_cleanly(folder, arguments, message):
    assert message in folder.run(*arguments, status=1).err
