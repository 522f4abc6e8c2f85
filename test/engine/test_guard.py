"""The guard. The passes are in `guard_cases.py`, and all run in one process, which must live."""

import json

import pytest

from guard_cases import CORRECT, MISTAKES
from support import run_script


@pytest.fixture(scope="module")
def process():
    return run_script("import guard_cases; guard_cases.main()", check=False)


@pytest.fixture(scope="module")
def outcomes(process):
    return {name: rest for name, *rest in map(json.loads, process.stdout.splitlines())}


def test_the_process_exits_cleanly(process):
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_an_error_that_names_the_pass(outcomes, name):
    error, _ = outcomes[name]
    for fragment in (f"pass {name!r}", *MISTAKES[name][1]):
        assert fragment in error


@pytest.mark.parametrize("name", CORRECT)
def test_it_simply_works(outcomes, name):
    assert outcomes[name] == [None, CORRECT[name][1]]


def test_without_the_guard_a_pass_that_erases_its_operation_gets_only_our_error():
    result = run_script("""
        with new_context(), mp.PassContext(guard=False):
            try:
                passes.pipeline(program(), [mp.Step(lambda op: op.erase(), op_name=FUNC)])
            except RuntimeError as error:
                print(error)
    """)
    assert "erased or moved the operation that it runs on" in result.stdout
    assert result.stderr == ""
