"""What kills a process through the hosts' own PassManager. Each case runs in a subprocess."""

import importlib.util
import os

import pytest

from support import (
    HOST,
    host,
    needs_c_api,
    needs_default_host,
    needs_passes,
    run_script,
)


def test_a_nested_python_pass_on_a_module_manager():
    result = run_script("""
        with new_context():
            pm = mp.PassManager("builtin.module")
            pm.add(lambda op, pass_: print(symbol(op)), "show", op_name=FUNC)
            pm.run(program(2))
    """)
    assert result.stdout == "f0\nf1\n"


@pytest.mark.parametrize("parallel", [False, True])
def test_threading_can_be_turned_off_after_an_exception(parallel):
    result = run_script(f"""
        with new_context(threads=True) as context:
            try:
                pm = mp.PassManager().add(lambda op: 1 / 0, op_name=FUNC, parallel={parallel})
                pm.run(program(20))
            except ZeroDivisionError:
                context.enable_multithreading(False)
                print(mp.op_counts(passes.pipeline(program(), "cse"))[ADD])
    """)
    assert result.stdout == "3\n"


def test_a_python_diagnostic_handler_is_not_called_without_the_gil():
    result = run_script("""
        with new_context(threads=True) as context:
            seen = []
            context.attach_diagnostic_handler(lambda diagnostic: seen.append(1) or True)
            module = program(20)
            for function in module.body.operations:
                break_ir(function)
            try:
                passes.pipeline(module, [mp.Step(lambda op: None), f"{FUNC}(cse)"])
            except mp.PassFailure as failure:
                print(len(seen), len(failure.diagnostics) > 0, "or was given it" in str(failure))
    """)
    assert result.stdout == "0 True True\n"


def test_a_handler_that_a_pass_leaves_attached_is_not_called_either():
    result = run_script("""
        def attach(op):
            op.context.attach_diagnostic_handler(lambda diagnostic: print("called") or True)

        with new_context():
            module = program()
            for function in module.body.operations:
                break_ir(function)
            try:
                passes.pipeline(module, [attach, "cse"])
            except mp.PassFailure as failure:
                print(len(failure.diagnostics) > 0)
    """)
    assert result.stdout == "True\n"


@needs_default_host
def test_a_pass_may_use_a_dialect_that_is_not_loaded_yet():
    result = run_script("""
        with ir.Context(load_on_create_dialects=[]):
            passes.pipeline(program(), [lambda op: print(ir.Type.parse("!llvm.ptr"))])
    """)
    assert result.stdout == "!llvm.ptr\n"


@needs_default_host
def test_a_reentrant_pass_loads_dialects_and_extensions():
    result = run_script("""
        from mlir.dialects import irdl

        def body(op):
            irdl.load_dialects(ir.Module.parse("irdl.dialect @toy { irdl.operation @nop {} }"))
            passes.pipeline(op, "convert-to-llvm")

        with ir.Context() as context:
            module = program()
            mp.PassManager().add("cse").add(body, reentrant=True).add("canonicalize").run(module)
            print(context.is_registered_operation("toy.nop"), mp.op_counts(module)["llvm.func"])
    """)
    assert result.stdout == "True 3\n"


def test_module_scope_printing_needs_one_thread():
    result = run_script("""
        import pytest

        scope = {"print_module_scope": True} if host.has_tree_printing else {}
        with new_context(threads=True) as context:
            pm = mp.PassManager().add(f"{FUNC}(cse)")
            with pytest.raises(mp.PipelineError, match="enable_multithreading"):
                pm.enable_ir_printing(**scope)
            context.enable_multithreading(False)
            pm.enable_ir_printing(**scope)
            pm.run(program(1))
            context.enable_multithreading(True)
            with pytest.raises(mp.PipelineError, match="enable_multithreading"):
                pm.run(program(1))
    """)
    assert "IR Dump After" in result.stderr
    assert "module {" in result.stderr


@needs_c_api
def test_a_native_run_releases_the_gil():
    result = run_script("""
        import sys, threading

        with new_context(threads=False):
            module, started, seen = program(2000), threading.Event(), []
            pm = mp.PassManager().add(lambda op: started.set()).add("canonicalize," * 20)
            # With switching off, the other thread runs only if the GIL is given up freely.
            thread = threading.Thread(target=lambda: (started.wait(), seen.append("other")))
            thread.start()
            sys.setswitchinterval(1000)
            pm.add(lambda op: seen.append("last")).run(module)
            thread.join()
            print(seen)
    """)
    assert result.stdout == "['other', 'last']\n"


