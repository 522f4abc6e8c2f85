"""The handles that the library gives out work, or raise. The cases run in one other process."""

import json

import pytest

from handle_cases import CASES
from support import run_script


@pytest.fixture(scope="module")
def outcomes():
    result = run_script("import handle_cases; handle_cases.main()", check=False)
    return result, dict(map(json.loads, result.stdout.splitlines()))


def test_the_process_with_the_handles_exits_cleanly(outcomes):
    assert (outcomes[0].returncode, outcomes[0].stderr) == (0, "")


@pytest.mark.parametrize("name", CASES)
def test_a_handle_works_or_raises(outcomes, name):
    assert outcomes[1][name] == ""
