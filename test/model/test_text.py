"""Pipeline text: parsing, printing, and meaning the same to the host."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlir_passes as mp
from mlir_passes import Pipeline, passes
from support import FUNC, host, needs_host, needs_passes, new_context, program


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("", "any()"),
        ("builtin.module()", "builtin.module()"),
        ("cse", "any(cse)"),
        ("cse,", "any(cse)"),
        ("cse{}", "any(cse)"),
        ("a.b(cse,),a.b(sccp),c.d()", "any(a.b(cse,sccp))"),
        ("any(x),any(y)", "any(any(x),any(y))"),
        ("a.b(any(c.d(x)),any(c.d(y)))", "a.b(any(c.d(x)),any(c.d(y)))"),
        ("\ufeff a.b (\r\n\tx {a=1\r\n\tb=2},\r\n\r\n  y ,\r\n)\r\n", "a.b(x{a=1 b=2},y)"),
        ("x{a=True b=False c='True'}", "any(x{a=true b=false c='True'})"),
        ("x{a = 1, b =2,}", "any(x{a=1 b=2})"),
        ("x{  section= flag   O=2 client_api=v1.0}", "any(x{section= flag O=2 client_api=v1.0})"),
        ("x{p={a.b(y,\n z{q=1\tr=2})}}", "any(x{p={a.b(y,  z{q=1 r=2})}})"),
    ],
)
def test_what_people_type(text, printed):
    assert str(Pipeline.parse(text)) == printed
    assert Pipeline.parse(printed) == Pipeline.parse(text)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("a=4,8 b={4,8} c={}", {"a": "4,8", "b": "4,8", "c": ""}),
        ("a={{a b},c}", {"a": "{a b},c"}),
        ("a=1 a=2", {"a": "1,2"}),
        ("a=\"x y\" b='x y' c={x y}", {"a": "x y", "b": "x y", "c": "x y"}),
        ('a="x\\" b=1', {"a": "x\\", "b": "1"}),
        ("flag empty=", {"flag": "true", "empty": ""}),
        ("a=it's b=x)", {"a": "it's", "b": "x)"}),
        ("p={f.f(cse,sccp),g.f(cse)}", {"p": "f.f(cse,sccp),g.f(cse)"}),
        ("rate=0.30000000000000004 level=8k", {"rate": "0.30000000000000004", "level": "8k"}),
    ],
)
def test_options_keep_their_spelling(written, options):
    (step,) = Pipeline.parse(f"x{{{written}}}")
    assert step.options == options
    assert str(step) == f"x{{{written}}}"


@pytest.mark.parametrize(
    ("text", "message", "column"),
    [
        ("a,,b", "expected the name of a pass, found ','", 2),
        ("a b", "expected ',', found 'b'", 2),
        ("x.y(a b)", "expected ',' or ')', found 'b'", 6),
        ("x.y(a", "this '(' is never closed", 3),
        ("a)", "this ')' closes nothing", 1),
        ("a{b", "this '{' is never closed", 1),
        ('a{b="{"}', "this '{' is never closed", 1),
        ("a{b}}", "expected ',', found '}'", 4),
        ("a{b}(c)", "expected ',', found '('", 4),
        ("a{=1}", "expected an option's name before '='", 2),
        ("(a)", "expected the name of a pass, found '('", 0),
        ("c\0s\0e\0", "pipeline text holds a NUL character", 1),
        ("a\udc80", "pipeline text is not valid Unicode", 1),
    ],
)
def test_syntax_errors_have_a_caret(text, message, column):
    with pytest.raises(mp.PipelineError) as caught:
        Pipeline.parse(text)
    lines = str(caught.value).splitlines()
    assert (lines[0], lines[2].index("^") - 2) == (message, column)


def test_limits():
    assert len(Pipeline.parse("a.b(" * 100 + "x" + ")" * 100)[0].nesting) == 99
    for deep in ("a.b(" * 101 + "x" + ")" * 101, "a.b(" * 10**6, "x{p=" + "{" * 10**6):
        with pytest.raises(mp.PipelineError, match="deeper than the limit of 100") as caught:
            Pipeline.parse(deep)
        assert len(str(caught.value)) < 400
    with pytest.raises(mp.PipelineError, match="limit of 10 MB"):
        Pipeline.parse("cse," * 2_500_001)


def test_one_outer_wrapper_is_the_anchor():
    wrapped, listed = Pipeline.parse("a.b(c.d(x),y)"), Pipeline.parse("a.b(x),y")
    assert (wrapped.anchor, [s.nesting for s in wrapped]) == ("a.b", [("c.d",), ()])
    assert (listed.anchor, [s.nesting for s in listed]) == ("any", [("a.b",), ()])
    assert Pipeline(["a.b(x)"])[0].nesting == ("a.b",)


def test_an_any_nest_of_native_passes_is_one_step():
    pipeline = Pipeline.parse("builtin.module(any(x{a=1},a.b(y)),any(x))")
    assert pipeline.labels == ("any(x,a.b(y))", "x")
    assert str(pipeline) == "builtin.module(any(x{a=1},a.b(y)),any(x))"
    with pytest.raises(mp.PipelineError, match=r"it is inside 'any\(x,a.b\(y\)\)'"):
        pipeline.remove("y")


@needs_passes("affine-scalrep")
@needs_host("mlir", "torch_mlir")
def test_any_nests_are_not_merged_when_run(context):
    def additions(text):
        module = host.ir.Module.parse(f"module {{ module {{ {program(1)} }} }}")
        return mp.op_counts(passes.pipeline(module, f"builtin.module({text})"))["arith.addi"]

    assert additions("any(affine-scalrep,cse)") == 2
    assert additions("any(affine-scalrep),any(cse)") == 1


blank = st.sampled_from(["", "", " ", "\n", "\r\n\t"])


def texts(leaves, anchors, blank=blank):
    def join(elements):
        return st.lists(st.tuples(blank, elements, blank), min_size=1, max_size=4).map(
            lambda parts: ",".join("".join(part) for part in parts)
        )

    def nests(inner):
        return st.tuples(st.sampled_from(anchors), join(inner)).map("{0[0]}({0[1]})".format)

    return join(st.recursive(leaves, nests, max_leaves=8))


def with_options(name, options):
    block = st.lists(options, max_size=4).map(" ".join)
    return block.map(lambda inside: f"{name}{{{inside}}}" if inside else name)


ODD_VALUES = [
    "",
    "4,8",
    "{4,8}",
    "{}",
    "{{a b},c}",
    '"a b"',
    "'a b'",
    "{a b}",
    "it's",
    "x)",
    "1e-9",
]
odd_options = st.sampled_from(["flag", *(f"key={value}" for value in ODD_VALUES)])


@given(
    texts(
        st.sampled_from("xyz").flatmap(lambda n: with_options(n, odd_options)),
        ["any", "a.b", "c.d"],
    )
)
def test_print_then_parse_is_the_identity(text):
    pipeline = Pipeline.parse(text)
    again = Pipeline.parse(str(pipeline))
    assert again == pipeline == pickle.loads(pickle.dumps(pipeline))
    assert (str(again), hash(again)) == (str(pipeline), hash(pipeline))


@given(st.text("ab.,(){}=\"' \n#", max_size=30))
@settings(max_examples=500)
def test_any_text_gives_a_pipeline_or_our_error(text):
    try:
        pipeline = Pipeline.parse(text)
    except mp.PipelineError:
        return
    assert Pipeline.parse(str(pipeline)) == pipeline


# An open quote in a list hangs the parser of older hosts.
LIST_VALUES = [value for value in ODD_VALUES if value != "it's" or not host.is_before_22]
native_options = st.sampled_from(
    ["top-down", "top-down=", "top-down=false", "max-iterations=3", "max-iterations='4'"]
    + [f"disable-patterns={value}" for value in LIST_VALUES]
)
native_leaves = st.just("cse") | with_options("canonicalize", native_options)
CONTEXT = new_context()


def as_the_host_sees_it(text):
    """Each pass as the host prints it, with every option, and the nests that it is in.

    MLIR joins neighbouring nests of one name, so only an `any` nest is told from its neighbour.
    """
    passes_seen, path, word, braces = [], [], "", 0
    for char in str(host.passmanager.PassManager.parse(text, CONTEXT)):
        braces += {"{": 1, "}": -1}.get(char, 0)
        if braces or char not in "(),":
            word += char
            continue
        if char == "(":
            path.append((word, len(passes_seen)) if word == "any" else word)
        elif word:
            passes_seen.append((*path, word))
        if char == ")":
            path.pop()
        word = ""
    return passes_seen


@given(texts(native_leaves, ["any", FUNC, "builtin.module"], st.sampled_from(["", " "])))
def test_our_text_means_to_the_host_what_the_users_did(elements):
    text = f"builtin.module({elements})"
    try:
        expected = as_the_host_sees_it(text)
    except ValueError:
        return  # An open quote took in the next option, which the host then refused.
    assert as_the_host_sees_it(str(Pipeline.parse(text))) == expected


def test_untidy_text_runs(module):
    options = "\r\n\ttop-down=True,\r\n\tmax-iterations = 4"
    text = f"\ufeffbuiltin.module(\r\n  canonicalize{{{options}}},\r\n)"
    assert str(passes.pipeline(module, text)) == str(passes.pipeline(program(), "canonicalize"))
