import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.ingest.formats import html

LONG = "Some words about nothing in particular. " * 10


def outline(markup):
    passages = html.read(markup).passages
    return [(" > ".join((*each.breadcrumb, each.heading)), each.anchor) for each in passages]


@pytest.mark.parametrize(
    "markup",
    [
        '<h2 id="setup">Set up<a class="headerlink" href="#setup">¶</a></h2>',
        '<section id="setup"><span id="id3"></span><h2>Set up</h2></section>',
        '<div id="setup"><div><div><h2>Set up</h2></div></div></div>',
        '<h2><a name="setup"></a>Set up</h2>',
        '<h2><a name="setup">Set up</a> <a href="#setup">§</a></h2>',
        '<a name="setup"></a>\n<hr><h2>Set up</h2>',
        '<p>The end.<a name="setup"></a></p><h2>Set up</h2>',
    ],
)
def test_a_heading_takes_the_anchor_that_leads_to_it_however_that_is_written(markup):
    assert outline(f"<h1>Guide</h1><p>Intro</p>{markup}<p>Steps</p>") == [
        ("Guide", None),
        ("Guide > Set up", "setup"),
    ]


def test_definitions_nest_and_end_with_their_list():
    page = """<h1>Times</h1><dl><dt id="date">class date(year, month)</dt><dd>A day.
        <dl><dt id="date.today">today()</dt><dd>Now.</dd></dl></dd>
        <dt><a name="zone"></a>zone (string)</dt><dd>An offset.</dd></dl><p>Both are frozen."""
    assert outline(page) == [
        ("Times", None),
        ("Times > class date", "date"),
        ("Times > class date > today", "date.today"),
        ("Times > zone", "zone"),
        ("Times > ", None),
    ]
    read = html.read(page)
    assert [each.is_definition for each in read.passages] == [False, True, True, True, False]
    assert read.text[read.passages[2].start : read.passages[2].end] == "today()\nNow."


NOTE = "<div><h3>Note</h3><p>Careful.</p></div>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            f"<h3>Log</h3><dl><dt>level<dd>How much.{NOTE}<dt>prefix<dd>Text.</dl>",
            ["Log", "Log > level", "Log > level > Note", "Log > prefix"],
        ),
        (
            f"<h2>Log</h2><p>Text.</p>{NOTE}{NOTE}<p>More.</p><h4>Files</h4>",
            ["Log", "Log > Note", "Log > Note", "Log > ", "Log > Files"],
        ),
        (
            f"<div><div><h4>Log</h4></div><p>Text.</p>{NOTE}<div><h5>Files</h5><p>A</div></div>",
            ["Log", "Log > Note", "Log > Files"],
        ),
        (
            "<h3>Log</h3><ul><li><h2>Card</h2><p>A<h3>Back</h3><p>B</ul><h4>Files</h4>",
            ["Log", "Log > Card", "Log > Card > Back", "Log > Files"],
        ),
        (
            "<h2>Log</h2><p>Text.<div><h3>Note</h3><dl><dt>a<dd>A.</dl></div><dl><dt>b<dd>B.</dl>",
            ["Log", "Log > Note", "Log > Note > a", "Log > b"],
        ),
    ],
)
def test_a_heading_in_a_box_amid_a_section_ends_with_the_box(markup, expected):
    found = [path for path, _ in outline(f"<h1>Guide</h1><p>Intro</p>{markup}")]
    assert found == ["Guide", *(f"Guide > {path}" for path in expected)]


@pytest.mark.parametrize(
    "section",
    [
        "<section><h2>{}</h2><p>Text.</p><h3>Part</h3></section>",
        "<header><h2>{}</h2><p>A subtitle.</p></header><p>Text.</p><h3>Part</h3>",
        "<div><div><h2>{}</h2><p>A subtitle.</p></div><p>Text.</p><h3>Part</h3></div>",
        "<div><h2>{}</h2><a href=edit>Edit</a></div><p>Text.</p><h3>Part</h3>",
        "<div><h2>{}</h2><p>Text.</p></div><div><h3>Part</h3><p>Text.</p></div>",
        "<table><tr><td><h2>{}</h2></table><p>Text.</p><h3>Part</h3>",
    ],
)
def test_a_box_that_only_lays_out_a_section_does_not_end_it(section):
    page = f"<main><h1>Guide</h1><p>Intro</p>{section.format('A')}{section.format('B')}"
    found = [path.removeprefix("Guide > ") for path, _ in outline(page)]
    assert found == ["Guide", "A", "A > Part", "B", "B > Part"]


