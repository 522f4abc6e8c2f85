"""`@python_pass`, pass IDs, named pipelines and plug-ins."""

import enum
import pickle
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlir_passes as mp
from mlir_passes import Pipeline, passes
from support import ADD, FUNC, host, needs_passes, new_context, program, run_script, symbol


class Mode(enum.Enum):
    FAST = 1
    VERY_SAFE = 2


def register_probe():
    calls = []

    @mp.python_pass
    def probe(
        op,
        *,
        count: int = 1,
        rate: float = 0.5,
        flag: bool = False,
        text: str = "",
        kind: Literal["a", "b c", 3] = "a",
        mode: Mode = Mode.FAST,
        tile_sizes: list[int] = (),
        words: tuple[str, ...] = (),
        modes: "list[Mode]" = (),
        limit: int | None = None,
    ):
        calls.append({key: value for key, value in locals().items() if key not in ("op", "calls")})

    return probe, calls


def test_an_id_is_text_for_the_hosts_own_manager(module):
    assert passes.CSE == "cse"
    identifier = passes.CANONICALIZE(top_down=False, max_iterations=4)
    assert identifier == "canonicalize{top-down=false max-iterations=4}"
    assert identifier(top_down=None, max_iterations=5) == "canonicalize{max-iterations=5}"
    assert pickle.loads(pickle.dumps(identifier))(top_down=None) == "canonicalize{max-iterations=4}"
    native = host.passmanager.PassManager()
    native.add(identifier)
    assert "top-down=false" in str(native)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([], "{}"),
        (["a", "b"], "a,b"),
        (("a b", "c"), "{a b,c}"),
        ("a b", '"a b"'),
        ("x'y'", "\"x'y'\""),
    ],
)
def test_native_option_values(value, text):
    assert passes.CANONICALIZE(disable_patterns=value) == f"canonicalize{{disable-patterns={text}}}"


def test_mistakes_in_an_id():
    with pytest.raises(AttributeError, match="did you mean 'CANONICALIZE'"):
        _ = passes.CANONICALISE
    with pytest.raises(mp.PipelineError, match="did you mean 'top-down'"):
        passes.CANONICALIZE(topdown=True)
    with pytest.raises(mp.PipelineError, match="cannot be 'x'"):
        passes.CANONICALIZE(max_iterations="x")
    with pytest.raises(mp.PipelineError, match="pipeline text cannot hold"):
        passes.CANONICALIZE(disable_patterns="a},cse{")
    with pytest.raises(TypeError, match="by keyword"):
        passes.CSE(4)


@needs_passes("spirv-attach-target", "nvvm-attach-target")
def test_keys_that_are_not_kebab_case():
    assert (
        passes.SPIRV_ATTACH_TARGET(client_api="Vulkan") == "spirv-attach-target{client_api=Vulkan}"
    )
    assert passes.NVVM_ATTACH_TARGET(O=3) == "nvvm-attach-target{O=3}"


@needs_passes("inline")
def test_a_pipeline_as_an_option():
    identifier = passes.INLINE(op_pipelines=[Pipeline.parse("func.func(cse,canonicalize)")])
    native = host.passmanager.PassManager.parse(f"any({identifier})", new_context())
    assert "func.func(cse,canonicalize" in str(native)


def test_options_from_text(module):
    _, calls = register_probe()
    text = "count=-0x10 rate=1e-3 flag text='a b' kind=3 mode=very-safe tile-sizes=4,8 tile_sizes=2"
    passes.pipeline(module, f"probe{{{text} words={{{{a b}},c}} modes={{FAST}} limit=7}}")
    assert calls == [
        {
            "count": -16,
            "rate": 0.001,
            "flag": True,
            "text": "a b",
            "kind": 3,
            "mode": Mode.VERY_SAFE,
            "tile_sizes": [4, 8, 2],
            "words": ("a b", "c"),
            "modes": [Mode.FAST],
            "limit": 7,
        }
    ]


