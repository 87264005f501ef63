"""`striver images`."""

from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
import orjson

from striver.cli.output import check_output, json_option, print_json, printable, progress
from striver.cli.sites import SEARCH_PATIENCE, group_option, open_site, user_option
from striver.core.errors import StriverError

if TYPE_CHECKING:
    from striver.core.arrays import Array
    from striver.mining.images.annotator import Bags
    from striver.mining.images.examples import PictureExample

MAX_VOCABULARY = 10_000
"""Of words, and of blobs."""
MAX_JUDGED_SCORES = 50_000_000

_Name = TypeVar("_Name", str, int)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def images() -> None:
    """Search a site's pictures, or learn words for pictures."""


@images.command()
@click.argument("query", nargs=-1)
@click.option("--page", default=1, show_default=True)
@click.option("--size", default=10, show_default=True, help="Results on a page.")
@click.option("--verbatim", is_flag=True, help="Correct no word.")
@user_option
@group_option
@json_option
def search(
    query: tuple[str, ...],
    page: int,
    size: int,
    verbatim: bool,
    user: str | None,
    groups: tuple[str, ...],
    as_json: bool,
) -> None:
    """Find pictures by their words, without logging. An empty query lists them."""
    site = open_site(patience=SEARCH_PATIENCE)
    if not site.has_pictures():
        raise StriverError("No source has pictures. Run `striver index PATH_OR_URL --pictures`.")
    text = " ".join(query)
    results = site.pictures.search(
        text, page=page, size=size, verbatim=verbatim, user=user, groups=groups
    )
    if as_json:
        print_json(results.to_json())
        return
    if results.corrected:
        click.echo(f"Showing pictures for: {printable(results.corrected)}\n")
    for it in results:
        click.secho(f"{it.rank:>3}. {printable(it.caption.text or it.name or it.title)}", bold=True)
        click.secho(f"     {printable(it.link or it.document or it.name)}", fg="green")
        if it.guessed:
            click.echo(f"     Guessed: {printable(', '.join(it.guessed))}")
        click.echo(f"     {it.width} × {it.height}, key {it.key}\n")
    for note in results.notes:
        click.echo(printable(note))
    click.echo(f"{results.total:,} picture{'s' * (results.total != 1)}.")


@images.command()
@click.option("--train", "train_file", type=_FILE, required=True, help="Pictures with words.")
@click.option("--test", "test_file", type=_FILE, required=True, help="Pictures to find words for.")
@click.option(
    "--scores",
    "scores_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    required=True,
    help="Write each test picture's score for every word here, as JSON Lines.",
)
@json_option
def annotate(train_file: Path, test_file: Path, scores_file: Path, as_json: bool) -> None:
    """Learn words from one file of pictures and score them for another. Needs no site.

    Each line is JSON with "id", "words", and either "blobs" or the "file" of a picture.
    """
    import numpy as np

    from striver.mining.images.annotator import Annotator, word_precisions
    from striver.mining.images.examples import read_examples, word_key
    from striver.mining.images.guessing import count_matrix

    check_output(scores_file, train_file, test_file)
    train, test = read_examples(train_file), read_examples(test_file)
    if len({it.file is None for it in (*train, *test)}) > 1:
        raise StriverError('Some pictures have "blobs" and some a "file". Give all the same.')
    words = _columns(train_file, "words", [it.word_keys for it in train])
    spellings = {it: words[word_key(it)] for it in sorted({w for it in train for w in it.words})}
    train_bags, test_bags = _bags(train_file, train, test)
    annotator = Annotator().fit(train_bags, count_matrix([it.word_keys for it in train], words))
    is_judged = any(it.words for it in test) and len(test) * len(words) <= MAX_JUDGED_SCORES
    kept, pictures = [], iter(test)
    with scores_file.open("wb") as file:
        for batch in annotator.scores(test_bags):
            kept += [batch] * is_judged
            for row, picture in zip(batch.round(6).tolist(), pictures, strict=False):
                line = {"id": picture.id, "scores": {it: row[at] for it, at in spellings.items()}}
                file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    truth = count_matrix([it.word_keys for it in test], words)
    precisions = word_precisions(np.concatenate(kept), truth) if kept else []
    mean = sum(precisions) / len(precisions) if precisions else None
    if as_json:
        print_json({"train": len(train), "test": len(test), "words": len(words), "map": mean})
        return
    click.echo(f"{len(train):,} training and {len(test):,} test pictures; {len(words):,} words.")
    if mean is not None:
        click.echo(f"One-word MAP over the {len(precisions):,} words in both files: {mean:.3f}")


def _columns(file: Path, field: str, lists: Sequence[Iterable[_Name]]) -> dict[_Name, int]:
    names = sorted({it for each in lists for it in each})
    if not 0 < len(names) <= MAX_VOCABULARY:
        raise StriverError(
            f'{file} has {len(names):,} different "{field}". Give from 1 to {MAX_VOCABULARY:,}.'
        )
    return {name: column for column, name in enumerate(names)}


def _bags(
    train_file: Path, train: Sequence["PictureExample"], test: Sequence["PictureExample"]
) -> tuple["Bags", "Bags"]:
    import numpy as np

    from striver.mining.images.guessing import count_matrix

    if train[0].file:
        bags = np.array(list(_visual_words([it.file for it in (*train, *test) if it.file])))
        return bags[: len(train)], bags[len(train) :]
    taught, tried = ([it.blobs or () for it in part] for part in (train, test))
    blobs = _columns(train_file, "blobs", taught)
    return count_matrix(taught, blobs), count_matrix(tried, blobs)


def _visual_words(files: Sequence[Path]) -> Iterator["Array"]:
    import numpy as np

    from striver.core.alongside import map_ahead
    from striver.core.decoding import read_bytes
    from striver.ingest.parsers import Parsers

    def read(file: Path) -> "Array":
        (made,) = parsers.read(str(file), "picture", read_bytes(file)).thumbnails
        if made.problem:
            raise StriverError(f"{file}: {made.problem}")
        return np.frombuffer(b64decode(made.visual_words), np.uint8)

    with closing(Parsers(language="")) as parsers, progress("Reading", len(files)) as advance:
        for bag in map_ahead(read, files, 2 * len(parsers)):
            advance()
            yield bag
