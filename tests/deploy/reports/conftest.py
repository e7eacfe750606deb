import os

import pytest
from browser import CHROMIUM, Browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if CHROMIUM is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on the PATH")
    assert CHROMIUM, "CI must have Chromium"
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()
