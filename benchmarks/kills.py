"""Kills the server under traffic, and looks for every acknowledged click in the log.

Usage: python -m benchmarks.kills [KILLS]
"""

import sys
import tempfile
from pathlib import Path

from tests.support import make_site
from tests.traffic import kill_under_traffic


def main(kills: int = 200) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_site(folder).close()
        traffic = kill_under_traffic(folder, kills)
        wrong = traffic.lost_or_doubled(folder)
    print(f"{kills} kills, {len(traffic.acknowledged)} acknowledged clicks, each sent twice")
    print(f"lost or doubled: {len(wrong)}; answers: {dict(traffic.statuses)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