strings = st.text("ab ,='()[]\n\té", max_size=6) | st.sampled_from(
    ["True", '"', "{a}", "{a},{b}", "a,"]
)
CONTEXT = new_context()


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "count": st.integers(),
            "rate": st.floats(allow_nan=False),
            "flag": st.booleans(),
            "text": strings,
            "kind": st.sampled_from(["a", "b c", 3]),
            "mode": st.sampled_from(Mode),
            "tile_sizes": st.lists(st.integers(), max_size=3),
            "words": st.lists(strings, max_size=3).map(tuple),
            "modes": st.lists(st.sampled_from(Mode), max_size=2),
            "limit": st.none() | st.integers(),
        },
    )
)
def test_options_survive_printing_parsing_and_pickling(options):
    probe, calls = register_probe()
    pipeline = Pipeline([probe(**options)])
    again = pickle.loads(pickle.dumps(Pipeline.parse(str(pipeline))))
    assert again == pipeline
    passes.pipeline(program(1, CONTEXT), again)
    assert {key: calls[0][key] for key in options} == options


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ({"count": "x"}, "count=x", "option 'count' of pass 'probe' got 'x', expected an int"),
        ({"count": 1.5}, "count=1.5", "got '?1.5'?, expected an int"),
        ({"count": True}, "count=True", "got '?True'?, expected an int"),
        ({"flag": "yes"}, "flag=yes", "got 'yes', expected a bool"),
        ({"kind": "z"}, "kind=z", "got 'z', expected one of 'a', 'b c', '3'"),
        ({"mode": "z"}, "mode=z", "got 'z', expected one of 'fast', 'very-safe'"),
        ({"tile_sizes": [1, "x"]}, "tile-sizes=1,x", "x.*expected a list, each an int"),
        ({"cuont": 1}, "cuont=1", "(?s)no option 'cuont'.*did you mean 'count'"),
    ],
)
def test_wrong_options(options, text, message):
    probe, _ = register_probe()
    with pytest.raises(mp.PipelineError, match=message):
        probe(**options)
    with pytest.raises(mp.PipelineError, match=message):
        Pipeline.parse(f"probe{{{text}}}")


def test_a_dataclass_has_an_instance_for_each_use(module):
    totals = []

    @mp.python_pass(op_name=FUNC)
    @dataclass
    class CountUp:
        by: int
        tags: list[str] = field(default_factory=list)
        total: int = field(default=0, init=False)

        def __call__(self, op, pass_):
            self.total += self.by
            totals.append((pass_.name, self.total))

    assert CountUp(by=2) == passes.COUNT_UP(by=2) == "count-up{by=2}"
    pm = mp.PassManager().add(CountUp(by=2)).add(f"{FUNC}(count-up{{by=2}})")
    pm.run(module)
    pm.run(module)
    assert totals == [("count-up", 2), ("count-up", 4), ("count-up", 6)] * 4
    assert str(pm) == f"any({FUNC}(count-up{{by=2}},count-up{{by=2}}))"
    with pytest.raises(mp.PipelineError, match="needs the option 'by', an int"):
        pm.add(CountUp)


def test_metadata_reaches_the_step(module):
    seen = []

    @mp.python_pass("late", op_name="builtin.module", opt_level=1, requires="cse", reentrant=True)
    def anything(op):
        seen.append(passes.pipeline(op, "cse").name)

    pipeline = Pipeline(["cse", anything])
    assert (pipeline[1].opt_level, pipeline[1].requires, pipeline[1].nesting) == (1, ("cse",), ())
    assert Pipeline.parse(str(pipeline)) == pipeline
    passes.pipeline(module, pipeline)
    assert seen == ["builtin.module"]


def test_the_same_definition_replaces_and_another_does_not(module):
    (probe, first), pipeline = register_probe(), Pipeline("probe")
    _, second = register_probe()
    passes.pipeline(module, pipeline + probe)
    assert (len(first), len(second)) == (0, 2)
    with pytest.raises(mp.PipelineError, match="'probe' is taken by the pass"):
        mp.python_pass("probe")(lambda op: None)


def test_text_may_come_before_the_definition(module):
    pipeline, seen = Pipeline.parse("cse,later{n=2}"), []

    @mp.python_pass(op_name=FUNC)
    def later(op, *, n=0):
        seen.append((symbol(op), n))

    passes.pipeline(module, pipeline)
    assert seen == [("f0", 2), ("f1", 2), ("f2", 2)]


@pytest.mark.parametrize(
    "name", ["cse", "lower-to-llvm", "until-fixpoint", "any", "a b", "a#1", ""]
)
def test_names_that_cannot_be_taken(name):
    with pytest.raises(mp.PipelineError, match=repr(name)):
        mp.python_pass(name)(lambda op: None)


def test_definitions_that_cannot_work():
    def bad_type(op, *, table: dict = None):  # noqa: RUF013
        pass

    class NoBody:
        pass

    for target, message in (
        (bad_type, "option 'table' has the type"),
        (NoBody, "needs a `__call__`"),
    ):
        with pytest.raises(TypeError, match=message):
            mp.python_pass()(target)


