"""`striver simulate`."""

from pathlib import Path

import click

from striver.cli.judged import judged_options, read_judged
from striver.cli.output import json_option, print_json, progress
from striver.cli.sites import open_site
from striver.evaluation.users import make_user
from striver.experiments.simulate import USUAL_AUDIENCE, Audience, Simulation

_POSITIVE = click.IntRange(1, 10_000_000)
_SHARE = click.FloatRange(0, 1)


@click.command()
@judged_options
@click.option("--impressions", type=_POSITIVE, required=True, help="How many searches to make.")
@click.option(
    "--user",
    default="pbm",
    show_default=True,
    help="How they click: pbm, trusting, perfect, navigational, informational, returning, random.",
)
@click.option("--eta", default=1.0, show_default=True, help="Rank k is examined at 1/k^eta.")
@click.option("--zipf", default=0.0, help="Draw queries in proportion to 1/position^S.")
@click.option("--visitors", type=_POSITIVE, help="Use this many repeat visitors.")
@click.option("--never-clicking", type=_SHARE, default=0, help="This share of visitors only looks.")
@click.option(
    "--second-meaning", type=_SHARE, default=0, help="This share means something else by a query."
)
@click.option(
    "--cheating", type=_SHARE, default=0, help="This share pushes a bad page from one network."
)
@click.option("--per-day", type=_POSITIVE, default=USUAL_AUDIENCE.searches_a_day, show_default=True)
@click.option("--retrain-every", type=_POSITIVE, help="Run `striver retrain` every N searches.")
@click.option("--seed", default=0, show_default=True)
@json_option
def simulate(
    queries: Path,
    qrels: Path,
    impressions: int,
    user: str,
    eta: float,
    zipf: float,
    visitors: int | None,
    never_clicking: float,
    second_meaning: float,
    cheating: float,
    per_day: int,
    retrain_every: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Let simulated users search judged queries and click."""
    site = open_site()
    before = site.store.log.volume("simulated")
    simulation = Simulation(
        site.searcher,
        site.store.log,
        read_judged(queries, qrels),
        make_user(user, eta),
        impressions,
        zipf=zipf,
        seed=seed,
        visitors=visitors,
        audience=Audience(per_day, never_clicking, second_meaning, cheating),
    )
    steps = []
    with progress("Simulating", impressions) as advance:
        for done, _ in enumerate(simulation, 1):
            advance()
            if retrain_every and done % retrain_every == 0:
                steps += site.retrain("simulated", now=simulation.now)
    added = site.store.log.volume("simulated", after=before.last)
    if as_json:
        counts = {"impressions": added.impressions, "clicks": added.clicks}
        print_json({"origin": "simulated", **counts, "retraining": steps})
        return
    for step in steps:
        click.echo(step)
    click.echo(f"Logged {added.impressions:,} simulated searches and {added.clicks:,} clicks.")
