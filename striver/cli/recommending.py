"""`striver recommend`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from striver.cli.options import column_mapping
from striver.cli.output import check_output, json_option, print_json, printable
from striver.core.errors import StriverError
from striver.indexing.options import LANGUAGES
from striver.ingest.formats.dates import DateOrder
from striver.mining.recommend.estimators import MAX_TOP, METHODS, ItemRecommender, RatingPredictor
from striver.mining.recommend.item_texts import read_item_texts
from striver.mining.recommend.list_quality import list_quality
from striver.mining.recommend.rating_columns import ROLES
from striver.mining.recommend.rating_files import RatingReader, with_ids_of
from striver.mining.recommend.rating_table import RatingTable
from striver.mining.recommend.ratings import rmse
from striver.reporting.spreadsheets import to_csv

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--train", "train_file", type=_FILE, required=True, help="CSV of user,item[,rating][,time]."
)
@click.option("--test", "test_file", type=_FILE, help="Pairs to predict, or to score lists by.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    default="blend",
    show_default=True,
    help="How ratings are predicted.",
)
@click.option(
    "--predictions",
    "output",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write the ratings or the lists here, and not to standard output.",
)
@click.option(
    "--top",
    type=click.IntRange(1, MAX_TOP),
    help="List this many items for each user. Default: 10, unless ratings are predicted.",
)
@click.option("--user", "users", multiple=True, help="List items for this user only.")
@click.option("--texts", "texts_file", type=_FILE, help="CSV or JSON of item ids and texts.")
@click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="english",
    metavar="NAME",
    help="The texts' language. Default: english.",
)
@click.option(
    "--field",
    "fields",
    metavar="FIELD=COLUMN",
    multiple=True,
    callback=column_mapping("rating=stars"),
    help="Take user, item, rating or time from the column of this name or number, or from none.",
)
@click.option(
    "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@json_option
def recommend(
    train_file: Path,
    test_file: Path | None,
    method: str,
    output: Path | None,
    top: int | None,
    users: tuple[str, ...],
    texts_file: Path | None,
    language: str,
    fields: dict[str, str],
    dates: DateOrder | None,
    seed: int,
    as_json: bool,
) -> None:
    """Predict ratings, or list each user's top items. Needs no site.

    With ratings in --train and a --test file, it writes one predicted rating for each test row.
    Otherwise it writes user,rank,item.
    """
    if wrong := fields.keys() - ROLES.keys():
        raise StriverError(f"--field cannot fill {min(wrong)!r}. Use {', '.join(ROLES)}.")
    if output:
        check_output(output, *filter(None, (train_file, test_file, texts_file)))
    reader = RatingReader(_say, fields, dates)
    training = reader.read(train_file)
    test = None
    if test_file:
        written = reader.read(test_file, is_training=False)
        test = with_ids_of(training, written)
        if (test.users.ids, test.items.ids) != (written.users.ids, written.items.ids):
            _say(f"{test_file}: ids such as 42, 0042 and 42.0 are matched to those of training.")

    if test is not None and training.ratings is not None and not (top or users or texts_file):
        facts, result = _predict(RatingPredictor(method, seed), training, test)
        text = "".join(f"{rating}\n" for rating in result["predictions"])
    elif method != "blend":
        raise StriverError(
            f"--method {method} predicts ratings. Give --train with a rating column and --test,"
            " without --top, --user or --texts; or leave out --method to list top items."
        )
    else:
        items, column = training.items.ids, fields.get("item", "")
        texts = read_item_texts(texts_file, items, _say, column) if texts_file else None
        model = ItemRecommender(language, seed).fit(training, texts=texts)
        facts, result = _list_items(model, training, test, users, top or 10)
        text = _as_csv(result["top"])

    if output:
        output.write_text(text, encoding="utf-8")
    if as_json:
        print_json(facts if output else facts | result)
        return
    if not output:
        click.echo(text, nl=False)
    for name, value in facts.items():
        shown = f"{value:.4f}" if isinstance(value, float) else value
        click.echo(f"{name.replace('_', ' ')}: {shown}", err=not output)


def _predict(
    model: RatingPredictor, training: RatingTable, test: RatingTable
) -> tuple[dict[str, Any], dict[str, Any]]:
    if (training.days is None) != (test.days is None):
        _say("Only one of the files has times, so they are not used to predict.")
    predicted = model.fit(training).predict(test)
    _say_repeats(model.n_repeats_)
    unknown = np.zeros(len(test), bool)
    for numbers, column in ((model.users_, test.users), (model.items_, test.items)):
        unknown |= numbers.of_rows(column) == len(numbers.ids)
    facts = {
        "method": model.method,
        "train": len(training),
        "test": len(test),
        "scale": list(model.scale_),
        "unknown_pairs": int(unknown.sum()),
    }
    if test.ratings is not None and (rated := ~np.isnan(test.ratings)).any():
        facts["rmse"] = rmse(predicted[rated], test.ratings[rated])
        facts["mae"] = float(np.abs(predicted - test.ratings)[rated].mean())
    return facts, {"predictions": predicted.round(6).clip(*model.scale_).tolist()}


def _list_items(
    model: ItemRecommender,
    training: RatingTable,
    test: RatingTable | None,
    named: Iterable[str],
    count: int,
) -> tuple[dict[str, Any], dict[str, Any]]:
    _say_repeats(model.n_repeats_)
    users = list(dict.fromkeys(named or (training if test is None else test).users.ids))
    lists = dict(zip(users, model.recommend(users, count), strict=True))
    facts: dict[str, Any] = {
        "train": len(training),
        "users": len(users),
        "unknown_users": len(set(users).difference(training.users.ids)),
    }
    if test is not None:
        chosen = model.choices(replace(test, ratings=None) if training.ratings is None else test)
        quality = list_quality(lists, test, chosen, count)
        facts |= {f"{name}@{count}": it for name, it in quality.items()}
    return facts, {"top": lists}


def _as_csv(lists: Mapping[str, list[str]]) -> str:
    rows = ((user, *ranked) for user, items in lists.items() for ranked in enumerate(items, 1))
    return "user,rank,item\n" + to_csv(rows).decode("utf-8-sig").replace("\r\n", "\n")


def _say_repeats(repeats: int) -> None:
    if repeats:
        _say(f"{repeats:,} training rows repeat a user and an item; the latest of each counts.")


def _say(message: str) -> None:
    click.echo(printable(message), err=True)
