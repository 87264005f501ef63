"""Each test runs on SQLite and on PostgreSQL."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from striver import Site, StriverError
from striver.core.fixes import Fix
from striver.core.times import DAY
from striver.serving.request import SearchRequest
from striver.store import schema
from striver.store.arrivals import Arrival, Fingerprint
from striver.store.database import Database
from striver.store.interactions import Interaction
from striver.store.popular import destinations, shared_queries
from striver.store.subscriptions import Interest
from tests.support import simulate


def contents(database):
    with database.reading() as connection:
        return {
            name: connection.execute(sql.select(table).order_by(*table.primary_key)).all()
            for name, table in schema.metadata.tables.items()
        }


def search(site, query, visitor, days_ago=0, click=None):
    name, when = site.secrets.pseudonym(visitor), time.time() - days_ago * DAY
    impression = site.searcher.serve(SearchRequest(query, name, when)).impression
    if click:
        site.searcher.click(impression.id, click, when=when)
    return impression


def fill(site, striver):
    simulate(site, 80, "perfect")
    search(site, "vpn 東京 🙂", "ann", click="vpn-1")
    striver("train", "--origin", "simulated")
    striver("pin", "vpn", "vpn-3")
    site.after_indexing()
    site.store.api_keys.create("shop", ["write"], 1.0)
    site.store.interactions.add(Interaction("related opened", 1.0, "ann", detail={"from": "é"}))
    site.store.arrivals.revise([Arrival("documents:vpn-1", 1.0, added=b"\0\xff\0\1")])
    site.store.arrivals.set_fingerprints([Fingerprint("documents:vpn-1", 2**62, b"")])
    site.store.subscriptions.add("ann", "", Interest("東京", ("year:2020",)), time.time())
    with site.store.change() as state:
        state.curation.set_fix(Fix("synonym", "tunnel", "vpn", "tunnel", known=(1, 2)))
        state.curation.correct("//memos.example.org/vpn/1", ["légal"])
    with (site.folder / "striver.toml").open("a") as settings:
        settings.write("\n[extract.tool]\npattern = '(?i)vpn'\n")
    striver("extract", "mark", "tool", "vpn-1", "--none")
    striver("extract", "learn")
    assert [name for name, rows in contents(site.store.database).items() if not rows] == [
        "sessions"
    ]


def test_the_migrations_make_the_schema(any_site):
    with any_site.store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_newer_format_is_refused(any_site, striver):
    with any_site.store.database.writing() as connection:
        connection.execute(sql.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer Striver" in striver("status", succeeds=False).output


def test_clicks_that_race_are_each_counted_once(any_site):
    impression = search(any_site, "vpn gateway", "ann")
    with ThreadPoolExecutor(4) as pool:
        ids = impression.listing.ids[:4] * 5
        list(pool.map(lambda id: any_site.searcher.click(impression.id, id), ids))
    volume = any_site.store.log.volume()
    assert (volume.impressions, volume.clicks, volume.clicked_impressions) == (1, 4, 1)
    assert search(any_site, "vpn gateway", "ann").id == impression.id
    (shared,) = shared_queries(any_site.store.database, 1, 10, 10)
    assert shared.text == "vpn gateway"
    assert destinations(any_site.store.database, shared)[0].key.startswith(
        "//memos.example.org/vpn/"
    )


def test_a_search_sent_twice_at_once_is_one_impression(any_site):
    with ThreadPoolExecutor(4) as pool:
        assert (
            len({each.id for each in pool.map(search, [any_site] * 8, ["vpn"] * 8, "a" * 8)}) == 1
        )


def test_the_whole_loop_runs(any_site, striver):
    for _ in range(2):
        simulate(any_site, 150, "perfect")
        striver("retrain")
    assert any_site.searcher.deployment("simulated").live != "default"
    report = json.loads(striver("report", "--json", "--experiment", 3).stdout)
    assert report["comparisons"][0]["winner"] == "live"


def test_only_one_process_holds_the_job_lock(any_site):
    with Site.open(any_site.folder) as other:
        with any_site.store.database.job_lock() as first, other.store.database.job_lock() as second:
            assert (first, second) == (True, False)
        with other.store.database.job_lock() as later:
            assert later


def test_a_backup_restores_every_row_and_document(
    any_site, striver, tmp_path, request, monkeypatch
):
    fill(any_site, striver)
    striver("backup", tmp_path / "backup.zip")
    restore = ["--site", tmp_path / "restored", "restore", tmp_path / "backup.zip"]
    if any_site.settings.database:
        assert "already" in striver(*restore, succeeds=False).output
        monkeypatch.setenv("STRIVER_DATABASE", request.getfixturevalue("postgres").new_database())
    striver(*restore)
    with Site.open(tmp_path / "restored") as restored:
        with restored.store.read() as state:
            mark = state.curation.artefact("restore")
        with any_site.store.change() as state:  # The one change that a restore makes.
            state.curation.set_artefact("restore", mark)
        assert contents(restored.store.database) == contents(any_site.store.database)
        assert restored.search("vpn", "learned") == any_site.search("vpn", "learned")
        assert restored.secrets == any_site.secrets
    for private in ("backup.zip", "restored/secrets.toml"):
        assert (tmp_path / private).stat().st_mode & 0o077 == 0
    assert "not empty" in striver(*restore, succeeds=False).output


def test_a_damaged_backup_is_refused_and_no_other_file_overwritten(
    handbook_site, striver, tmp_path
):
    file = tmp_path / "backup.zip"
    striver("backup", file)
    file.write_bytes(file.read_bytes()[:-500])
    assert "damaged" in striver("--site", tmp_path / "new", "restore", file, succeeds=False).output
    assert "not a backup" in striver("backup", file, succeeds=False).output


def test_a_site_moves_to_postgres_whole_and_goes_on(handbook_site, striver, postgres, monkeypatch):
    fill(handbook_site, striver)
    url = postgres.new_database()
    striver("move", url)
    assert "already" in striver("move", url, succeeds=False).output
    with closing(Database(url)) as moved:
        assert contents(moved) == contents(handbook_site.store.database)
    monkeypatch.setenv("STRIVER_DATABASE", url)
    with Site.open(handbook_site.folder) as site:
        simulate(site, 1)
        assert site.store.log.volume().impressions == 82
    assert "v2" in striver("train", "--origin", "simulated").stdout


def test_a_forgotten_visitor_is_gone_from_the_log_its_files_and_later_models(any_site, striver):
    for visitor in range(30):
        search(any_site, "budget", str(visitor), click="budget-4")
    search(any_site, "vpn whistleblower", "-ann", click="vpn-4")
    assert "Deleted 1 " in striver("log", "forget", "-ann").stdout
    assert {len(contents(any_site.store.database)[t]) for t in ("details", "clicks")} == {30}
    assert not any(b"whistle" in file.read_bytes() for file in any_site.folder.glob("striver.db*"))
    striver("train")
    with any_site.store.read() as state:
        assert state.models.entry("v1").summary.clicks == 30
        assert "vpn" not in json.dumps(state.models.data("v1"))


def test_retention_deletes_old_searches_and_frees_their_space(any_site, striver):
    def size():
        if not any_site.settings.database:
            return sum(file.stat().st_size for file in any_site.folder.glob("striver.db*"))
        with any_site.store.database.reading() as connection:
            return connection.scalar(sql.text("SELECT pg_table_size('details')"))

    def add_old_searches():
        for visitor in range(150):
            search(any_site, "office gateway", str(visitor), days_ago=31)

    add_old_searches()
    kept = search(any_site, "office", "ann", days_ago=29)
    striver("log", "prune", "--keep-days", 1000)
    before = size()
    with (any_site.folder / "striver.toml").open("a") as file:
        file.write("keep_days = 30\n")
    assert "Deleted 150" in striver("retrain").stdout
    assert [each.id for _, each in any_site.store.log.stream("real")] == [kept.id]
    if any_site.settings.database:
        add_old_searches()  # PostgreSQL keeps the freed space for new rows.
    assert size() < before * (1.3 if any_site.settings.database else 0.5)


def test_a_database_that_is_down_is_named_without_its_password(tmp_path, postgres):
    url = postgres.new_database().replace("striver@", "striver:hunter2@") + "_missing"
    with pytest.raises(StriverError, match="does not exist") as raised:
        Site.create(tmp_path, f'database = "{url}"')
    assert "hunter2" not in str(raised.value)


def test_a_key_is_found_with_its_roles(any_site):
    keys = any_site.store.api_keys
    found = keys.find(keys.create("shop", ["write", "relay"], 1.0))
    assert (found.name, found.roles, found.created) == ("shop", ["relay", "write"], 1.0)
    assert keys.find("striver_key_unknown") is None
