"""What pages say of themselves, as fields and access lists."""

import pytest

from striver.core.documents import Document, shown_fields
from striver.core.field_registry import FieldRegistry
from striver.core.field_settings import FieldSettings
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.fields.report import FieldReport
from striver.ingest.formats.file_types import BY_SUFFIX, filetype_of
from striver.ingest.formats.registry import read_page
from striver.ingest.sources.page_documents import published

HTML = """<html lang="en_us"><meta name="DC.creator" content="Ann">
<meta name="keywords" content="vpn">
<meta property="article:tag" content="2024"><meta name="docsearch:version" content="3.10,latest">
<meta name="description" content="Remote work"><meta name="DC.publisher" content="Acme">
<meta name="docsearch:product" content="Gate"><meta name="viewport" content="width=9"><p>text"""


def publish(kind, source, is_new=True, **declared):
    settings = {name: FieldSettings(**it) for name, it in declared.items()}
    publisher = FieldPublisher(
        FieldRegistry(settings, {} if is_new else None), report := FieldReport()
    )
    page = published(read_page("p", kind, source.encode()), "p", kind, publisher)
    searched = {value for it in page.fields if it.searched for value in it.values}
    return shown_fields(Document("p", fields=page.fields)), searched, report, page.problems


def test_meta_tags():
    fields, searched, report, _ = publish("html", HTML, product={})
    assert fields == {
        "description": "Remote work",
        "tags": ["vpn", "2024"],
        "author": "Ann",
        "language": "en-US",
        "version": ["3.10", "latest"],
        "product": "Gate",
        "filetype": "html",
    }
    assert searched == {"Remote work", "vpn", "2024", "Gate"}
    assert list(report.left_out) == ["publisher"]


def test_an_older_collection_shows_only_what_is_declared_and_searches_as_before():
    fields, searched, report, _ = publish("html", HTML, is_new=False, author={"searched": True})
    assert fields == {"author": "Ann", "filetype": "html"}
    assert searched == {"Remote work", "vpn", "2024", "Ann"}
    assert {"tags", "language", "version"} <= report.left_out.keys()


def test_a_withdrawn_field_is_not_even_searched():
    off = {"published": False}
    fields, searched, _, _ = publish("html", HTML, tags=off, filetype=off)
    assert not {"tags", "filetype"} & fields.keys() and searched == {"Remote work"}


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("markdown", "---\nauthors: [{name: Ann}]\nversion: 3.10\ntags: [a]\nprice: 2.5\n---\nx"),
        ("markdown", '+++\nauthor="Ann"\nversion="3.10"\ntags=["a"]\n[params]\nprice=2.5\n+++\nx'),
        ("rst", ":author: Ann\n:version: 3.10\n:tags: a\n:price: 2.5\n\nx"),
        ("rst", "T\n=\n\n:Author: Ann\n:Version: 3.10\n:Tags: a\n:Price: 2.5\n\nx"),
    ],
)
def test_front_matter(kind, source):
    fields, searched, _, _ = publish(kind, source, price={})
    assert fields == {
        "author": "Ann",
        "version": "3.10",
        "tags": ["a"],
        "price": 2.5,
        "filetype": kind,
    }
    assert "Ann" in searched and "3.10" not in searched


def test_a_value_of_the_wrong_type_costs_the_page_only_that_field():
    fields, _, _, (problem,) = publish("html", HTML, product={"type": "number"})
    assert "product" not in fields and "author" in fields
    assert problem.startswith("p: product is declared a number, but 'Gate'")


@pytest.mark.parametrize(
    ("kind", "source", "access"),
    [
        ("html", '<meta name="Access" content="HR, Ann Lee">', ("HR", "Ann Lee")),
        ("html", '<meta name="access" content=" ">', None),
        ("markdown", "---\naccess:\n  - hr\n  - it\n---\nx", ("hr", "it")),
        ("markdown", "---\naccess: hr\n---\nx", ("hr",)),
        ("markdown", "---\naccess: []\n---\nx", ()),
        ("markdown", "---\naccess: null\n---\nx", None),
        ("markdown", '+++\n[params]\naccess = ["hr"]\n+++\nx', ("hr",)),
        ("markdown", "---\naccess: [hr, it]\n---\n<meta name=access content=it,all>", ("it",)),
        ("markdown", "# T\n\naccess: is by key", None),
        ("rst", ":access: hr\n\nx", ("hr",)),
        ("rst", "T\n=\n\nA method.\n\n:access: private", None),
    ],
)
def test_a_page_gives_its_access_list(kind, source, access):
    page = read_page("p", kind, source.encode())
    assert (page.access, page.problems) == (access, ())


@pytest.mark.parametrize(
    "source",
    [
        "---\naccess: {group: hr}\n---\nx",
        "---\ntitle: Pay: a guide\naccess:\n  - hr\n---\nx",
        "---\naccess: [hr\n---\nx",
        "---\naccess:hr\n---\nx",
        "---\naccess: hr\n\nThe closing rule is missing.",
        "+++\naccess = false\n+++\nx",
        '<meta name="access" content=";">',
    ],
)
def test_a_malformed_one_hides_the_page_and_is_named(source):
    page = read_page("p", "markdown", source.encode())
    assert page.access == () and "nobody can see it" in page.problems[0]


@pytest.mark.parametrize(
    ("name", "suffix", "media_type", "filetype"),
    [
        ("a.HTM", ".html", "", "html"),
        ("/get.php", ".pdf", "application/pdf", "pdf"),
        ("a.ods.gz", ".ods", "", "ods"),
        ("ls.1", ".man", "", "man"),
    ],
)
def test_file_types(name, suffix, media_type, filetype):
    assert filetype_of(name, BY_SUFFIX[suffix], media_type) == filetype