def test_rows_and_items_define_what_they_start_with_unless_it_is_a_link():
    page = """<h1>All</h1><table><tr><th>Name<th>Does<tr><td id="up">upper(text)<td>Shouts.
        <tr><td><a href="b.html">lower</a><td>See there.</table>
        <ul><li><code>HOME</code> is a folder.<li>Also <code>PATH</code>.</ul>
        <p><b>Note:</b> no term.<p><a name="tz"></a><code>TZ</code> is a zone."""
    assert outline(page) == [
        ("All", None),
        ("All > upper", "up"),
        ("All > HOME", None),
        ("All > ", None),
        ("All > TZ", "tz"),
    ]


def test_a_bare_anchor_starts_a_passage_unless_one_has_just_begun():
    page = f'<h1>A</h1><p id="near">{LONG}\n<a name="far"></a>{LONG}<pre id="code">x\n  y</pre>'
    assert outline(page) == [("A", None), ("A > ", "far"), ("A > ", "code")]
    assert html.read(page).text.endswith("\n    x\n      y")


def test_a_pages_own_table_of_contents_is_left_out():
    page = """<ul><li><a href="#a">Apples</a><li><a href="#b">Pears</a></ul>
        <h2 id="a">Apples</h2><p>Pears</p><h2 id="b">Pears</h2>"""
    assert html.read(page).text == "Apples\nPears\nPears"


def test_a_page_that_nothing_divides_has_no_passages():
    assert html.read("<p>One.<p>Two.").passages == ()


def test_a_members_labels_signature_and_summary_row_define_nothing():
    def member(name):
        return f"""<a id="m-{name}"></a><h2><span><a href="#m-{name}">◆&nbsp;</a></span>
            {name}()</h2>
            <table><tr><td>bool Reader::{name}<td>(<td>)</table><p>Does it.
            <dl><dt>Returns:<dd>Whether it did.<dt>After {name}:<dd>Nothing.</dl>"""

    page = f"""<div class="header"><div class="title">Reader</div></div><h2>Summary</h2><table>
        <tr><td>bool<td><a href="r.html#m-open">open</a><tr><td>class<td><a href="a.html">A</a>
        <tr><td>class<td><a href="b.html">B</a></table>{member("open")}{member("close")}"""
    assert outline(page) == [("Summary", None), ("open()", "m-open"), ("close()", "m-close")]
    assert html.read(page).title == "Reader"


def test_pictures_and_meta_tags_give_their_words():
    page = html.read("""<meta name=description content="Ways out">
        <meta name=keywords content="a, b">
        <h1>Exits <a href=x><img alt="Build passing"></a></h1><img alt="A route"><img alt=a/b.png>
        <p hidden><b><img alt=Unseen></b></p>
        <svg><title>Icon</title><a xlink:href="#x"><text>Stairs</text></a></svg>""")
    assert page.text == "Exits\nA route Stairs"
    assert [each.values for each in page.fields] == [("Ways out",), ("a", "b")]


_TAGS = [
    "h1",
    "h2 id=a",
    "dl",
    "dt id=b",
    "dd",
    "table",
    "tr",
    "td",
    "li",
    "code",
    "a name=c",
    "pre",
]
_PIECES = [*(f"<{tag}>" for tag in _TAGS), *(f"</{tag.split()[0]}>" for tag in _TAGS), "\ufdd0"]


@given(st.lists(st.sampled_from(_PIECES) | st.just(None), max_size=40))
def test_passages_cover_the_text_and_no_word_is_lost(pieces):
    page = html.read("".join(each or f" w{n} " for n, each in enumerate(pieces)))
    words = {f"w{n}" for n, each in enumerate(pieces) if each is None}
    assert set(page.text.replace("\ufdd0", " ").split()) == words
    parts = [page.text[each.start : each.end] for each in page.passages]
    assert "\n".join(parts or [page.text]) == page.text
