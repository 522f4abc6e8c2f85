"""The other process: what it takes from its caller, and what it leaves behind."""

import os
import sys
import traceback

import pytest

import mlir_passes as mp
from mlir_passes.host.worker.client import Worker
from mlir_passes.host.worker.jobs import Death, run_forked
from support import FAILING, HOST, run_script


def ask(function):
    with Worker(HOST, lambda: lambda argument, emit: function()) as worker:
        return worker.run(None, print)


def test_a_worker_has_the_callers_surroundings_of_the_moment(tmp_path, monkeypatch, capfd):
    assert ask(lambda: os.environ.get("COLOUR")) is None
    monkeypatch.setenv("COLOUR", "red")
    monkeypatch.chdir(tmp_path)
    assert ask(lambda: (os.environ["COLOUR"], os.getcwd())) == ("red", os.getcwd())
    ask(lambda: print("from there"))
    assert capfd.readouterr().out == "from there\n"


def test_a_users_module_is_read_anew_by_each_worker(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def load():
        import edited

        return lambda argument, emit: edited.VALUE

    for value in ("first", "the second"):
        (tmp_path / "edited.py").write_text(f"VALUE = {value!r}")
        with Worker(HOST, load) as worker:
            assert worker.run(None, print) == value


def test_a_job_returns_raises_emits_dies_or_times_out():
    emitted = []
    assert run_forked(lambda emit: emit(1) or 2, emitted.append) == 2
    assert emitted == [1]
    with pytest.raises(ZeroDivisionError):
        run_forked(lambda emit: 1 / 0)
    assert run_forked(lambda emit: os._exit(3)) == Death(3)
    assert run_forked(lambda emit: os.read(os.pipe()[0], 1), timeout=0.05) == Death(None)


def test_a_setup_from_the_script_is_sent_as_passes_are():
    result = run_script("""
        def allow(context):
            context.allow_unregistered_dialects = True

        with new_context():
            print(mp.find_miscompile(program(1), "cse", setup=allow))
            print(mp.bisect(program(1), "cse", lambda op: True, isolate=True, setup=allow))
    """)
    assert result.stdout.split() == ["None", "None"]


def test_a_traceback_can_show_our_frames_locals(module):
    def fail(op):
        raise KeyError("mine")

    for pipeline in (FAILING, [fail], [mp.until_fixpoint([fail])]):
        with pytest.raises((mp.PassFailure, KeyError)) as caught:
            mp.passes.pipeline(module, pipeline)
        shown = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
        assert "repr() failed" not in "".join(shown.format())


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14 on")
def test_an_annotation_may_name_what_only_a_type_checker_imports():
    result = run_script("""
        @mp.python_pass("lazy")
        def lazy(op: Unseen, pass_: Unseen, *, count: int = 1) -> Unseen:
            print("pass", count)

        @mp.pattern(ADD)
        def quiet(op: Unseen) -> Unseen:
            return None

        class Hooks:
            def __call__(self, op: Unseen): ...

        with new_context():
            passes.pipeline(program(), ["lazy{count=2}", mp.pattern_pass([quiet]), Hooks()])
            assert mp.bisect(program(), [mp.pattern_pass([quiet]), Hooks()], isolate=True) is None
    """)
    assert result.stdout == "pass 2\n"