def test_ctrl_c_takes_effect_at_the_next_python_pass():
    result = run_script("""
        import os, signal, threading

        def interrupt_soon(op):
            threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()

        with new_context():
            calls = []
            try:
                many = ["canonicalize", calls.append] * 2000
                passes.pipeline(program(500), [interrupt_soon, *many])
            except KeyboardInterrupt:
                print(len(calls) < 2000, mp.op_counts(passes.pipeline(program(), "cse"))[ADD])
    """)
    assert result.stdout == "True 3\n"


@pytest.mark.parametrize("mode", ["", "reentrant=True", "parallel=True"])
def test_a_pass_that_erases_its_own_operation(mode):
    result = run_script(f"""
        for threads in (False, True):
            with new_context(threads):
                pm = mp.PassManager().add(lambda op: op.erase(), "erase", op_name=FUNC, {mode})
                try:
                    pm.run(program(9))
                except RuntimeError as error:
                    print(error)
    """)
    assert result.stdout.count("pass 'erase' erased or moved the operation that it runs on") == 2


def test_a_pass_that_erases_the_function_that_the_pipeline_runs_on():
    result = run_script("""
        with new_context():
            module = program()
            try:
                passes.pipeline(module.body.operations[0], ["cse", lambda op: op.erase(), "cse"])
            except RuntimeError as error:
                print(error)
    """)
    assert "erased or moved the operation that it runs on" in result.stdout


def test_a_search_inside_a_parallel_pass_is_refused():
    result = run_script("""
        with new_context(threads=True):
            search = lambda op: mp.bisect(op, ["cse"])
            try:
                mp.PassManager().add(search, op_name=FUNC, parallel=True).run(program())
            except RuntimeError as error:
                print(error)
    """)
    assert "add it with reentrant=True" in result.stdout


@pytest.mark.parametrize(("then", "error"), [("pass", "RuntimeError"), ("{}[0]", "KeyError")])
def test_a_pass_that_leaves_an_insertion_point_entered(then, error):
    result = run_script(f"""
        import os

        def forgetful(op):
            ir.Location.unknown().__enter__()
            ir.InsertionPoint(op.regions[0].blocks[0]).__enter__()
            {then}

        try:
            passes.pipeline(program(1, new_context()), forgetful)
        except Exception as error:
            print(type(error).__name__, error.__notes__, flush=True)
        os._exit(0)  # A host crashes at exit if anything is still entered.
    """)
    assert result.stdout == f"{error} [\"in pass 'forgetful', on builtin.module\"]\n"


@pytest.mark.skipif(not host.is_before_22, reason="only old hosts keep a map of handles")
def test_handles_of_erased_operations_are_invalidated():
    result = run_script("""
        import pytest

        with new_context():
            module = program()
            kept = mp.find(module, ADD)
            passes.pipeline(module, [lambda op: kept.extend(mp.find(op, MUL)), "canonicalize"])
            for handle in kept:
                with pytest.raises(RuntimeError, match="invalidated"):
                    handle.name
            print(len(kept))
    """)
    assert result.stdout == "12\n"


def test_found_operations_keep_their_module_alive():
    result = run_script("""
        with new_context():
            found = mp.find(program(100), ADD)
            others = [program(100) for _ in range(5)]
            print({op.name for op in found} == {ADD})
    """)
    assert result.stdout == "True\n"


@needs_c_api
@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs MLIR to start threads")
def test_a_forked_child_is_told_and_does_not_hang():
    result = run_script("""
        import os, warnings

        warnings.simplefilter("ignore", DeprecationWarning)
        with new_context(threads=True):
            module = passes.pipeline(program(50), f"{FUNC}(cse)")
            if os.fork() == 0:
                try:
                    passes.pipeline(module, f"{FUNC}(canonicalize)")
                except RuntimeError as error:
                    print(error)
                with new_context(threads=False):
                    module = passes.pipeline(program(50), f"{FUNC}(cse)")
                    print(mp.op_counts(module)[ADD], flush=True)
                os._exit(0)
            os.wait()
    """)
    assert "left behind by a fork" in result.stdout
    assert result.stdout.endswith("\n50\n")


