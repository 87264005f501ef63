"""An office file's content, as anydoc parses it, to lines and markup."""

from collections.abc import Iterable, Sequence
from html import escape

import anydoc

from striver.core.errors import StriverError
from striver.ingest.formats.html_content import is_description
from striver.ingest.formats.office_package import DAMAGED
from striver.ingest.formats.outline import TERM_LEVEL, Line, cut
from striver.ingest.formats.page import Page, one_line, tidy
from striver.text.indents import BULLET_INDENT, NUMBER_INDENT, indented_code

SLIDE_MARK = "\ufdd4"
"""A noncharacter that readers put first on each slide, as anydoc does not say where one starts."""


class OfficeContent:
    """One of the methods that give a `Page` is called, once."""

    def __init__(self, content: bytes, kind: anydoc.Format) -> None:
        try:
            document = anydoc.to_document(content, kind)
        except anydoc.ResourceLimitError as error:
            raise StriverError(
                f"too large to read ({error}). Split it up, or delete the cells far from the rest."
            ) from error
        except anydoc.ConvertError as error:
            raise StriverError(DAMAGED) from error
        self._blocks = document.blocks
        self._notes = {note.id: note.blocks for note in document.notes}
        self._cited: list[anydoc.Block] = []
        self._lines: list[Line] = []
        self._links: dict[tuple[str, str], None] = {}
        self._slide: int | None = None
        self._slide_asides: Sequence[Iterable[str]] = ()

    def text(self, asides: Iterable[str] = ()) -> Page:
        """Notes follow their paragraph. The asides, such as footers, end the text."""
        markup = self._write(self._blocks)
        return self._page(markup + self._write_asides(asides, level=1))

    def slides(self, asides: Sequence[Iterable[str]]) -> Page:
        """A slide counts as a page. Each has its asides, such as comments."""
        self._slide_asides = asides
        return self._page(self._write(self._blocks) + self._end_slide())

    def sheets(self, asides: dict[str, list[str]]) -> Page:
        """Each sheet under its name. `asides` has those of every visible sheet, by its name."""
        asides = {one_line(name): texts for name, texts in asides.items()}
        # A workbook's only sheet comes without its name.
        name = next(iter(asides)) if len(asides) == 1 else ""
        tables: dict[str, list[anydoc.Block]] = {name: [] for name in asides}
        for block in self._blocks:
            if block.kind == "heading":
                name = one_line(self._inlines(block.content)[0])
            else:
                tables.setdefault(name, []).append(block)
        markup = ""
        for name, blocks in tables.items():
            if blocks or asides.get(name):
                self._lines += [Line(name, name, 1)] if name else []
                markup += f"<h2>{escape(name)}</h2>" * bool(name) + self._write(blocks)
                markup += self._write_asides(asides.get(name, ()))
        return self._page(markup)

    def _page(self, markup: str) -> Page:
        if not self._lines:
            raise StriverError("no text. If it holds scans, save it as a PDF.")
        text, passages = cut(self._lines)
        headings = tuple(line.heading for line in self._lines if line.heading)
        return Page(
            text=text, headings=headings, passages=passages, links=tuple(self._links), markup=markup
        )

    def _write(self, blocks: Iterable[anydoc.Block]) -> str:
        """Add the blocks' lines, and give their markup."""
        return "".join([self._write_block(block) + self._write_cited() for block in blocks])

    def _write_block(self, block: anydoc.Block) -> str:
        if block.table:
            return self._write_table(block.table)
        if block.list:
            tag = "ul" if block.list.marker == "bullet" else "ol"
            indent = BULLET_INDENT if tag == "ul" else NUMBER_INDENT
            items = "".join(self._write_item(item.blocks, indent) for item in block.list.items)
            return f'<{tag} start="{block.list.start}">{items}</{tag}>'
        if block.blocks:
            return f"<blockquote>{self._write(block.blocks)}</blockquote>"
        if block.text:
            self._lines += (Line(it, page=self._slide) for it in indented_code(block.text))
            return f"<pre>{escape(block.text)}</pre>"
        text, markup = self._inlines(block.content)
        if text == SLIDE_MARK and self._slide_asides:
            markup = self._end_slide()
            markup += "<hr>" if self._lines and self._lines[-1].page == self._slide else ""
            self._slide = (self._slide or 0) + 1
            return markup
        if not (text := one_line(text)):
            return ""
        level = min(block.level or 0, TERM_LEVEL - 1)
        self._add(text, level)
        return f"<h{level}>{markup}</h{level}>" if level else f"<p>{markup}</p>"

    def _write_item(self, blocks: list[anydoc.Block], indent: int) -> str:
        at, markup = len(self._lines), self._write(blocks)
        for line in self._lines[at : at + 1]:
            if not (line.heading or line.text[0].isspace()):
                self._lines[at] = line._replace(text=" " * indent + line.text)
        return f"<li>{markup}</li>"

    def _add(self, text: str, level: int = 0) -> None:
        # A slide without a title does not stand under the title of the one before.
        ends = (0, 1) if self._lines and self._lines[-1].page != self._slide else None
        self._lines.append(Line(text, text if level else "", level, page=self._slide, ends=ends))

    def _write_table(self, table: anydoc.Table) -> str:
        """A line for each row that has text."""
        rows = []
        for number, slots in enumerate(table.grid):
            cells = [slot.cell.blocks if slot.cell else [] for slot in slots]
            while cells and not cells[-1]:
                cells.pop()
            if not cells:
                continue
            start = len(self._lines)
            markups = [self._write_cell(blocks) for blocks in cells]
            if not (lines := self._lines[start:]):
                continue
            if not any(line.heading for line in lines):
                self._lines[start:] = [lines[0]._replace(text="\t".join(it.text for it in lines))]
            tag = "th" if number < table.header_rows else "td"
            rows.append(f"<tr><{tag}>{f'</{tag}><{tag}>'.join(markups)}</{tag}></tr>")
        return f"<table>{''.join(rows)}</table>" if rows else ""

    def _write_cell(self, blocks: list[anydoc.Block]) -> str:
        markup = self._write(blocks)
        return markup[3:-4] if markup.rfind("<p>") == 0 and markup.endswith("</p>") else markup

    def _write_cited(self) -> str:
        if not self._cited:
            return ""
        cited, self._cited = self._cited, []
        return f"<blockquote>{self._write(cited)}</blockquote>"

    def _write_asides(self, asides: Iterable[str], level: int = 0) -> str:
        """With a level, they end the sections that are open."""
        texts = list(dict.fromkeys(tidy(asides)))
        for place, text in enumerate(texts):
            self._add(text)
            self._lines[-1] = self._lines[-1]._replace(level=0 if place else level)
        return "".join(f"<blockquote>{escape(text)}</blockquote>" for text in texts)

    def _end_slide(self) -> str:
        return self._write_asides(self._slide_asides[self._slide - 1]) if self._slide else ""

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> tuple[str, str]:
        """Their text and their markup."""
        texts = markups = ""
        for inline in inlines or ():
            text = inline.text or ""
            markup = escape(text)
            if style := inline.style:
                markup = f"<b>{markup}</b>" if style.bold else markup
                markup = f"<i>{markup}</i>" if style.italic else markup
            elif inline.kind == "line_break":
                text, markup = " ", "<br>"
            elif inline.alt and is_description(inline.alt):
                text, markup = f" {inline.alt} ", f" {escape(inline.alt)} "
            elif inline.note_id:
                self._cited += self._notes.pop(inline.note_id, [])
            elif target := inline.target:
                text, markup = self._inlines(inline.content)
                if target.kind != "anchor":
                    self._links[target.value, one_line(text)] = None
                    markup = f'<a href="{escape(target.value)}">{markup}</a>'
            texts, markups = texts + text, markups + markup
        return texts, markups
