"""Lists and code keep their form in a document's text."""

from striver.ingest.formats import html, markdown


def test_code_keeps_its_indentation_and_its_columns():
    page = html.read("<p>Try:</p><pre>if a:\n\n\t<b id=x>b</b>  = 1 \n</pre><p>Done.</p>")
    assert page.text == "Try:\n    if a:\n            b  = 1\nDone."


def test_each_item_is_indented_by_its_kind_of_list():
    page = html.read(
        "<ol><li>\n<p id=a>One</p><p>more</p><li><ul><li>Two</ul><li><pre>x</pre></ol>"
        "<ul><li><a href=b>Three</a><li></ul>"
    )
    assert page.text == "   One\nmore\n   Two\n    x\n  Three"


def test_markdown_keeps_both():
    page = markdown.read("# Steps\n\n1. Stop\n2. Start\n\n```\nfor a in b:\n  go(a)\n```\n")
    assert page.text == "Steps\n   Stop\n   Start\n    for a in b:\n      go(a)"
