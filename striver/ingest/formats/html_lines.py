"""HTML as lines, with their headings, defined terms and anchors. The rules know no generator.

Numbered marks go into the tree and come out in its text. So an anchor belongs to the line that it
leads to, whether it stands on a heading, inside it, around it or just before it.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import filterfalse, repeat
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from striver.core.documents import NUMBERED_ANCHOR
from striver.ingest.formats.html_boxes import (
    HEADINGS,
    ancestors,
    has_text,
    nested_boxes,
    opens_its_parent,
)
from striver.ingest.formats.outline import LONGEST_HEADING, TERM_LEVEL, Line
from striver.ingest.formats.page import one_line
from striver.text.indents import BULLET_INDENT, NUMBER_INDENT, indented_code
from striver.text.markup import LINE_BREAK, Elements

# Without text, these are parts of the page's machinery, often hidden, and no places in it.
_BOXES = frozenset({"div", "form", "input", "label", "textarea"})
_LISTS = frozenset({"dl", "table", "ul", "ol"})
_OPENING_TERMS = (
    ":is(p, li) > :is(code, tt, kbd, b, strong, dfn):is(:first-child, :is(a, span):empty + *)"
)
_MARK = re.compile("\ufdd0([0-9]+)\ufdd1")  # Noncharacters, which Unicode keeps for such use.
_CODE = re.compile("\ufdd2[^\ufdd3]*")
_KEPT_SPACE = "\ufdd4"
_ITEM_INDENTS = {"\ufdd5": BULLET_INDENT, "\ufdd6": NUMBER_INDENT}
# An item's first words may stand in a paragraph, after marks, or in an inner list.
_ITEM_START = re.compile("([\ufdd5\ufdd6])((?:[\\s\ufdd5\ufdd6]|\ufdd0[0-9]+\ufdd1)*)")
# Hand-written pages leave paragraphs open, so that the next one's anchor falls within them.
_AFTER_SENTENCE = re.compile(r"\n(?:(?<=[.!?]\n)|(?<=[.!?] \n))\s*(?=\ufdd0)")
_WORD = re.compile(r"[^\W_]+")
_ARGUMENTS = re.compile(r"(?<=\w) ?(\[,? ?)?\(.*")
_LONGEST_TERM = 100


class _Mark(NamedTuple):
    heading: str = ""
    level: int = 0
    anchor: str | None = None
    needs_anchor: bool = False
    """A paragraph that starts with code or bold defines it only if it can be linked to."""
    step: int = 0
    """1 where a nested box starts, and -1 where it ends."""


_NO_MARK = _Mark()


class _Term(NamedTuple):
    node: LexborNode
    mark: _Mark
    box: LexborNode | None
    """The list or table at whose end its definition ends."""


def read_lines(content: LexborNode, elements: Elements) -> list[Line]:
    """A line for each block, and for each line of code. The blocks must have been separated."""
    anchors = [
        (node, _Mark(anchor=anchor), False)
        for node in content.css("[id], [name]")
        if (anchor := node.id or (node.tag == "a" and node.attrs.get("name")))
        if node.mem_id != content.mem_id and (node.tag not in _BOXES or has_text(node))
    ]
    terms = _terms(content, {mark.anchor for _, mark, _ in anchors})
    edges = [(box, _Mark(step=step), step < 0) for box in nested_boxes(content) for step in (1, -1)]
    found = [*_headings(elements), *terms, *anchors, *edges]
    for number, (node, _, after) in enumerate(found):
        (node.insert_after if after else node.insert_before)(f"\ufdd0{number}\ufdd1")
    for node in elements["pre"]:
        node.insert_before("\ufdd2")
        node.insert_after("\ufdd3")
    for node in elements["li"]:
        is_numbered = (parent := node.parent) is not None and parent.tag == "ol"
        node.insert_before("\ufdd6" if is_numbered else "\ufdd5")
    marks = {str(number): mark for number, (_, mark, _) in enumerate(found)}
    text = _ITEM_START.sub(_indent_item, _CODE.sub(_code_lines, content.text()))
    headings = {mark.heading for mark in marks.values() if 0 < mark.level < TERM_LEVEL}
    lines = _lines(text.replace("\ufdd2", "").replace("\ufdd3", ""), marks, headings)
    return _without_contents(list(lines), headings)


def _indent_item(start: re.Match[str]) -> str:
    before = start[2].replace("\ufdd5", "").replace("\ufdd6", "")
    is_code = start.string.startswith(_KEPT_SPACE, start.end())
    return before if is_code else before + _KEPT_SPACE * _ITEM_INDENTS[start[1]]


def _code_lines(code: re.Match[str]) -> str:
    lines = indented_code(_MARK.sub("", code[0][1:]))
    return LINE_BREAK.join(lines).replace(" ", _KEPT_SPACE)


def _headings(elements: Elements) -> Iterator[tuple[LexborNode, _Mark, bool]]:
    for level, tag in enumerate(HEADINGS, 1):
        for node in elements[tag]:
            if heading := one_line(node.text()):
                yield node, _Mark(heading, level, node.id), False


def _terms(
    content: LexborNode, anchors: Container[str | None]
) -> Iterator[tuple[LexborNode, _Mark, bool]]:
    """What starts a definition, a table's row or a list's item; and where their lists end."""
    found = []
    for node in content.css(f"dt, tr > :is(td, th[scope=row]):first-child, {_OPENING_TERMS}"):
        is_inline = node.tag not in ("dt", "td", "th")
        if is_inline and not opens_its_parent(node):
            continue
        first_line = node.text().strip().partition(LINE_BREAK)[0]
        term = _term(first_line)
        if (len(term) > _LONGEST_TERM and node.tag != "dt") or not any(map(str.isalpha, term)):
            continue
        if is_inline or not _is_mention(node, first_line):
            around = list(ancestors(node))
            lists = [each for each in around if each.tag in _LISTS]
            in_item = any(each.tag == "li" for each in around[:2])
            mark = _Mark(term, TERM_LEVEL + len(lists), node.id, is_inline and not in_item)
            found.append(_Term(node, mark, None if mark.needs_anchor else next(iter(lists), None)))
    ends = {}
    for node, mark, box in _without_labels(found, anchors):
        yield node, mark, False
        if box:
            ends[box.mem_id] = box, _Mark(level=mark.level), True
    yield from ends.values()


def _without_labels(terms: list[_Term], anchors: Container[str | None]) -> Iterator[_Term]:
    """Less those without an anchor that define nothing, such as "Returns:" or a member's type."""
    uses = Counter((each.node.tag, each.mark.heading) for each in terms)
    sizes = Counter(each.box.mem_id for each in terms if each.box)
    repeated = [each.node for each in terms if uses["dt", each.mark.heading] > 1]
    labels_have_colons = any(map(_ends_in_colon, repeated))
    for term in terms:
        node, mark, box = term
        repeats, is_label = uses[node.tag, mark.heading] > 1, False
        if node.tag == "dt" and not mark.anchor:
            is_label = repeats or (labels_have_colons and _ends_in_colon(node))
            is_label = is_label and not node.css_first("code, tt, kbd")
        elif node.tag == "td" and box and not mark.anchor:
            is_label = sizes[box.mem_id] == 1 and not box.css_first("th, [id]")  # Only a layout.
            if link := _link_beside(node):
                is_label |= repeats or unquote(link.partition("#")[2]) in anchors
        if not is_label or node.css_first("[id], a[name]"):
            yield term


