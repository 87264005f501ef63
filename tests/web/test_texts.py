"""`/api/document`: a document's text, whole or in parts."""

import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.core.documents import Document, Passage, TypedField
from striver.serving.texts import ShownDocument
from striver.web.app import create_app
from tests.engines.mock import MockEngine, reply
from tests.engines.test_whoosh import write
from tests.support import add_documents, make_site

URL = "https://docs.example.org/köln.html"
SECTIONS = ["Guide\nWelcome 🙂.\n", "Set-up\nFirst this.\n", "Linux\nUse apt.\n", "Faults\nNone."]
GUIDE = Document(
    "guide",
    "Guide",
    "".join(SECTIONS),
    URL,
    categories=("howto",),
    date="2026-05-01",
    fields=(TypedField("author", "keyword", ("Ann <Lee>",)), TypedField("cost", "number", (5,))),
    passages=(
        Passage(0, 17, heading="Guide"),
        Passage(17, 36, "set up", None, ("Guide",), "Set-up"),
        Passage(36, 51, None, None, ("Guide", "Set-up"), "Linux"),
        Passage(51, 63, "faults", None, ("Guide",), "Faults"),
    ),
)
KEY = "//docs.example.org/k%C3%B6ln.html"


@pytest.fixture
def site(tmp_path):
    documents = [GUIDE, Document("a&b #1", "Memo", "A zebra.")]
    with make_site(tmp_path / "site", "[fields.cost]\nshown = false\n", documents) as site:
        yield site


@pytest.fixture
def read(client):
    def get(status=200, **parameters):
        response = client.get("/api/document", query_string=parameters)
        assert response.status_code == status, response.text
        return response.json

    return get


def test_a_document_comes_with_its_passages_and_shown_fields(read):
    body = read(id="guide")
    passages = body.pop("passages")
    assert body == {
        "id": "guide",
        "key": KEY,
        "title": "Guide",
        "url": URL,
        "categories": ["howto"],
        "date": "2026-05-01",
        "fields": {"author": "Ann <Lee>"},
        "extracted": [],
        "length": 63,
        "text": GUIDE.text,
        "offset": 0,
        "next_offset": None,
    }
    assert [body["text"][it["start"] : it["end"]] for it in passages] == SECTIONS
    assert [(it["number"], it["heading"], it["breadcrumb"], it["link"]) for it in passages] == [
        (0, "Guide", [], URL),
        (1, "Set-up", ["Set-up"], f"{URL}#set%20up"),
        (2, "Linux", ["Set-up", "Linux"], f"{URL}#set%20up"),
        (3, "Faults", ["Faults"], f"{URL}#faults"),
    ]


@pytest.mark.parametrize("key", [KEY, "//docs.example.org/köln.html", URL, f"{URL}#faults"])
def test_any_spelling_of_the_key_or_the_url_finds_it(read, key):
    assert read(key=key) == read(id="guide")


def test_a_result_leads_to_its_text_and_its_passage(client):
    for query, text in (("apt", SECTIONS[2]), ("zebra", "A zebra.")):
        (result,) = client.get(f"/api/search?q={query}").json["results"]
        assert client.get(f"{result['text_url']}&passage={result['passage']}").json["text"] == text


def test_a_passage_can_bring_those_under_its_heading(read):
    assert read(id="guide", passage=1)["text"] == SECTIONS[1]
    assert read(id="guide", passage=1, subsections="true")["text"] == "".join(SECTIONS[1:3])
    first = read(id="guide", passage=1, limit=10)
    assert (first["text"], first["offset"], first["next_offset"]) == ("Set-up\n", 17, 24)
    rest = read(id="guide", passage=1, offset=24)
    assert (rest["text"], rest["next_offset"]) == ("First this.\n", None)


