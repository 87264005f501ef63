"""Compiling, and the loops that kernels share, against NumPy."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import striver
from striver.core.top import best

PROGRAM = """
from striver.core.kernels import Int64s, formula, kernel
import numpy as np
from constants import FACTOR

@formula
def scaled(value: int) -> int:
    return value * FACTOR

@kernel
def total(values: Int64s) -> int:
    return scaled(values[0] + values[1])

print(total(np.array([1, 2])))
"""


@pytest.fixture
def start(tmp_path):
    """Starts a program with a kernel of its own, which has a constant from another file."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "constants.py").write_text("FACTOR = 2")
    (tmp_path / "file").touch()

    def run(cache="cache"):
        places = {"STRIVER_CACHE": tmp_path / cache, "XDG_CACHE_HOME": tmp_path / "file"}
        command, pipe = [sys.executable, "-B", tmp_path / "program.py"], subprocess.PIPE
        return subprocess.Popen(
            command, env=os.environ | places, stdout=pipe, stderr=pipe, text=True
        )

    return run


def test_a_kernel_is_compiled_once_and_again_when_what_it_rests_on_changes(start, tmp_path):
    together = [each.communicate() for each in (start(), start())]
    assert [printed for printed, _ in together] == ["6\n", "6\n"]
    assert any("Compiling" in notice for _, notice in together)
    assert start().communicate() == ("6\n", "")
    (tmp_path / "constants.py").write_text("FACTOR = 30")
    assert start().communicate()[0] == "90\n"
    for file in tmp_path.glob("cache/kernels/*/*.nbc"):
        file.write_bytes(file.read_bytes()[:500])
    assert start().communicate()[0] == "90\n"


def test_without_a_folder_to_write_it_still_runs_and_names_the_fix(start):
    printed, notice = start("file").communicate()
    assert printed == "6\n"
    assert "STRIVER_CACHE" in notice


def test_a_command_that_does_not_search_does_not_load_the_compiler(handbook_site):
    code = "import sys; from striver.cli import main; main(standalone_mode=False)"
    code += "; sys.exit('numba' in sys.modules)"
    for command, loads in ((["status"], 0), (["report"], 0), (["search", "vpn"], 1)):
        words = [sys.executable, "-c", code, "--site", handbook_site.folder, *command]
        finished = subprocess.run(words, capture_output=True, text=True, check=False)
        assert (finished.returncode, finished.stderr) == (loads, "")


def test_no_kernel_is_left_for_a_request_to_load():
    code = "import sys, striver.web.app as it; it.load_serving_kernels(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    root = Path(striver.__file__).parent
    files = (each for each in root.rglob("*.py") if "\n@kernel\n" in each.read_text())
    modules = {".".join(each.relative_to(root.parent).with_suffix("").parts) for each in files}
    modules = {name for name in modules if not name.startswith("striver.mining.recommend.")}
    assert modules - set(loaded) == {"striver.clicks.pair_counts", "striver.ltr.plain_rows"}


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 700, 20_000])
def test_the_best_are_those_of_a_stable_sort(size, dtype):
    draw = np.random.default_rng(size)
    periodic = np.arange(size) % 200 == 0  # All of the highest fall into one lane.
    shapes = draw.normal(size=size) * 50, draw.integers(0, 3, size), np.arange(size)
    for values in (*shapes, periodic * np.arange(size), np.zeros(size)):
        values = values.astype(dtype)
        for count, floor in ((0, 0.0), (1, -np.inf), (100, -np.inf), (100, 0.0), (900, 1.0)):
            order = np.argsort(-values, kind="stable")
            expected = order[values[order] > floor][:count]
            assert best(values, count, floor).tolist() == expected.tolist()