def _ends_in_colon(node: LexborNode) -> bool:
    return node.text().rstrip().endswith(":")


def _link_beside(cell: LexborNode) -> str | None:
    """The address that the next cell starts with. Summaries put a member's type before its link."""
    following = cell.next
    while following is not None and not following.is_element_node:
        following = following.next
    link = following.css_first("a[href]") if following else None
    if following and link and following.text().lstrip().startswith(link.text() or "\0"):
        return link.attrs.get("href")
    return None


def _term(line: str) -> str:
    """What a line defines: a function's name without its arguments, say."""
    line = one_line(line)
    return (_ARGUMENTS.sub("", line) if "(" in line else line).strip(":; ")


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:LONGEST_HEADING].lower())


def _is_mention(node: LexborNode, first_line: str) -> bool:
    """Whether the term is only a link to its definition, as in a table of contents."""
    link = node.css_first("a[href]")
    if link is None or not first_line.lstrip().startswith(link.text().strip() or "\0"):
        return False
    return node.tag != "dt" or not (node.id or node.css_first("[id], a[name]"))


def _lines(text: str, marks: dict[str, _Mark], headings: Container[str]) -> Iterator[Line]:
    """Plain lines in a row come as one, which is much quicker; but not those like a heading."""
    waiting: list[_Mark] = []
    plain: list[str] = []
    depth = 0
    for block in _blocks(text):
        if "\ufdd0" not in block and not waiting and block.lstrip(_KEPT_SPACE) not in headings:
            plain.append(block)
            continue
        if plain:
            yield Line("\n".join(plain).replace(_KEPT_SPACE, " "))
            plain = []
        parts = _MARK.split(block)
        last = len(parts) - 1
        while last and not parts[last].strip():  # Marks that no word follows lead to the next line.
            last -= 2
        if parts[last]:
            waiting += filter(None, map(marks.get, parts[1:last:2]))
            words = one_line("".join(parts[::2])).replace(_KEPT_SPACE, " ").rstrip()
            yield (line := _line(words, waiting, depth))
            waiting, depth = [], line.depth
        waiting += filter(None, map(marks.get, parts[last + 1 :: 2]))
    if plain:
        yield Line("\n".join(plain).replace(_KEPT_SPACE, " "))


