"""`striver failed`, `synonym`, `redirect`, `missing` and `fixes`."""

from dataclasses import asdict
from typing import BinaryIO

import click

from striver.cli.output import json_option, print_json, print_table, printable
from striver.cli.sites import open_site, origin_option
from striver.core.errors import NoSuchRule
from striver.core.fixes import Fix, FixKind
from striver.core.records import Origin
from striver.reporting.failed_searches import work_list
from striver.reporting.missing_content import missing_content, missing_csv
from striver.serving.fixes import describe
from striver.site import Site

_remove_option = click.option("--remove", is_flag=True, help="Remove it instead.")
_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show the results before and after, and change nothing."
)


@click.command()
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@origin_option
@json_option
def failed(limit: int, origin: Origin | None, as_json: bool) -> None:
    """List the queries that fail most of their visitors, those that fail the most first."""
    work = work_list(open_site(), origin)
    rows = work.rows
    if as_json:
        print_json({"total": len(rows), "queries": rows[:limit], "left_out": work.recent.left_out})
        return
    cells = [
        [
            row.query,
            row.affected,
            ", ".join(f"{count:,} {outcome}" for outcome, count in row.outcomes.items()),
            next(iter(row.led_to), ""),
        ]
        for row in rows[:limit]
    ]
    if cells:
        print_table(["query", "visitors", "how it failed", "then succeeded with"], cells)
    more = f" --limit {len(rows)} lists them all." if len(rows) > limit else ""
    click.echo(f"Queries waiting for a fix: {len(rows):,}.{more}")


@click.command()
@click.argument("term")
@click.argument("meaning", default="")
@click.option("--both-ways", is_flag=True, help="Let MEANING find TERM too.")
@_dry_run_option
@_remove_option
def synonym(term: str, meaning: str, both_ways: bool, dry_run: bool, remove: bool) -> None:
    """Let every query that has TERM also find MEANING. Running servers take it up at once."""
    site = open_site()
    if remove:
        _remove(site, "synonym", term, meaning, dry_run)
    else:
        _make(site, site.fixes.propose("synonym", term, meaning, mutual=both_ways), dry_run)


@click.command()
@click.argument("query")
@click.argument("url", default="")
@_remove_option
def redirect(query: str, url: str, remove: bool) -> None:
    """Send visitors who search for QUERY straight to URL."""
    site = open_site()
    if remove:
        _remove(site, "redirect", query)
    else:
        _make(site, site.fixes.propose("redirect", query, url))


@click.command()
@click.argument("query", default="")
@click.option("--remark", default="", help="For your writers.")
@click.option("--csv", "file", type=click.File("wb"), help="Write the list for a spreadsheet.")
@_remove_option
def missing(query: str, remark: str, file: BinaryIO | None, remove: bool) -> None:
    """Note that the site has nothing on QUERY. Without one, list what is missing."""
    site = open_site()
    if remove:
        _remove(site, "missing", query)
    elif query or remark:
        _make(site, site.fixes.propose("missing", query, remark))
    if file:
        file.write(missing_csv(missing_content(site, work_list(site))))
    elif not query:
        cells = [
            [row.note.query, row.failed, row.note.target, " ".join(it.key for it in row.arrived)]
            for row in missing_content(site, work_list(site))
        ]
        print_table(["query", "visitors who failed", "remark", "new pages"], cells)


@click.command()
@json_option
def fixes(as_json: bool) -> None:
    """List synonyms, redirects and the work list's pins, and whether each has helped."""
    from striver.reporting.fix_effects import effect_of

    site = open_site()
    work, listed = work_list(site), []
    for fix in site.fixes.all("synonym", "pin", "redirect"):
        effect = effect_of(fix, since := work.since_fix(fix))
        listed.append(asdict(fix) | {"since": since} | asdict(effect))
        if not as_json:
            click.echo(printable(f"{describe(fix)} {effect.verdict}. {effect.evidence}"))
    if as_json:
        print_json({"fixes": listed})
    elif not listed:
        click.echo("No fixes yet. `striver failed` lists the queries that need one.")


def _make(site: Site, fix: Fix, dry_run: bool = False) -> None:
    if fix.kind == "synonym":
        preview = site.fixes.preview(fix)
        for heading, results in (("Before", preview.before), ("After", preview.after)):
            titles = "".join(f"\n  {printable(it.title or it.id)}" for it in results)
            click.echo(f"{heading}: {results.total:,} found.{titles}")
    if dry_run:
        click.echo("Nothing was changed.")
    else:
        site.fixes.make(work_list(site).measured(fix))
        click.echo(printable(describe(fix)))


def _remove(site: Site, kind: FixKind, text: str, meaning: str = "", dry_run: bool = False) -> None:
    if not (found := site.fixes.find(kind, text, meaning)):
        raise NoSuchRule("There is no such entry. See `striver fixes` and `striver missing`.")
    for fix in found:
        if not dry_run:
            site.fixes.remove(fix)
        click.echo(printable(f"{'Would remove' if dry_run else 'Removed'}: {describe(fix)}"))
