"""OpenSearch and Solr, filled as their own users fill them."""

import random
from contextlib import closing

import httpx
import pytest

from striver.core.documents import Document, EngineCopy
from striver.engines.federation import Federation
from striver.text.syntax import parse
from tests.engines.engines import AMPLE, ask, check, engine, ids

pytestmark = pytest.mark.servers

DOCUMENTS = [
    {
        "id": "vpn",
        "title": "VPN setup",
        "text": "Install the client. A List<String> & more names the VPN servers.",
        "url": "https://example.org/vpn",
        "secret": "swordfish",
    },
    {"id": "mail", "title": "Mail", "text": "Mail needs no VPN.", "url": "/mail"},
    {"id": "printers", "title": "Printers", "text": "Paper is on floor two. And toner."},
]


@pytest.fixture(params=["opensearch", "solr"])
def filled(request):
    """Fills an engine, and gives its options."""
    url = request.getfixturevalue(request.param)

    def fill(documents=DOCUMENTS, **settings):
        for document in documents:
            if request.param == "solr":
                sent = httpx.post(f"{url}/update?commit=true", json=[document], timeout=60)
            else:
                source = {name: value for name, value in document.items() if name != "id"}
                target = f"{url}/_doc/{document['id']}?refresh=true"
                sent = httpx.put(target, json=source, timeout=60)
            sent.raise_for_status()
        return engine(request.param, url, **settings)

    return fill


def test_hits_come_best_first_as_plain_text(filled):
    answer = ask(filled(), "vpn")
    assert (answer.problem, answer.total) == (None, 2)
    first, second = answer.hits
    assert first.score > second.score > 0
    assert (first.document.id, first.document.title) == ("vpn", "VPN setup")
    assert first.document.text.endswith("A List<String> & more names the VPN servers.")
    assert [first.document.url, second.document.url] == ["https://example.org/vpn", "/mail"]


def test_a_match_in_the_title_alone_still_has_text(filled):
    (hit,) = ask(filled(), "printers").hits
    assert hit.document.text.startswith("Paper is on floor two.")


def test_typed_text_is_never_syntax(filled):
    options = filled()
    for text in [
        "NOT OR vpn",
        "(NOT vpn)",
        '22" vpn',
        "http: vpn",
        "-vpn",
        "vpn && zebra",
        "vpn\\",
    ]:
        assert "vpn" in ids(options, text), text
    for text in ["*", "*:*", "secret:swordfish", "{!lucene}secret:swordfish", "${qf}", "v?n", "OR"]:
        assert ids(options, text) == [], text
    assert "vpn" in ids(options, "vpn " + " ".join(f"w{n}" for n in range(2500)))
    assert "vpn" in ids(options, "vpn " + "".join(chr(0x4E00 + n) for n in range(3000)))


def test_the_query_language_holds_there_too(filled):
    options = filled()
    expected = {
        "vpn -mail": ["vpn"],
        "vpn NOT mail": ["vpn"],
        'vpn -"the client"': ["mail"],
        '"needs no vpn"': ["mail"],
        '"vpn needs"': [],
        "vpn +client": ["vpn"],
        "mail +zebra": [],
        '"no vpn" OR "floor two"': ["mail", "printers"],
        "vpn AND mail": ["mail"],
        "title:vpn": ["vpn"],
        "vpn -title:vpn": ["mail"],
        "text:toner": ["printers"],
        "print*": ["printers"],
        "print* client": ["printers", "vpn"],
        "vpn -serv*": ["mail"],
        "vpn category:unknown": [],
    }
    assert {text: sorted(ids(options, text)) for text in expected} == expected
    assert sorted(ids(options, "client -mail", plain=True)) == ["mail", "vpn"]


def test_no_mix_of_operators_makes_an_engine_fail(filled):
    options, rng = filled(), random.Random(0)
    pieces = [*' -+"*:(){}[]\\/^~!$a', " ", " ", "vpn", "title:", "url:", " AND ", " NOT ", "語"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(80)]
    with closing(Federation({"remote": options}, AMPLE)) as federation:
        assert [text for text in texts if federation.ask(parse(text))()[0].problem] == []


