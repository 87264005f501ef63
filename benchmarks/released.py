"""The last release, installed from this repository's history as a baseline."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import SCRATCH
from tests.support import Running, serving

COMMIT = "6c6764a"


@dataclass(frozen=True)
class Installation:
    """A Striver: the folder with its package, and an interpreter that has what it needs."""

    source: Path = Path(__file__).parents[1]
    python: Path = Path(sys.executable)

    def run(self, site: Path, *arguments: object) -> str:
        """Gives what the command printed."""
        words = [self.python, "-m", "striver", "--site", site, *map(str, arguments)]
        return subprocess.check_output(words, stderr=subprocess.PIPE, text=True, **self._options)

    @contextmanager
    def serving(self, site: Path, *arguments: str) -> Iterator[Running]:
        with serving(site, *arguments, python=self.python, **self._options) as server:
            yield server

    @property
    def _options(self) -> dict:
        return {"cwd": self.source, "env": os.environ | {"PYTHONPATH": str(self.source)}}


THIS = Installation()


def released() -> Installation:
    """It is installed in the scratch folder on first use, with dependencies of its own."""
    source, environment = SCRATCH / COMMIT / "source", SCRATCH / COMMIT / "venv"
    python = environment / "bin" / "python"
    if not (environment / "bin" / "striver").exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=THIS.source)
        subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", source], check=True)
    return Installation(source, python)