@given(st.lists(st.text("a🙂 \n", max_size=12), min_size=1, max_size=6), st.integers(1, 20))
def test_the_parts_add_up_to_the_text_and_name_every_passage(pieces, limit):
    edges = [len("".join(pieces[:count])) for count in range(len(pieces) + 1)]
    passages = tuple(Passage(*span) for span in pairwise(edges))
    shown = ShownDocument("k", Document("d", text="".join(pieces), passages=passages), {})
    parts = [shown.part(limit=limit)]
    while parts[-1].next_offset is not None:
        parts.append(shown.part(parts[-1].next_offset, limit))
    assert "".join(part.text for part in parts) == shown.document.text
    assert max(len(part.text) for part in parts) <= limit
    for passage in shown.passages():
        holders = [part for part in parts if passage in part.passages]
        text = "".join(
            it.text[max(passage.start - it.offset, 0) : passage.end - it.offset] for it in holders
        )
        assert holders and text == pieces[passage.number]


@pytest.mark.parametrize(
    ("parameters", "status", "message"),
    [
        ({}, 400, "Give either `key`, or `id`"),
        ({"id": "guide", "key": KEY}, 400, "Give either"),
        ({"key": KEY, "collection": "documents"}, 400, "Give either"),
        ({"id": "guide", "pasage": 1}, 400, "Write `passage`"),
        ({"id": "guide", "passage": 4}, 400, "from 0 to 3"),
        ({"id": "guide", "offset": 64}, 400, "from 0 to 63"),
        ({"id": "guide", "passage": 1, "offset": 0}, 400, "from 17 to 36"),
        ({"id": "guide", "limit": 0}, 400, "from 1 to 1,000,000"),
        ({"id": "gone"}, 404, "No indexed document"),
        ({"id": "guide", "collection": "other"}, 404, "No indexed document"),
        ({"key": "documents:gone"}, 404, "not in the index"),
    ],
)
def test_a_mistake_is_named(read, parameters, status, message):
    assert message in read(status, **parameters)["error"]


def test_an_id_in_two_collections_needs_one_named(site, read):
    add_documents(site, [Document("guide", "Other", "Other text.")], "wiki")
    assert "in documents, wiki" in read(400, id="guide")["error"]
    assert read(id="guide", collection="wiki")["text"] == "Other text."


def test_a_blocked_document_has_no_text(site, read):
    site.overrides.set("", KEY, None)
    read(404, id="guide")
    read(404, key=URL)


def test_the_page_shows_the_fields_that_are_shown(visit):
    fields = visit("/document", key=KEY).css(".fields div")
    assert [[it.text() for it in each.iter()] for each in fields] == [["Author", "Ann <Lee>"]]


@pytest.mark.parametrize("link", ["", 'link = "https://notes.example.org/{id}"'])
def test_an_engines_text_needs_the_address_that_a_search_gave(tmp_path, link):
    long = "Some filler here. " * 500 + "Zebra toner."
    notes = [{"id": "a:1", "title": "Printers", "text": long}, {"id": "b", "text": "Unasked."}]
    write(tmp_path / "notes", notes)
    settings = f'[engines.notes]\nkind = "whoosh"\npath = "{tmp_path / "notes"}"\n{link}'
    with make_site(tmp_path / "other", settings, []) as site:
        client = create_app(site).test_client()
        (result,) = client.get("/api/search?q=zebra").json["results"]
        url = result["text_url"]
        assert client.get(url).json["text"] == long
        assert client.get(url.partition("&")[0]).status_code == 404
        assert client.get(url.replace("a:1", "b").replace("a%253A1", "b")).status_code == 404
        site.overrides.set("", result["key"], None)
        assert client.get(url).status_code == 404
        site.overrides.lift("", result["key"])
    shutil.rmtree(tmp_path / "notes")
    with site.open(tmp_path / "other") as site:
        failed = create_app(site).test_client().get(url)
        assert failed.status_code == 503
        assert "notes, which has this document, gave no answer" in failed.json["error"]


def test_a_result_of_an_engine_that_gives_no_documents_has_no_text_url(tmp_path):
    with MockEngine(reply({"results": [{"url": "https://a.example/", "title": "VPN"}]})) as server:
        settings = f'[engines.web]\nkind = "searxng"\nurl = "{server.url}"'
        with make_site(tmp_path / "other", settings, []) as site:
            (result,) = create_app(site).test_client().get("/api/search?q=vpn").json["results"]
    assert result["text_url"] is None
