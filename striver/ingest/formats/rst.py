"""reStructuredText, read as the HTML that Sphinx would make of it."""

from dataclasses import replace
from typing import Any, cast

from docutils import nodes
from docutils.core import publish_parts
from docutils.writers import html5_polyglot

from striver.ingest.formats import html
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.page import (
    DEFAULT_READING,
    Page,
    ReadOptions,
    tidy,
    with_access,
    with_settings,
)
from striver.ingest.formats.sphinx_markup import register_stand_ins

_SETTINGS = {
    # A document may make us read no other file, and no settings file may allow it.
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "stylesheet_path": [],
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "auto_id_prefix": "id",
    "math_output": "latex",
    "syntax_highlight": "none",
    "report_level": 1,
    "warning_stream": False,
    "halt_level": 5,
    "traceback": True,
    "line_length_limit": 1_000_000,
}
_ERROR = 3
_UNREAD = (".. include::", ".. raw::")


def read(source: str, options: ReadOptions = DEFAULT_READING) -> Page:
    """The title is the first heading."""
    register_stand_ins(source)
    writer = html5_polyglot.Writer()
    writer.translator_class = _Translator
    parts = publish_parts(source, writer=writer, settings_overrides=_SETTINGS)
    page = html.read(f"{parts['meta']}<main>{parts['body']}", options._replace(name=""))
    translator = cast("_Translator", writer.visitor)
    fields, settings = translator.fields, translator.file_fields
    page = with_settings(page, {name: tidy([text]) for name, text in settings.items()})
    page = with_access(page, settings.get("access"))
    return replace(
        page,
        title=next(iter(page.headings), ""),
        date=iso_date_or_none(fields.get("date", "")),
        noindex=page.noindex or not fields.keys().isdisjoint({"nosearch", "no-search"}),
    )


class _Translator(html5_polyglot.HTMLTranslator):
    """Opens no picture, and shows the words of what could not be parsed but no complaint."""

    def __init__(self, document: nodes.document):
        super().__init__(document)
        self.fields: dict[str, str] = {}
        self.file_fields: dict[str, str] = {}
        """Those above the first title or just below it. Others describe functions and the like."""

    def visit_field(self, node: Any) -> None:
        self.fields.setdefault(node[0].astext().lower(), node[1].astext())
        holder = node.parent.parent
        first_section = next(self.document.findall(nodes.section), None)
        if holder is self.document or (
            holder is first_section and node.parent.parent[1] is node.parent
        ):
            self.file_fields.setdefault(node[0].astext().lower(), node[1].astext())
        if holder is self.document:  # Settings of the file, which Sphinx does not show.
            raise nodes.SkipNode

    def visit_section(self, node: Any) -> None:
        if "system-messages" in node["classes"]:
            raise nodes.SkipNode
        super().visit_section(node)

    def visit_image(self, node: Any) -> None:
        self.body.append(self.emptytag(node, "img", src=node["uri"], alt=node.get("alt", "")))
        raise nodes.SkipNode

    def visit_problematic(self, node: Any) -> None:
        self.body.append(self.encode(node.astext()))
        raise nodes.SkipNode

    def visit_system_message(self, node: Any) -> None:
        for block in node.findall(nodes.literal_block) if node["level"] >= _ERROR else ():
            if not block.astext().startswith(_UNREAD):
                block.walkabout(self)
        raise nodes.SkipNode
