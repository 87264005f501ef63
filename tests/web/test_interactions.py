"""What visitors do beside the results is logged apart from searches, and erased with them."""

import time

import pytest

from striver import Site
from striver.core.networks import PERIOD, network_label
from striver.core.times import DAY
from striver.serving.request import SearchRequest
from striver.store.erasing import FROM_VISITORS
from striver.store.interactions import Interaction, InteractionCount
from striver.store.networks import unlink_networks
from striver.web.interaction_links import asker, interaction_link
from tests.store.test_erasing import raw_bytes

KIND = "test opened"


def stored(site, origin="real"):
    return list(site.store.interactions.stream(origin, [KIND]))


def test_a_link_records_once_and_leads_to_its_target(site, app, client):
    with app.test_request_context():
        link = interaction_link(KIND, "k", "https://a.org/?x=1&y#z", query="é &", detail={"n": 1})
    for _ in range(2):
        assert client.get(link).location == "https://a.org/?x=1&y#z"
    (event,) = stored(site)
    assert (event.key, event.query, event.detail) == ("k", "é &", {"n": 1})
    assert event.visitor == site.secrets.pseudonym(client.get_cookie("striver_visitor").value)
    assert site.store.interactions.counts("real", [KIND, "other"]) == {
        KIND: InteractionCount(1, 1),
        "other": InteractionCount(0, 0),
    }
    assert not stored(site, "simulated")
    assert not site.store.log.has("real")


def test_a_link_counts_for_the_visitor_it_was_made_for_and_never_for_a_robot(site, app, client):
    with app.test_request_context():
        link = interaction_link(KIND, "documents:a", None, by=asker("ann"))
    assert client.get(link, headers={"User-Agent": "Googlebot/2.1"}).status_code == 302
    assert client.get(link.replace("documents", "other")).status_code == 400
    assert client.get(link + "&u=https://elsewhere.example").status_code == 400
    assert not stored(site)
    assert client.get(link + "&passage=2").location.endswith("&passage=2#place")
    assert [each.visitor for each in stored(site)] == [site.secrets.pseudonym("ann")]


@pytest.mark.parametrize("way", [("forget", "ann"), ("prune", "--keep-days", 30)])
def test_erasing_reaches_interactions_and_what_is_made_of_them(any_site, striver, tmp_path, way):
    site, now = any_site, time.time()
    site.store.interactions.add(
        Interaction(KIND, now - 31 * DAY, site.secrets.pseudonym("ann"), query="whistleblower"),
        Interaction(KIND, now, "bob", query="payroll"),
    )
    with site.store.change() as state:
        state.curation.set_artefact(FROM_VISITORS + "test", b"whistleblower")
    assert "0 searches and 1 other interactions" in striver("log", *way).output
    assert b"whistleblower" not in raw_bytes(site)
    assert [each.visitor for each in stored(site)] == ["bob"]
    if not site.settings.database:
        striver("backup", tmp_path / "b.zip")
        striver("--site", tmp_path / "new", "restore", tmp_path / "b.zip")
        with Site.open(tmp_path / "new") as restored:
            assert stored(restored) == stored(site)


def test_a_network_keeps_one_label_in_both_tables_when_its_hash_goes(site):
    now = time.time()
    shared, alone = network_label(now, "abc"), network_label(now, "def")
    site.searcher.serve(SearchRequest("vpn", "ann", network=shared))
    site.store.interactions.add(*(Interaction(KIND, now, "ann", it) for it in (alone, shared)))
    unlink_networks(site.store.database, now + PERIOD)
    ((_, search),) = site.store.log.stream("real")
    labels = [each.network for each in stored(site)]
    assert labels[0] != labels[1] == search.network
    assert not {shared, alone} & set(labels)
