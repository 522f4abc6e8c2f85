"""A run beside other threads, in the child of a fork, and with a dialect written in Python."""

import os

import pytest

from support import HOST, host, needs_default_host, run_script

needs_python_dialects = pytest.mark.skipif(
    not host.module("dialects.ext") or not hasattr(host.ir, "DynamicOpTrait"),
    reason=f"{HOST} has no verifiers in Python",
)

_NEW_TEXT_BESIDE_A_LOGGER = """
    import os, subprocess, sys, threading

    done = threading.Event()

    def log():
        for number in range(30):
            child = subprocess.Popen(["sh", "-c", f"echo child {number} >&2"])
            for line in range(20):
                os.write(2, f"option {number} {line}\\n".encode())
            child.wait()
        done.set()

    sys.setswitchinterval(1e-5)
    with new_context():
        module, count = program(1), 0
        threading.Thread(target=log).start()
        while count < 3 or not done.is_set():
            count += 1
            passes.pipeline(module, f"canonicalize{{max-iterations={count}}}")
            try:
                mp.PassManager().add(f"canonicalize{{max-iterations=x{count}}}")
            except mp.PipelineError as error:
                assert (f"'x{count}' value invalid" in str(error)) == writes_to_stderr(), error
            else:
                raise AssertionError
"""
_WITHOUT_LINUX = """
    mp._native.call_with_stderr = lambda descriptor, function: NotImplemented
"""


@pytest.mark.parametrize("system", ["", pytest.param(_WITHOUT_LINUX, marks=needs_default_host)])
def test_nothing_of_other_threads_or_their_subprocesses_is_lost(system):
    lines = run_script(system + _NEW_TEXT_BESIDE_A_LOGGER).stderr.splitlines()
    logged = [f"option {number} {line}" for number in range(30) for line in range(20)]
    assert sorted(lines) == sorted([*logged, *(f"child {number}" for number in range(30))])


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs MLIR to start threads")
def test_a_forked_pool_works_or_advises_spawn():
    result = run_script("""
        import multiprocessing, warnings

        def work(case):
            make, use = case
            try:
                with [new_context, mp.new_context][make]():
                    # The host's parser would hang on several functions, so they are built.
                    module = program(1)
                    for number in range(1, 20):
                        copy = module.body.operations[0].clone(ip=ir.InsertionPoint(module.body))
                        copy.attributes["sym_name"] = ir.StringAttr.get(f"f{number}")
                    getattr(mp if use != "pipeline" else passes, use)(module, f"{FUNC}(cse)")
            except RuntimeError as error:
                return "spawn" if "'spawn'" in str(error) else str(error)
            return "ran"

        warnings.simplefilter("ignore")
        with new_context():
            passes.pipeline(program(50), f"{FUNC}(cse)")
        __import__("gc").collect()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            cases = [(make, use) for make in (0, 1) for use in ("pipeline", "trace", "bisect")]
            print(*pool.map_async(work, cases).get(30))
    """)
    plain, ours = result.stdout.split()[:3], result.stdout.split()[3:]
    assert set(plain) in ({"ran"}, {"spawn"})
    assert ours == ["ran"] * 3


@needs_python_dialects
def test_a_verifier_in_python():
    result = run_script("""
        ext = host.module("dialects.ext")
        calls = []

        class Mine(ext.Dialect, name="mine"):
            pass

        class Checked(Mine.Operation, name="checked"):
            def verify_invariants(self):
                calls.append(None)
                if "bad" in self.attributes:
                    self.location.emit_error("it is bad")
                return "bad" not in self.attributes

        def spoil(op):
            mp.find(op, "mine.checked")[0].attributes["bad"] = ir.UnitAttr.get()

        with new_context(threads=False), ir.Location.unknown():
            manager = mp.PassManager().add("cse").add(lambda op: None).add("canonicalize")
            manager.run(program())
            Mine.load()
            module = ir.Module.parse(source() + '"mine.checked"() : () -> ()')
            calls.clear()
            manager.run(module)
            print(bool(calls))
            try:
                passes.pipeline(module, ["cse", spoil, "cse"])
            except mp.PassFailure as failure:
                print(failure.pass_name, [each.message for each in failure.diagnostics])
    """)
    assert result.stdout == "True\nspoil ['it is bad']\n"


@needs_python_dialects
@pytest.mark.skipif(not host.kind_of("transform-interpreter"), reason="needs the interpreter")
def test_a_transform_operation_in_python():
    result = run_script('''
        ext, transform = host.module("dialects.ext"), host.module("dialects.transform")

        class Mine(ext.Dialect, name="mine"):
            pass

        class Hello(Mine.Operation, name="hello"):
            pass

        class Apply(transform.TransformOpInterface):
            @staticmethod
            def apply(op, rewriter, results, state):
                print("hello")
                return transform.DiagnosedSilenceableFailure.Success

            @staticmethod
            def allow_repeated_handle_operands(op):
                return False

        schedule = """module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op) {
            "mine.hello"() : () -> ()
            transform.yield
          }
        }"""
        with new_context(threads=False), ir.Location.unknown():
            Mine.load()
            Apply.attach(Hello.OPERATION_NAME)
            ext.Pure.NoMemoryEffect.attach(Hello.OPERATION_NAME)
            passes.pipeline(ir.Module.parse(schedule), "transform-interpreter")
            passes.pipeline(program(), mp.transform(schedule))
    ''')
    assert result.stdout == "hello\nhello\n"


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs MLIR to start threads")
@pytest.mark.parametrize("holder", ["mp.find(module, '*')", "cycle = [module]; cycle += [cycle]"])
def test_a_fork_frees_no_context_whose_threads_it_lacks(holder):
    result = run_script(f"""
        import gc, time
        from mlir_passes.host.worker.jobs import run_forked

        def drop_a_module():
            with new_context():
                module = program(50)
                module.operation.verify()
                {holder}

        gc.disable()
        drop_a_module()
        time.sleep(0.1)  # The threads come to wait for work.
        print(run_forked(lambda emit: gc.collect() >= 0, timeout=10))
    """)
    assert result.stdout == "True\n"