def _blocks(text: str) -> Iterator[str]:
    """Each on one line, and none blank."""
    pieces = _AFTER_SENTENCE.sub(LINE_BREAK, text).split(LINE_BREAK)
    joined = map(" ".join, filter(None, map(str.split, pieces)))
    return filter(None, map(str.rstrip, joined, repeat(f" {_KEPT_SPACE}")))


def _line(text: str, marks: list[_Mark], depth: int) -> Line:
    anchors = [mark.anchor for mark in marks if mark.anchor]
    opening, end = _NO_MARK, None
    for mark in marks:
        if mark.heading:
            if (anchors or not mark.needs_anchor) and not 0 < opening.level <= mark.level:
                opening = mark
        elif mark.level or mark.step < 0:
            end = min(end or (depth, mark.level), (depth, mark.level))
        depth += mark.step
    heading, level = opening.heading, opening.level
    anchor = opening.anchor or _plainest(anchors, text)
    if anchor and not heading and _words(anchor) == _words(_term(text)):
        heading, level = _term(text), TERM_LEVEL  # A line that its anchor spells out.
    others = tuple(filterfalse(NUMBERED_ANCHOR.fullmatch, dict.fromkeys(anchors)))
    text = text.lstrip() if 0 < level < TERM_LEVEL else text
    return Line(text, heading, level, anchor, None, others, depth, end)


def _plainest(anchors: list[str], text: str) -> str | None:
    """Running numbers change with each edition, and a box's name says nothing of the place."""
    if len(anchors) < 2:
        return anchors[0] if anchors else None
    words = set(_words(text))
    return min(
        reversed(anchors),
        key=lambda it: (bool(NUMBERED_ANCHOR.fullmatch(it)), words.isdisjoint(_words(it))),
    )


def _without_contents(lines: list[Line], headings: Container[str]) -> list[Line]:
    """Less the page's own table of contents: lines in a row that only repeat its headings."""
    repeats = [False, *(not it.heading and it.text.lstrip() in headings for it in lines), False]
    return [
        line
        for line, before, is_repeat, after in zip(
            lines, repeats, repeats[1:], repeats[2:], strict=False
        )
        if not (is_repeat and (before or after))
    ]
