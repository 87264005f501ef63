"""The report for scripts, for spreadsheets, and as HTML without scripts or style attributes."""

import base64
import hashlib
from collections.abc import Collection
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from markupsafe import Markup

from striver.core import times
from striver.core.assets import STATIC, TEMPLATES
from striver.reporting import charts, sentences
from striver.reporting.report import Report
from striver.reporting.report_tables import (
    MINUTE,
    TEXT,
    Cell,
    experiment_terms,
    moment,
    overview_tables,
    tables,
)
from striver.reporting.site_overview import SiteOverview
from striver.reporting.spreadsheets import to_csv

if TYPE_CHECKING:
    import jinja2


def render_json(report: Report) -> bytes:
    """The whole report, with the experiment's comparisons and their facts at the top level."""
    value = _by_field(report)
    value |= {"experiment": None, "comparisons": [], "left_out": {}}
    value["model"] = _by_field(report.model) | {"training": report.model.training or {}}
    value["overview"] = value.pop("read_overview")()
    if standing := value.pop("standing"):
        value |= _by_field(standing)
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY)


def _by_field(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def render_csv(report: Report) -> bytes:
    """Each table under its own header, unrounded. The first column names the row's table."""
    rows: list[list[Cell]] = [
        ["table", "site", "traffic", "written", "headline"],
        ["summary", report.site, report.origin, moment(report.time), report.headline],
    ]
    for name, table in (tables(report) | overview_tables(report.read_overview())).items():
        rows += [[], ["table", *table.columns], *([name, *row] for row in table.rows)]
    return to_csv(rows)


def render_overview(overview: SiteOverview, root: str | None = None) -> Markup:
    """A fragment like `render_body`'s. With the server's `root`, tasks link to their pages."""
    template = _environment().get_template("report/overview.html")
    return Markup(template.render(overview=overview, root=root))


def render_body(report: Report, shown: Collection[str] = ()) -> Markup:
    """A fragment whose headings start at h2, for a page with base.css and report.css.

    It leaves out the notices that are `shown` already.
    """
    template = _environment().get_template("report/body.html")
    return Markup(template.render(report=report, tables=tables(report), shown=shown))


def render_page(report: Report) -> bytes:
    """One file that loads nothing else."""
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "report.css"))
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    template = _environment().get_template("report/page.html")
    written = times.moment(report.time)
    return template.render(
        report=report,
        overview=render_overview(report.read_overview()),
        body=render_body(report, report.read_overview().notices),
        style=Markup(style),
        digest=digest,
        written=written,
    ).encode()


def _with_code(sentence: str) -> Markup:
    """One of our own sentences, with its `commands` set as code."""
    parts = enumerate(sentence.split("`"))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in parts)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, sentences=sentences, text_styles=(TEXT, MINUTE))
    environment.globals.update(experiment_terms=experiment_terms)
    environment.filters["with_code"] = _with_code
    return environment
