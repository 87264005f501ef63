"""Markdown and MDX, read as the HTML that their generator makes of them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from striver.core.errors import StriverError
from striver.ingest.formats import html
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.front_matter import FrontMatter
from striver.ingest.formats.markdown_syntax import generator_syntax
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions
from striver.ingest.formats.slugs import Slugger

_DEEPEST = 100  # Each level of a list counts twice.
_BARE_TAG = re.compile(r"<(?!(?:br|wbr|hr|p|li)>)(\w+)>", re.IGNORECASE)
_END_TAG = re.compile(r"</([\w.]+)")
_HEADING_ATTRIBUTES = re.compile(
    r"\\?\{(?::|/\*)? *(?:[#.][^\s}]|[\w-]+=|data-)[^{}]*\}$|<!-- *#[^\s>]+ *-->$"
)
_ID = re.compile(r"""(?:[\s{:*-]#|\sid=["']?)([^\s}"'*\\]+)""")
_TEMPLATE_LINK = re.compile(r'\]\((?:\{\{[<%] *(?:rel)?ref +"([^"\n]*)" *[>%]\}\})')
_HIGHLIGHT = re.compile(r"^( *)\{(?:%|\{<) */?(?:end)?highlight\b.*(?:%|>\})\} *$", re.MULTILINE)
_PROSE_FENCE = re.compile(
    r"mdx-code-block|\{(?:note|tip|hint|warning|important|caution|attention|danger|seealso"
    r"|admonition|dropdown)\}(.*)"
)
_UNSEARCHED = "data-search-exclude"


def read(source: str, options: ReadOptions = DEFAULT_READING) -> Page:
    """The rendered page. Its title is the front matter's, else its first heading."""
    front = FrontMatter(source)
    page = html.read(f"<main>{_render(front.body, options)}", options._replace(name=""))
    dates = front.texts("lastmod", "updated", "last_update.date", "date")
    page = replace(
        page,
        title=front.text("title") or page.title or next(iter(page.headings), ""),
        categories=front.texts("categories", "category"),
        date=next(filter(None, map(iso_date_or_none, dates)), None),
        noindex=page.noindex or front.is_withheld,
    )
    return front.described(page)


@cache
def _parser(is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.use(generator_syntax).use(deflist_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    for part in ("ref", "reference_open", "reference_close"):  # A note stays where it is written.
        parser.add_render_rule(f"footnote_{part}", lambda *_: "")
    if is_mdx:
        parser.disable("code")
    # It lists its rules at first use, and a second thread would find only some of them.
    parser.parse("a", {"closed": set(), "is_mdx": is_mdx})
    return parser


def _render(body: str, options: ReadOptions) -> str:
    is_mdx = options.is_mdx or options.name.lower().removesuffix(".gz").endswith(".mdx")
    env: EnvType = {"closed": set(_END_TAG.findall(body.lower())), "is_mdx": is_mdx}
    body = _HIGHLIGHT.sub(r"\1~~~", _TEMPLATE_LINK.sub(r"](\1", body))
    parser = _parser(is_mdx)
    tokens = list(_parse(parser, body, env))
    _anchor_headings(tokens, parser, env, options)
    # A tag in a sentence that is never closed is a word; it would hide what follows.
    for token in (child for block in tokens for child in block.children or ()):
        tag = token.type == "html_inline" and _BARE_TAG.fullmatch(token.content)
        if tag and tag[1].lower() not in env["closed"]:
            token.type = "text"
    return str(parser.renderer.render(list(_searched(tokens)), parser.options, env))


def _parse(parser: MarkdownIt, body: str, env: EnvType) -> Iterator[Token]:
    for token in parser.parse(body, env):
        if token.level >= _DEEPEST - 1:  # The parser would pass over the rest.
            raise StriverError("nested too deeply to read. Flatten it.")
        if token.type == "fence" and (prose := _PROSE_FENCE.match(token.info)):
            yield from _parse(parser, f"{prose[1] or ''}\n\n{token.content}", env)
        else:
            yield token


def _anchor_headings(
    tokens: list[Token], parser: MarkdownIt, env: EnvType, options: ReadOptions
) -> None:
    headings = []
    for at, opening in enumerate(tokens):
        if opening.type != "heading_open":
            continue
        inline, following = tokens[at + 1], tokens[at + 3 : at + 4]
        attributes = "".join(each.meta.get("attributes", "") for each in following)
        whole = _words(inline)
        if written := _HEADING_ATTRIBUTES.search(inline.content):
            attributes += written[0]
            text = inline.content[: written.start()].rstrip()
            inline.children = parser.parseInline(text, env)[0].children
        opening.meta["attributes"] = attributes
        if options.explicit_ids and (explicit := _ID.search(attributes)):
            opening.attrs["id"] = explicit[1]
        headings.append((opening, _words(inline) if options.explicit_ids else whole))
    slugger = Slugger(options.anchors, (str(it.attrs["id"]) for it, _ in headings if it.attrs))
    for opening, text in headings:
        if not opening.attrs:
            opening.attrs["id"] = slugger.anchor(text)
        if options.is_mdx and opening.tag == "h1":  # Docusaurus leaves it without one.
            opening.attrs.clear()


def _words(inline: Token) -> str:
    shown = ("text", "code_inline")
    return "".join(each.content for each in inline.children or () if each.type in shown)


def _searched(tokens: list[Token]) -> Iterator[Token]:
    """Less the sections and paragraphs that are marked as Material for MkDocs has it."""
    hidden_from = ""
    for token in tokens:
        if token.type == "heading_open" and (not hidden_from or token.tag <= hidden_from):
            hidden_from = token.tag if _UNSEARCHED in token.meta["attributes"] else ""
        if token.type == "inline" and token.content.rstrip("} ").endswith(_UNSEARCHED):
            continue
        if not hidden_from or (token.nesting and not token.type.startswith("heading")):
            yield token