@needs_passes("sparsifier")
@pytest.mark.parametrize(
    "use",
    [
        "mp.PassManager.parse('func.func(sparsifier)')",
        "mp.PassManager('func.func').add('sparsifier')",
        "mp.PassManager().nest('func.func').add(passes.SPARSIFIER)",
        "mp.PassManager().add('any(cse,func.func(sparsifier))')",
        "mp.PassManager().add('sparsifier').run(module.body.operations[0])",
        "passes.pipeline(module, 'cse,func.func(sparsifier)')",
        "passes.pipeline(module, 'inline{default-pipeline=sparsifier}')",
        "passes.pipeline(module, 'inline{op-pipelines={func.func(sparsifier)}}')",
        "passes.pipeline(module, [mp.Step(mp.until_fixpoint('sparsifier'), op_name='func.func')])",
    ],
)
def test_a_registered_pipeline_under_the_wrong_anchor(use):
    result = run_script(f"""
        with new_context():
            module = program()
            try:
                {use}
            except mp.PipelineError as error:
                print(error, mp.op_counts(module)[ADD])
    """)
    assert result.stdout.startswith("the pipeline 'sparsifier' cannot run on 'func.func'")
    assert result.stdout.endswith(" 6\n")


@pytest.mark.parametrize("name", ["llvm-use-default-visibility", "iree-llvmcpu-tile"])
def test_printing_a_pass_that_the_host_cannot_print(name):
    if not host.kind_of(name):
        pytest.skip(f"{HOST} has no {name}")
    result = run_script(f"with new_context(): print(mp.PassManager.parse('any({name})'))")
    assert result.stdout == f"any({name})\n"


@pytest.mark.skipif(not host.is_before_22, reason="only old hosts hang on this")
@pytest.mark.parametrize("value", ["it's", "a,(b", "{[}"])
def test_a_list_that_is_left_open(value):
    result = run_script(f"""
        with new_context():
            try:
                mp.PassManager().add("canonicalize{{disable-patterns={value}}}")
            except mp.PipelineError as error:
                print(error)
    """)
    assert "leaves a quote or a bracket open" in result.stdout


@needs_c_api
def test_a_failure_leaves_the_programs_signal_handlers():
    result = run_script("""
        import signal

        def install(op):
            signal.signal(signal.SIGUSR2, lambda *_: print("two"))

        signal.signal(signal.SIGUSR1, lambda *_: print("one"))
        with new_context():
            try:
                passes.pipeline(program(), [install, FAILING])
            except mp.PassFailure:
                signal.raise_signal(signal.SIGUSR1)
                signal.raise_signal(signal.SIGUSR2)
    """)
    assert result.stdout == "one\ntwo\n"


def test_everything_is_collected():
    result = run_script("""
        import gc, weakref

        class Pass:
            def __call__(self, op, pass_):
                self.handle = pass_
                if self.how == "raise":
                    raise ValueError(self)
                if self.how == "fail":
                    pass_.signal_pass_failure("no")

        def use(how, **mode):
            with new_context():
                body, pm = Pass(), mp.PassManager()
                body.how, body.manager, body.module = how, pm, program()
                try:
                    pm.add("canonicalize").add(body, op_name=FUNC, **mode).run(body.module)
                except (ValueError, mp.PassFailure) as error:
                    body.error = error
                return [weakref.ref(body), weakref.ref(pm)]

        use("succeed")
        gc.collect()
        contexts = ir.Context._get_live_count()
        modes = [{}, {"parallel": True}, {"reentrant": True}]
        outcomes = ("succeed", "fail", "raise")
        references = [r for how in outcomes for mode in modes for r in use(how, **mode)]
        gc.collect()
        print(sum(r() is not None for r in references), ir.Context._get_live_count() - contexts)
    """)
    assert result.stdout == "0 0\n"


def test_a_manager_outlives_its_contexts_other_users():
    result = run_script("""
        import gc

        pm = mp.PassManager(context=new_context()).add("canonicalize")
        pm.run(program(1, pm._contexts[0]))
        pm.cycle = pm
        del pm
        print(gc.collect() > 0)
    """)
    assert result.stdout == "True\n"


