"""`striver pin`, `block` and `overrides`."""

from dataclasses import asdict

import click

from striver.cli.output import json_option, print_json, print_table, printable
from striver.cli.sites import open_site
from striver.serving.overrides import UNMATCHED, addresses, said_of
from striver.serving.rule_edits import RuleEdit, all_rules

_remove_option = click.option("--remove", is_flag=True, help="Lift it instead.")


@click.command()
@click.argument("query")
@click.argument("document")
@click.option("--rank", default=1, show_default=True)
@_remove_option
def pin(query: str, document: str, rank: int, remove: bool) -> None:
    """Always show DOCUMENT (an id, key or URL) at a rank for QUERY."""
    _change(query, document, rank, remove)


@click.command()
@click.argument("document")
@click.option("--query", default="", help="Block it for this query only.")
@_remove_option
def block(document: str, query: str, remove: bool) -> None:
    """Never show DOCUMENT (an id, key or URL)."""
    _change(query, document, None, remove)


@click.command()
@json_option
def overrides(as_json: bool) -> None:
    """List pins and blocks."""
    known = open_site().overrides
    rules = [(rule, known.present_key(rule), known.matches_indexed(rule)) for rule in known.all()]
    if as_json:
        listed = [asdict(rule) | {"present_key": key, "indexed": held} for rule, key, held in rules]
        print_json({"overrides": listed})
        return
    rows = [
        [
            rule.query or "(every query)",
            addresses(rule, key),
            rule.rank or "blocked",
            "yes" if held else "no",
        ]
        for rule, key, held in rules
    ]
    print_table(["query", "document", "rank", "indexed"], rows)


def _change(query: str, document: str, rank: int | None, remove: bool) -> None:
    site = open_site()
    if remove:
        site.overrides.lift(query, document)
        click.echo("Lifted.")
        return
    before = all_rules(site.store)
    rule = site.overrides.set(query, document, rank)
    click.echo(printable(said_of(rule, RuleEdit.since(before, site.store))))
    if not (rank or site.overrides.matches_indexed(rule)):
        click.echo(UNMATCHED, err=True)
