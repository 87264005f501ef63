"""A collection of the first release publishes no field until it is declared."""

import tarfile
from pathlib import Path

from striver import Site
from striver.core.documents import shown_fields
from striver.ingest.records import documents_from
from tests.stored.example import User

RECORD = '{"id": "new", "title": "zebra", "author": "Ann", "pay": 9}'


def test_through_a_rebuild_a_backup_and_a_push(tmp_path, write):
    with tarfile.open(Path(__file__).parent / "0.1.0" / "site.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    old, user = User(tmp_path / "site"), User(tmp_path / "restored")
    old.run("collection", "rebuild", "records")
    old.run("backup", tmp_path / "backup.zip")
    user.run("restore", tmp_path / "backup.zip")
    write("pages/p.md", "---\nauthor: Bo\n---\nzebra")
    sources = (write("more.jsonl", RECORD), tmp_path / "pages")

    def fields():
        return {it["id"]: it["fields"] for it in user.ask("search", "zebra")["results"]}

    run = user.ask("index", *sources, "--collection", "records")
    assert run["fields"]["left_out"].keys() == {"author", "pay"}
    assert fields() == {"new": {}, "pages/p.md": {"filetype": "md"}}
    with (user.folder / "striver.toml").open("a") as settings:
        settings.write("\n[fields.author]\n")
    user.run("sync", "more", "pages")
    assert fields() == {"new": {"author": "Ann"}, "pages/p.md": {"author": "Bo", "filetype": "md"}}
    pushed = [{"id": 1, "title": "t", "author": "Cy", "pay": 9}]
    with Site.open(user.folder) as site:
        for name, expected in (("records", {}), ("fresh", {"pay": 9})):
            with site.index.writer(name) as writer:
                (document,) = documents_from(pushed, writer.fields)
            assert shown_fields(document) == {"author": "Cy"} | expected
