"""Fixtures that tests of every part share."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from striver.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which cannot be shipped with the project."""
    folder = Path(os.environ.get("STRIVER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set STRIVER_DATA to the folder of public data sets")
    return folder


@pytest.fixture
def striver(tmp_path):
    """Runs the command on a site in `tmp_path / "site"`; an uncaught exception fails the test."""

    def run(*arguments, succeeds=True):
        words = ["--site", str(tmp_path / "site"), *map(str, arguments)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert (result.exit_code == 0) == succeeds, result.output
        return result

    return run
