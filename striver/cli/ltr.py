"""`striver ltr`: learning to rank from SVMlight files, in place of SVM-rank."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from striver.cli.ltr_export import export
from striver.cli.output import json_option, print_json, print_table, progress
from striver.core.arrays import reuse_freed_memory
from striver.core.errors import StriverError
from striver.ltr.learners.registry import DEFAULT_LEARNER, LEARNERS, learner_options, make_learner
from striver.ltr.model_files import (
    ModelFile,
    read_model,
    read_predictions,
    write_model,
    write_predictions,
)
from striver.ltr.protocol import Learner, Scorer, TrainingSet
from striver.ltr.scorers import LinearScorer
from striver.ltr.solver.design import Design
from striver.ltr.solver.newton import solve
from striver.ltr.svmlight import RankingFile, read_ranking_file
from striver.ltr.training_sets import graded_pairs, pair_counts, pair_set, score_lists
from striver.ltr.validation import folds, list_qualities

DEFAULT_C, DEFAULT_EPSILON = 0.01, 0.001
FINEST_TOLERANCE = 1e-7
"""-e bounds a sum over pairs, so on long lists it asks for more digits than rounding leaves."""

# SVM-rank's other flags, each with the one value that describes what Striver does, if any.
OTHER_FLAGS = {"p": "1", "o": "2", "w": "3", "t": "0", "y": "0"} | dict.fromkeys("kfbnmhdgsruaz#")

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
POSITIVE = click.FloatRange(0, 1e30, min_open=True)

verbosity_option = click.option(
    "-v", "verbosity", type=click.IntRange(0, 3), default=1, help="0 prints nothing."
)
loss_option = click.option(
    "-l",
    "loss",
    type=click.IntRange(1, 2),
    default=1,
    help="1 counts swapped pairs (default); 2, each query's share of swapped pairs.",
)
learner_option = click.option(
    "--learner", type=click.Choice(list(LEARNERS)), default=DEFAULT_LEARNER, show_default=True
)
set_option = click.option(
    "--set", "settings", metavar="NAME=VALUE", multiple=True, help="An option of the learner."
)


@click.group(commands=[export])
def ltr() -> None:
    """Learn to rank from SVMlight files. Only `export` needs a site."""


def _other_flags(command: Callable[..., None]) -> Callable[..., None]:
    def refuse(context: click.Context, option: click.Parameter, value: str | None) -> None:
        flag = option.opts[0]
        if value not in {None, OTHER_FLAGS[flag[1]]}:
            fix = (
                "Use --learner polynomial-svm or rbf-svm" if flag[1] in "tdgsr" else "Leave it out"
            )
            raise StriverError(f"SVM-rank's {flag} {value} is not implemented. {fix}.")

    for number, letter in enumerate(OTHER_FLAGS):
        names = f"-{letter}", f"flag_{number}"
        command = click.option(*names, hidden=True, expose_value=False, callback=refuse)(command)
    return command


@ltr.command(context_settings={"help_option_names": ["--help", "-?"]})
@click.option(
    "-c",
    type=POSITIVE,
    help=f"The cost of errors; divided by the number of queries. Default: {DEFAULT_C}.",
)
@click.option(
    "-e",
    "epsilon",
    type=POSITIVE,
    help=f"Stop within c times this of the best objective. Default: {DEFAULT_EPSILON}.",
)
@loss_option
@verbosity_option
@learner_option
@set_option
@_other_flags
@click.argument("train", type=INPUT)
@click.argument("model", type=OUTPUT, default="svm_struct_model")
def learn(
    c: float | None,
    epsilon: float | None,
    loss: int,
    verbosity: int,
    learner: str,
    settings: tuple[str, ...],
    train: Path,
    model: Path,
) -> None:
    """Learn a MODEL from the data file TRAIN, as svm_rank_learn does."""
    _check_output(model, train)
    if learner == DEFAULT_LEARNER and settings:
        raise StriverError(f"{learner} is set by -c and -e. Leave --set out.")
    if learner != DEFAULT_LEARNER and epsilon is not None:
        raise StriverError(f"-e is for {DEFAULT_LEARNER}, not {learner}. Leave it out.")
    reuse_freed_memory()
    file = _read_labelled(train)
    data = _weighted(file.data, loss)
    queries = len(data.bounds) - 1
    scorer: Scorer
    if learner == DEFAULT_LEARNER:
        c, epsilon = c or DEFAULT_C, epsilon or DEFAULT_EPSILON
        scorer, outcome = _solve_as_svm_rank(data, c, epsilon)
    else:
        scorer, outcome = _learner(learner, settings, c, data).learn(data), f"Learned {learner}."
    write_model(model, ModelFile(scorer, file.indices))
    if verbosity:
        click.echo(
            f"Read {len(data.labels):,} rows, {queries:,} queries, {len(file.indices):,} features "
            f"and {graded_pairs(data).count:,} pairs.\n{outcome}\nWrote {model}."
        )


@ltr.command()
@verbosity_option
@click.argument("test", type=INPUT)
@click.argument("model", type=INPUT)
@click.argument("predictions", type=OUTPUT, default="svm_predictions")
def predict(verbosity: int, test: Path, model: Path, predictions: Path) -> None:
    """Score each row of TEST, as svm_rank_classify does."""
    _check_output(predictions, test, model)
    loaded = read_model(model)
    file = read_ranking_file(test, loaded.indices)
    scores = score_lists(loaded.scorer, file.data) - loaded.threshold
    write_predictions(predictions, scores[np.argsort(file.file_rows)])
    if verbosity:
        click.echo(f"Wrote {len(scores):,} scores to {predictions}.")
        if pair_counts(file.data).any():
            pairs = graded_pairs(file.data)
            share = pairs.swapped_share(scores)
            click.echo(
                f"Swapped pairs: {share * pairs.count:,.0f} of {pairs.count:,} ({share:.2%})."
            )


@ltr.command()
@click.option(
    "--metric",
    "names",
    multiple=True,
    default=("map", "ndcg@10", "p@10", "mrr", "tau"),
    show_default=True,
    help="May be repeated; any takes a cut-off, as in p@5.",
)
@json_option
@click.argument("test", type=INPUT)
@click.argument("predictions", type=INPUT)
def evaluate(names: tuple[str, ...], as_json: bool, test: Path, predictions: Path) -> None:
    """Measure PREDICTIONS against the labels of TEST, as means over its queries."""
    file, scores = _read_labelled(test), read_predictions(predictions)
    if len(scores) != len(file.file_rows):
        raise StriverError(
            f"{predictions} has {len(scores):,} scores, but {test} has {len(file.file_rows):,} "
            "rows. Predict on that same file."
        )
    means = list_qualities(file.data, scores[file.file_rows], names).mean(axis=0).tolist()
    if as_json:
        print_json(dict(zip(names, means, strict=True)))
    else:
        print_table(names, [[f"{mean:.4f}" for mean in means]])


@ltr.command()
@click.option(
    "-c",
    "choices",
    type=POSITIVE,
    multiple=True,
    default=(0.001, 0.01, 0.1, 1, 10, 100, 1000),
    show_default=True,
    help="A value to try; may be repeated.",
)
@click.option("--folds", "count", type=click.IntRange(2), default=5, show_default=True)
@click.option("--metric", "name", default="ndcg@10", show_default=True)
@loss_option
@learner_option
@set_option
@json_option
@click.argument("train", type=INPUT)
def tune(
    choices: tuple[float, ...],
    count: int,
    name: str,
    loss: int,
    learner: str,
    settings: tuple[str, ...],
    as_json: bool,
    train: Path,
) -> None:
    """Choose -c by cross-validation over the queries of TRAIN."""
    data = _weighted(_read_labelled(train).data, loss)
    means = dict.fromkeys(sorted(choices), 0.0)
    parts = folds(data, count)
    with progress("Cross-validating", count * len(means)) as advance:
        for training, held_out in parts:
            for c in means:
                scorer = _learner(learner, settings, c, training).learn(training)
                qualities = list_qualities(held_out, score_lists(scorer, held_out), [name])
                means[c] += float(qualities.sum()) / (len(data.bounds) - 1)
                advance()
    best = max(means, key=lambda c: round(means[c], 12))
    if as_json:
        trials = [{"c": c, "mean": mean} for c, mean in means.items()]
        print_json({"metric": name, "best_c": best, "trials": trials})
    else:
        print_table(["-c", name], [[f"{c:g}", f"{mean:.4f}"] for c, mean in means.items()])
        click.echo(f"Best: -c {best:g}")


def _solve_as_svm_rank(data: TrainingSet, c: float, epsilon: float) -> tuple[Scorer, str]:
    C = c / (len(data.bounds) - 1)
    design, pairs = Design(data.features), pair_set(data)
    solution = solve(design, pairs, C, tol=FINEST_TOLERANCE, atol=c * epsilon)
    if not solution.converged:
        click.echo(f"Warning: {solution.shortfall()}", err=True)
    return LinearScorer(solution.weights), (
        f"Objective {solution.objective:.7g}, within {solution.gap:.2g} of the optimum, "
        f"after {solution.steps} steps."
    )


def _learner(name: str, settings: tuple[str, ...], c: float | None, data: TrainingSet) -> Learner:
    options: dict[str, Any] = dict(setting.partition("=")[::2] for setting in settings)
    if c is not None:
        if "C" not in learner_options(name):
            raise StriverError(f"{name} has no cost for -c to set. Its options take --set.")
        if "C" in options:
            raise StriverError("-c and --set C both set the cost. Give one.")
        options["C"] = c / (len(data.bounds) - 1)
    return make_learner(name, **options)


def _read_labelled(path: Path) -> RankingFile:
    file = read_ranking_file(path)
    if not file.has_qids:
        click.echo(f"Note: {path} has no qids, so all its rows are one query.", err=True)
    return file


def _weighted(data: TrainingSet, loss: int) -> TrainingSet:
    return data if loss == 1 else replace(data, list_weights=1 / pair_counts(data).clip(min=1))


def _check_output(output: Path, *inputs: Path) -> None:
    if not output.parent.is_dir():
        raise StriverError(f"There is no folder {output.parent} to write {output.name} in.")
    if output.is_file() and any(map(output.samefile, inputs)):
        raise StriverError(f"{output} is also an input, and would be lost. Name another file.")
