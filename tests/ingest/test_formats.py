import io
import zipfile
from datetime import datetime

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from striver.core.errors import StriverError
from striver.ingest import limits
from striver.ingest.formats import plain
from striver.ingest.formats.directives import first_refresh, robot_rules
from striver.ingest.formats.registry import read_page
from striver.ingest.parsers import Parsers


def read(kind, content):
    return read_page("file", kind, content if isinstance(content, bytes) else content.encode())


def test_sphinx_keeps_code_and_signatures_but_no_navigation():
    page = read(
        "html",
        """<title>dumps &#8212; Lib 3 documentation</title>
        <meta property="article:modified_time" content="2024-03-25T10:00:00Z">
        <div class="related" role="navigation"><a href="next.html">Next</a></div>
        <div role="main"><h1><code>dumps</code><a class="headerlink" href="#d">¶</a></h1>
        <dl><dt><span>json.</span><span>dumps</span>(<em>obj</em>)</dt><dd>See
        <a href="load.html#top">load</a>.</dd></dl>
        <pre><span class="linenos">1</span>a = <span>1</span>\nb = 2</pre>
        <table><tr><td>left</td><td>right</td></tr></table>
        <aside class="footnote">A note.</aside></div><div class="footer">Copyright</div>""",
    )
    assert page.title == "dumps"
    assert (
        page.text == "dumps\njson.dumps(obj)\nSee load.\n    a = 1\n    b = 2\nleft\nright\nA note."
    )
    assert (page.headings, page.date) == (("dumps",), "2024-03-25")
    assert page.links == (("load.html#top", "load"),)
    assert page.leads == ("next.html", "", "load.html")


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav>Home</nav>",
        "<header><h1>Acme</h1></header>",
        "<footer>Copyright</footer>",
        "<aside>Related</aside>",
        '<div class="navheader">Prev</div>',
        '<ul class="docnav top"><li>Prev</li></ul>',
        '<div id="sidebar"><h2>Pages</h2><ul class="menu"><li>Home</ul></div>',
        "<script>var a</script><style>p {}</style><p hidden>Secret</p><!-- note -->",
    ],
)
def test_a_page_without_main_loses_its_chrome(chrome):
    page = read("html", f"<title>VPN</title><body>{chrome}<form><p>Open the<br>client</p></form>")
    assert (page.title, page.text) == ("VPN", "Open the\nclient")


def test_a_box_around_everything_stays_whatever_its_name():
    page = read("html", '<div class="sidebar"><article><header><h1>VPN</h1></header>Open</div>')
    assert (page.title, page.text) == ("VPN", "VPN\nOpen")


@pytest.mark.parametrize(
    ("title", "heading", "expected"),
    [
        ("VPN | Acme", "VPN", "VPN"),
        ("Acme: VPN", "VPN", "VPN"),
        ("VPN for staff", "VPN", "VPN for staff"),
        ("Help:  ", "VPN", "Help:"),
    ],
)
def test_only_a_site_name_is_cut_from_a_title(title, heading, expected):
    assert read("html", f"<title>{title}</title><main><h1>{heading}</h1>").title == expected


def test_a_word_list_gives_links_but_no_text():
    page = read("html", '<h1>Index</h1><table class="indextable"><tr><td><a href="j">json</a>')
    assert (page.text, page.links) == ("Index", (("j", "json"),))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("naïve señor, 20°C", "cp1252"),
        ("Привет, это страница о настройке сети", "cp1251"),
        ("東京の天気は晴れです", "cp932"),
        ("René", "utf-16"),
    ],
)
def test_older_encodings_are_read(text, encoding):
    assert read("html", f"<p>{text}</p>".encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("NOINDEX, follow", {"noindex"}),
        ("none", {"noindex", "nofollow"}),
        ("max-image-preview: none", set()),
        ("otherbot: noindex, nofollow", set()),
        ("otherbot: noindex, Striver: nofollow", {"nofollow"}),
        ("noindex max-snippet:-1", {"noindex"}),
        ("noarchive; noindex", {"noindex"}),
        ("unavailable_after: Wednesday, 03-Nov-2100 15:00:00 GMT, noindex", {"expires", "noindex"}),
        ("unavailable_after: Nov 3, 2100 15:00, nofollow", {"expires", "nofollow"}),
        ("unavailable_after: 2100-11-03T15:00:00+01:00, nofollow", {"expires", "nofollow"}),
        ("unavailable_after: Saturday, 25-Aug-2007 15:00:00 EST", {"noindex"}),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST", {"noindex"}),
        ("Striver: unavailable_after: 2020-09-21", {"noindex"}),
        ("otherbot: unavailable_after: 25 Jun 2010 15:00:00 PST, noindex", set()),
    ],
)
def test_robot_rules_apply_to_their_agent(text, rules):
    assert robot_rules([text]) == rules


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: VPN\ndate: 2024-03-25\ncategories: [it]\n---\n",
        '+++\ntitle = "VPN"\ndate = 2024-03-25\ncategory = "it"\n+++\n',
    ],
)
def test_markdown_with_front_matter(front):
    page = read("markdown", f"{front}## Set *up*\nSee [mail](mail.md).\n```\n<b>a_b</b>\n```\n")
    assert (page.title, page.date, page.categories) == ("VPN", "2024-03-25", ("it",))
    assert page.text == "Set up\nSee mail.\n    <b>a_b</b>"
    assert (page.headings, page.links) == (("Set up",), (("mail.md", "mail"),))


