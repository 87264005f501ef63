"""PDF, DOCX and plain text. The files in `files/` were saved by LibreOffice and Chromium."""

import io
import re
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from striver.core.errors import StriverError
from striver.ingest.formats import plain
from striver.ingest.formats.hyphenation import mend
from striver.ingest.formats.registry import read_page
from tests.ingest.samples import FILES, fields, outline

HANDBOOK = (FILES / "handbook.docx").read_bytes()


def repacked(change):
    """The handbook with `change(name, content)` in place of each part; None drops the part."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(HANDBOOK)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return file.getvalue()


def read_docx(document):
    file = io.BytesIO()
    document.save(file)
    return read_page("a.docx", "word", file.getvalue())


def test_a_docx_is_cut_at_headings_with_each_note_beside_its_paragraph():
    page = read_page("a.docx", "word", HANDBOOK)
    hotels = "Hotels\nUse the list.\nCheck the prices.\nKeep receipts.\nFor six years."
    assert outline(page) == [
        ("Travel", None, "Travel\nBook early.\nTrains come first."),
        ("Travel", "Hotels", None, hotels),
        ("Leave", None, "Leave\nAsk first.\nA beach at dusk\nBoxed advice"),
        ("", None, "Form QX7731\nInternal use"),
    ]
    assert (page.title, page.links) == ("Staff handbook", (("https://example.org/hotels", "list"),))
    assert fields(page) == {
        "description": ("Rules for staff",),
        "keywords": ("leave per diem",),
        "language": ("en-US",),
    }


def test_a_strict_docx_reads_like_a_transitional_one():
    transitional = rb"schemas.openxmlformats.org/(wordprocessingml|drawingml|officeDocument)/2006"
    strict = repacked(lambda _, xml: re.sub(transitional, rb"purl.oclc.org/ooxml/\1", xml))
    assert b"ooxml/wordprocessingml/main" in strict
    assert read_page("a", "word", strict) == read_page("a", "word", HANDBOOK)


def test_a_docx_without_properties_has_no_date_and_its_heading_as_title():
    page = read_page("a", "word", repacked(lambda name, xml: None if "docProps" in name else xml))
    assert (page.title, page.date, page.fields) == ("Travel", None, ())


@pytest.mark.parametrize("body", [None, b"<w:document", b"<workbook/>"])
def test_a_docx_without_a_sound_body_is_reported(body):
    content = repacked(lambda name, xml: body if name == "word/document.xml" else xml)
    with pytest.raises(StriverError, match=r"a\.docx: damaged"):
        read_page("a.docx", "word", content)


def test_an_empty_docx_is_reported():
    with pytest.raises(StriverError, match=r"a\.docx: no text"):
        read_docx(docx.Document())


def test_styles_pass_on_their_level_and_their_hiding():
    word = docx.Document()
    word.styles.add_style("Chapter", 1).base_style = word.styles["Heading 1"]
    word.styles.add_style("toc 1", 1)
    word.styles.add_style("Answer", 2).font.hidden = True
    word.add_paragraph("Pay\t3", "toc 1")
    word.add_paragraph("Pay", "Chapter")
    level = parse_xml(f'<w:outlineLvl {nsdecls("w")} w:val="1"/>')
    word.add_paragraph("Overtime")._p.get_or_add_pPr().append(level)
    word.add_paragraph("Ask.").add_run("secret", "Answer")
    assert outline(read_docx(word)) == [
        ("Pay", None, "Pay"),
        ("Pay", "Overtime", None, "Overtime\nAsk."),
    ]


def test_the_note_of_deleted_text_stays_out():
    def delete(_, xml):
        return re.sub(rb"<w:footnoteReference [^>]*>", rb"<w:del>\g<0></w:del>", xml)

    assert "Trains" not in read_page("a", "word", repacked(delete)).text


def test_a_pdf_is_cut_at_pages_and_bookmarks():
    page = read_page("a.pdf", "pdf", (FILES / "handbook.pdf").read_bytes())
    assert outline(page) == [
        ("", 1, "Form QX7731"),
        ("Travel", 1, "Travel\nBook early.1"),
        ("Travel", "Hotels", 1, "Hotels\nUse the list.\n1 Trains come first.\nInternal use"),
        ("Travel", "Hotels", "", 2, "Form QX7731\nKeep receipts.i"),
        ("Leave", 2, "Leave\nAsk first.\nInternal use\nBoxed advice"),
        ("Leave", "", 3, "i For six years."),
    ]
    assert fields(page) == {"description": ("Rules for staff",), "keywords": ("leave", "per diem")}


@pytest.mark.parametrize("program", ["libreoffice", "chromium"])
def test_right_to_left_text_comes_in_reading_order(program):
    page = read_page("a.pdf", "pdf", (FILES / f"right-to-left-{program}.pdf").read_bytes())
    assert page.text.splitlines() == [
        "الاجتماع الأسبوعي للإدارة في المبنى الرئيسي",
        "العربية لغة جميلة جدا",
        "يبدأ الاجتماع الساعة 10:30 في غرفة Blue Fox (الطابق ٢٥) لعام 2024.",
        "The sign says السلام عليكم ورحمة الله at the door",
        "שלום עולם גדול 123 מאוד",
        "میخواهم کتابخانه مرکزی",
    ]


@pytest.mark.parametrize("has_form", [True, False])
def test_filled_fields_and_comments_are_text(pdf, has_form):
    annotations = [
        "/Widget/FT/Tx/T(item)/V(Oscilloscope)",
        "/Widget/FT/Tx/T(pin)/Ff 8192/V(secret)",
        "/Widget/FT/Tx/T(key)/F 2/V(hidden)",
        "/Widget/FT/Btn/T(urgent)/V/Yes",
        "/Widget/FT/Ch/T(site)/Ff 131072/Opt[[(LS)(Leeds)][(YO)(York)]]/V(YO)",
        "/Text/Contents<FEFF00C7006100200076006100200021>",
        "/Link/Contents(a link)",
    ]
    listed = " ".join(f"{10 + n} 0 R" for n in range(len(annotations)))
    objects = "".join(
        f"{10 + n} 0 obj\n<</Type/Annot/Rect[0 0 9 9]/Subtype{it}>>\nendobj\n"
        for n, it in enumerate(annotations)
    )
    source = pdf("Request").decode().replace("trailer", f"{objects}trailer")
    source = source.replace("/Contents 4", f"/Annots[{listed}]/Contents 4")
    if has_form:
        source = source.replace("/Catalog", f"/Catalog/AcroForm<</Fields[{listed}]>>")
    lines = read_page("a.pdf", "pdf", source.encode()).text.splitlines()
    assert lines == ["Request", "Oscilloscope", "York" if has_form else "YO", "Ça va !"]


def test_both_readings_of_a_doubtful_hyphen_are_kept(pdf):
    page = read_page("a", "pdf", pdf("Claim a reim-", "bursement by self-", "service today."))
    assert page.text == "Claim a reimbursement by self-service today."
    assert fields(page) == {"_hyphenation": ("reim-bursement", "selfservice")}


@pytest.mark.parametrize(
    ("broken", "whole", "others"),
    [
        ("a co\x02op, a co-op", "a co-op, a co-op", []),
        ("data\x02base: data, base, database", "database: data, base, database", []),
        ("read\x02only: only read", "read-only: only read", ["readonly"]),
        ("Anglo\x02Saxon e\x02mail UTF-\n8", "Anglo-Saxon e-mail UTF-8", []),
        ("Buch\u00ad\nhaltung", "Buchhaltung", []),
        ("Buch\u2010\nhaltung", "Buchhaltung", ["Buch-haltung"]),
        ("on-site on\x02site pro\x02rata", "on-site on-site pro-rata", ["prorata"]),
        ("yes -\nno\n---\nend", "yes -\nno\n---\nend", []),
    ],
)
def test_a_file_s_own_words_settle_its_hyphens(broken, whole, others):
    assert mend([broken]) == ([whole], others)


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("VPN\n===\n\nLinux\n-----\nrun it\n\nMail\n====\nx", ["VPN", "VPN/Linux", "Mail"]),
        ("Hi\n\n1. Scope\n\nall\n\n1.1 Terms\n\nx", ["", "1. Scope", "1. Scope/1.1 Terms"]),
        ("Steps\n\n1. Open it\n\n2. Close it\n\nDone", []),
        ("Sizes\n\n1.5 litres of milk\n\nand\nso\n---\nx", []),
    ],
)
def test_plain_text_is_cut_at_clear_headings(text, headings):
    passages = plain.read(text).passages
    assert ["/".join((*it.breadcrumb, it.heading)) for it in passages] == headings


@given(st.lists(st.sampled_from(["", "", " ", "Title", "===", "---", "1.2 Scope"])).map("\n".join))
def test_the_passages_of_plain_text_cover_it(text):
    page = plain.read(text)
    pieces = [page.text[it.start : it.end] for it in page.passages] or [page.text]
    assert "\n".join(pieces) == text.strip()
    assert all(page.text.startswith(it.heading, it.start) for it in page.passages)