@pytest.mark.parametrize("shared", [False, True])
def test_eight_threads(shared):
    result = run_script(f"""
        from concurrent.futures import ThreadPoolExecutor

        common = new_context(threads=True)

        def work(number):
            context = common if {shared} else new_context(threads=True)
            results = []
            for _ in range(10):
                seen = []

                def check(op, pass_):
                    seen.append(mp.op_counts(op)[ADD])
                    if number % 4 == 0 and symbol(op) == "f0":
                        pass_.signal_pass_failure(f"thread {{number}}")

                pm = mp.PassManager(context=context).add(f"{{FUNC}}(cse)")
                pm.add(check, op_name=FUNC, parallel=number % 2 == 0)
                try:
                    pm.run(modules[number].pop() if {shared} else program(10, context))
                    results.append(seen == [1] * 10 and number % 4 != 0)
                except mp.PassFailure as failure:
                    messages = [d.message for d in failure.diagnostics]
                    results.append(messages == [f"thread {{number}}"])
            return all(results)

        modules = [[program(10, common) for _ in range(10)] for _ in range(8)]
        with ThreadPoolExecutor(8) as pool:
            print(all(pool.map(work, range(8))))
    """)
    assert result.stdout == "True\n"


@pytest.mark.parametrize(
    "passes",
    [
        "pm.add('canonicalize,' * 30)",
        "pm.add(lambda op: time.sleep(0.001), op_name=FUNC)",
        "pm.add(lambda op: time.sleep(0.001), op_name=FUNC, parallel=True)",
    ],
)
@needs_c_api
def test_exit_while_daemon_threads_run(passes):
    result = run_script(f"""
        import threading, time

        def spin():
            # No `with`: the host itself aborts if a thread is ended inside one.
            context = new_context(threads=True)
            module, pm = program(200, context), mp.PassManager(context=context)
            {passes}
            while True:
                pm.run(module)
                started.release()

        started = threading.Semaphore(0)
        for _ in range(2):
            threading.Thread(target=spin, daemon=True).start()
        started.acquire()
        time.sleep(0.05)
        print("leaving")
    """)
    assert result.stdout == "leaving\n"


def test_exit_with_managers_alive_and_a_run_at_exit():
    result = run_script("""
        import atexit

        context = new_context()
        module = program(3, context)
        pm = mp.PassManager(context=context).add("canonicalize").add(lambda op: print("ran"))
        pm.run(module)
        atexit.register(pm.run, module)
    """)
    assert result.stdout == "ran\nran\n"
    assert "mlir_passes" not in result.stderr


@pytest.mark.skipif(
    HOST != "torch_mlir" or not importlib.util.find_spec("mlir"),
    reason="needs torch_mlir and mlir in one environment",
)
def test_two_hosts_at_once():
    result = run_script("""
        import pytest
        from mlir import ir as other

        with new_context(), other.Context():
            modules = [program(), other.Module.parse(source())]
            pm = mp.PassManager().add(passes.CSE).add(lambda op, p: p.signal_pass_failure("no"))
            for module, bindings in zip(modules, (ir, other)):
                with pytest.raises(bindings.MLIRError) as caught:
                    pm.run(module)
                assert isinstance(caught.value.diagnostics[0].location, bindings.Location)
                print(len(mp.find(module, ADD)))
            passes.pipeline(modules[0], [passes.CONVERT_TORCH_TO_LINALG])
            with pytest.raises(mp.PipelineError, match="unknown pass"):
                passes.pipeline(modules[1], [passes.CONVERT_TORCH_TO_LINALG])
        with other.Context(), pytest.raises(mp.PipelineError, match="another context"):
            mp.PassManager().run(modules[0])
    """)
    assert result.stdout == "3\n3\n"


def test_no_context_outlives_its_users():
    result = run_script("""
        import gc

        before = ir.Context._get_live_count()  # A vendor may keep one of its own.
        with new_context():
            pm = mp.PassManager.parse(f"builtin.module({FUNC}(cse),canonicalize{{top-down=false}})")
            pm.add(lambda op: None).run(program())
            mp.trace(program(), "cse")
        del pm
        gc.collect()
        print(ir.Context._get_live_count() - before)
    """)
    assert result.stdout == "0\n"