def test_a_registered_pipeline_is_a_stage_in_text(module):
    registered = mp.register_pipeline(Pipeline(["cse", "canonicalize"], name="tidy"))
    assert mp.get_pipeline("tidy") is registered
    parsed = Pipeline.parse(f"cse,{FUNC}({passes.TIDY})")
    assert [(s.nesting, s.stages) for s in parsed[1:]] == [((FUNC,), ("tidy",))] * 2
    assert mp.op_counts(passes.pipeline(module, "tidy", to="cse"))[ADD] == 3
    with pytest.raises(mp.PipelineError, match="did you mean 'tidy'"):
        mp.get_pipeline("tidi")
    with pytest.raises(mp.PipelineError, match="takes no options"):
        Pipeline.parse("tidy{a=1}")
    with pytest.raises(mp.PipelineError, match="only a named pipeline"):
        mp.register_pipeline(Pipeline("cse"))


def test_the_contexts_pipeline_is_the_default(module):
    assert mp.PassContext.current().pipeline is mp.get_pipeline("lower-to-llvm")
    with mp.PassContext(pipeline="cse,canonicalize"):
        assert mp.op_counts(passes.pipeline(module, to=passes.CSE))[ADD] == 3


PLUGIN = """
import mlir_passes as mp

@mp.python_pass
def hello(op, *, to: str = "nobody"):
    print("hello", to)

GREET = mp.Pipeline([hello(to="you"), "cse"], name="greet")
"""


def test_plugins(tmp_path):
    (tmp_path / "greetings.py").write_text(PLUGIN)
    info = tmp_path / "greetings-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: greetings\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[mlir_passes.plugins]\nbroken = no_such_module\ngreet = greetings:GREET\n"
    )
    script = """
        import sys
        print("greetings" in sys.modules)
        with new_context():
            passes.pipeline(program(), ["greet", passes.HELLO])
    """
    result = run_script(script, cwd=tmp_path)
    assert result.stdout == "False\nhello you\nhello nobody\n"
    assert "the plug-in 'no_such_module' was not loaded" in result.stderr


def test_unpickling_imports_the_defining_module(tmp_path):
    (tmp_path / "greetings.py").write_text(PLUGIN)
    dump = "import pickle, greetings; print(pickle.dumps(greetings.GREET))"
    data = run_script(dump, cwd=tmp_path).stdout.strip()
    load = f"import pickle\nwith new_context(): passes.pipeline(program(), pickle.loads({data}))"
    assert run_script(load, cwd=tmp_path).stdout == "hello you\n"
    assert "'hello' is not registered in this process" in run_script(load, check=False).stderr


def test_a_name_inside_a_step_may_come_before_its_definition(module):
    pipeline, seen = Pipeline([mp.until_fixpoint("late"), "any(cse,late)"]), []

    @mp.python_pass
    def late(op):
        seen.append(op.name)

    passes.pipeline(module, pipeline)
    assert seen == ["builtin.module", FUNC, FUNC, FUNC]


def test_defining_a_pass_again_for_another_operation(module):
    seen = []

    def define(op_name):
        return mp.python_pass("moved", op_name=op_name)(lambda op: seen.append(op.name))

    plain, nested = Pipeline([define("")]), Pipeline([define(FUNC)])
    passes.pipeline(module, plain)
    assert seen == [FUNC] * 3
    define("builtin.module")
    with pytest.raises(mp.PipelineError, match="now runs on 'builtin\\.module'"):
        passes.pipeline(module, nested)


def test_a_native_passs_id_cannot_be_taken():
    with pytest.raises(mp.PipelineError, match="would take the ID CSE"):
        mp.python_pass("Cse")(lambda op: None)


def test_numpy_scalars_as_options():
    @mp.python_pass
    def scale(op, *, count: int = 0, factor: float = 1.0):
        pass

    assert scale(count=np.int64(3), factor=np.float32(0.5)) == "scale{count=3 factor=0.5}"


def test_registrations_can_be_temporary(module):
    kept = mp.python_pass("kept")(lambda op: None)
    with pytest.raises(KeyError), mp.temporary_registrations():
        mp.python_pass("passing")(lambda op: None)
        mp.register_pipeline(Pipeline("cse", name="lower-to-llvm"))
        passes.pipeline(module, "passing,kept")
        assert len(mp.get_pipeline("lower-to-llvm")) == 1
        raise KeyError
    assert len(mp.get_pipeline("lower-to-llvm")) > 1
    passes.pipeline(module, kept)
    with pytest.raises(mp.PipelineError, match="unknown pass 'passing'"):
        passes.pipeline(module, "passing,kept")
