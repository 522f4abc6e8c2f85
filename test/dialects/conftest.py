import pytest

from defined import sample


@pytest.fixture
def t(context):
    """The sample dialect's module, with a current context."""
    return sample()
