import gzip
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlsplit

import httpx
import orjson
import pytest

from striver.core.documents import Document
from striver.web import writing
from tests.pushing import kill_under_pushes
from tests.support import serving

URL = "/api/documents"
KIWI = {"id": "k", "title": "Köln", "text": "kiwi"}
LIME = {"id": "l", "text": "kiwi lime"}


@pytest.fixture
def writer(app, site):
    client = app.test_client()
    key = site.store.api_keys.create("cms", ["write"], 0)
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {key}"
    return client


@pytest.fixture
def found(client):
    def search(query="kiwi"):
        results = client.get("/api/search", query_string={"q": query}).json["results"]
        return sorted(it["id"] for it in results)

    return search


def test_a_document_is_added_replaced_and_deleted(writer, found):
    answer = writer.put(URL, json=[KIWI | {"year": 2020}, LIME])
    assert (answer.status_code, answer.json["indexed"], found()) == (200, 2, ["k", "l"])
    writer.put(URL, json=[KIWI | {"text": "quince"}])
    assert (found(), found("quince")) == (["l"], ["k"])
    assert (writer.delete(f"{URL}/l").json, found()) == ({"deleted": 1}, [])
    assert writer.delete(f"{URL}/l").status_code == 404


def test_the_answer_names_the_fields_and_what_was_doubtful(writer):
    records = [KIWI, KIWI | {"year": 2020, "_secret": "x", "url": "ftp:x"}]
    answer = writer.put(f"{URL}?collection=new", json=records).json
    assert (answer["indexed"], answer["fields"]) == (1, {"year": "number"})
    assert list(answer["left_out"]) == ["_secret"]
    assert "repeat an id" in answer["notes"][0] and "cannot be linked to" in answer["notes"][1]


LIST = orjson.dumps([KIWI, LIME], option=orjson.OPT_INDENT_2)
LINES = orjson.dumps(KIWI) + b"\r\n\r\n" + orjson.dumps(LIME)


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded", None])
def test_lists_and_lines_are_read_packed_or_not_whatever_their_type(writer, found, kind):
    for body in (LIST, LINES, b"\xef\xbb\xbf" + LIST, gzip.compress(LIST), gzip.compress(LINES)):
        assert writer.put(URL, data=body, content_type=kind).json["indexed"] == 2
        assert found("koln") == ["k"]
        assert writer.delete(f"{URL}?id=k&id=l").json == {"deleted": 2}


@pytest.mark.parametrize(
    "id_", ["a/b", "/a//b/", "https://x.test/a?b=c#d", "ü 100%", "..", "a\nb", "a/text"]
)
def test_any_id_can_be_deleted(writer, found, id_):
    for spelling in (quote(id_, safe=""), quote(id_)):
        writer.put(f"{URL}?collection=other", json={"id": id_, "text": "kiwi"})
        assert found() == [id_]
        assert (writer.delete(f"{URL}/{spelling}").json, found()) == ({"deleted": 1}, [])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (orjson.dumps([KIWI, {"text": "no id"}]), "record 2"),
        (orjson.dumps([KIWI, "text"]), "record 2"),
        (orjson.dumps([KIWI, LIME | {"access": {"a": 1}}]), "record 2"),
        (LINES + b"\n{", "line 4"),
        (LIST[:-1], "not valid JSON"),
        (LINES.decode().encode("cp1252"), "UTF-8"),
        (gzip.compress(LINES)[:-9], "cut short"),
        (b" ", "empty"),
    ],
    ids=range(8),
)
def test_a_bad_batch_says_where_and_changes_nothing(writer, site, body, message):
    version = site.index.reader().version
    for url in (URL, f"{URL}?collection=new"):
        answer = writer.put(url, data=body)
        assert answer.status_code == 400 and message in answer.json["error"]
    assert site.index.reader().version == version


@pytest.mark.parametrize(
    "query",
    ["colection=a", "collection=", "collection=a/b", "engine=no", "replace=x", "engine=a&engine=b"],
)
def test_a_wrong_parameter_is_refused(writer, found, query):
    assert (writer.put(f"{URL}?{query}", json=[KIWI]).status_code, found()) == (400, [])


def test_an_empty_list_makes_no_collection(writer, site):
    assert writer.put(f"{URL}?collection=new", json=[]).json["indexed"] == 0
    assert "new" not in site.index.collections()


