import json
from pathlib import Path

import pytest

from striver import Site
from tests.stored.make import contents


@pytest.mark.parametrize(
    "backup", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def test_a_site_from_each_release_opens_whole_and_goes_on(backup, striver, tmp_path):
    striver("restore", backup)
    with Site.open(tmp_path / "site") as site:
        assert contents(site) == json.loads(backup.with_suffix(".json").read_text())
    assert "simulated" in striver("report", "--origin", "simulated").stdout
    assert json.loads(striver("train", "--origin", "simulated", "--json").stdout)["clicks"] > 100
