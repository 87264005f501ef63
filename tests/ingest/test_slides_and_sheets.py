"""PPTX, XLSX and OpenDocument. Whatever the samples hide has a word that starts with "secret"."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from striver.core.errors import StriverError
from tests.ingest.samples import edited, fields, outline, read, sample, zipped

DECKS, WORKBOOKS = ["talk.pptx", "talk.odp"], ["budget.xlsx", "budget.ods"]
PACKAGES = [*DECKS, *WORKBOOKS, "policy.odt"]
RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.mark.parametrize("name", DECKS)
def test_each_slide_is_a_passage_with_its_number_notes_and_comments(name):
    first = (
        "Booking\n  Book trains early\nGrouped advice\nMention the sleepers.\nAsk about ferries."
    )
    assert outline(read(name)) == [("Booking", 1, first), ("", 3, "City\tRate\nKöln\t120")]


@pytest.mark.parametrize("name", WORKBOOKS)
def test_each_sheet_is_a_passage_with_its_cells_as_they_are_shown(name):
    assert outline(read(name)) == [
        ("Trips", None, "Trips\nTrip\tDay\tCost\nKöln\t2024-03-14\t120\nAsk about ferries."),
        ("Rates", None, "Rates\nMileage <b>\t0.3"),
    ]


def test_an_xls_gives_its_cells():
    assert read("budget.xls").text == read("budget.xlsx").text.replace("Ask about ferries.\n", "")


def test_an_odt_is_cut_at_headings_with_notes_beside_their_paragraph():
    page = read("policy.odt")
    booking = "Book trains early, at the travel desk.\nSleepers count too.\nAsk about ferries."
    rates = "City\tRate\nKöln\t120\n  Keep receipts <b>\nThe end.\nBoxed advice"
    assert outline(page) == [
        ("Booking", None, f"Booking\n{booking}"),
        ("Booking", "Rates", None, f"Rates\n{rates}"),
        ("", None, "Form T-17"),
    ]
    assert page.links == (("https://example.org/desk", "travel desk"),)


@pytest.mark.parametrize("name", [*PACKAGES, "budget.xls"])
def test_nothing_hidden_or_deleted_is_kept_and_text_stays_text(name):
    page = read(name)
    assert "secret" not in repr(page) and "Last Editor" not in repr(page)
    assert "<td>Köln</td>" in page.markup and "<b><" not in page.markup
    assert page.markup.count("&lt;b&gt;") == page.text.count("<b>")


@pytest.mark.parametrize("name", PACKAGES)
def test_properties(name):
    page = read(name)
    assert (page.title.split()[0], page.date) == ("Travel", "2024-03-25")
    found = fields(page)
    assert (found["author"], found["language"]) == (("Facilities Team",), ("en-GB",))
    assert " ".join(found["keywords"]) == "travel money"


def test_a_programs_own_title_gives_way_to_the_first_slides():
    content = edited("talk.pptx", ("Travel talk", "PowerPoint Presentation"))
    assert read("talk.pptx", content).title == "Booking"


def test_the_notes_of_a_hidden_slide_and_hidden_shapes_stay_out():
    shown = edited("talk.pptx", ('show="0"', 'show="1"'))
    assert "secretslide" in read("talk.pptx", shown).text
    hidden = edited("talk.pptx", ("<p:sld ", '<p:sld show="0" '), (' show="0">', ">"))
    with pytest.raises(StriverError, match="no text"):
        read("talk.pptx", hidden)
    group = edited(
        "talk.pptx",
        ("<p:grpSp><p:nvGrpSpPr><p:cNvPr ", '<p:grpSp><p:nvGrpSpPr><p:cNvPr hidden="1" '),
    )
    assert read("talk.pptx", group).text == read("talk.pptx").text.replace("Grouped advice\n", "")


@pytest.mark.parametrize("name", WORKBOOKS)
@pytest.mark.parametrize("cell", ["column", "row"])
def test_a_hidden_cells_comment_stays_out(name, cell):
    after_header = "secretcolumn</text:p></table:table-cell></table:table-row><table:table-row"
    first_columns = 'table:number-columns-repeated="3"'
    hiding = {
        ("budget.xlsx", "row"): (
            '<row r="2" customFormat="false" ht="12.8" hidden="false"',
            '<row r="2" hidden="1"',
        ),
        ("budget.xlsx", "column"): ("<cols>", '<cols><col min="1" max="1" hidden="1"/>'),
        ("budget.ods", "row"): (after_header, after_header + ' table:visibility="filter"'),
        ("budget.ods", "column"): (
            first_columns,
            'table:visibility="collapse"/><table:table-column table:number-columns-repeated="2"',
        ),
    }
    text = read(name, edited(name, hiding[name, cell])).text
    assert "Cost" in text and "Köln" not in text and "ferries" not in text


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("talk.potx", "presentationml.presentation.main", "presentationml.template.main"),
        ("talk.PPSX", "presentationml.presentation.main", "presentationml.slideshow.main"),
        ("budget.xltx", "spreadsheetml.sheet.main", "spreadsheetml.template.main"),
        ("policy.ott", "opendocument.text", "opendocument.text-template"),
    ],
)
def test_templates_and_shows(name, old, new):
    original = next(it for it in PACKAGES if it.startswith(name[:4]))
    assert read(name, edited(original, (old, new))) == read(original)


@pytest.mark.parametrize(
    ("name", "language"), [("talk.pptx", "presentationml"), ("budget.xlsx", "spreadsheetml")]
)
def test_the_strict_form(name, language):
    old, new = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    names = [(f"{old}/{it}/2006/main", f"{new}/{it}/main") for it in (language, "drawingml")]
    strict = edited(
        name,
        names[0],
        *names[1:] * (name in DECKS),
        (RELATED, f"{new}/officeDocument/relationships"),
    )
    assert outline(read(name, strict)) == outline(read(name))


def test_a_workbooks_only_sheet_has_its_name():
    content = edited(
        "budget.xlsx",
        ('"Rates" sheetId="3" state="visible"', '"Rates" sheetId="3" state="veryHidden"'),
    )
    assert read("budget.xlsx", content).headings == ("Trips",)


def test_a_slides_title_comes_first_though_it_is_drawn_last():
    content = edited(
        "talk.pptx", ('<p:ph type="title"/>', "<!---->"), ("<p:ph/>", '<p:ph type="title"/>')
    )
    assert read("talk.pptx", content).text.startswith("Book trains early\nBooking\n")


def test_a_shapes_words_stand_apart_and_a_page_number_is_no_word():
    shape = "<draw:custom-shape><svg:desc>Barn</svg:desc><text:p>Hay</text:p></draw:custom-shape>"
    content = edited(
        "policy.odt", ("The end.", f"The{shape}end<text:page-number>7</text:page-number>.")
    )
    assert "The Barn Hay end." in read("policy.odt", content).text


class TestRefusals:
    @pytest.mark.parametrize("name", [*PACKAGES, "policy.epub", "policy.doc"])
    @pytest.mark.parametrize("content", [b"", b"\xd0\xcf\x11\xe0" + bytes(600), zipped({"a": "b"})])
    def test_what_is_empty_locked_or_something_else(self, name, content):
        with pytest.raises(StriverError, match=f"{name}: damaged or locked by a password"):
            read(name, content)

    def test_a_web_page_that_is_called_a_workbook(self):
        with pytest.raises(StriverError, match="perhaps HTML or CSV"):
            read("export.xls", "<table><tr><td>1")

    @pytest.mark.parametrize("name", [*PACKAGES, "policy.epub"])
    def test_a_zip_bomb(self, name, monkeypatch):
        monkeypatch.setattr("striver.ingest.formats.office_package._MAX_UNPACKED", 1_000_000)
        with pytest.raises(StriverError, match="unpacks to over 1 MB"):
            read(name, edited(name, added={"zeros.xml": bytes(1_000_000)}))

    def test_cells_in_opposite_corners(self):
        far = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
        with pytest.raises(StriverError, match="too large to read"):
            read("budget.xlsx", edited("budget.xlsx", ("</sheetData>", far)))

    def test_repeated_cells_count_only_if_they_are_filled(self):
        def repeating(cell):
            row = (
                '<table:table-row table:number-rows-repeated="1000000"><table:table-cell'
                f' table:number-columns-repeated="16000">{cell}</table:table-cell>'
                "</table:table-row>"
            )
            return edited("budget.ods", ("</table:table>", f"{row}</table:table>"))

        assert read("budget.ods", repeating("")) == read("budget.ods")
        with pytest.raises(StriverError, match="too large to read"):
            read("budget.ods", repeating("<text:p>x</text:p>"))

    @settings(max_examples=60)
    @given(st.sampled_from([*PACKAGES, "policy.epub", "budget.xls"]), st.data())
    def test_a_changed_byte_gives_a_page_or_a_message(self, name, data):
        content = bytearray(sample(name))
        content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
        try:
            assert read(name, bytes(content)).text
        except StriverError as error:
            assert str(error).startswith(f"{name}: ")
