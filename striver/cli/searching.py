"""`striver search`."""

import click

from striver.cli.output import json_option, print_json, printable
from striver.cli.sites import open_site


# Unknown options are words, so that `-word` can be typed.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("--ranker", default="live", show_default=True, help="Whose order to show.")
@click.option("--page", default=1, show_default=True)
@click.option("--size", default=10, show_default=True, help="Results on a page.")
@json_option
def search(query: tuple[str, ...], ranker: str, page: int, size: int, as_json: bool) -> None:
    """Search without logging."""
    if mistyped := [word for word in query[1:] if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    results = open_site().search(" ".join(query), ranker, page=page, size=size)
    for backend, problem in results.failures.items():
        click.echo(f"{backend}: {problem}. Run `striver check`.", err=True)
    if as_json:
        print_json(results.to_json())
        return
    for result in results:
        click.secho(f"{result.rank:>3}. {printable(result.title or result.id)}", bold=True)
        click.secho(f"     {printable(result.url or result.key)}", fg="green")
        click.echo(f"     {printable(result.snippet)}\n")
    for note in results.notes:
        click.echo(note)
    click.echo({0: "No results.", 1: "1 result."}.get(results.total, f"{results.total:,} results."))
    if results.suggestion:
        click.echo(f"Did you mean: {printable(results.suggestion)}")
