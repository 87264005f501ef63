"""`striver model`."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import click

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import open_site, origin_option
from striver.core.errors import StriverError
from striver.core.records import DEFAULT_MODEL, Origin
from striver.core.times import moment
from striver.core.training_summary import TrainingSummary
from striver.experiments import lifecycle
from striver.ranking.labels import readable
from striver.ranking.model import Model

_COUNTS = ("learner", "impressions", "clicks")


@click.group()
def model() -> None:
    """List, show, promote or roll back models."""


@model.command(name="list")
@json_option
def list_models(as_json: bool) -> None:
    """List the models, oldest first."""
    site = open_site()
    with site.store.read() as state:
        entries, states = state.models.entries(), state.models.states()
    rows: list[dict[str, Any]] = [
        {"version": entry.version, "time": entry.time, "origin": entry.origin}
        | {name: getattr(entry.summary, name) for name in _COUNTS}
        | {"state": states[entry.version]}
        for entry in entries
    ]
    if as_json:
        print_json({"live": site.searcher.deployment().live, "models": rows})
    elif rows:
        print_table(
            list(rows[0]), [[*{**row, "time": moment(row["time"])}.values()] for row in rows]
        )
    else:
        click.echo("No model has been trained yet. The untrained default is live.")


@model.command()
@click.argument("name", default="live")
@origin_option
@json_option
def show(name: str, origin: Origin | None, as_json: bool) -> None:
    """Show a model's history, weights and support vectors.

    NAME is a version, live, learned or default.
    """
    site = open_site()
    origin = site.origin(origin)
    with site.store.read() as state:
        version = site.rankers.freeze(state, name, origin)
        ranker = site.rankers.get(version)
        if not isinstance(ranker, Model):
            raise StriverError(f"{name} is not a model. See `striver model list`.")
        summary = None if version == DEFAULT_MODEL else state.models.entry(version).summary
        history = [event for event in state.models.history() if event.model == version]
    facts = asdict(summary) if summary else {}
    vectors = facts["support"]["heaviest"] if facts.get("support") else []
    logged = dict(site.store.log.fetch({each["impression"] for each in vectors}))
    for each in vectors:
        each["query"] = search.query if (search := logged.get(each["impression"])) else None
    if as_json:
        print_json({"version": version, **facts, "weights": ranker.weights, "history": history})
        return
    click.echo(f"{version}, from {summary.origin} clicks" if summary else "The untrained default")
    for event in history:
        click.echo(f"  {moment(event.time)}  {event.action}: {event.reason}")
    if summary and summary.refreshed:
        click.echo(f"  {moment(summary.refreshed)}  memory of {summary.remembered:,} queries")
    print_weights(ranker.weights, 20)
    if summary:
        click.echo(_support_caption(summary))
    if vectors:
        rows = [
            [each["query"] or "(deleted)", each["preferred"], each["other"], f"{each['dual']:.3g}"]
            for each in vectors
        ]
        print_table(["query", "preferred", "over", "dual weight"], rows)


def print_weights(weights: Mapping[str, float], most: int) -> None:
    """The largest first."""
    if largest := sorted(weights.items(), key=lambda item: -abs(item[1]))[:most]:
        print_table(["weight", "feature"], [[f"{w:+.3f}", readable(each)] for each, w in largest])


def _support_caption(summary: TrainingSummary) -> str:
    if summary.support:
        return (
            f"{summary.support.count:,} of its {summary.pairs:,} preferences are support vectors."
        )
    if summary.C:
        return "The Striver that trained it kept no support vectors. Train again to see them."
    return "It has no support vectors, as the linear Ranking SVM did not fit its weights."


@model.command()
@click.argument("name", default="learned")
@origin_option
def promote(name: str, origin: Origin | None) -> None:
    """Make a model live without a trial. NAME is a version, learned or default."""
    site = open_site()
    origin = site.origin(origin)
    with site.store.change() as state:
        done = lifecycle.promote_by_hand(state, site.rankers, name, origin, time.time())
    click.echo(done)


@model.command()
@click.argument("name", default="live")
@origin_option
def rollback(name: str, origin: Origin | None) -> None:
    """Withdraw the live model, and bring back the one before it.

    With NAME, only if that version is the live one.
    """
    site = open_site()
    origin = site.origin(origin)
    with site.store.change() as state:
        done = lifecycle.roll_back_by_hand(state, site.rankers, name, origin, time.time())
    click.echo(done)
