"""Lines of text to passages, by the headings, defined terms and anchors that stand on them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from striver.core.documents import Passage

TERM_LEVEL = 7
"""Headings have levels 1 to 6. A defined term has this, or more inside another's definition."""
LONGEST_HEADING = 200
_ANCHOR_SPACING = 300  # A bare anchor nearer than this to the last passage starts no new one.


class Line(NamedTuple):
    """With a `level`, the line opens what its `heading` names, or just ends what was open there."""

    text: str
    heading: str = ""
    level: int = 0
    anchor: str | None = None
    page: int | None = None
    other_anchors: tuple[str, ...] = ()
    depth: int = 0
    """How many nested boxes are around it. Its level counts only within the innermost."""
    ends: tuple[int, int] | None = None
    """The depth and level from which on everything ended just before this line."""


def cut(lines: Iterable[Line]) -> tuple[str, tuple[Passage, ...]]:
    """The lines as one text, and its passages: none if nothing divides it."""
    texts: list[str] = []
    openings: list[tuple[int, Line, tuple[str, ...], list[str | None]]] = []
    above: list[Line] = []
    start = 0
    for line in lines:
        is_open = len(above)
        for rank in (line.ends, line.level and (line.depth, line.level)):
            while rank and above and (above[-1].depth, above[-1].level) >= rank:
                above.pop()
        if (
            not openings
            or line.heading
            or len(above) < is_open
            or line.page != openings[-1][1].page
            or (line.anchor and start - openings[-1][0] >= _ANCHOR_SPACING)
        ):
            breadcrumb = tuple([each.heading[:LONGEST_HEADING] for each in above])
            openings.append((start, line, breadcrumb, []))
            if line.heading:
                above.append(line)
        openings[-1][3].extend((line.anchor, *line.other_anchors))
        texts.append(line.text)
        start += len(line.text) + 1
    ends = [*(each[0] - 1 for each in openings[1:]), start - 1]
    passages = tuple(map(_passage, ends, *zip(*openings, strict=True))) if openings else ()
    is_uncut = len(passages) == 1 and replace(passages[0], other_anchors=()) == Passage(0, ends[0])
    return "\n".join(texts), () if is_uncut else passages


def _passage(
    end: int, start: int, line: Line, breadcrumb: tuple[str, ...], anchors: list[str | None]
) -> Passage:
    heading = line.heading[:LONGEST_HEADING]
    is_definition = bool(heading) and line.level >= TERM_LEVEL
    others = tuple([it for it in anchors if it and it != line.anchor])
    return Passage(start, end, line.anchor, line.page, breadcrumb, heading, is_definition, others)
