"""`striver explain`."""

import click

from striver.cli.output import json_option, print_json, print_table, printable
from striver.cli.sites import group_option, open_site, user_option
from striver.core.principals import principals_of
from striver.serving.explain import explain_ranking
from striver.serving.request import SearchRequest, Window

SHOWN_PARTS = 8


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--ranker", default="live", show_default=True, help="Whose order to explain.")
@click.option("--size", default=10, show_default=True, help="How many results.")
@user_option
@group_option
@json_option
def explain(
    query: tuple[str, ...],
    ranker: str,
    size: int,
    user: str | None,
    groups: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show why each result stands where it does: each backend's rank, and the score's parts."""
    site = open_site()
    request = SearchRequest(
        " ".join(query),
        window=Window(1, size),
        ranker=site.ranker(ranker),
        principals=principals_of(user, groups),
    )
    explanation = explain_ranking(site.searcher, request)
    if as_json:
        print_json(explanation)
        return
    for result in explanation.results:
        standing = "pinned" if result.pinned else f"score {result.score:.3f}"
        name = printable(f"{result.title or result.id} [{result.key}]")
        click.secho(f"{result.rank}. {name}: {standing}", bold=True)
        ranks = (f"{backend} {rank or '-'}" for backend, rank in result.backend_ranks.items())
        click.echo(f"Ranks: {', '.join(ranks)}")
        shown, rest = result.parts[:SHOWN_PARTS], result.parts[SHOWN_PARTS:]
        rows = [[part.label, f"{part.value:.2f}", f"{part.contribution:+.3f}"] for part in shown]
        if rest:
            rows.append([f"{len(rest)} others", "", f"{sum(p.contribution for p in rest):+.3f}"])
        if rows:
            print_table(["feature", "value", "adds"], rows)
        click.echo()
    for key in explanation.blocked:
        click.echo(f"Blocked: {printable(key)}")
    for key in explanation.restricted:
        click.echo(f"Restricted to others (see --user and --group): {printable(key)}")
    if not explanation.results:
        click.echo("No results.")
