"""The browsers, which all tests of the report share."""

import pytest


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request, downloads):
    from browsers import start  # It skips the test if selenium is missing.

    with start(request.param, downloads) as driver:
        yield driver
