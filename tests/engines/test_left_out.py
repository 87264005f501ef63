"""What an engine cannot do is translated or named, and a hidden engine does not exist."""

from contextlib import closing

import pytest

from striver.engines.federation import Federation
from striver.text.syntax import parse
from striver.web.app import create_app
from tests.engines.engines import AMPLE, ask, engine, selection
from tests.engines.mock import FOUND, reply
from tests.support import make_site


@pytest.mark.parametrize("kind", ["json", "mediawiki", "searxng"])
def test_an_engine_without_fields_is_left_out_even_while_it_is_down(refusing_url, kind):
    reasons = {
        ("vpn", selection("year:2015")): "it cannot filter by year",
        ("vpn", selection(sort="-date")): "it cannot sort by date",
        ("", selection("collection:Remote")): "it needs words to search for",
        ("vpn heading:setup", selection()): "it cannot apply heading:",
        ("vpn url:setup", selection()): "it cannot apply url:",
        ("title:vpn OR title:mail", selection()): "it cannot apply title:",
    }
    with closing(Federation({"remote": engine(kind, refusing_url)}, AMPLE)) as federation:
        for _ in range(4):
            federation.ask(parse("vpn"))()
        for (text, asked), reason in reasons.items():
            (answer,) = federation.ask(parse(text), asked)()
            assert (answer.left_out, answer.problem) == (reason, None)


def test_an_engine_is_a_collection_and_says_what_it_cannot_count(mock, tmp_path):
    one, other = mock(reply(FOUND | {"total": 7})), mock(reply())
    tables = f"""deadline = 20
        engines.one = {{kind = "json", url = "{one.url}"}}
        engines.other = {{kind = "json", url = "{other.url}"}}"""
    with make_site(tmp_path, tables, []) as site:
        for chosen in ("collection:one", "-collection:other"):
            found = site.search(f"vpn {chosen}", facets=["collection", "date"])
            assert found.facets == {"collection": {"one": 7}, "date": {}}
            assert found.notes == ("The counts by date leave out one.",)
        assert ([it.params for it in one.requests], other.requests) == ([{"q": "vpn"}] * 2, [])
        assert "leave out" not in create_app(site).test_client().get("/search?q=vpn").text
        found = site.search("vpn", filters="date:2015")
        assert (list(found.left_out), found.failed_backends) == (["one", "other"], [])


def test_an_engine_exists_only_for_those_on_its_access_list(mock, tmp_path):
    server = mock(reply(b"", 400))
    table = f"""deadline = 20
        [engines.payroll]
        kind = "solr"
        url = "{server.url}/solr/pay"
        access = ["hr"]
        typed_fields = {{ salary = "salary_i" }}"""
    searches = [("vpn", {"facets": "collection"}), ("vpn salary:5", {}), ("vpn", {"sort": "date"})]
    with make_site(tmp_path / "a", table) as site, make_site(tmp_path / "b") as without:
        for text, asked in searches:
            seen, expected = (it.search(text, groups=["HR"], **asked) for it in (site, without))
            assert seen.to_json() == expected.to_json()
        assert site.searcher.engines.document("payroll:1") is None
        assert server.requests == []
        assert site.search("vpn salary:5", groups=["hr"]).failed_backends == ["payroll"]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ('vpn Title:"set up" NOT category:old', 'vpn intitle:"set up" -incategory:old'),
        ("+title:vpn AND text:client", "+intitle:vpn client"),
        ("vpn NOT url:old client", "vpn client"),
    ],
)
def test_a_wiki_with_cirrus_search_gets_its_own_operators(mock, typed, sent):
    server = mock(reply({"query": {"search": [], "extensions": [{"name": "CirrusSearch"}]}}))
    assert ask(engine("mediawiki", server.url), typed).left_out is None
    assert server.requests[-1].params["srsearch"] == sent


def test_a_json_api_gets_the_operators_that_its_settings_name(mock):
    server = mock(reply())
    options = engine("json", server.url, operators={"title": "ti="})
    ask(options, "text:vpn AND title:setup")
    assert [it.params for it in server.requests] == [{"q": "vpn AND ti=setup"}]
    assert ask(options, "vpn category:news").left_out == "it cannot apply category:"


def test_searxngs_results_are_held_to_the_site_that_was_named(mock):
    urls = ["https://docs.example.org/a/1", "https://example.org/b", "https://myexample.org/a"]
    server = mock(reply({"results": [{"url": url, "title": "VPN"} for url in urls]}))
    for site, kept in (("example.org", urls[:2]), ("example.org/a", urls[:1])):
        hits = ask(engine("searxng", server.url), f"vpn url:{site}").hits
        assert [hit.document.url for hit in hits] == kept
        assert server.requests[-1].params["q"] == f"vpn site:{site}"


def test_an_earlier_striver_which_would_ignore_a_filter_is_left_out(mock):
    server = mock(lambda it: (reply(b"", 404) if "/fields" in it.path else reply())(it))
    options = engine("striver", server.url)
    assert ask(options, selection=selection("date:2015")).left_out == "it cannot filter by date"
    answer = ask(options, selection=selection(facets=("date",)))
    assert (len(answer.hits), answer.note) == (1, "The counts by date leave out remote.")