def test_markdown_takes_its_title_from_its_first_heading():
    assert read("markdown", "Intro\n\n## VPN\n").title == "VPN"


def test_rst_keeps_the_words_of_sphinx_markup_and_includes_no_file(write):
    secret = write("secret.txt", "classified")
    page = read(
        "rst",
        ":mod:`vpn` tools\n================\n\n:Date: 2024-03-25\n\n.. a comment\n\n"
        "Call :func:`~connect` or see `mail <mail.rst>`_.\n\n"
        f".. function:: connect(host)\n\n   Opens a tunnel.\n\n.. include:: {secret}\n",
    )
    assert (page.title, page.date) == ("vpn tools", "2024-03-25")
    assert page.links == (("mail.rst", "mail"),)
    assert "Call connect or see mail.\nconnect(host)\nOpens a tunnel." in page.text
    assert "classified" not in page.text
    assert "comment" not in page.text


@pytest.mark.parametrize(
    ("text", "title"), [("VPN\n===\nOpen", "VPN"), ("VPN\n\nOpen", "VPN"), ("Open\nit", "")]
)
def test_a_first_line_that_stands_apart_is_the_title(text, title):
    assert read("plain", text).title == title


def test_pdf(pdf):
    page = read("pdf", pdf("Leave policy", "Ask early"))
    assert (page.title, page.text) == ("Leave policy", "Leave policy\nAsk early")
    assert page.date == "2024-03-25"
    with pytest.raises(StriverError, match="file: no text, as in a scan"):
        read("pdf", pdf())


def test_docx():
    word, file = docx.Document(), io.BytesIO()
    word.add_heading("Leave policy")
    word.add_paragraph("Ask ").add_run("early")
    word.add_table(1, 1).cell(0, 0).text = "25 days"
    word.sections[0].footer.paragraphs[0].text = "Page 1"
    word.core_properties.modified = datetime(2024, 3, 25)
    word.save(file)
    page = read("word", file.getvalue())
    assert (page.title, page.headings) == ("Leave policy", ("Leave policy",))
    assert (page.text, page.date) == ("Leave policy\nAsk early\n25 days\nPage 1", "2024-03-25")


def test_a_docx_that_unpacks_too_far_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(130_000_000))
    with pytest.raises(StriverError, match="unpacks to over 128 MB"):
        read("word", file.getvalue())


def test_a_stalled_or_failing_parser_costs_only_its_file(monkeypatch):
    parsers = Parsers()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(limits, "PARSER_SECONDS", 0.2)
            with pytest.raises(StriverError, match="slow: the parser crashed, or took over 1 s"):
                parsers.read("slow", "rst", b"* item\n\n" * 500_000)
        with pytest.raises(StriverError, match="deep: nested too deeply"):
            parsers.read("deep", "rst", b"* " * 2000 + b"item")
        assert parsers.read("good", "plain", b"words").text == "words"
    finally:
        parsers.close()


def test_a_stray_byte_costs_a_page_one_character_where_utf8_is_declared():
    content = "<title>Café</title><p>René’s crème".encode() + b" don\x92t"
    with pytest.raises(StriverError, match=r"page\.html, line 1: .* --encoding"):
        read_page("page.html", "html", content)
    page = read_page("page.html", "html", b"<meta charset=utf-8>" + content)
    assert (page.title, page.text) == ("Café", "René’s crème don\ufffdt")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Çalışma işleri", "windows-1254"),
        ("Le cœur coûte 5 €", "ISO-8859-15"),
        ("Lietuvių žodynas", "windows-1257"),
        ("Поиск по сайту", "iso-8859-5"),
        ("日本語の検索", "iso-2022-jp"),
        ("검색", "euc-kr"),
    ],
)
def test_a_declared_encoding_is_believed(text, label):
    for declaration in (
        f'<meta charset="{label}">',
        f"<META http-equiv=Content-Type content='text/html; charset={label}'>",
        f'<?xml version="1.0" encoding="{label}"?>',
    ):
        assert read("html", f"{declaration}<p>{text}".encode(label)).text == text


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-9", "cp1254", "İş’te €5"),
        ("windows-874", "cp874", "ค้นหา…"),
        ("Windows-31J", "cp932", "①髙橋"),
        ("big5", "big5hkscs", "香港嘅搜尋"),
        ("gb2312", "gbk", "朱镕基"),
        ("us-ascii", "cp1252", "René’s"),
    ],
)
def test_a_label_means_what_the_encoding_standard_says(label, codec, text):
    assert read("html", f"<meta charset={label}><p>{text}".encode(codec)).text == text
    assert read_page("file", "html", text.encode(codec), label).text == text


