"""Each kind's wire format, where a real server cannot be made to show it."""

import asyncio
from contextlib import suppress

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.core.documents import Document, Hit
from striver.core.keys import safe_url
from striver.engines.kinds import KINDS
from striver.engines.question import Question
from striver.engines.replies import EngineError
from striver.text.syntax import parse
from tests.engines.engines import ask, engine
from tests.engines.mock import reply

ROW = {"id": "1", "title": "VPN", "url": "https://example.org/vpn"}
SHARDS = {"total": 2, "successful": 2, "failed": 0}
WHOLE = {
    "opensearch": {"_shards": SHARDS, "hits": {"total": 7, "hits": [{"_source": ROW}]}},
    "solr": {"responseHeader": {"status": 0}, "response": {"numFound": 7, "docs": [ROW]}},
    "mediawiki": {"query": {"search": [{"pageid": 1, "title": "VPN", "snippet": "A <b>VPN</b>"}]}},
    "searxng": {"results": [ROW | {"engines": ["a"]}], "unresponsive_engines": [["b", "timeout"]]},
    "striver": {"results": [ROW], "total": 7, "failed_backends": []},
    "json": {"results": [ROW], "total": 7},
}


@pytest.mark.parametrize(
    ("kind", "sign"),
    [
        ("opensearch", {"timed_out": True}),
        ("opensearch", {"terminated_early": True}),
        ("opensearch", {"_clusters": {"total": 2, "successful": 1, "skipped": 1}}),
        ("opensearch", {"_shards": SHARDS | {"successful": 1, "failed": 1}}),
        ("opensearch", {"_shards": SHARDS | {"successful": 1}}),
        ("solr", {"responseHeader": {"status": 0, "partialResults": True}}),
        ("solr", {"responseHeader": {"status": 0, "segmentTerminatedEarly": True}}),
        ("solr", {"responseHeader": {"status": 0, "partialResults": "omitted"}}),
        ("striver", {"failed_backends": ["wiki"]}),
    ],
)
def test_partial_results_are_kept_and_marked(mock, kind, sign):
    server = mock(reply(WHOLE[kind]))
    url = f"{server.url}/docs"
    whole = ask(engine(kind, url))
    assert (whole.problem, whole.total) == (None, 7)
    server.behaviour = reply(WHOLE[kind] | sign)
    partial = ask(engine(kind, url))
    assert (partial.problem, partial.hits) == ("partial results", whole.hits)
    assert ask(engine(kind, url, accept_partial=True)).problem is None


@pytest.mark.parametrize("kind", [*WHOLE, "elasticsearch"])
@pytest.mark.parametrize(
    "body", [{"error": {"code": "denied"}, "results": []}, {"status": "ok"}, [], b"<html>Log in"]
)
def test_status_200_without_results_is_a_problem(mock, kind, body):
    assert ask(engine(kind, f"{mock(reply(body)).url}/docs")).problem is not None


@pytest.mark.parametrize(
    ("kind", "limit"),
    [("opensearch", "max_analyzer_offset"), ("elasticsearch", "max_analyzed_offset")],
)
def test_each_fork_gets_its_own_name_for_the_highlighting_limit(mock, kind, limit):
    server = mock(reply(WHOLE["opensearch"]))
    ask(engine(kind, f"{server.url}/docs/_search"))
    (request,) = server.requests
    assert request.path == "/docs/_search"
    assert limit in orjson.loads(request.body)["highlight"]


def test_searxng_s_results_are_plain_text_and_may_have_no_address(mock):
    result = {"url": ROW["url"], "title": "A <T>", "content": "B", "score": 2, "category": "it"}
    server = mock(reply({"results": [result, {"url": None, "title": "No link"}]}))
    assert ask(engine("searxng", server.url)).hits == (
        Hit(Document(ROW["url"], "A <T>", "B", ROW["url"]), 2.0),
        Hit(Document("No link", "No link")),
    )


def test_another_striver_logs_nothing_and_its_own_pages_open_there(mock):
    server = mock(reply({"results": [{"id": "7", "snippet": "a < b", "url": "/document?key=7"}]}))
    (hit,) = ask(engine("striver", f"{server.url}/team/")).hits
    assert server.requests[0].path == "/team/api/search"
    assert server.requests[0].params == {"q": "vpn", "size": "100", "log": "false"}
    assert hit.document == Document("7", text="a < b", url=f"{server.url}/document?key=7")