def test_batches_have_limits(writer, found, monkeypatch):
    monkeypatch.setattr(writing, "MAX_BATCH_BYTES", 1000)
    monkeypatch.setattr(writing, "MAX_BATCH_RECORDS", 2)
    padded = LINES.ljust(1001)
    for body in (padded, gzip.compress(padded), orjson.dumps([KIWI] * 3)):
        answer = writer.put(URL, data=body)
        assert (answer.status_code, found()) == (413, []) and "Split it" in answer.json["error"]
    assert writer.put(URL, data=LINES, headers={"Content-Encoding": "br"}).status_code == 415
    assert writer.put(URL, data=padded[:-1]).status_code == 200


def test_only_a_writer_may_write(client, site, writer, found):
    writer.put(URL, json=[KIWI])
    searcher = {"Authorization": f"Bearer {site.store.api_keys.create('s', ['search'], 0)}"}
    for headers, status in (({}, 401), (searcher, 403)):
        assert client.put(URL, json=[LIME], headers=headers).status_code == status
        for url in (f"{URL}/k", f"{URL}?id=k"):
            assert client.delete(url, headers=headers).status_code == status
    assert found() == ["k"]


def test_another_sources_id_is_taken_only_on_purpose(writer, site, found):
    with site.index.writer("documents") as files:
        files.add(Document("k", text="old"), "records:'f.csv'")
        files.add(Document("l", text="old", access=("hr",)), "records:'f.csv'")
    answer = writer.put(URL, json=[LIME, KIWI])
    assert (answer.status_code, found()) == (409, [])
    assert "f.csv" in answer.json["error"] and "replace=true" in answer.json["error"]
    answer = writer.put(f"{URL}?replace=true", json=[KIWI, LIME])
    assert (answer.status_code, found()) == (409, []) and "restricted" in answer.json["error"]
    answer = writer.put(f"{URL}?replace=true", json=[KIWI, LIME | {"access": ["hr"]}])
    assert "f.csv" in answer.json["notes"][0]
    assert found() == ["k"]


def test_a_busy_collection_or_a_full_disk_says_when_to_come_back(writer, site, found, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(writing, "PATIENCE_SECONDS", 0.01)
    with site.index.writer("documents"):
        answer = writer.put(URL, json=[KIWI])
        assert writer.put(f"{URL}?collection=other", json=[LIME]).status_code == 200
    assert (answer.status_code, answer.headers["Retry-After"], found()) == (503, "5", ["l"])
    monkeypatch.setattr("striver.indexing.array_files.save", full)
    answer = writer.put(URL, json=[KIWI])
    assert (answer.status_code, found()) == (503, ["l"]) and "No space" in answer.json["error"]


def test_a_real_server_takes_large_and_concurrent_writes_but_no_half_of_one(site):
    headers = {"Authorization": f"Bearer {site.secrets.operator}"}
    with serving(site.folder, "--workers", "2") as server:

        def write_and_find(number):
            word = f"zq{'bcdfghjklmnp'[number] * 5}"
            line = orjson.dumps({"id": f"n/{number}", "text": word + " filler" * 12_000})
            body = iter([line]) if number % 2 else line  # In chunks, or with a length.
            httpx.put(server.url + URL, content=body, headers=headers, timeout=60)
            results = httpx.get(f"{server.url}/api/search?q={word}", timeout=60).json()["results"]
            return [it["id"] for it in results]

        before = len(site.index.reader())
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(write_and_find, range(12))) == [[f"n/{n}"] for n in range(12)]
        head = f"PUT {URL} HTTP/1.1\r\nHost: x\r\nAuthorization: {headers['Authorization']}\r\n"
        for rest, status in (
            (b"Content-Length: 999\r\n\r\n" + LINES, b"400"),
            (b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(LINES), LINES), b"400"),
            (b"Content-Length: 99999999\r\n\r\n", b"413"),
        ):
            with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 60) as client:
                client.sendall(head.encode() + rest)
                client.shutdown(socket.SHUT_WR)
                assert client.recv(12)[-3:] == status
    assert len(site.index.reader()) == before + 12


def test_kills_lose_no_acknowledged_write(site):
    pushers = kill_under_pushes(site.folder, 2, most_writes=20)
    assert (pushers.wrong, set(pushers.statuses)) == ([], {200})
