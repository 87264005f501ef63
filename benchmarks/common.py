"""Data locations and timing shared by the benchmarks."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

SCRATCH = Path(os.environ.get("STRIVER_SCRATCH", Path(tempfile.gettempdir()) / "striver-bench"))


def public_data(part: str) -> Path:
    """A file or folder of the public data sets."""
    root = Path(os.environ.get("STRIVER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (root / part).exists():
        raise SystemExit(f"Skipped: {part} is absent. Set STRIVER_DATA to the folder that has it.")
    return root / part


def debian_package(name: str) -> Path:
    """The unpacked files of a Debian package, downloaded on first use."""
    folder = SCRATCH / "debian" / name
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as download:
            subprocess.run(["apt-get", "download", name], cwd=download, check=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["dpkg-deb", "-x", *Path(download).glob("*.deb"), folder], check=True)
    return folder


def conda_package(name: str) -> Path:
    """The prefix in which conda-forge's build of a program is installed on first use."""
    folder = SCRATCH / "conda" / name
    if not folder.is_dir():
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(["micromamba", "create", "-yq", "-p", folder, *channel, name], check=True)
    return folder


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def command_seconds(command: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and in processor time of the processes that it starts and waits for."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command()
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def compared(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """Two results of `command_seconds`, in words."""
    return "; ".join(
        f"{how} {own:.2f} s against {other:.2f} s, {other / own:.2f} times as fast"
        for how, own, other in zip(("by the clock", "processor"), ours, theirs, strict=True)
    )


def mean_seconds(job: Callable[[str], object], inputs: Sequence[str]) -> float:
    """The first input only warms up."""
    job(inputs[0])
    return best_seconds(lambda: [job(each) for each in inputs[1:]], 1) / (len(inputs) - 1)


def workers(pid: int) -> list[str]:
    """The ids of a server's worker processes."""
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def cpu_seconds(pid: str) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