def test_a_very_long_document_is_found_without_being_fetched(filled):
    long = {"id": "long", "title": "Long", "text": "Some filler here. " * 300_000 + "Zebra."}
    answer = ask(filled([long]), "zebra")
    assert answer.problem is None
    assert 0 < len(answer.hits[0].document.text) <= 2000


def test_a_result_without_an_address_can_be_read_whole(filled):
    memo = {"id": "a:b*", "title": "Memo", "text": "A line.\n" * 1000 + "End."}
    with closing(Federation({"remote": filled([*DOCUMENTS, memo])}, AMPLE)) as federation:
        assert federation.document("remote:a:b*") == Document(**memo)
        for key in ("remote:vpn", "remote:*", "remote:absent", "remote:", "other:printers"):
            assert federation.document(key) is None


def test_a_result_with_an_address_is_read_by_its_id(filled):
    with closing(Federation({"remote": filled()}, AMPLE)) as federation:
        found = federation.document("//example.org/vpn", copy=EngineCopy("remote", "vpn"))
        assert found.text == DOCUMENTS[0]["text"]
        assert federation.document("//example.org/vpn", copy=EngineCopy("remote", "mail")) is None


def test_other_field_names_are_mapped(filled):
    page = {"id": "7", "name": "Leave", "body": "Ask for <b>holidays</b> early."}
    options = filled(
        [page], fields={"title": "name", "text": "body"}, html=True, link="https://hr.example/{id}"
    )
    document = ask(options, "holidays").hits[0].document
    assert (document.title, document.text) == ("Leave", "Ask for holidays early.")
    assert document.url == "https://hr.example/7"
    assert check(options).status == "ok"


def test_a_wrong_field_is_diagnosed_rather_than_giving_no_results(filled):
    options = filled(fields={"title": "heading", "text": "contents"})
    assert ask(options, "vpn").problem is not None
    finding = check(options)
    assert finding.status == "problem"
    assert '`fields.text`: the index has no field "contents"' in finding.message
    assert "text, " in finding.message.partition("its fields are")[2]


def test_a_wrong_index_name_is_diagnosed(filled):
    options = filled()
    finding = check(engine(options.kind, options.url + "-typo"))
    assert finding.status == "problem"
    assert "`url`" in finding.message


def test_a_search_that_opensearch_stops_early_is_partial(opensearch):
    for document in DOCUMENTS:
        httpx.post(f"{opensearch}/_doc?refresh=true", json=document).raise_for_status()
    answer = ask(engine("opensearch", opensearch, params={"terminate_after": 1}), "vpn")
    assert (answer.problem, len(answer.hits)) == ("partial results", 1)


def test_an_empty_core_is_reported(solr):
    finding = check(engine("solr", solr))
    assert finding.status == "warning"
    assert "empty" in finding.message


def test_a_search_that_solr_stops_early_is_partial(solr):
    httpx.post(f"{solr}/update?commit=true", json=DOCUMENTS, timeout=60).raise_for_status()
    answer = ask(engine("solr", solr, params={"maxHitsAllowed": 1, "rows": 1}), "vpn paper")
    assert answer.problem == "partial results"


def test_a_prefix_stands_for_every_word_that_starts_so(filled):
    many = {"id": "many", "title": "Parts", "text": " ".join(f"parta{n}" for n in range(80))}
    options = filled([many, {"id": "last", "title": "Spare", "text": "A partz."}])
    assert sorted(ids(options, "part*")) == ["last", "many"]
    assert ids(options, "spare -part*") == []


def test_a_long_page_of_html_is_read_to_its_end(filled):
    page = {"id": "page", "title": "Page", "text": "<p>A line.</p>" * 5000 + "<p>End.</p>"}
    with closing(Federation({"remote": filled([page], html=True)}, AMPLE)) as federation:
        assert federation.document("remote:page").text.endswith("A line. End.")
