"""`striver report`."""

import shutil
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path

import click

from striver.cli.output import json_option, print_table, printable
from striver.cli.sites import open_site, origin_option
from striver.core.records import Origin
from striver.reporting import sentences
from striver.reporting.renderers import render_csv, render_json, render_page
from striver.reporting.report import Report, build_report
from striver.reporting.report_tables import Table, experiment_terms, tables
from striver.reporting.site_overview import SiteOverview

_FILE = click.Path(dir_okay=False, path_type=Path)
_ROWS = 11
_WIDEST = 100


@click.command()
@click.option("--experiment", type=int, help="Its id. Default: the running one, or the newest.")
@click.option("--html", "html_file", type=_FILE, help="Write one self-contained page.")
@click.option("--csv", "csv_file", type=_FILE, help="Write the tables for a spreadsheet.")
@origin_option
@json_option
def report(
    experiment: int | None,
    html_file: Path | None,
    csv_file: Path | None,
    origin: Origin | None,
    as_json: bool,
) -> None:
    """Say whether search works, what is live, what learning gains and what to do; then details."""
    built = build_report(open_site(), origin, experiment)
    if html_file:
        html_file.write_bytes(render_page(built))
    if csv_file:
        csv_file.write_bytes(render_csv(built))
    written = [file for file in (html_file, csv_file) if file]
    if as_json:
        click.echo(render_json(built))
    else:
        _print_overview(overview := built.read_overview())
        _heading("Details")
        _say(built.headline)
        for notice in built.notices:
            if notice not in overview.notices:
                _say(notice)
        if not written:
            _print_sections(built)
    for file in written:
        click.echo(f"Wrote {file}.", err=True)


def _print_overview(overview: SiteOverview) -> None:
    for notice in overview.notices:
        _say(notice)
    for each in overview.statements:
        click.secho(f"{each.question} {each.answer}.", bold=True)
        _say(" ".join(each.details), "  ")
    trend = overview.trend
    _heading("Lately")
    for label, figure in sentences.period_figures(trend.total).items() if trend.periods else ():
        weeks = f" ({sentences.week_on_week(trend, label)})" if trend.weeks else ""
        _say(f"{label.capitalize()}: {figure}{weeks}")
    _say(sentences.trend_caption(trend))
    _heading("To do")
    for task in overview.tasks:
        where = f" Run `{task.command}`." if task.command else task.page and f" Open {task.page}"
        _say(f"- {task.text}{where or ''}")
    if not overview.tasks:
        click.echo("Nothing needs you.")


def _heading(text: str) -> None:
    click.secho(f"\n{text.upper()}", bold=True)


def _print_sections(report: Report) -> None:
    figures = sentences.traffic_figures(report.traffic).items()
    # What to say before the first table of each section.
    openings = {
        "weights": ["Model", sentences.model_caption(report.model)],
        "top": [
            "Searches",
            sentences.traffic_caption(report.traffic),
            ", ".join(f"{figure} {label}" for label, figure in figures) + ".",
        ],
    }
    if standing := report.standing:
        openings["votes"] = [
            f"Experiment {standing.experiment.id}",
            sentences.experiment_caption(standing),
            *(
                sentences.finding(it, standing, report.trial_searches_left)
                for it in standing.comparisons
            ),
            *_glossary(experiment_terms(standing.experiment)),
        ]
    for name, table in tables(report).items():
        if name in openings:
            heading, *paragraphs = openings[name]
            _heading(heading)
            for paragraph in paragraphs:
                _say(paragraph)
        _print(table, most=len(table.rows) if name == "votes" else _ROWS)
    if not report.traffic.searches:
        click.echo()
        _say(sentences.traffic_caption(report.traffic))


def _print(table: Table, most: int) -> None:
    click.secho(f"\n{table.title}", bold=True)
    if table.rows:
        print_table(list(table.columns), table.formatted()[:most])
    if len(table.rows) > most:
        click.echo(f"… and {len(table.rows) - most:,} more, with --html or --csv.")
    if closing := table.note if table.rows else table.empty:
        _say(closing)
    for line in _glossary(table.terms if table.rows else {}):
        _say(line)


def _glossary(terms: Mapping[str, str]) -> list[str]:
    return [f"  {term}: {meaning}." for term, meaning in terms.items()]


def _say(paragraph: str, indent: str = "") -> None:
    """In a pipe a sentence stays on one line, where it can be searched for."""
    text = indent + printable(paragraph)
    if sys.stdout.isatty():
        text = textwrap.fill(
            text, min(shutil.get_terminal_size().columns, _WIDEST), subsequent_indent=indent
        )
    click.echo(text)
