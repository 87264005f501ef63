import time
import uuid

import pytest

from striver.core.networks import PERIOD, network_label
from striver.core.tokens import make_token, named_user
from striver.reporting.report import build_report
from striver.serving.request import SearchRequest
from striver.store.networks import unlink_networks
from striver.store.popular import shared_queries
from striver.web.app import create_app
from tests.support import make_site


def search(site, address, query="vpn", client=None, **headers):
    """The impression of a search under a new name."""
    answer = (client or create_app(site).test_client()).get(
        "/api/search",
        query_string={"q": query, "visitor": uuid.uuid4().hex},
        headers={name.replace("_", "-"): value for name, value in headers.items()},
        environ_base={"REMOTE_ADDR": address},
    )
    return site.store.log.find(answer.json["impression"])


def completions(site):
    return [each.text for each in shared_queries(site.store.database, 5, 1000, 10)]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("203.0.113.7", "203.0.113.200", True),
        ("203.0.113.7", "203.0.114.7", False),
        ("203.0.113.7", "::ffff:203.0.113.9", True),
        ("203.0.113.7:1234", "203.0.113.8:99", True),
        ("2001:db8:1:1::1", "[2001:db8:1:ffff::2]:443", True),
        ("2001:db8:1::1", "2001:db8:2::1", False),
        ("nonsense", "", True),
    ],
)
def test_a_network_is_a_prefix(site, one, other, same):
    assert (search(site, one).network == search(site, other).network) == same


@pytest.mark.parametrize(("proxies", "networks"), [(0, 1), (1, 2)])
def test_only_the_sites_own_proxy_is_believed(tmp_path, proxies, networks):
    forwarded = [f"10.{forged}.0.1, 198.51.{real}.1" for forged in (1, 2) for real in (1, 2)]
    with make_site(tmp_path, f"proxies = {proxies}") as site:
        labels = {search(site, "127.0.0.1", X_Forwarded_For=each).network for each in forwarded}
    assert len(labels) == networks


def test_a_relay_key_and_a_trusted_network_vouch_for_each_name(tmp_path):
    with make_site(tmp_path, 'trusted_networks = ["10.0.0.0/8"]') as site:
        for role, networks in [("relay", 3), ("search", 1)]:
            key = f"Bearer {site.store.api_keys.create(role, [role], 0)}"
            labels = {search(site, "203.0.113.7", Authorization=key).network for _ in range(3)}
            assert len(labels) == networks
        assert len({search(site, "10.1.1.1").network for _ in range(3)}) == 3


def test_a_signed_in_user_is_one_visitor_anywhere_and_can_be_forgotten(site, striver):
    token = make_token(site.secrets.token, named_user("ann", []), time.time() + 60)
    found = [
        search(site, f"203.0.{n}.1", f"vpn {n}", Authorization=f"Bearer {token}") for n in "12"
    ]
    assert len({(each.visitor, each.network) for each in found}) == 1
    assert found[0].visitor != site.secrets.pseudonym("ann")
    assert "Deleted 2 searches" in striver("log", "forget", "ann").stdout


def test_one_network_among_many_plants_no_completion_but_an_office_has_its_own(any_site):
    client = create_app(any_site).test_client()
    for _ in range(8):
        search(any_site, "203.0.113.7", "vpn memo", client)
    assert completions(any_site) == ["vpn memo"]
    for number in range(20):
        search(any_site, f"198.51.{number}.1", "budget", client)
    for period in range(6):
        label = network_label(period * PERIOD, "steady")
        any_site.searcher.serve(SearchRequest("wifi memo", f"name {period}", network=label))
    assert completions(any_site) == ["budget"]


def test_an_ended_periods_hashes_are_replaced_and_still_tell_networks_apart(any_site):
    before = [search(any_site, f"203.0.{n}.1") for n in (1, 1, 2)]

    def labels_after(seconds):
        unlink_networks(any_site.store.database, time.time() + seconds)
        return [any_site.store.log.find(each.id).network for each in before]

    assert labels_after(0) == [each.network for each in before]
    period = before[0].network[:4]
    assert labels_after(PERIOD) == [f"{period}:#1", f"{period}:#1", f"{period}:#3"]


def test_the_report_names_a_missing_proxy_setting_and_then_a_network_that_is_capped(site):
    client = create_app(site).test_client()
    for _ in range(50):
        search(site, "127.0.0.1", client=client)
    assert "set `proxies`. If it is your office" in build_report(site).notices[0]
    for number in range(20):
        search(site, f"198.51.{number}.1", client=client)
    assert build_report(site).notices[0].startswith("One network made 71% of the recent searches")
    assert "`trusted_networks`" in build_report(site).notices[0]
