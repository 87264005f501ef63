"""`striver search`."""

import click

from striver.cli.output import json_option, print_json, printable
from striver.cli.sites import SEARCH_PATIENCE, open_site


# Unknown options are words, so that `-word` can be typed.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("--ranker", default="live", show_default=True, help="Whose order to show.")
@click.option("--page", default=1, show_default=True)
@click.option("--size", default=10, show_default=True, help="Results on a page.")
@click.option("--verbatim", is_flag=True, help="Correct no word.")
@click.option("--user", help="Search as this user. Without it, only what is open to all is found.")
@click.option("--group", "groups", multiple=True, help="Search as a member; repeat it.")
@json_option
def search(
    query: tuple[str, ...],
    ranker: str,
    page: int,
    size: int,
    verbatim: bool,
    user: str | None,
    groups: tuple[str, ...],
    as_json: bool,
) -> None:
    """Search without logging."""
    if mistyped := [word for word in query[1:] if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    site = open_site(patience=SEARCH_PATIENCE)
    results = site.search(
        " ".join(query), ranker, page=page, size=size, verbatim=verbatim, user=user, groups=groups
    )
    for backend, problem in results.failures.items():
        click.echo(f"{backend}: {problem}. Run `striver check`.", err=True)
    if as_json:
        print_json(results.to_json())
        return
    if results.corrected:
        click.echo(f"Showing results for: {printable(results.corrected)}\n")
    if results.reading:
        click.echo(f"Read as: {printable('; '.join(results.reading))}.\n")
    for result in results:
        click.secho(f"{result.rank:>3}. {printable(result.title or result.id)}", bold=True)
        click.secho(f"     {printable(result.link or result.key)}", fg="green")
        if result.breadcrumb:
            click.echo(f"     {printable(' › '.join(result.breadcrumb))}")
        if labels := ", ".join(version.label for version in result.versions):
            click.echo(f"     Other versions: {printable(labels)}")
        click.echo(f"     {printable(result.snippet)}\n")
    for note in results.notes:
        click.echo(note)
    click.echo({0: "No results.", 1: "1 result."}.get(results.total, f"{results.total:,} results."))
    if results.suggestion and results.suggestion != results.corrected:
        click.echo(f"Did you mean: {printable(results.suggestion)}")