def test_any_json_api_is_read_by_a_mapping(mock):
    book = {
        "isbn": 42,
        "about": {"names": ["Tunnels &amp; <em>VPN</em>s", "Other"], "tags": ["net", "howto"]},
        "dc.description": "<p>One.</p><p>Two.</p>",
        "issued": "2020-05-01",
        "rank": {"value": 0.5},
    }
    server = mock(reply({"data": {"items": [book] * 9, "count": 31}}))
    fields = {"id": "isbn", "title": "about.names", "text": "dc.description", "date": "issued"}
    options = engine(
        "json",
        f"{server.url}/find",
        method="POST",
        query_param="term",
        size_param="limit",
        size=2,
        params={"shelf": "all"},
        results="data.items",
        total="data.count",
        score="rank.value",
        fields=fields | {"categories": "about.tags"},
        link="https://library.example/{id}",
    )
    answer = ask(options, 'a "b"&c')
    assert orjson.loads(server.requests[0].body) == {"term": 'a "b"&c', "limit": 2, "shelf": "all"}
    document = Document(
        "42",
        "Tunnels & VPNs",
        "One. Two.",
        "https://library.example/42",
        categories=("net", "howto"),
        date="2020-05-01",
    )
    assert (answer.hits, answer.total) == ((Hit(document, 0.5),) * 2, 31)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "iso-8859-1"])
def test_a_bare_list_is_read_in_its_stated_encoding(mock, encoding):
    media_type = f"application/json; charset={encoding.removesuffix('-sig')}"
    server = mock(reply('[{"title": "Café"}]'.encode(encoding), Content_Type=media_type))
    assert ask(engine("json", server.url, results="")).hits[0].document.title == "Café"


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:text/html,x", "http://[", "http://a:b"]
)
def test_results_are_untrusted(mock, url):
    row = {"title": "<img src=x onerror=a()>\x1b[2JHi", "text": "x" * 10**6, "url": url, "id": 1}
    (hit,) = ask(engine("json", mock(reply({"results": [row | {"score": 1e300}]})).url)).hits
    assert hit == Hit(Document("1", "[2JHi", "x" * 2000))


def test_dates_are_cut_to_the_day_and_never_guessed(mock):
    dates = ["2026", "2026-03", "2026-03-01T09:00:05Z", "2026-02-31", "01/02/2026", 1772355605]
    server = mock(reply({"results": [ROW | {"date": date} for date in dates]}))
    read = [hit.document.date for hit in ask(engine("json", server.url)).hits]
    assert read == ["2026", "2026-03", "2026-03-01", None, None, None]


def test_no_hits_is_no_problem_where_only_searches_are_allowed(mock):
    nothing, refusal = reply({"hits": {"hits": []}}), reply(b"", 403)
    server = mock(lambda h: (nothing if h.path.endswith("_search") else refusal)(h))
    answer = ask(engine("opensearch", f"{server.url}/docs"))
    assert (answer.problem, answer.total) == (None, 0)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def damaged(value):
    """The value with any of its parts replaced by any JSON."""
    if isinstance(value, dict):
        intact = st.fixed_dictionaries({name: damaged(part) for name, part in value.items()})
    else:
        intact = (
            st.tuples(*map(damaged, value)).map(list) if type(value) is list else st.just(value)
        )
    return st.integers(0, 4).flatmap(lambda draw: intact if draw < 4 else JSON)


@pytest.mark.parametrize("kind", WHOLE)
@given(data=st.data())
def test_an_answer_of_any_shape_gives_clean_hits_or_a_diagnosis(kind, data):
    body = data.draw(damaged(WHOLE[kind]))

    async def answer(*_, **_options):
        return body

    remote = KINDS[kind](engine(kind, "https://engine.example/docs"))
    remote.connection.json = answer
    with suppress(EngineError):
        for hit in asyncio.run(remote.search(Question.of(parse("vpn")))).hits:
            assert hit.document.id
            assert hit.document.url == safe_url(hit.document.url)


def test_a_list_of_errors_beside_no_results_is_a_problem(mock):
    server = mock(reply({"results": [], "errors": [{"message": "bad key"}]}))
    assert ask(engine("json", server.url)).problem == "the engine reported an error"
    server.behaviour = reply({"results": [], "errors": []})
    assert ask(engine("json", server.url)).problem is None


def test_stripping_tags_keeps_comparisons_and_drops_scripts(mock):
    row = ROW | {"title": "If a < b and <b>c</b> > d", "text": "<style>p {}</style>Set up"}
    (hit,) = ask(engine("json", mock(reply({"results": [row]})).url)).hits
    assert (hit.document.title, hit.document.text) == ("If a < b and c > d", "Set up")
