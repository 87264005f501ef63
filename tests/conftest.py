"""Fixtures that tests of every part share."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from striver.cli import main
from tests.postgres import Postgres, find_pg_ctl
from tests.support import make_site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """So that no test meets the notice, or the wait."""
    assert CliRunner().invoke(main, ["compile"], catch_exceptions=False).exit_code == 0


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


@pytest.fixture
def handbook_site(tmp_path):
    """A site with the handbook indexed, in the folder that the `striver` fixture works on."""
    with make_site(tmp_path / "site") as site:
        yield site


@pytest.fixture(scope="session")
def needs():
    """Skips a test whose program is not installed. In CI, that is a failure."""

    def require(program, found):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
        return found

    return require


@pytest.fixture(scope="session")
def postgres(needs):
    needs("PostgreSQL", find_pg_ctl())
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def any_site(request, tmp_path):
    """The handbook site, once on each kind of database."""
    text = ""
    if request.param == "postgres":
        text = f'database = "{request.getfixturevalue("postgres").new_database()}"\n'
    with make_site(tmp_path / "site", text) as site:
        yield site


@pytest.fixture
def write(tmp_path):
    """Writes a file below `tmp_path` and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def pytest_make_parametrize_id(val, argname):
    """Gzip and zip write the time into their bytes, and workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None
