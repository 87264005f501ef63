import multiprocessing
import os
import shutil
import signal
import zipfile
from itertools import count
from pathlib import Path

import pytest

from striver.admin import backups
from striver.cli import main
from striver.core.documents import Document, Link
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from striver.site import Site
from tests.support import add_documents, make_site

SECRET = "zanzibar"
PROCESSES = multiprocessing.get_context("fork")


def page(name, text, category):
    links = (Link("tax0", text),)
    return Document(name, text=f"{text} {name}", categories=(category,), links=links)


@pytest.fixture
def site(tmp_path):
    documents = [page(f"vpn{n}", "vpn router", "network") for n in range(20)]
    documents += [page(f"tax{n}", "budget invoice", "finance") for n in range(20)]
    documents += [page(f"old{n}", f"{SECRET} budget", "finance") for n in range(4)]
    with make_site(tmp_path / "site", documents=documents) as site:
        with site.index.writer("other") as writer:
            writer.add(Document("pear", text="pear"))
        site.after_indexing()
        yield site


def traces(folder):
    """Where a site has the secret word. Its compressed files are read through their owners."""
    found = {it.suffix for it in folder.rglob("*") if it.is_file() and b"zanzib" in it.read_bytes()}
    with Site.open(folder) as site:
        categoriser = site.categories.categoriser()
        if categoriser and SECRET in categoriser.vectoriser.terms:
            found.add("categoriser")
    return found


def withdraw(site):
    with site.index.writer("documents") as writer:
        for n in range(4):
            writer.remove(f"old{n}")


@pytest.mark.parametrize("how", ["deleted", "replaced", "language changed", "all removed"])
def test_withdrawn_text_is_in_no_new_backup_and_off_the_disk_after_a_retrain(
    site, tmp_path, monkeypatch, how
):
    monkeypatch.setattr("striver.indexing.merge_policy._FLOOR", 0)
    monkeypatch.setattr("striver.indexing.merge_policy._RATIO", 0)
    assert traces(site.folder) >= {".seg", ".arrays", "categoriser"}
    if how == "language changed":
        LocalIndex(site.index.folder, IndexOptions(language="german")).reader()
    if how == "replaced":
        add_documents(site, [page(f"old{n}", "budget", "finance") for n in range(4)])
    elif how == "all removed":
        for name in site.index.collections():
            site.index.remove(name)
    else:
        withdraw(site)
    before = traces(site.folder), site.index.reader().version
    assert backups.back_up(site, tmp_path / "backup.zip") == backups.BackupReport()
    assert before[0] and (traces(site.folder), site.index.reader().version) == before
    assert backups.restore(tmp_path / "backup.zip", tmp_path / "new") == []
    site.retrain()
    assert (traces(tmp_path / "new"), traces(site.folder)) == (set(), set())
    with Site.open(tmp_path / "new") as restored:
        assert restored.search("budget").results == site.search("budget").results
        assert restored.index.collections() == site.index.collections()


def test_a_retrain_finishes_a_killed_removal_and_names_what_it_cannot_purge(site):
    (site.index.folder / "documents").rename(site.index.folder / ".documents.removed")
    next(site.index.folder.glob("other/*.seg")).unlink()
    assert "Deleted documents may remain in other" in site.retrain()[0]
    assert not (site.index.folder / ".documents.removed").exists()


@pytest.mark.parametrize(
    ("lost", "said", "saved"),
    [
        (["*.seg"], "All of it was saved", {"documents": 40, "other": 1}),
        (["*.seg", "arrays/*"], "lacks 40 of its documents", {"documents": 0, "other": 1}),
        (["*.toc", "commit.json"], "is not in the backup", {"other": 1}),
    ],
)
def test_a_backup_saves_what_damage_has_left_and_says_so(
    site, striver, tmp_path, lost, said, saved
):
    withdraw(site)
    for pattern in lost:
        for path in (site.index.folder / "documents").glob(pattern):
            os.truncate(path, 0)
    file = tmp_path / "backup.zip"
    assert said in striver("backup", file, succeeds=len(lost) == 1).output
    assert (backups.restore(file, tmp_path / "new"), traces(tmp_path / "new")) == ([], set())
    with Site.open(tmp_path / "new") as restored:
        assert restored.index.collections() == saved


def stopped(arguments, step, how=signal.SIGKILL, also=()):
    """Runs a command, which gets a signal before that rename or removal; gives whether it did."""

    def run():
        steps = count(1)

        def stopping(act):
            def stop_or_act(*arguments, **options):
                if next(steps) == step:
                    os.kill(os.getpid(), how)
                return act(*arguments, **options)

            return stop_or_act

        for name in ("rename", "replace", "rmdir", *also):
            setattr(Path, name, stopping(getattr(Path, name)))
        main(list(map(str, arguments)))

    process = PROCESSES.Process(target=run)
    process.start()
    process.join()
    return process.exitcode != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_backup_leaves_nothing_behind(site, tmp_path, how):
    withdraw(site)
    site.close()
    folder = tmp_path / "backups"
    assert stopped(["--site", site.folder, "backup", folder / "monday.zip"], 1, how)
    left = [*folder.iterdir(), *site.index.folder.glob(".*.removed")]
    assert len(left) == (2 if how == signal.SIGKILL else 0)
    assert all(path.stat().st_mode & 0o077 == 0 for path in folder.iterdir())
    backups.back_up(site, folder / "tuesday.zip")
    assert [*folder.iterdir(), *site.index.folder.glob(".*.removed")] == [folder / "tuesday.zip"]


def test_a_backup_leaves_alone_another_that_is_being_written(site, tmp_path):
    with backups._scratch(tmp_path) as scratch:
        backups.back_up(site, tmp_path / "backup.zip")
        assert scratch.exists()
    assert zipfile.is_zipfile(tmp_path / "backup.zip")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_restore_killed_at_each_step_can_be_run_again(
    site, tmp_path, database, request, monkeypatch
):
    file, folder = tmp_path / "backup.zip", tmp_path / "new"
    site.overrides.set("", "pear", None)
    backups.back_up(site, file)
    site.close()
    for step in count(1):
        if database == "postgres":
            monkeypatch.setenv(
                "STRIVER_DATABASE", request.getfixturevalue("postgres").new_database()
            )
        if not stopped(["--site", folder, "restore", file], step, also=["unlink"]):
            break
        assert backups.restore(file, folder) == []
        assert not list(folder.glob(".*"))
        with Site.open(folder) as restored:
            assert (len(restored.index.reader()), len(restored.overrides.all())) == (45, 1)
        shutil.rmtree(folder)
    assert step > 5
