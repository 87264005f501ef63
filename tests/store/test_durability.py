import sqlite3
from contextlib import closing

from striver.core import files
from striver.serving.request import SearchRequest
from striver.store import sqlite
from tests.store.visits import visit
from tests.support import simulate


def test_real_clicks_and_changes_reach_the_disk_before_they_are_acknowledged(
    handbook_site, monkeypatch
):
    store, synced = handbook_site.store, []

    def sync(path):
        synced.append((path.name, store.log.volume("real").clicks, store.revision()))

    monkeypatch.setattr(files, "sync", sync)
    revision = store.revision()
    simulate(handbook_site, 3, "perfect")
    visit(handbook_site, 1)
    with store.change():
        pass
    assert synced == [("striver.db-wal", 1, revision), ("striver.db-wal", 1, revision + 1)]


def test_searches_reach_the_main_file_without_a_search_waiting_for_that(handbook_site, monkeypatch):
    monkeypatch.setattr(sqlite, "_WRITES_PER_CHECKPOINT", 5)
    database = handbook_site.store.database
    for number in range(5):
        handbook_site.searcher.search(SearchRequest("vpn", visitor=f"visitor-{number}"))
    database.driver._checkpointer.shutdown()
    with closing(sqlite3.connect(f"{database.file.as_uri()}?immutable=1", uri=True)) as alone:
        assert alone.execute("SELECT count(*) FROM impressions").fetchone() == (5,)
