"""What a healthy server will not show; tests/servers has the rest."""

import orjson
import pytest

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.ingest.opensearch.writer import open_writer
from tests.engines.engines import engine
from tests.engines.mock import reply


def writing(url, kind="opensearch", **settings):
    return open_writer({"main": engine(kind, f"{url}/docs", **settings)}, "main")


def test_only_the_documents_that_a_busy_server_put_off_are_sent_again(mock):
    batches = []

    def busy_once(handler):
        lines = [orjson.loads(line) for line in handler.received.body.splitlines()]
        ids = [line["index"]["_id"] for line in lines[::2]]
        put_off = {"status": 429, "error": {}}
        items = [{"index": put_off if id == "b" and not batches else {}} for id in ids]
        if ids:
            batches.append(ids)
        reply({"items": items} if ids else {})(handler)

    with writing(mock(busy_once).url) as writer:
        for id in "abc":
            writer.add(Document(id))
    assert batches == [["a", "b", "c"], ["b"]]


def test_stamps_are_never_taken_from_partial_results(mock):
    partial = reply({"timed_out": True, "hits": {"hits": []}})
    server = mock(lambda h: (partial if h.path.endswith("_search") else reply({}))(h))
    with pytest.raises(StriverError, match="Partial results"), writing(server.url) as writer:
        writer.stamps("folder")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Engine main: Cannot connect"),
        ({"kind": "solr"}, 'kind = "opensearch"'),
        ({"fields": {"text": "body"}}, "remove engines.main.fields"),
    ],
)
def test_an_engine_that_cannot_be_written_is_refused_at_once(refusing_url, settings, message):
    with pytest.raises(StriverError, match=message), writing(refusing_url, **settings):
        pass
