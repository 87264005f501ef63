"""What is kept of each run of sync, index and retrain."""

import shutil
import subprocess
import sys

import pytest

from striver import Site
from striver.core.errors import StriverError
from striver.store.job_runs import FILE_NAME, JobRun, last_run


def runs(site):
    return [(run.subjects, run.problem is None) for run in site.job_runs.all()]


def test_each_source_keeps_its_last_sound_run_and_a_failure_since(any_site, striver, write):
    site = any_site
    one, two = (write(f"{name}/{name}.txt", "zebra").parent for name in ("one", "two"))
    write("one/broken.pdf", "no PDF")
    write("one/plan.vsdx", "a drawing")
    striver("index", one, two, "--collection", "zoo", succeeds=False)
    [run] = site.job_runs.all()
    assert run.counts == {"indexed": 2, "unchanged": 0, "removed": 0, "skipped": 1}
    assert run.subjects == ["one", "two"]
    assert run.notes[0].startswith("Files not read: 1 .vsdx.")
    assert "broken.pdf" in run.skipped[0]

    revision = site.store.revision()
    shutil.rmtree(two)
    for _ in range(2):
        striver("sync", succeeds=False)
    assert runs(site) == [(["two"], False), (["one"], True), (["two"], True)]
    assert "no such file or folder" in last_run(site.job_runs.all(), "sync", "two").problem
    assert site.store.revision() == revision
    write("two/two.txt", "zebra")
    striver("index", two)
    assert runs(site) == [(["two"], True), (["one"], True)]
    assert (site.folder / FILE_NAME).exists() == (site.settings.database is None)


def test_a_part_or_a_mistaken_option_is_no_run_of_the_source(handbook_site, striver, write):
    page = write("docs/a.txt", "zebra")
    striver("index", page.parent)
    before = handbook_site.job_runs.all()
    striver("index", page)
    striver("index", page.parent, "--encoding", "nonsense", succeeds=False)
    assert handbook_site.job_runs.all() == before
    shutil.rmtree(page.parent)
    striver("index", page.parent, succeeds=False)
    assert runs(handbook_site) == [(["docs"], False), (["docs"], True)]


def test_retraining_is_recorded_unless_it_is_a_dry_run(handbook_site, monkeypatch):
    site = handbook_site
    site.retrain(dry_run=True)
    assert runs(site) == []
    assert site.retrain() == site.job_runs.all()[0].notes

    def fail(_):
        raise StriverError("The disk is full.")

    monkeypatch.setattr("striver.experiments.retrain.Retraining.run", fail)
    with pytest.raises(StriverError):
        site.retrain()
    assert [run.problem for run in site.job_runs.all()] == ["The disk is full.", None]


def test_a_damaged_record_is_replaced_and_any_path_can_be_stored(handbook_site):
    (handbook_site.folder / FILE_NAME).write_text('[{"job": 1')
    assert runs(handbook_site) == []
    handbook_site.job_runs.add([JobRun("sync", ["a"], 1.0, skipped=["caf\udce9.pdf"])])
    assert handbook_site.job_runs.all()[0].skipped == ["caf?.pdf"]


def test_a_sync_without_changes_loads_no_database(tmp_path, striver, write):
    striver("init")
    striver("index", write("docs/a.txt", "zebra").parent)
    code = (
        "import sys, striver.cli as cli; cli.main(sys.argv[1:], standalone_mode=False);"
        "sys.exit('sqlalchemy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "--site", tmp_path / "site", "sync"], check=True)
    with Site.open(tmp_path / "site") as site:
        assert site.job_runs.all()[0].counts["unchanged"] == 1
