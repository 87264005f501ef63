"""The anchors here are those of real builds: MkDocs 1.6, Docusaurus 3, Hugo, Jekyll 4, Sphinx."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.core.errors import StriverError
from striver.ingest.formats import markdown, rst
from striver.ingest.formats.page import ReadOptions

HEADINGS = ["Set up", "Set up", "C++ & `a_b()` -- fast", "Café", "Привет", "x_1", "x_1", "1. A"]


def anchors(source, **options):
    return [each.anchor for each in markdown.read(source, ReadOptions(**options)).passages]


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("python-markdown", "set-up set-up_1 c-a_b-fast cafe _1 x_1 x_2 1-a"),
        ("pymdownx", "set-up set-up_1 c--a_b----fast café привет x_1 x_2 1-a"),
        ("github", "set-up set-up-1 c--a_b----fast café привет x_1 x_1-1 1-a"),
        ("hugo", "set-up set-up-1 c--a_b----fast café привет x_1 x_1-1 1-a"),
        ("kramdown", "set-up set-up-1 c--a_b--fast café привет x_1 x_1-1 1-a"),
        ("docutils", "set-up id1 c-a-b-fast cafe id2 x-1 id3 a"),
    ],
)
def test_headings_get_their_generators_anchors(style, expected):
    assert anchors("".join(f"## {it}\n" for it in HEADINGS), anchors=style) == expected.split()


@pytest.mark.parametrize(
    "written",
    [" {#own}", " { #own .big }", " {: #own}", r" \{#own}", " {/* #own */}", "\n{: #own}"],
)
def test_an_explicit_id_is_the_anchor_and_no_text(written):
    page = markdown.read(f"## *Colours*{written}\n\nDark.")
    assert (page.title, page.text, page.passages[0].anchor) == ("Colours", "Colours\nDark.", "own")


def test_mkdocs_without_attr_list_takes_an_id_for_words():
    assert anchors("## A {#own}", anchors="python-markdown", explicit_ids=False) == ["a-own"]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("import Tabs from '@theme/Tabs';\nimport {a,\n b} from \"./x\"\n\nWords", "Words"),
        ("export const A = () => (\n  <b>\n\n  x</b>\n);\n\nWords", "Words"),
        (
            "import taxes rose from 3%\n\nexport PATH=/bin",
            "import taxes rose from 3%|export PATH=/bin",
        ),
        ("```js\nimport a from 'b'\n:::\n```", "    import a from 'b'|    :::"),
        ("{/* not\n\nthis */}\n\nOne {/* nor */} `{/* two */}`", "One {/* two */}"),
        (":::tip\nCheck.\n:::\n\n::::note[Mind *this*]\nNow.\n::::", "Check.|Mind this|Now."),
        (
            '!!! note "Mind"\n\n    Check *it*.\n\n\n    ??? tip\n        Deep.\nEnd',
            "Mind|Check it.|Deep.|End",
        ),
        ('=== "Linux"\n\n    ```\n    ls\n    ```', "Linux|    ls"),
        (
            '<Tabs v={[\n{a: "b>"},\n\n]}>\n  <Tab label="Mac">\n    *Brew*.\n  </Tab>\n</Tabs>',
            "Mac|Brew.",
        ),
        ("Press <Button kind={1}>Save</Button> <Select/> now", "Press Save now"),
        (
            "{{< tip >}}\nOne {% raw %}two\n{{< /tip >}}\n{% comment %}x{% endcomment %}",
            "One two",
        ),
        ("{% highlight sh %}\n# no heading\n{% endhighlight %}", "    # no heading"),
        ("[TOC]\n\n> [!NOTE]\n> [One](a.md){ .button }", "One"),
        ("```{note}\nSee {ref}`one`.\n```", "See one."),
        ("Word[^1]\n\n[^1]: Noted", "Word|Noted"),
        ("![A floor plan](plan.png)", "A floor plan"),
        ("## A { data-search-exclude }\nx\n### B\ny\n## C\nz\n\nw\n{ data-search-exclude }", "C|z"),
    ],
)
def test_markers_are_no_text_but_their_content_is(source, text):
    assert markdown.read(source, ReadOptions("a.mdx")).text == text.replace("|", "\n")


@pytest.mark.parametrize(
    "front",
    [
        "unlisted: true",
        "search:\n  exclude: true",
        "search: false",
        "search_exclude: true",
        "robots: noindex, follow",
        "_build: {render: never}",
        "title: Not: YAML\nsearch:\n  exclude: true # yet",
    ],
)
def test_front_matter_withholds_a_page(front):
    assert markdown.read(f"---\n{front}\n---\nWords").noindex
    assert not markdown.read("---\nunlisted: false\nsearch:\n  boost: 2\n---\nWords").noindex


def test_front_matter_describes_a_page():
    page = markdown.read("---\ndescription: Get in.\nkeywords: a, b\ntags: [c, {label: d}]\n---\nx")
    assert {each.name: each.values for each in page.fields} == {
        "description": ("Get in.",),
        "keywords": ("a", "b", "c", "d"),
    }


def test_a_deep_list_is_read_whole_or_refused():
    def nested(levels):
        return "".join(f"{'  ' * n}- w{n}\n" for n in range(levels)) + "\nAfter"

    assert markdown.read(nested(40)).text.endswith("w39\nAfter")
    with pytest.raises(StriverError, match="nested too deeply"):
        markdown.read(nested(60))


_MARKERS = ["\n", "\n\n", "\n    ", "\n- ", "\n> ", "\n## ", "\n:::tip\n", "\n!!! note\n", "<A1b/>"]


@given(
    st.lists(st.sampled_from([*_MARKERS, "{/* */}", "{% x %}", None]), max_size=30), st.booleans()
)
def test_no_word_is_lost_between_markers(pieces, is_mdx):
    source = "".join(each or f" w{n} " for n, each in enumerate(pieces))
    words = {f"w{n}" for n, each in enumerate(pieces) if each is None}
    assert words <= set(markdown.read(source, ReadOptions(is_mdx=is_mdx)).text.split())


SPHINX = """:orphan:

Tools
=====

.. module:: vpn

.. toctree::

   unseen

Set up
------

.. class:: Tunnel(host)

   .. method:: close()

      Ends a :class:`~Tunnel`, see :doc:`more <guide>`.

Set up
------

.. code-block:: python
   :linenos:

   start()

.. program:: vpn
.. option:: -v, --verbose
.. envvar:: VPN_HOME
.. c:function:: int *vpn_open(char *name)
.. glossary::

   split tunnel
      Half.
"""


def test_rst_has_the_passages_and_anchors_that_sphinx_gives():
    page = rst.read(SPHINX)
    assert [each.anchor for each in page.passages] == [
        *("tools", "set-up", "vpn.Tunnel", "vpn.Tunnel.close", "id1", "cmdoption-vpn-v"),
        *("envvar-VPN_HOME", "c.vpn_open", "term-split-tunnel"),
    ]
    assert page.passages[3].breadcrumb == ("Tools", "Set up", "Tunnel")
    assert page.text.startswith("Tools\nSet up\nTunnel(host)\nclose()\nEnds a Tunnel, see more.")
    assert "Set up\n    start()\n" in page.text
    assert (page.links, page.noindex) == ((("guide", "more"),), False)
    assert rst.read(f":nosearch:\n{SPHINX}").noindex


def test_rst_embeds_no_picture(write):
    picture = write("a.svg", "<svg xmlns='http://www.w3.org/2000/svg'><text>secret</text></svg>")
    assert rst.read(f".. image:: {picture}\n   :loading: embed\n   :alt: A map").text == "A map"
