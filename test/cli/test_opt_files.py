"""`opt` on awkward inputs and outputs: each ends cleanly, and no file is damaged."""

import os
import re
import signal
import stat
import subprocess

import pytest

from command import COMMAND, ENVIRONMENT, PASSES, on_one_host, opt, refusal
from support import HOST, needs_c_api, needs_mlir_22, needs_passes, source

UNREGISTERED = "--allow-unregistered-dialect"
GOOD = '"toy.good"() : () -> ()\n'
BAD = '"toy.bad"() : () -> ()\n'
PRINTED = f"module {{\n  {GOOD}}}\n\n"


def start(*arguments, **streams):
    command = [*COMMAND, "opt", "--host", HOST, *map(str, arguments)]
    return subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, **streams)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "in put.mlir"
    path.write_text(GOOD)
    return path


def test_an_error_has_its_place_line_and_caret(file):
    file.write_bytes("module {\n\t// é\n\tmodule @é\n}".encode())
    place, line, caret = refusal(opt(file)).splitlines()[:3]
    assert place.startswith(f"{file}:3:")
    assert ": error: " in place
    assert (line, caret[:-1].strip(), caret[-1]) == ("        module @é", "", "^")


@on_one_host
def test_a_missing_file_and_a_folder(tmp_path):
    assert "'none.mlir': No such file or directory" in refusal(opt("none.mlir", cwd=tmp_path))
    assert "Is a directory" in refusal(opt(tmp_path))


def test_an_empty_input_is_an_empty_module():
    assert opt().out == "module {\n}\n\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x7fELF\x1b[2J\x00\xff", "<stdin>:1:1: error: unexpected character\n\ufffdELF\ufffd[2J"),
        (b"ML\xefR\x0d", "error: "),
        (b'"caf\xe9.op"() : () -> ()', "error: "),
        (GOOD.encode("utf-16"), "is encoded as UTF-16: save it as UTF-8"),
    ],
    ids=["binary", "cut bytecode", "latin-1", "utf-16"],
)
def test_what_is_not_mlir(data, message):
    assert message in refusal(opt(text=data))


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_bom_line_ends_and_a_latin_1_comment_change_nothing(file, end):
    text = f"{GOOD}// caf\xe9\n// -----\n// expected-error @+1 {{{{forbidden}}}}\n{BAD}"
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", end).encode("latin-1"))
    result = opt(file, "--load", PASSES, "-forbid", "-split-input-file", "-verify-diagnostics")
    assert (result.status, result.out, result.err) == (0, PRINTED + "// -----\n", "")


def test_a_name_that_is_not_utf_8(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mlir")
    path.write_text(GOOD)
    assert opt(path, UNREGISTERED).out == PRINTED


def test_bytecode_goes_through_a_pipe_and_a_file(file):
    bytecode = opt(file, UNREGISTERED, "--emit-bytecode").data
    assert bytecode.startswith(b"ML\xefR")
    assert opt("-", UNREGISTERED, text=bytecode).out == PRINTED
    file.write_bytes(bytecode)
    assert opt(file, UNREGISTERED, "--split-input-file").out == PRINTED


@on_one_host
def test_output_over_the_input_keeps_its_mode_and_links(file):
    file.chmod(0o640)
    link = file.with_name("link")
    link.symlink_to(file)
    assert opt(link, UNREGISTERED, "-o", link).data == b""
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (PRINTED, 0o640)
    assert link.is_symlink()
    assert len(os.listdir(file.parent)) == 2


@pytest.mark.parametrize("last", ["-forbid", "-explode", "-crash"])
@on_one_host
def test_a_failure_in_a_late_chunk_leaves_the_file_alone(file, last):
    file.write_text(text := f"{GOOD}// -----\n{BAD}")
    assert opt(file, "--load", PASSES, last, "-split-input-file", "-o", file).status != 0
    assert file.read_text() == text
    assert os.listdir(file.parent) == [file.name]


@on_one_host
def test_outputs_that_cannot_be_written(tmp_path):
    assert "Is a directory" in refusal(opt("-o", tmp_path))
    assert "No such file or directory" in refusal(opt("-o", tmp_path / "none" / "out"))


@on_one_host
def test_a_pipe_as_the_output_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with start("-o", pipe, stdin=subprocess.DEVNULL):
        assert pipe.read_text() == "module {\n}\n\n"
    assert pipe.is_fifo()


def test_what_passes_print_keeps_its_order():
    native = "-convert-hw-to-btor2" if HOST == "circt" else "-snapshot-op-locations=filename=-"
    flags = UNREGISTERED, "--load", PASSES, native, "-locate", "-split-input-file"
    out = opt(*flags, text="// -----\n".join([GOOD + source(1)] * 2)).out
    for piece in out.split("// -----\n"):
        by_native, _, result = re.split(r"^(toy\.good loc.*)\n", piece, flags=re.MULTILINE)
        assert by_native.endswith("\n")
        assert result.startswith("module {") and result.endswith("}\n\n")


def test_a_closed_pipe_ends_quietly(file):
    reader, writer = os.pipe()
    os.close(reader)
    with start(file, UNREGISTERED, stdout=writer) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_ctrl_c_in_a_python_pass(file):
    with start(file, "--load", PASSES, "-wait", "-o", file) as process:
        assert process.stderr.readline() == b"waiting\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert file.read_text() == GOOD


@needs_c_api
@needs_passes("snapshot-op-locations")
def test_ctrl_c_in_a_native_pass_that_never_ends(file, tmp_path):
    # The pass writes into a pipe that we open and never read.
    os.mkfifo(pipe := tmp_path / "pipe")
    file.write_text(GOOD * 20_000)
    with (
        start(file, UNREGISTERED, f"-snapshot-op-locations=filename={pipe}") as process,
        pipe.open("rb"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")


@needs_mlir_22
def test_a_tree_of_dumps_for_one_pass(file):
    flags = "-cse", "-canonicalize", "-mlir-print-ir-after=canonicalize", "-mlir-print-ir-tree-dir"
    assert opt(file, UNREGISTERED, *flags, file.parent).status == 0
    assert [path.name for path in file.parent.glob("*/*")] == ["1_canonicalize.mlir"]
    assert file.exists()


def test_the_dump_before_a_crash_is_not_lost():
    result = opt("--load", PASSES, "-mark", "-crash", "-mlir-print-ir-before=crash")
    assert result.status == -signal.SIGABRT
    assert result.err.count("IR Dump Before") == 1
    assert "toy.marks" in result.err
