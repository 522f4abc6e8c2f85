"""Mistakes are refused before the IR changes, with the place and a suggestion."""

import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import (
    ADD,
    FUNC,
    ir,
    needs_host,
    needs_passes,
    new_context,
    program,
    run_script,
    sample,
    source,
)

MISSPELLED = FUNC[:-2] + FUNC[-1] + FUNC[-2]


def refusal(module, *items, **keywords):
    before = str(module)
    with pytest.raises(mp.PipelineError) as caught:
        passes.pipeline(module, items[0] if len(items) == 1 else items, **keywords)
    assert str(module) == before
    assert isinstance(caught.value, ValueError)
    return str(caught.value)


def test_an_unknown_pass(module):
    assert refusal(module, "builtin.module(cse,canonicalise)") == (
        "unknown pass 'canonicalise'\n"
        "  builtin.module(cse,canonicalise)\n"
        "                     ^^^^^^^^^^^^\n"
        "did you mean 'canonicalize'?"
    )


def test_the_place_in_text_of_several_lines(module):
    assert refusal(module, "cse,\r\n\tcanonicalise,\r\ncse").splitlines()[1:3] == [
        "  line 2:  canonicalise,",
        "           ^^^^^^^^^^^^",
    ]


def test_an_unknown_option(module):
    lines = refusal(module, "cse,canonicalize{max-iterations=2 top-dwn=true}").splitlines()
    assert lines[0] == "pass 'canonicalize' has no option 'top-dwn'"
    assert lines[2:4] == [" " * 36 + "^" * 7, "did you mean 'top-down'?"]


def test_a_bad_value_is_explained_in_the_error_alone(module, capfd):
    message = refusal(module, "cse,canonicalize{max-iterations=many}")
    assert message.startswith("option 'max-iterations' of pass 'canonicalize' cannot be 'many'")
    assert "value invalid" in message
    assert capfd.readouterr().err == ""


@needs_passes("inline")
def test_the_inliners_default_pipeline_is_checked(module):
    assert "did you mean 'cse'" in refusal(module, "inline{default-pipeline=csee}")
    mp.python_pass("mine")(lambda op: None)
    assert "only native passes" in refusal(module, "inline{default-pipeline=cse,mine}")


@needs_passes("affine-scalrep")
def test_parse_is_strict_without_a_context_too():
    pm = mp.PassManager.parse("builtin.module(affine-scalrep)")
    with pytest.raises(mp.PipelineError, match="cannot run on 'builtin\\.module'"):
        pm.run(program(1, new_context()))


def test_add_takes_one_item_under_either_name():
    assert str(mp.PassManager().add(pipeline="cse")) == "any(cse)"
    for arguments in ({}, {"run": "cse", "pipeline": "cse"}):
        with pytest.raises(TypeError, match="takes one callable"):
            mp.PassManager().add(**arguments)


def test_a_misspelled_anchor(module):
    lines = refusal(module, f"cse,{MISSPELLED}(cse)").splitlines()
    assert lines[0].startswith(f"unknown anchor '{MISSPELLED}'")
    assert lines[2:] == [" " * 6 + "^" * len(FUNC), f"did you mean '{FUNC}'?"]


@pytest.mark.parametrize(
    "use",
    [
        lambda: mp.PassManager(MISSPELLED),
        lambda: mp.PassManager.parse(f"{MISSPELLED}(cse)"),
        lambda: mp.PassManager().nest(MISSPELLED),
        lambda: mp.PassManager().add(print, op_name=MISSPELLED),
        lambda: mp.PassManager().add("cse").add("nodialect.op(cse)").run(program()),
        lambda: passes.pipeline(program(), f"{MISSPELLED}(cse)"),
    ],
)
def test_every_way_to_name_an_anchor_is_checked(context, use):
    with pytest.raises(mp.PipelineError, match="unknown anchor"):
        use()


def test_an_anchor_stays_text(context):
    with pytest.raises(mp.PipelineError, match="is not the name of an operation"):
        mp.PassManager().nest(f"{FUNC}(cse),any")


def test_an_anchor_that_is_not_isolated(module):
    assert "not isolated from above" in refusal(module, "cse", mp.Step(print, op_name=ADD))
    with pytest.raises(mp.PipelineError, match="not isolated from above"):
        passes.pipeline(mp.find(module, ADD)[0], "cse")


def test_a_refused_item_is_not_added(context):
    pm = mp.PassManager().add("cse")
    with pytest.raises(mp.PipelineError):
        pm.add("canonicalize,nope")
    assert str(pm) == "any(cse)"


def test_a_late_mistake_stops_early_passes(module):
    pm = mp.PassManager().add("cse").add(lambda op: None, reentrant=True)
    assert "unknown pass" in refusal(module, pm.pipeline, mp.until_fixpoint("nope"))


def test_an_operation_from_another_context(context):
    with pytest.raises(mp.PipelineError, match="belongs to another context"):
        mp.PassManager().add("cse").run(program(1, new_context()))


def test_a_manager_for_another_operation(module):
    with pytest.raises(mp.PipelineError, match=f"runs on '{FUNC}', but was given builtin"):
        mp.PassManager(FUNC).add("cse").run(module)


def test_a_manager_without_a_context_runs_on_any():
    pm = mp.PassManager().add("cse")
    for module in (program(1, new_context()), program(1, new_context())):
        pm.run(module)
        assert mp.op_counts(module)[ADD] == 1


@pytest.mark.parametrize("value", [None, "module {}", 3])
def test_what_is_not_an_operation(context, value):
    for use in (mp.PassManager().run, passes.pipeline, mp.op_counts):
        with pytest.raises(TypeError, match="expected an MLIR module"):
            use(value)


