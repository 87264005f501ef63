"""What counts as news, however it arrives."""

import json
import subprocess
import sys

import pytest

from striver import Site
from striver.core.documents import Document
from striver.mining.streams.topic_names import topic_name
from striver.text.analysis import Analyzer
from striver.web.app import create_app
from tests.support import add_documents


def listed(striver, *options):
    """Each topic's titles, the latest first; `*` marks a first story and `~` a change."""
    topics = json.loads(striver("news", "list", "--json", *options).stdout)["topics"]
    return [
        [it["title"] + "*" * it["is_first"] + "~" * it["is_change"] for it in topic["documents"]]
        for topic in topics
    ]


@pytest.fixture
def page(write, prose):
    def make(name, text=None, folder="manual"):
        body = prose(name) if text is None else text
        return write(f"{folder}/{name}.txt", f"{name}\n\n{body}")

    return make


@pytest.fixture
def manual(striver, page, tmp_path):
    """An indexed folder, on a site that turns the news on only afterwards."""
    for number in range(4):
        page(f"page{number}")
    striver("init")
    striver("index", tmp_path / "manual")
    settings = tmp_path / "site" / "striver.toml"
    settings.write_text(settings.read_text().replace("# news = true", "news = true"))
    return tmp_path / "manual"


def test_a_sync_groups_what_is_new_and_passes_over_what_is_not(striver, manual, page, prose):
    page("comet", prose("sky"))
    page("page0", prose("page0") + " " + prose("added", 3))
    page("page1", prose("page1").replace(".", " too.", 1) + " Updated 2026-03-04.")
    (manual / "page2.txt").rename(manual / "moved.txt")
    assert "1 new and 1 changed; 1 imported or moved" in striver("sync").stderr
    page("meteor", prose("sky", 4) + prose("own", 1))
    striver("index", manual)
    assert listed(striver) == [["meteor", "comet*"], ["page0~"]]

    for name in ("page0", "page1", "comet"):
        file = manual / f"{name}.txt"
        file.write_text(f"{file.read_text()}\n{prose('footer', 3)}")
    (manual / "meteor.txt").unlink()
    assert "What's new" not in striver("sync").stderr
    striver("retrain")
    assert listed(striver) == [["comet*"], ["page0~"]]
    striver("news", "clear")
    assert listed(striver) == []


def test_an_import_is_no_news(striver, manual, page, tmp_path):
    for number in range(21):
        page(f"guide{number}", folder="guides")
    assert "21 imported" in striver("index", tmp_path / "guides").stderr
    for number in range(51):
        page(f"chapter{number}")
    assert "51 imported" in striver("sync").stderr
    assert listed(striver) == []
    striver("index", page("notice", folder="notices").parent, "--collection", "notices")
    assert listed(striver) == [["notice*"]]


def test_batches_continue_an_import_until_they_pause(site, striver, prose, monkeypatch):
    def push(first, count):
        ids = range(first, first + count)
        records = [{"id": it, "title": f"n{it}", "text": prose(it, 1)} for it in ids]
        return site.put_documents(records, "books").notes

    assert push(0, 30) == push(30, 30) == ["What's new: 30 imported or moved, which is no news."]
    assert push(59, 2) == ["What's new: 1 new and 0 changed."]
    assert listed(striver) == [["n60*"]]
    monkeypatch.setattr("striver.serving.news.change_detection._PAUSE_SECONDS", 0)
    assert push(61, 30) == ["What's new: 30 new and 0 changed."]
    assert site.news.refresh(thorough=False) is None


def test_a_push_does_not_wait_while_a_large_site_is_hashed(site, striver, prose, monkeypatch):
    monkeypatch.setattr("striver.serving.news.site_news._MOST_BEFORE_PUSH", 10)
    assert "striver news clear" in site.put_documents({"id": 1, "text": prose(1)}).notes[0]
    assert list(site.store.arrivals.fingerprinted()) == []
    striver("news", "clear")
    site.put_documents({"id": 2, "title": "two", "text": prose(2)})
    assert listed(striver) == [["two*"]]


@pytest.mark.parametrize(("access", "expected"), [(None, [["b~"]]), (("hr",), [["b*"], ["a*"]])])
def test_a_new_version_is_news_by_what_it_adds(site, striver, prose, access, expected):
    def publish(version, more, access):
        pages = (
            Document(f"{version}/{it}", it, text, f"https://x.org/{version}/{it}", access=access)
            for it, text in (("a", prose("a", 20)), ("b", prose("b", 20) + more))
        )
        add_documents(site, pages)
        site.after_indexing()

    publish("v1", "", access)
    publish("v2", " " + prose("more", 3), None)
    assert listed(striver) == expected


def test_the_stream_is_bounded_and_keeps_the_latest_news(site, striver, prose, monkeypatch):
    for name, value in (("MOST_NEWS", 3), ("_MOST_ROWS", 8), ("_ROWS_AFTER_CUT", 5)):
        monkeypatch.setattr(f"striver.store.arrivals.{name}", value)
    for number in range(10):
        site.put_documents({"id": number, "title": f"n{number}", "text": prose(number)})
        assert len(site.store.arrivals.stream()) <= 8
    assert listed(striver)[:3] == [["n9*"], ["n8*"], ["n7*"]]


def test_retraining_leaves_nothing_of_a_deleted_document_or_of_news_that_is_off(site, prose):
    def names():
        arrivals = site.store.arrivals
        return {it.name for it in arrivals.stream()}.union(*arrivals.fingerprinted())

    site.put_documents({"id": "merger", "text": prose(0)})
    assert "documents:merger" in names()
    site.delete_documents("merger")
    site.retrain()
    assert "documents:merger" not in names() != set()
    (site.folder / "striver.toml").write_text("")
    with Site.open(site.folder) as without:
        without.retrain()
    assert names() == set()


def test_unused_it_stores_and_loads_nothing(handbook_site, striver):
    code = "import sys, striver, striver.web.app as web; site = striver.Site.open(sys.argv[1]);"
    code += "web.create_app(site); site.put_documents({'id': 1, 'text': 'a'});"
    code += "site.after_indexing(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, handbook_site.folder], text=True)
    assert "striver.serving.writes" in loaded
    assert "mining.streams" not in loaded
    assert handbook_site.store.arrivals.progress() is None
    client = create_app(handbook_site).test_client()
    for page in map(client.get, ("/news", "/news.atom", "/feeds")):
        assert (page.status_code, "at the top of striver.toml" in page.text) == (404, True)
    assert "news = true" in striver("--site", handbook_site.folder, "feed", "list").stdout
    assert "Follow" not in client.get("/search?q=vpn").text
    assert "news = true" in striver("news", "list", succeeds=False).output


@pytest.mark.parametrize(
    ("titles", "leads", "name"),
    [
        (["The printer is down"], [""], "The printer is down"),
        (["The new printers are down", "Why a printer is down"], ["", ""], "Printers"),
        (
            ["Setup", "Conflicts"],
            ["Set logical replication up", "Logical replication stops"],
            "Logical replication",
        ),
        (["Setup", "Conflicts"], ["It is logical. Replication", "Logical replication"], "Setup"),
    ],
)
def test_a_topic_is_named_by_what_its_documents_share(titles, leads, name):
    assert topic_name(titles, leads, Analyzer("english")) == name
