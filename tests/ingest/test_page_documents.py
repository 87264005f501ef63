import pytest

from striver.core.documents import TypedField
from striver.ingest.formats.page import Page, summary_fields
from striver.ingest.sources.page_documents import page_document


@pytest.mark.parametrize(
    ("identifier", "name"),
    [
        ("hr/holiday-calendar.PDF", "holiday-calendar"),
        ("library/os.path.html", "os.path"),
        ("guide/setup/index.md", "setup"),
        ("why? 100%25.txt", "why? 100%25"),
        ("https://example.org/docs/os.path", "os.path"),
        ("https://example.org/docs/v2.1/", "v2.1"),
        ("https://example.org/sick%20pay.php?lang=en/gb", "sick pay"),
        ("https://example.org/", None),
        ("index.html", None),
    ],
)
def test_a_document_has_the_name_of_its_file(identifier, name):
    document = page_document(Page("Title"), identifier, None, str)
    assert document.fields == ((TypedField("_name", "text", (name,)),) if name else ())


def test_a_description_and_keywords_reach_the_document():
    fields = summary_fields(["How to\n claim", ""], ["travel, per diem; travel", " "])
    assert page_document(Page(fields=fields), "index.md", None, str).fields == (
        TypedField("description", "text", ("How to claim",)),
        TypedField("keywords", "keyword", ("travel", "per diem")),
    )
    assert summary_fields([""], []) == ()
