"""The installed programs that the browser tests need."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it a test skips, except in CI."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("EVALREPORT_REQUIRE_BROWSER") else pytest.skip
    stop(f"There is no {name} on PATH")