def test_a_context_and_an_operation_are_not_confused(module, context):
    with pytest.raises(TypeError, match="expected a module, an operation"):
        passes.pipeline(context, "cse")
    with pytest.raises(TypeError, match="expected a context"):
        mp.PassManager("any", module)


def test_a_module_nest_that_matches_nothing_warns(module):
    pm = mp.PassManager("builtin.module").add("builtin.module(cse)")
    with pytest.warns(mp.PipelineWarning, match=r"nothing ran under builtin\.module") as caught:
        pm.run(module)
    assert caught[0].filename == __file__
    pm.run(ir.Module.parse("module { module {} }"))


def test_a_module_pipeline_on_a_function_warns(module):
    with pytest.warns(mp.PipelineWarning, match="nothing ran"):
        passes.pipeline(module.body.operations[0], "builtin.module(cse)")


@needs_passes("affine-scalrep")
@needs_host("mlir", "torch_mlir")
def test_a_restricted_pass_nests_by_itself_except_in_parse(module):
    nestings = []
    spy = mp.PassInstrument(run_before_pass=lambda op, info: nestings.append(info.nesting))
    mp.PassManager("builtin.module").add("affine-scalrep").run(module, [spy])
    passes.pipeline(module, "builtin.module(affine-scalrep)", instruments=[spy])
    assert nestings == [("func.func",)] * 2
    with pytest.raises(mp.PipelineError, match=r"write func\.func\(affine-scalrep\)"):
        mp.PassManager.parse("builtin.module(affine-scalrep)")
    with pytest.raises(mp.PipelineError, match=r"cannot run on 'builtin\.module'"):
        mp.PassManager.parse("any(affine-scalrep)").run(module)


@needs_host("mlir", "torch_mlir")
def test_an_interface_pass_nests_by_itself(context):
    module = ir.Module.parse("""
        func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
          %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
          return %0 : tensor<4xf32>
        }""")
    assert mp.op_counts(passes.pipeline(module, [passes.TOSA_TO_LINALG]))["linalg.generic"] == 1


@needs_host("mlir", "torch_mlir")
def test_a_module_pass_under_a_function(module):
    assert "move it out of func.func" in refusal(module, "cse,func.func(convert-func-to-llvm)")
    assert "move it out of the func.func" in refusal(module, "cse,func.func(lower-to-llvm)")


@needs_host("iree.compiler")
def test_a_function_pipeline_nests_by_itself(context):
    name = "iree-codegen-llvmcpu-bufferization-pipeline"
    explicit = passes.pipeline(sample("iree_bufferize.mlir"), f"func.func({name})")
    assert str(passes.pipeline(sample("iree_bufferize.mlir"), name)) == str(explicit)


def test_without_a_host_the_error_says_how_to_get_one():
    result = run_script("""
        import subprocess, sys, pathlib, shutil, tempfile
        from mlir_passes import _native

        with tempfile.TemporaryDirectory() as folder:
            package = shutil.copytree(pathlib.Path(mp.__file__).parent, f"{folder}/mlir_passes")
            shutil.copy(_native.__file__, package)  # An editable install keeps it elsewhere.
            for use in ("mp.PassManager()", "mp.passes.CSE", "mp.passes.available()"):
                code = f"import mlir_passes as mp; print(mp.Pipeline(['cse'])); {use}"
                command = [sys.executable, "-S", "-E", "-c", code]
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
                print(done.stdout.strip(), done.stderr.splitlines()[-1])
    """)
    assert result.stdout.count("any(cse)") == 3
    assert result.stdout.count('pip install "mlir-passes[mlir]"') == 3


@pytest.mark.parametrize("step", [f"{FUNC}(cse)", mp.Step(print, op_name=FUNC)])
def test_functions_in_an_inner_module_are_pointed_out(context, step):
    module = ir.Module.parse(f"module {{ module {{ module @inner {{ {source()} }} }} }}")
    with pytest.warns(mp.PipelineWarning) as caught:
        passes.pipeline(module, [step])
    (message,) = (str(warning.message) for warning in caught)
    assert "there is in the inner builtin.module @inner" in message
    assert message.endswith(f"write builtin.module(builtin.module({FUNC}(...)))")
    passes.pipeline(module, [step, f"builtin.module(builtin.module({FUNC}(cse)))"])
    passes.pipeline(ir.Module.parse("module { module {} }"), [step])


def test_a_list_in_square_brackets(module):
    @mp.python_pass
    def listed(op, *, names: list[str] = (), sizes: list[int] = (), text: str = ""):
        pass

    for text in ("canonicalize{disable-patterns=[a,b]}", "listed{names=[a,b]}"):
        with pytest.warns(mp.PipelineWarning, match=r"as one element; .* write [\w-]+=a,b$"):
            passes.pipeline(module, text)
    with pytest.raises(
        mp.PipelineError, match="no square brackets, and no blanks: write sizes=4,8"
    ):
        passes.pipeline(module, "listed{sizes=[4,8]}")
    passes.pipeline(module, ["listed{text=[a,b] names=[a],[b]}", listed(names=["[a,b]"])])


@needs_passes("scf-parallel-loop-tiling")
def test_a_native_list_of_numbers_in_square_brackets(module):
    with pytest.raises(mp.PipelineError, match="write parallel-loop-tile-sizes=4,8"):
        passes.pipeline(module, "scf-parallel-loop-tiling{parallel-loop-tile-sizes=[4,8]}")
