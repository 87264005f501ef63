"""`striver train` and `striver retrain`."""

import time
from dataclasses import asdict

import click

from striver.cli.models import print_weights
from striver.cli.output import json_option, print_json, progress
from striver.cli.sites import open_site, origin_option
from striver.clicks.strategies import DEFAULT_STRATEGY, STRATEGIES
from striver.core.records import Origin
from striver.core.training_summary import TrainingSummary
from striver.experiments import lifecycle
from striver.ltr.learners.registry import DEFAULT_LEARNER, LEARNERS


@click.command()
@click.option(
    "--learner", default=DEFAULT_LEARNER, show_default=True, help=f"{', '.join(LEARNERS)}."
)
@click.option(
    "--strategy",
    type=click.Choice(STRATEGIES),
    default=DEFAULT_STRATEGY,
    show_default=True,
    help="How clicks become preferences.",
)
@origin_option
@json_option
def train(learner: str, strategy: str, origin: Origin | None, as_json: bool) -> None:
    """Learn a new model version from the click log, and let it meet the live one."""
    from striver.experiments.train import STAGES, publish, train_model

    site = open_site()
    origin = site.origin(origin)
    site.rankers.require_served(origin)
    with progress("Training", STAGES) as advance:
        parts = (site.store, site.settings, site.rankers.default)
        trained = train_model(*parts, origin, learner, strategy, advance=advance)
    now = time.time()
    with site.store.change() as state:
        version = publish(state, trained, origin, now)
        trial = lifecycle.start_trial(state, version, origin, now)
    if as_json:
        print_json(
            {"version": version, "experiment": trial and trial.id, **asdict(trained.summary)}
        )
        return
    _describe(version, trained.summary)
    if trial:
        click.echo(f"{version} now meets {trial.rankers[1]}; `striver report` shows who wins.")
    else:
        click.echo("Your experiment goes on. To test this: `striver experiment start learned live`")


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what is due, and change nothing.")
@origin_option
@json_option
def retrain(dry_run: bool, origin: Origin | None, as_json: bool) -> None:
    """Do what is due: settle the trial, refresh the click memory, train and try new weights."""
    from striver.serving.derived import RefreshFailed

    site = open_site()
    origin = site.origin(origin)
    try:
        steps = site.retrain(origin, dry_run=dry_run)
    except RefreshFailed as error:
        click.echo("\n".join(error.notes), err=True)
        raise
    if as_json:
        print_json({"origin": origin, "dry_run": dry_run, "steps": steps})
        return
    if origin == "simulated":
        click.echo("Working on simulated clicks.")
    click.echo("\n".join(steps))


def _describe(version: str, summary: TrainingSummary) -> None:
    click.echo(f"Trained {version} on {summary.volume} for {summary.queries:,} queries.")
    if summary.origin == "simulated":
        click.echo("The clicks are simulated, so real visitors get this model only in the demo.")
    for reason, count in summary.dropped.items():
        click.echo(f"Dropped {count:,} clicks: {reason}.")
    chances = " ".join(f"{chance:.2f}" for chance in summary.propensities)
    click.echo(f"Chance of being examined, by rank: {chances}")
    click.echo(f"Queries in the click memory: {summary.remembered:,}")
    for note in summary.notes:
        click.echo(note)
    if summary.weights_learned:
        chosen = f", C = {summary.C:g}" if summary.C else ""
        click.echo(f"Learned by {summary.learner} from {summary.pairs:,} pairs{chosen}.")
        print_weights(summary.weights, 10)
