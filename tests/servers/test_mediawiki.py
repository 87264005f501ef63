import httpx
import pytest

from striver import Site
from tests.engines.engines import ask, check, engine, ids

pytestmark = pytest.mark.servers

PAGES = {
    "Remote access": "Start the tunnel when 1 < 2 & the light is green.",
    "Café (C++/Q&A)": "Espresso is brewed here.",
    "Help:Drafts": "The tunnel is described in a draft.",
}


@pytest.fixture(scope="module")
def wiki(mediawiki):
    for title, text in PAGES.items():
        edit = {"action": "edit", "format": "json", "title": title, "text": text, "token": "+\\"}
        assert httpx.post(mediawiki, data=edit, timeout=60).json()["edit"]["result"] == "Success"
    return mediawiki


def test_a_word_in_the_body_finds_the_page_as_plain_text(wiki):
    answer = ask(engine("mediawiki", wiki), "tunnel")
    (hit,) = answer.hits
    assert (answer.problem, answer.total, hit.score) == (None, 1, None)
    assert (hit.document.title, hit.document.text) == ("Remote access", PAGES["Remote access"])


def test_the_link_is_the_one_that_the_wiki_itself_gives(wiki):
    document = ask(engine("mediawiki", wiki), "espresso").hits[0].document
    info = {"action": "query", "format": "json", "prop": "info", "inprop": "url"}
    pages = httpx.get(wiki, params=info | {"pageids": document.id}).json()["query"]["pages"]
    assert document.url == pages[document.id]["canonicalurl"]


def test_more_namespaces_can_be_searched(wiki):
    assert len(ids(engine("mediawiki", wiki, namespaces=[0, 12]), "tunnel")) == 2


@pytest.mark.parametrize("text", ["NOT OR foobar", "(NOT a)", '22" BX', "http:", "*", "ab " * 4000])
def test_odd_text_is_no_failure(wiki, text):
    assert ask(engine("mediawiki", wiki), text).problem is None


def test_a_private_wiki_is_diagnosed_rather_than_giving_no_results(wiki):
    options = engine("mediawiki", wiki, headers={"X-Private": "yes"})
    assert ask(options, "tunnel").problem == "the wiki refused"
    assert "private" in check(options).message


@pytest.mark.parametrize("text", ["Help:tunnel", "all:tunnel"])
def test_a_typed_prefix_reaches_no_other_namespace(wiki, text):
    answer = ask(engine("mediawiki", wiki), text)
    assert answer.problem is None
    assert "Help:Drafts" not in [hit.document.title for hit in answer.hits]
    assert (answer.total or 0) <= len(answer.hits)
    wider = ask(engine("mediawiki", wiki, params={"srnamespace": "*"}), text)
    assert "Help:Drafts" in [hit.document.title for hit in wider.hits]


def test_and_is_no_word_and_an_excluded_word_is_never_shown(wiki, tmp_path):
    settings = f'deadline = 20\nengines.wiki = {{kind = "mediawiki", url = "{wiki}"}}'
    with Site.create(tmp_path, settings) as site:
        assert [result.title for result in site.search("tunnel AND green")] == ["Remote access"]
        # A wiki on SQLite takes `-green` for `green`.
        assert not site.search("tunnel NOT green")


def test_a_wiki_without_cirrus_search_is_left_out_of_a_search_of_titles(wiki):
    assert ask(engine("mediawiki", wiki), "title:remote").left_out == "it cannot apply title:"
    assert len(ids(engine("mediawiki", wiki), "text:tunnel")) == 1
