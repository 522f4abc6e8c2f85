import signal

import hypothesis
import pytest

import mlir_passes as mp
import support

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header():
    return f"MLIR host: {support.HOST}"


@pytest.fixture
def context():
    """A new context, made current along with the unknown location."""
    with support.new_context() as context, support.ir.Location.unknown():
        yield context


@pytest.fixture
def module(context):
    """Three functions, on which `cse` and `canonicalize` both have work to do."""
    return support.program()


@pytest.fixture(autouse=True)
def _restore_registry():
    """Forgets the passes and pipelines that a test registers."""
    with mp.temporary_registrations():
        yield