def test_every_byte_of_latin1_is_a_character():
    assert read("html", b"<meta charset=iso-8859-1><p>caf\xe9\x9d").text == "café\x9d"


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "start",
    ["<!-- <meta charset=koi8-r> -->", "<meta charset=hex>", "<meta charset=nonsense>"],
)
def test_what_declares_no_encoding_is_passed_over(start, codec):
    assert read("html", f"{start}<p>René’s café".encode(codec)).text == "René’s café"


def test_a_byte_order_mark_beats_the_server_which_beats_the_page():
    source = "<meta charset=koi8-r><p>Поиск"
    for codec, charset in [("utf-8-sig", "cp1251"), ("cp1251", "cp1251"), ("koi8-r", "unknown")]:
        assert read_page("file", "html", source.encode(codec), charset).text == "Поиск"


@pytest.mark.parametrize("kind", ["html", "markdown", "rst", "plain"])
@pytest.mark.parametrize("codec", ["cp1250", "cp852"])
def test_every_text_format_obeys_a_named_encoding(kind, codec):
    assert read_page("file", kind, "Łódź\r\n".encode(codec), codec).text == "Łódź"


def test_markdown_that_quotes_a_declaration_declares_nothing():
    assert read("markdown", "`<meta charset=koi8-r>` René").text == "<meta charset=koi8-r> René"


@pytest.mark.parametrize(
    ("front", "is_draft"),
    [
        ("title: Plans: 2027\ndraft: true", True),
        ("draft: Yes", True),
        ("Draft: true", True),
        pytest.param(f"summary: {'long ' * 5000}\ndraft: true", True, id="long"),
        ("published: false", True),
        ("published: 2024-03-01", False),
        ("title: Plans: 2027\ndraft: false", False),
    ],
)
def test_a_draft_stays_out_even_if_its_front_matter_is_faulty(front, is_draft):
    assert read("markdown", f"\n---\n{front}\n---\nwords").noindex is is_draft


@pytest.mark.parametrize("tag", ["<script>", "<select>", "<title>", "<String>"])
def test_a_tag_named_in_a_markdown_sentence_is_a_word(tag):
    page = read("markdown", f"Use {tag} <b>here</b>.<br>Or not.\n\n# Later")
    assert (page.title, page.text) == ("Later", f"Use {tag} here.\nOr not.\nLater")


def test_docx_gives_the_text_that_a_reader_sees():
    def run(text, style=""):
        return f'<w:r>{style}<w:t xml:space="preserve">{text} </w:t></w:r>'

    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    paragraph = (
        f"<w:p {nsdecls('w')}><w:ins>{run('inserted')}</w:ins><w:del>{run('deleted')}</w:del>"
        f"<w:sdt><w:sdtContent>{run('control')}</w:sdtContent></w:sdt>"
        f"<w:fldSimple>{run('field')}</w:fldSimple>{run('hidden', '<w:rPr><w:vanish/></w:rPr>')}"
        f"<w:r><Choice>{box}</Choice><Fallback>{box}</Fallback></w:r></w:p>"
    )
    word, file = docx.Document(), io.BytesIO()
    word.element.body.insert(0, parse_xml(paragraph))
    word.save(file)
    assert read("word", file.getvalue()).text == "inserted control field\nbox"


@pytest.mark.parametrize("name", ["robots", "Striver"])
@pytest.mark.parametrize("tags", [("noindex", "index"), ("otherbot: nofollow", "noindex")])
def test_every_robots_tag_counts(name, tags):
    assert read("html", "".join(f'<meta name={name} content="{it}">' for it in tags)).noindex


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0;page.html", ("page.html", True)),
        ("0 page.html", ("page.html", True)),
        (" 1.5 , URL = 'a b.html'ignored", ("a b.html", True)),
        ('.5;"page.html#top', ("page.html", True)),
        ("0; url=it's.html", ("it's.html", True)),
        ("0; urls.html", ("urls.html", True)),
        ("05; url=page.html", ("page.html", True)),
        ("600; url=page.html", ("page.html", False)),
        ("0", ("", False)),
        ("0; url=", ("", False)),
        ("0x; url=page.html", ("", False)),
        ("url=page.html", ("", False)),
    ],
)
def test_a_refresh_is_read_as_browsers_read_it(value, expected):
    assert first_refresh(["not valid", value]) == expected


@pytest.mark.parametrize(("target", "is_redirect"), [("b.html", True), ("a.html", False)])
def test_a_page_that_reloads_itself_is_no_redirect(target, is_redirect):
    content = f'<meta http-equiv=refresh content="5;{target}">Status'.encode()
    assert read_page("/docs/a.html", "html", content).noindex is is_redirect


def test_a_parsers_own_failure_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(plain, "read", lambda: None)
    with pytest.raises(TypeError, match="positional argument"):
        read("plain", "words")
