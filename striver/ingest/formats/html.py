"""HTML: a page's own content, without the navigation around it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from striver.core.documents import TypedField
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.directives import first_refresh, robot_rules
from striver.ingest.formats.html_content import (
    is_source_listing,
    join_code_lines,
    markup_of,
    spell_out_pictures,
)
from striver.ingest.formats.html_lines import read_lines
from striver.ingest.formats.outline import TERM_LEVEL, cut
from striver.ingest.formats.page import (
    DEFAULT_READING,
    Page,
    ReadOptions,
    one_line,
    property_fields,
    summary_fields,
    tidy,
    with_access,
)
from striver.ingest.formats.registry import SPHINX_INDEX
from striver.text.markup import separate_blocks

# The first that matches just once holds the content. MediaWiki marks it only by an id.
_MAIN = ("[role=main]", "main", "#content.mw-body")
_NEVER_CONTENT = (
    "script, style, noscript, template, iframe, select, button:not([aria-controls]), dialog,"
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], [data-nosnippet],"
    "[data-pagefind-ignore], [data-search-exclude], .lineno,"
    "[hidden]:not([role=tabpanel], [hidden=until-found]), .headerlink, .hash-link, .linenos,"
    ".viewcode-link, .navheader, .navfooter, .docnav, .mw-editsection, .skip-link, "
    "annotation, rp, rt"
)
_AROUND_CONTENT = (
    ":is(header, footer, aside):not(article *, section *), [role=complementary],"
    ":is(div, ul, td):is(.nav, .navbar, .navigation, .menu, .sidebar, .sphinxsidebar, .breadcrumb,"
    ".breadcrumbs, .header, .footer, .cookie-banner, #nav, #navbar, #navigation, #menu, #sidebar,"
    "#breadcrumbs, #header, #footer, #cookie-banner)"
)
_INSIDE_MAIN = "footer:not(blockquote *), .breadcrumb, .breadcrumbs, .md-sidebar, #toc"
# A back-of-the-book index would match every query, but its links describe their targets well.
_WORD_LISTS = ".indextable, .genindex-jumpbox, .modindex-jumpbox, .indexdiv"
_WORD_LIST_HINT = re.compile(rb"index(?:table|-jumpbox|div)")
_DATES = (
    "article:modified_time",
    "dcterms.modified",
    "last-modified",
    "article:published_time",
    "dcterms.date",
    "dc.date",
    "date",
)
_DESCRIPTIONS = ("description", "og:description", "dc.description", "dcterms.description")
_KEYWORDS = ("keywords", "tags", "article:tag", "dc.subject", "dcterms.subject", "docsearch:tags")
_AUTHORS = ("citation_author", "dc.creator", "dcterms.creator", "author", "article:author")
_LANGUAGES = ("dc.language", "dcterms.language", "language", "content-language", "og:locale")
_VERSIONS = ("docsearch:version", "version", "readthedocs-version-slug")
_SEPARATOR = r"\s+[-|–—·•»:]+\s+|: "
_LINK_SIGNS = frozenset("¶§#◆⚓🔗")  # By which a heading links to itself.
_LONGEST_ANCHOR = 200
# One token of highlighted code. These can be half of a page's elements.
_TOKEN_SPAN = re.compile(rb'<span class="[a-z0-9]{1,3}">([^<&]+)</span>')

_Attributes = dict[str, str | None]
_Declared = defaultdict[str | None, list[_Attributes]]


def read(source: str, options: ReadOptions = DEFAULT_READING) -> Page:
    """The content of a whole page."""
    if options.finds_figures:
        from striver.ingest.pictures.in_html import with_html_figures

        plain = options._replace(finds_figures=False)
        marked_reading = plain._replace(keeps_markup=False)
        return with_html_figures(read(source, plain), source, lambda it: read(it, marked_reading))
    encoded = b"".join(_TOKEN_SPAN.split(source.encode(errors="ignore")))
    tree = LexborHTMLParser(encoded, scripting=True)
    # Each search of the tree costs about a quarter of parsing it, however little it finds.
    declared: _Declared = defaultdict(list)
    for node in tree.css("[href], [content], [src]" if options.keeps_leads else "meta, link, base"):
        declared[node.tag].append(node.attributes)
    meta = _metadata([it for it in declared["meta"] if "content" in it])
    robots = robot_rules(meta["robots"] + meta["striver"])
    refresh = first_refresh(meta["refresh"])
    leads = [refresh.address] if refresh.address else []
    if options.keeps_leads and "nofollow" not in robots:
        leads += _leads(declared)
    lang = (tree.root and tree.root.attributes.get("lang")) or ""
    named = tree.css_first("title:not(svg *)")
    title = one_line(named.text()) if named else ""
    canonicals = _addresses(it for it in declared["link"] if "canonical" in _relations(it))
    # A page without a title may have it in a part that is not content.
    unmarked = "" if title else _unmarked_title(tree)

    content, marked = _content(tree)
    if b"fragment" in encoded:
        join_code_lines(content)
    elements = separate_blocks(content)
    spell_out_pictures(elements)
    links = _links(elements["a"])
    if _WORD_LIST_HINT.search(encoded):
        _drop(content, _WORD_LISTS)
    markup = markup_of(content) if options.keeps_markup else ""
    heading = one_line(elements["h1"][0].text()) if elements["h1"] else unmarked
    is_listing = is_source_listing(content, options.name, f"{title} {heading}")
    dates = [date for name in _DATES for date in reversed(meta[name])]
    dates += (node.attrs.get("datetime") or "" for node in elements["time"][:1])
    lines = read_lines(content, elements)
    text, passages = cut(lines)
    page = Page(
        title=heading if not title or (marked and _adds_site_name(title, heading)) else title,
        headings=tuple(line.heading for line in lines if line.heading and line.level < TERM_LEVEL),
        text=text,
        passages=passages,
        categories=tidy(meta["article:section"][-1:]),
        date=next(filter(None, map(iso_date_or_none, dates)), None),
        fields=_fields(meta, lang),
        metadata={name: values for name, each in meta.items() if (values := tidy(each))},
        links=links,
        leads=tuple(dict.fromkeys(lead.partition("#")[0] for lead in leads)),
        base=next(iter(_addresses(declared["base"])), ""),
        canonical=next(iter(canonicals), ""),
        noindex="noindex" in robots or is_listing,
        expires="expires" in robots,
        redirect=refresh.address if refresh.redirects else "",
        is_source_listing=is_listing,
        markup=markup,
    )
    return with_access(page, ";".join(tidy(meta["access"])))


def _fields(meta: defaultdict[str, list[str]], lang: str) -> tuple[TypedField, ...]:
    def first_of(names: Iterable[str]) -> list[str]:
        return next(filter(None, (list(tidy(meta[name])) for name in names)), [])

    properties = property_fields(
        author=(it for it in first_of(_AUTHORS) if "://" not in it),
        language=(meta["docsearch:language"] or tidy([lang]) or first_of(_LANGUAGES))[:1],
        version=(it for each in first_of(_VERSIONS) for it in each.split(",")),
    )
    summary = summary_fields(
        first_of(_DESCRIPTIONS)[:1], (it for name in _KEYWORDS for it in meta[name])
    )
    # A template puts one author on every page, all of which that name's words would then find.
    return (*summary, *(replace(each, searched=False) for each in properties))


def _metadata(tags: list[_Attributes]) -> defaultdict[str, list[str]]:
    meta = defaultdict(list)
    for found in tags:
        name = found.get("name") or found.get("property") or found.get("http-equiv") or ""
        meta[name.strip().lower()].append(found.get("content") or "")
    return meta


def _leads(declared: _Declared) -> list[str]:
    searches = _addresses(it for it in declared["link"] if it.get("rel") == "search")
    return [
        *_addresses(filter(_is_followed, declared["a"] + declared["area"])),
        *_addresses(declared["frame"] + declared["iframe"], "src"),
        *(
            each.removesuffix("search.html") + SPHINX_INDEX
            for each in searches
            if each.endswith("search.html")
        ),
    ]


def _addresses(tags: Iterable[_Attributes], name: str = "href") -> list[str]:
    return [(found[name] or "").strip() for found in tags if name in found]


def _relations(link: _Attributes) -> list[str]:
    return (link.get("rel") or "").lower().split()


def _is_followed(link: _Attributes) -> bool:
    return "rel" not in link or "nofollow" not in _relations(link)


def _content(tree: LexborHTMLParser) -> tuple[LexborNode, bool]:
    """The element that holds the content, cleared of the rest, and whether the page marked it."""
    for selector in _MAIN:
        if len(found := tree.css(selector)) == 1:
            _drop(found[0], f"{_NEVER_CONTENT}, {_INSIDE_MAIN}")
            return found[0], True
    body = tree.body or tree.create_node("body")  # A page of frames has none.
    _drop(body, _NEVER_CONTENT)
    whole = len(body.text(strip=True))
    for node in reversed(body.css(_AROUND_CONTENT)):
        # Some layouts put such a name on the box around everything.
        if not (node.css_first("h1, h2") and len(node.text(strip=True)) > 0.8 * whole):
            node.decompose()
    return body, body.css_first("article h1") is not None


def _drop(within: LexborNode, selector: str) -> None:
    for node in reversed(within.css(selector)):
        if node.mem_id != within.mem_id:
            node.decompose()


def _links(anchors: list[LexborNode]) -> tuple[tuple[str, str], ...]:
    """The links to other pages. Those that only a sign stands for are emptied."""
    links: dict[tuple[str, str], None] = {}
    for anchor in anchors:
        found = anchor.attributes
        if (address := found.get("href")) is None:
            continue
        words = one_line(anchor.text())
        if words in _LINK_SIGNS and "#" in address:
            for child in list(anchor.iter(include_text=True)):
                child.decompose()
        elif address[:1] != "#" and _is_followed(found):
            links[address, words[:_LONGEST_ANCHOR]] = None
    return tuple(links)


def _unmarked_title(tree: LexborHTMLParser) -> str:
    found = tree.css_first("h1, div.title") or tree.css_first("h2")
    return one_line(found.text()) if found else ""


def _adds_site_name(title: str, heading: str) -> bool:
    """Whether the title is the heading with a name before or after it."""
    if not heading:
        return False
    after = title.startswith(heading) and re.match(_SEPARATOR, title[len(heading) :])
    return bool(after or re.search(f"({_SEPARATOR})$", title.removesuffix(heading)))
