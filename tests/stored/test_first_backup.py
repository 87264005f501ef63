"""The contents of 0.1.0.zip, read from the inside: texts, weights and logged features."""

import json
from pathlib import Path

from striver import Site

BACKUP = Path(__file__).with_name("0.1.0.zip")


def contents(site):
    """What every later version must read from the site."""
    with site.store.read() as state:
        history = [[each.model, each.action] for each in state.models.history()]
        experiments = [each.sides for each in state.experiments.all()]
        corrections = {key: list(names) for key, names in state.curation.corrections().items()}
    log = [
        [each.query, each.listing.ids[:3], [click.rank for click in each.clicks], int(measures)]
        for origin in ("real", "simulated")
        for _, each in site.store.log.stream(origin, snapshots=True)
        for measures in [each.snapshot.measures.sum()]
    ]
    return {
        "documents": {key: each.text for key, each in site.index.reader().documents()},
        "history": history,
        "experiments": experiments,
        "corrections": corrections,
        "categories": list(site.categories.categoriser().categories),
        "weights": dict(site.rankers.model("v1").weights),
        "learned": sorted(each.id for each in site.search("vpn", "v1", size=2)),
        "pinned": site.search("printer")[0].id,
        "pseudonym": site.secrets.pseudonym("ann"),
        "log": log,
    }


def test_it_opens_whole_and_goes_on(striver, tmp_path):
    striver("restore", BACKUP)
    with Site.open(tmp_path / "site") as site:
        assert contents(site) == json.loads(BACKUP.with_suffix(".json").read_text())
    assert "simulated" in striver("report", "--origin", "simulated").stdout
    assert json.loads(striver("train", "--origin", "simulated", "--json").stdout)["clicks"] > 100
