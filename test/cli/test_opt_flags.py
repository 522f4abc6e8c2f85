"""Command lines: their syntax, `--host`, `--load`, and the mistakes in them."""

import pytest

from command import PASSES, cli, on_one_host, opt, refusal
from mlir_passes.cli.console.errors import CommandError
from mlir_passes.cli.mlir_opt.opt_flags import OPT
from mlir_passes.host.known import installed_hosts
from support import HOST, ROOT, host, needs_host

BAD = '"toy.bad"() : () -> ()\n'


def test_the_syntax_is_llvms():
    words = "-b=x=1 -o out -p=text --a -split-input-file in --load one -load=two -verify-each=0"
    arguments = OPT.parse(words.split())
    assert arguments.positional == ["in"]
    assert arguments.others == [("b", "x=1"), ("a", None)]
    assert arguments.given == {
        "o": "out",
        "pass-pipeline": "text",
        "split-input-file": "// -----",
        "load": ["one", "two"],
        "verify-each": False,
    }


def test_the_last_value_wins_and_two_dashes_end_the_flags():
    arguments = OPT.parse(["-o=a", "--o", "b", "--", "-cse"])
    assert (arguments["o"], arguments.positional, arguments.others) == ("b", ["-cse"], [])


def test_a_response_file(tmp_path):
    (path := tmp_path / "flags").write_bytes(b"\xef\xbb\xbf-cse\r\n-mark='text=a times=2'\r\n")
    assert OPT.parse([f"@{path}"]).others == [("cse", None), ("mark", "text=a times=2")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a b", "unexpected argument 'b'"),
        ("-o", "-o needs a value"),
        ("-verify-each=no", "--verify-each takes true or false, not 'no'"),
        ("-verify-diagnostics=some", "takes all or only-expected, not 'some'"),
        ("-mlir-elide-elementsattrs-if-larger=-1", "takes a number"),
    ],
)
def test_bad_syntax(words, message):
    with pytest.raises(CommandError, match=message):
        OPT.parse(words.split())


@on_one_host
def test_every_flag_is_in_the_help_and_the_manual():
    text, manual = cli("opt", "--help").out, (ROOT / "docs" / "cli.md").read_text()
    assert [f.name for f in OPT.flags if f.spelling not in text or f.spelling not in manual] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--canonicalise", "unknown flag '--canonicalise'"),
        ("--split-input", "did you mean '--split-input-file'?"),
        ("--log-actions-to=-", "the flag '--log-actions-to' is not supported"),
        ("--canonicalize=top-dwn=1", "has no option 'top-dwn'"),
        ("--canonicalize=},cse{", "do not balance"),
        ("--cse -p=any()", "move --cse into the pipeline"),
        ("-p=cse", "write --pass-pipeline='builtin.module(cse)'"),
        ("-p=func.func(cse)", "error: can't run 'func.func' pass manager on 'builtin.module' op"),
        ("--mlir-print-ir-after=none", "there is no pass named 'none'"),
        ("--mlir-print-ir-module-scope", "needs --mlir-disable-threading"),
        ("--emit-bytecode --emit-bytecode-version=99", "cannot write bytecode of version 99"),
        ("--load none.py", "cannot load 'none.py': there is no such file"),
        ("--load no.such", "cannot load 'no.such': there is no such module"),
        ("--host mlri", "did you mean 'mlir'?"),
        ("--host torch-mlir", "did you mean 'torch_mlir'?"),
    ],
)
@on_one_host
def test_a_mistake_is_refused_by_name(words, message):
    assert message in refusal(opt(*words.split()))


@on_one_host
def test_an_irdl_file_that_redefines_a_dialect(tmp_path):
    (path := tmp_path / "func.irdl").write_text("irdl.dialect @func { irdl.operation @x {} }")
    assert "defines 'func', which is a dialect already" in refusal(opt("--irdl-file", path))


@on_one_host
def test_an_irdl_dialect_that_is_loaded_twice(tmp_path):
    dialect = "irdl.dialect @toy { irdl.operation @x {} }"
    (path := tmp_path / "toy.irdl").write_text(dialect)
    for name, text in {"one": dialect, "two": dialect, "more": dialect.replace("@x", "@y")}.items():
        (tmp_path / f"{name}.py").write_text(
            "from mlir import ir\nfrom mlir.dialects.irdl import load_dialects\n"
            f"def setup_context(context): load_dialects(ir.Module.parse({text!r}))"
        )
    one, two, more = (f"--load={tmp_path / name}.py" for name in ("one", "two", "more"))
    message = refusal(opt("--irdl-file", path, one))
    assert f"'toy' is loaded twice, by '{path}' and by the setup_context of 'one'" in message
    assert "of 'one' and by the setup_context of 'two'" in refusal(opt(one, two))
    both = '"toy.x"() : () -> ()\n// -----\n"toy.y"() : () -> ()'
    assert opt("--irdl-file", path, more, "-split-input-file", text=both).status == 0


