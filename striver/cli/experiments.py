"""`striver experiment`."""

import time

import click

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import open_site, origin_option
from striver.core.records import Origin
from striver.core.times import moment
from striver.experiments import lifecycle
from striver.ranking.interleaving import METHODS


@click.group()
def experiment() -> None:
    """Choose which rankers visitors compare."""


@experiment.command()
@click.argument("rankers", nargs=-1, required=True)
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0], show_default=True)
@click.option("--share", default=1.0, show_default=True, help="The share of visitors taking part.")
@origin_option
def start(rankers: tuple[str, ...], method: str, share: float, origin: Origin | None) -> None:
    """Compare RANKERS, frozen as they are now. Name one twice for an A/A test."""
    site = open_site()
    origin = site.origin(origin)
    with site.store.change() as state:
        started = lifecycle.start_experiment(
            state, site.rankers, rankers, time.time(), method=method, share=share, origin=origin
        )
    click.echo(f"Started experiment {started.id}: {started.sides}, by {method}.")
    if started.origin == "simulated" and not site.settings.demo:
        click.echo("A model in it learned from simulated clicks, so real visitors take no part.")


@experiment.command()
@click.argument("only", metavar="[ID]", type=int, required=False)
def stop(only: int | None) -> None:
    """Stop comparing: every visitor gets the live ranker. With ID, stop only that experiment."""
    with open_site().store.change() as state:
        done = lifecycle.stop_by_hand(state, time.time(), only)
    click.echo(done)


@experiment.command(name="list")
@json_option
def list_experiments(as_json: bool) -> None:
    """List running and past experiments."""
    with open_site().store.read() as state:
        experiments = state.experiments.all()
    if as_json:
        print_json({"experiments": experiments})
        return
    print_table(
        ["id", "rankers", "method", "share", "traffic", "started", "by", "state"],
        [
            [
                each.id,
                each.sides,
                each.method,
                f"{each.share:.0%}",
                each.origin or "any",
                moment(each.started),
                "Striver" if each.automatic else "operator",
                each.outcome or "running",
            ]
            for each in experiments
        ],
    )
