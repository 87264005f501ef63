"""Which formats a source reads, and what a run says of the rest."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from striver.ingest.formats.file_types import USUAL_GROUPS
from striver.ingest.sources.gaps import unread_line
from tests.ingest.samples import MAN_PAGE, email, mailbox, sample


@pytest.fixture
def run(striver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    striver("init")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("apple")
    return lambda *arguments: json.loads(striver(*arguments, "--json").stdout)


@pytest.fixture
def add(tmp_path):
    return lambda name, content=b"x": (tmp_path / "docs" / name).write_bytes(content)


def test_a_new_source_reads_the_usual_formats_and_counts_the_rest(run, add, striver):
    add("PAY.XLSX", sample("budget.xlsx"))
    add("old.rtf", sample("policy.rtf"))
    for name in (
        "~$PAY.XLSX",
        ".~lock.PAY.XLSX#",
        "a.png",
        "b.png",
        "backup.1",
        "LICENSE",
        "c.key",
    ):
        add(name)
    summary = run("index", "docs", "--exclude", "*.key")
    assert (summary["indexed"], summary["skipped"]) == (2, [])
    assert summary["unread"] == {".rtf": 1, ".png": 2, ".1": 1, "no ending": 1}
    assert run("sync")["unread"] == summary["unread"]
    assert "Files not read: 1 .rtf, 1 .1," in striver("sync").stderr
    assert run("index", "docs", "--formats", "usual,old-office")["indexed"] == 1


@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_earlier_source_publishes_no_more_until_it_is_told(run, add, tmp_path, is_recorded):
    run("index", "docs")
    toml = tmp_path / "site/striver.toml"
    toml.write_text(
        re.sub("formats = .*" if is_recorded else r"(?s)\[sources.*", "", toml.read_text())
    )
    add("salaries.xlsx", sample("budget.xlsx"))
    for command in (["index", "docs"], ["index", "docs", "--reset-options"], ["sync"]):
        summary = run(*command)
        assert (summary["indexed"], summary["unread"]) == (0, {".xlsx": 1})
        assert summary["notes"][-1].endswith("index the source with --formats office.")
    assert run("index", "docs", "--formats", "office")["indexed"] == 1
    assert run("sync")["unchanged"] == 2
    assert run("index", "docs", "--formats", "none")["removed"] == 1


def test_an_inner_source_keeps_its_formats(run, add, tmp_path):
    (tmp_path / "docs/hr").mkdir()
    add("hr/b.md")
    add("hr/salaries.xlsx", sample("budget.xlsx"))
    run("index", "docs/hr", "--formats", "none")
    assert run("index", "docs")["unread"] == run("sync")["unread"] == {".xlsx": 1}


def test_a_file_that_is_named_is_read(run, add, striver):
    add("old.rtf", sample("policy.rtf"))
    assert run("index", "docs/old.rtf")["indexed"] == 1
    add("pay.xlsx", sample("budget.xlsx"))
    mapped = striver("index", "docs/pay.xlsx", "--field", "id=Trip", succeeds=False)
    assert "save the sheet as CSV" in mapped.stderr
    assert (
        "'ofice' is none of"
        in striver("index", "docs", "--formats", "ofice", succeeds=False).stderr
    )


def test_documents_are_named_before_a_sites_assets():
    unread = Counter(
        {".png": 4000, ".js": 90, ".msg": 1, ".doc": 2} | {f".x{n}": 9 for n in range(8)}
    )
    line = unread_line(unread)
    assert line.startswith("Files not read: 2 .doc, 1 .msg, 9 .x0,")
    assert line.endswith("9 .x5, 18 of other types, 4,090 media, style or script.")


def test_a_crawl_goes_by_the_content_type(collection, site, needs):
    needs("mandoc", shutil.which("mandoc"))
    served = {
        "get?id=1": ("application/vnd.oasis.opendocument.presentation", sample("talk.odp")),
        "pay.xlsx": ("application/zip", sample("budget.xlsx")),
        "book.epub": ("application/epub+zip", sample("policy.epub")),
        "list.mbox": ("application/octet-stream", mailbox(email("Soup"), email("Stew"))),
        "man/brew.1.gz": ("application/gzip", gzip.compress(MAN_PAGE.encode())),
        "backup.1": ("text/plain", b"Monday"),
        "rows.csv": ("application/vnd.ms-excel", b"a,b"),
        "logo.png": ("image/png", b""),
    }
    site.pages = {
        f"/{at}": (200, {"Content-Type": media}, it) for at, (media, it) in served.items()
    }
    site.pages["/"] = "".join(f'<a href="{it}">x</a>' for it in served)
    summary = collection.index(site.url, formats=USUAL_GROUPS)
    assert (summary.indexed, summary.skipped) == (6, [])
    assert summary.unread == {".1": 1, ".csv": 1, ".png": 1}
    assert collection.documents[f"{site.url}/list.mbox"].headings == ("Soup", "Stew")
    summary = collection.index(site.url, formats=["office"])
    assert (summary.removed, summary.unread.total()) == (3, 6)
    assert summary.notes[-1].endswith("--formats office,epub,mail,man.")


def test_the_indexer_loads_no_reader_before_it_meets_a_file():
    code = "import sys, striver.ingest.pipeline; print({'anydoc', 'pypdfium2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
