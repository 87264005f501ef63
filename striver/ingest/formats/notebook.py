"""Jupyter's notebooks, read as the Markdown that their cells make."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson

from striver.core.errors import StriverError
from striver.ingest.formats import markdown
from striver.ingest.formats.notebook_plots import plot_tag
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions, property_fields

_LONGEST_OUTPUT = 10_000  # Characters. Past this it is a log or a dump of data.
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_STAND_IN = re.compile(r"\[?<[^\n]*>\]?")  # Such as <Figure size 640x480 with 1 Axes>.


def read(source: str, options: ReadOptions = DEFAULT_READING) -> Page:
    """Prose, code and the outputs' text, less what is tagged for removal when it is published."""
    try:
        notebook = orjson.loads(source)
        sheets = notebook.get("worksheets", [notebook])  # Version 3.
        cells = (cell for sheet in sheets for cell in sheet["cells"])
        blocks = [block for cell in cells for block in _blocks(cell, options.finds_figures)]
        about = notebook.get("metadata", {})
        authors = about.get("authors") or []
        names = [it.get("name") if isinstance(it, dict) else it for it in _listed(authors)]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise StriverError(
            "not a notebook. Check that Jupyter opens it, and that it holds no merge conflict."
        ) from error
    page = markdown.read("\n\n".join(blocks), options)
    title = about.get("title")
    return replace(
        page,
        title=title if title and isinstance(title, str) else page.title,
        fields=page.fields + property_fields(author=[it for it in names if isinstance(it, str)]),
    )


def _blocks(cell: dict[str, Any], with_plots: bool) -> Iterator[str]:
    tags = {tag.replace("_", "-") for tag in cell.get("metadata", {}).get("tags", ())}
    text = "".join(cell.get("source") or cell.get("input") or "")
    if "remove-cell" in tags:
        return
    if cell["cell_type"] == "heading":
        yield f"{'#' * min(cell.get('level', 1), 6)} {text}"
    elif text.strip() and "remove-input" not in tags:
        yield _fenced(text) if cell["cell_type"] == "code" else text
    for output in () if "remove-output" in tags else cell.get("outputs", ()):
        data = output.get("data", {})
        text = _COLOUR.sub("", "".join(output.get("text") or data.get("text/plain") or "")).strip()
        if with_plots and (plot := plot_tag(data)):
            yield plot
        if "text/markdown" in data:
            yield "".join(data["text/markdown"])
        elif text and output.get("name") != "stderr" and not _STAND_IN.fullmatch(text):
            yield _fenced(text[:_LONGEST_OUTPUT])


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
