"""Cuts a passage into what may be quoted: sentences, and lists and code with what leads to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from textwrap import dedent
from typing import Literal, NamedTuple

from striver.text.indents import BULLET_INDENT, CODE_INDENT

LONGEST_ANSWER = 400

Form = Literal["sentence", "bullets", "steps", "code"]

_LINE = re.compile(r"^([ \t]*)(?:([-*•] +)|(\d{1,2}[.)] +))?(\S(?:.*\S)?)", re.MULTILINE)
_FENCE = "```"
_NO_TEXT = re.compile(rf"\s*(?:{_FENCE}|[\ue000-\uf8ff]\W*$)")  # A fence, or icons.
_SENTENCE_END = re.compile(r"""([.!?؟।]+["'”’»)\]]*(?:\[\w+\])*)\s+|([。！？]+[」』”]?)\s*""")
_ENDED = re.compile(r"(?<!\.)(?<!=['\"])[.!?。！？؟।][\s\"'”’»)\]」』]*(?:\[\w+\]\s*)*\Z")
_ABBREVIATION = re.compile(
    r"(?:\b[^\W\d_]|\b(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|\b(?:mrs?|ms|dr|prof|st|jr|sr|vs|cf|al"
    r"|fig|approx|inc|ltd|co|gen|rev|mt|vol|pp|ca|bzw|ggf|vgl|nr|chr|mio|mrd))\Z",
    re.IGNORECASE,
)
_ORDINAL = re.compile(r"(?:^|\s)\d\d?\Z")
_DOTTED_ORDINALS = frozenset(("german", "danish", "norwegian", "finnish", "hungarian", "turkish"))
_RUNS_ON = re.compile(r"(?:\s[^\W\dA-Z_]+|[,-])\Z")
_PROSE = re.compile(r"(?:[^\W_]+[,.;:'’-]*\s+){7}[^=(){}<>_|]*\Z")
_CLAUSE_ENDS = ("; ", ", ", "，", " ")
_WRAPPED_WIDTHS = range(40, 131)
_BARE_LEAD = re.compile(r"(?![Tt]o )(?:\S+ ){0,3}\S+")  # As "For example:", not "To log in:".
_LONGEST_BARE_LEAD = 25


@dataclass(frozen=True, slots=True)
class Quote:
    """`text[start:end]` of a passage. Any list or code is what follows `lead_end`."""

    start: int
    lead_end: int
    end: int
    paragraph: int = 0
    form: Form = "sentence"
    is_cut: bool = False
    """Whether its sentence, list or code is longer than what is quoted."""


class _Block(NamedTuple):
    """A paragraph, an item or a line of code. Its words start at `start`."""

    form: Form
    line_start: int
    start: int
    end: int


def quotes_in(text: str, language: str, start: int = 0) -> list[Quote]:
    """In order, from `start` on. None is longer than an answer may be."""
    blocks, quotes = list(_blocks(text, start)), list[Quote]()
    for number, block in enumerate(blocks):
        opens = block.form != "sentence" and (not number or blocks[number - 1].form != block.form)
        if opens and (block.form == "code" or not quotes or text[quotes[-1].end - 1] in ":："):
            lead = _take_lead(text, quotes, block)
            quotes += _with_block(lead, blocks, number) or filter(None, [lead])
        if block.form != "code":
            quotes += _sentences(text, block, number, language)
    return quotes


def block_lines(block: str, form: Form) -> list[str]:
    """A quoted list's items, or code's lines without the indentation that they share."""
    if form == "code":
        lines = (line for line in block.split("\n") if not _NO_TEXT.match(line))
        return dedent("\n".join(lines)).strip("\r\n").splitlines()
    return [" ".join(block[each.start : each.end].split()) for each in _blocks(block, 0)]


def unwrapped(text: str) -> str:
    """The text at the same length, with a space for each line break within a paragraph."""
    for _, _, start, end in _blocks(text, 0):
        text = text[:start] + re.sub(r"\s", " ", text[start:end]) + text[end:]
    return text


def is_finished(text: str) -> bool:
    """Whether it ends as a sentence does, unlike a caption, a signature or a table's cell."""
    return _ENDED.search(text[-8:]) is not None


def _blocks(text: str, start: int) -> Iterator[_Block]:
    """Lines that were wrapped, as in a text file or a PDF, are joined."""
    block: _Block | None = None
    is_fenced = False
    for line in _LINE.finditer(text, start):
        indent, bullet, number, words = line.groups()
        if _NO_TEXT.match(words):
            is_fenced ^= words.startswith(_FENCE)
            continue
        form: Form = "bullets" if bullet else "steps" if number else "sentence"
        depth = len(indent.expandtabs())
        if block and form == "sentence" and not is_fenced and _runs_on(text, block, line):
            block = block._replace(end=line.end())
            continue
        if is_fenced or (depth >= CODE_INDENT and not _PROSE.match(words)):
            form = "code"
        elif form == "sentence" and BULLET_INDENT <= depth < CODE_INDENT:
            form = "bullets" if depth == BULLET_INDENT else "steps"
        if block:
            yield block
        block = _Block(form, line.start(), line.start(4), line.end())
    if block:
        yield block


def _runs_on(text: str, block: _Block, line: re.Match[str]) -> bool:
    if block.form == "code" or text.count("\n", block.end, line.start()) != 1:
        return False
    last = text[max(block.start, text.rfind("\n", 0, block.end) + 1) : block.end]
    is_open = len(last) in _WRAPPED_WIDTHS and last[-1] not in ".!?:;)。" and " | " not in last
    return is_open and (line[4][0].islower() or bool(_RUNS_ON.search(last)))


def _sentences(text: str, block: _Block, paragraph: int, language: str) -> Iterator[Quote]:
    start = block.start
    for end in _SENTENCE_END.finditer(text, start, block.end):
        at, before = end.start(), text[max(start, end.start() - 12) : end.start()]
        if text[at] == "." and (
            _ABBREVIATION.search(before)
            or text.startswith("...", at)
            or (language in _DOTTED_ORDINALS and _ORDINAL.search(before))
        ):
            continue
        stop = end.end(end.lastindex or 0)
        if stop - start > LONGEST_ANSWER or text.count("(", start, stop) <= text.count(
            ")", start, stop
        ):
            yield from _pieces(text, start, stop, paragraph)
            start = end.end()
    if start < block.end:
        yield from _pieces(text, start, block.end, paragraph)


def _pieces(text: str, start: int, end: int, paragraph: int) -> Iterator[Quote]:
    """A sentence that is too long is cut between clauses."""
    is_cut = end - start > LONGEST_ANSWER
    while end - start > LONGEST_ANSWER:
        low, high = start + LONGEST_ANSWER // 2, start + LONGEST_ANSWER
        found = (text.rfind(each, low, high) + len(each) for each in _CLAUSE_ENDS)
        stop = next((each for each in found if each > low), high)
        yield Quote(start, stop, stop, paragraph, is_cut=True)
        start = stop
    yield Quote(start, end, end, paragraph, is_cut=is_cut)


def _take_lead(text: str, quotes: list[Quote], block: _Block) -> Quote | None:
    """The sentence just before a block, with the one before that if it says nothing itself."""
    if not quotes or quotes[-1].form != "sentence":
        return None
    lead = quotes.pop()
    words = text[lead.start : lead.end]
    is_bare = len(words) < _LONGEST_BARE_LEAD and _BARE_LEAD.fullmatch(words)
    before = quotes[-1] if is_bare and quotes else None
    if before and before.form == "sentence" and block.end - before.start <= LONGEST_ANSWER:
        lead = replace(lead, start=quotes.pop().start)
    return lead


def _with_block(lead: Quote | None, blocks: list[_Block], first: int) -> list[Quote]:
    """As many whole lines or items as fit; nothing if none does."""
    form, at = blocks[first].form, first
    start, lead_end = (lead.start, lead.end) if lead else (blocks[first].line_start,) * 2
    while at < len(blocks) and blocks[at].form == form:
        if blocks[at].end - start > LONGEST_ANSWER:
            break
        at += 1
    is_cut = at < len(blocks) and blocks[at].form == form
    paragraph = lead.paragraph if lead else first
    return [Quote(start, lead_end, blocks[at - 1].end, paragraph, form, is_cut)] * (at > first)
