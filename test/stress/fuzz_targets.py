"""What must hold for every input of each parser. `fuzz.py` looks for inputs that break it."""

import contextlib
import enum
import pickle
import warnings
from typing import Literal

import mlir_passes as mp
from mlir_passes.cli.loading.resources import read_resources, with_resources
from mlir_passes.model.errors import TextSpan
from mlir_passes.model.syntax.options import format_option, parse_options, split_list, unquote
from mlir_passes.model.syntax.text import MAX_DEPTH, parse_elements
from mlir_passes.testing.expected import read_expectations
from mlir_passes.testing.split import split
from stress.fuzz_syntax import SEEDS, custom_syntax, random_format


class Color(enum.Enum):
    RED = 1
    DARK_BLUE = "dark blue"


def register():
    """Registers the names that the seeds use."""

    @mp.python_pass("typed")
    def typed(
        op,
        *,
        n: int = 0,
        x: float = 0.0,
        on: bool = False,
        s: str = "",
        ns: tuple[int, ...] = (),
        ss: list[str] | None = None,
        kind: Literal["a", "b c", 3] = "a",
        color: Color = Color.RED,
    ):
        pass

    mp.python_pass("per-func", op_name="func.func")(lambda op: None)
    mp.python_pass("per-module", op_name="builtin.module")(lambda op: None)
    mp.register_pipeline(mp.Pipeline("cse,per-func,any(a,b)", name="stage"))


def pipeline(data):
    """Text is refused with a `PipelineError`, or else survives printing and pickling."""
    try:
        parsed = mp.Pipeline.parse(data.decode(errors="surrogateescape"))
    except mp.PipelineError:
        return
    printed = str(parsed)
    again = mp.Pipeline.parse(printed)
    assert str(again) == printed, (printed, str(again))
    assert again == parsed and hash(again) == hash(parsed), printed
    assert pickle.loads(pickle.dumps(parsed)) == parsed, printed
    assert repr(parsed) and len(parsed.labels) == len(parsed)
    assert all(isinstance(value, str) for step in parsed for value in step.options.values())


def options(data):
    """A value that can be written reads back the same, and leaves its neighbours alone."""
    text = data.decode(errors="replace")
    assert len(unquote(text)) <= len(text)
    assert sum(map(len, split_list(text))) <= len(text)
    with contextlib.suppress(mp.PipelineError):
        parse_options(TextSpan(text, 0, len(text)))
    for value, read in ((text, unquote), (text.split("\n"), split_list)):
        try:
            option = format_option("key", value)
        except mp.PipelineError:
            continue
        if text.count("(") + text.count("{") >= MAX_DEPTH:
            continue
        (element,) = parse_elements(f"p{{a='x y' {option} b=\"'\" c='\"'}}")
        assert [each.key for each in element.options] == ["a", "key", "b", "c"], option
        assert read(element.options[1].value) == value, option
        assert read(element.options[1].tidied().value) == value, option


def expected(data):
    """Any file is read without an error or a warning, and its expectations can be matched."""
    lines = data.split(b"\n")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for each in read_expectations(lines):
            assert lines[each.line - 1][each.column - 1 :].startswith(b"expected-")
            if each.pattern is None:  # How long a regular expression takes is up to its author.
                assert each.matches(f"<{each.text}>") == (each.problem is None)


def chunks(data):
    """Each chunk is the text at the place that it names, and no two overlap."""
    marker, _, text = data.partition(b"\n")
    try:
        pieces, near_misses = split(text, marker)
    except mp.Error:
        return
    starts = [0, *(offset + 1 for offset, byte in enumerate(text) if byte == ord("\n"))]
    end = 0
    for piece in pieces:
        offset = starts[piece.line - 1] + piece.column - 1
        assert offset >= end and text.startswith(piece.data, offset)
        # Nothing but markers is dropped.
        assert not text[end:offset].replace(marker[:-2], b"").strip(marker)
        end = offset + len(piece.data)
    for line, column in near_misses:
        assert text[: starts[line - 1] + column - 1].endswith(marker[:-2])
    assert with_resources(b"module", read_resources(text)).startswith(b"module")


TARGETS = {
    pipeline: [
        "builtin.module(func.func(cse,canonicalize{top-down=True max-iterations = 4}),any(a,b))",
        "until-fixpoint{max-iterations=3 pipeline={cse,until-fixpoint{pipeline='per-func'}}}",
        "typed{n=0x10 x=1e3 on s='a b' ns=1,2 ss={{a b},\"c\"} kind='b c' color=red},stage",
        "any(any(per-module,a),inline{op-pipelines={func.func(cse)}},\r\n lower-to-llvm,)",
    ],
    options: ["a b", "{a,{b c}}\n'x'\n\"y\"", "k=v k2={'}'} f", "True", "f(a,b),[c]", "1\n2,\n"],
    expected: [
        "// expected-error @+1 {{a}}\nop\n// expected-note@above {{b}}\n",
        "// expected-warning @below {{c}}\n// expected-remark @unknown {{d}}\r\n",
        "// expected-error-re {{a {{^([[:digit:]]+|[^]a-c]{1,3})*\\1.?$}} b {{[[:<:]]x}}}}\n",
    ],
    chunks: [
        "// -----\na\n// -----\nb // ----\n// -----0\n// -----",
        'aaa\naaaab{-# external_resources: { g: { k: "\\0A", h: "0xab" } } #-} // "\n',
    ],
    custom_syntax: SEEDS,
    random_format: ["a", "b"],
}
"""Each target, with its seeds."""