@needs_host("iree.compiler")
def test_a_wrong_vendor_flag_is_refused_by_name():
    assert "'--iree-no-such-flag'" in refusal(opt("--iree-no-such-flag"))


@on_one_host
def test_a_pipeline_from_a_file(tmp_path):
    path = tmp_path / "pipeline.txt"
    path.write_bytes(b"\xef\xbb\xbf# Twice.\r\nmark{text=a},\r\n\r\n  // cse,\r\n\tmark,\r\n")
    assert 'toy.marks = "ax"' in opt("--load", PASSES, "--pass-pipeline-file", path).out
    path.write_text("// A comment.\ncse,\ncse cse\n")
    assert "line 3: cse cse" in refusal(opt("--pass-pipeline-file", path))


def test_the_host_may_be_left_out():
    assert "toy.marks" in cli("opt", "--load", PASSES, "-mark").out
    if len(installed_hosts()) == 1:
        assert cli("opt").status == 0
    else:
        assert f"--host {HOST}" in refusal(cli("opt"))


@on_one_host
def test_loaded_files_and_modules_import_their_neighbours_once(tmp_path):
    (tmp_path / "base.py").write_text("print('base')")
    (tmp_path / "my-passes.py").write_text("import base; print(1)")
    result = opt("--load", "my-passes.py", "--load", "base", "--load", "base.py", cwd=tmp_path)
    assert result.out.startswith("base\n1\nmodule")


@pytest.mark.parametrize("code", ["import no_such_module", "def (", "def setup_context(c): 1 / 0"])
@on_one_host
def test_an_exception_in_a_loaded_file_shows_only_the_users_frames(tmp_path, code):
    (path := tmp_path / "broken.py").write_text(code)
    result = opt("--load", path)
    assert result.status == 1
    assert f'File "{path}", line 1' in result.err
    assert result.err.count("File ") == 1


def test_an_exception_in_a_pass_fails_its_chunk_whatever_is_expected():
    flags = "--load", PASSES, "-explode", "-split-input-file", "-verify-diagnostics"
    result = opt(*flags, text=f"{BAD}// -----\n")
    assert (result.status, result.out) == (1, "// -----\nmodule {\n}\n\n")
    assert result.err.count("File ") == 1
    assert "KeyError: 'a bug in the pass'\nin pass 'explode', on builtin.module" in result.err


def test_a_failure_without_a_diagnostic_is_still_explained():
    message = refusal(opt("--load", PASSES, "-fail-silently"))
    assert message == "mlir-passes: error: pass 'fail-silently' failed on builtin.module\n"


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("", "<stdin>:2:1: error: unexpected error: toy.bad is forbidden"),
        ("// expected-error {{forbidden}}", '1:4: error: expected error "forbidden" was not'),
        ("// expected-note @below {{bad}}", "'error' diagnostic emitted when expecting a 'note'"),
        ("// expected-error-re @+1 {{{{(}}}}", "<stdin>:1:4: error: invalid regex: "),
    ],
)
@on_one_host
def test_a_wrong_expectation(comment, message):
    result = opt("--load", PASSES, "-forbid", "-verify-diagnostics", text=f"{comment}\n{BAD}")
    assert message in refusal(result)


@on_one_host
def test_a_pass_that_exits_is_no_success(tmp_path):
    (path := tmp_path / "bye.py").write_text(
        "import sys, mlir_passes as mp\n@mp.python_pass\ndef bye(op): sys.exit()\n"
    )
    assert "sys.exit() was called in pass 'bye'" in refusal(opt("--load", path, "-bye"))


@on_one_host
def test_a_word_after_a_pass_is_the_input():
    assert "no-such.mlir" in refusal(opt("-cse", "no-such.mlir"))
    assert "unexpected argument 'b.mlir'" in refusal(opt("-cse", "a.mlir", "-sccp", "b.mlir"))


@on_one_host
def test_another_subcommands_flag():
    assert "only `mlir-passes opt` takes" in refusal(cli("trace", "--host", HOST, "-verify-each"))


@needs_host("mlir")
def test_a_printing_flag_that_the_host_lacks_is_not_ignored():
    flag = (
        "--mlir-use-nameloc-as-prefix" if host.is_before_22 else "--mlir-print-always-use-aliases"
    )
    assert f"'{flag}' is not supported" in refusal(opt(flag))
