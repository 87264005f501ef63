"""`striver search`."""

import click

from striver.cli.output import json_option, print_json, printable
from striver.cli.sites import SEARCH_PATIENCE, group_option, open_site, user_option
from striver.core.fields import field_text


# Unknown options are words, so that `-word` can be typed.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1)
@click.option("--ranker", default="live", show_default=True, help="Whose order to show.")
@click.option("--page", default=1, show_default=True)
@click.option("--size", default=10, show_default=True, help="Results on a page.")
@click.option("--verbatim", is_flag=True, help="Correct no word.")
@user_option
@group_option
@click.option("--filter", "filters", multiple=True, metavar="FIELD:VALUE", help="Repeat it.")
@click.option("--sort", default="", metavar="FIELD", help="With a minus before it, descending.")
@click.option("--facet", "facets", multiple=True, metavar="FIELD", help="Count its values.")
@json_option
def search(
    query: tuple[str, ...],
    ranker: str,
    page: int,
    size: int,
    verbatim: bool,
    user: str | None,
    groups: tuple[str, ...],
    filters: tuple[str, ...],
    sort: str,
    facets: tuple[str, ...],
    as_json: bool,
) -> None:
    """Search without logging. An empty query browses."""
    if mistyped := [word for word in query[1:] if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    if not (query or filters or sort or facets):
        raise click.MissingParameter(param_type="argument", param_hint="'QUERY...'")
    site = open_site(patience=SEARCH_PATIENCE)
    results = site.search(
        " ".join(query),
        ranker,
        page=page,
        size=size,
        verbatim=verbatim,
        user=user,
        groups=groups,
        filters=filters,
        sort=sort,
        facets=facets,
    )
    for backend, problem in results.failures.items():
        click.echo(f"{backend}: {problem}. Run `striver check`.", err=True)
    if as_json:
        print_json(results.to_json())
        return
    if results.redirect:
        click.echo(f"Visitors are sent to: {printable(results.redirect)}\n")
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
        if fields := "; ".join(
            f"{name}: {field_text(it)}{' (extracted)' * (name in result.extracted)}"
            for name, it in result.fields.items()
        ):
            click.echo(f"     {printable(fields)}")
        click.echo(f"     {printable(result.snippet)}\n")
    for name, counts in results.facets.items():
        values = ", ".join(f"{value} ({count:,})" for value, count in counts.items())
        click.echo(f"{name}: {printable(values) or 'no values'}")
    for note in results.notes:
        click.echo(printable(note))
    click.echo({0: "No results.", 1: "1 result."}.get(results.total, f"{results.total:,} results."))
    if results.suggestion and results.suggestion != results.corrected:
        click.echo(f"Did you mean: {printable(results.suggestion)}")
