"""`striver classify` and `striver cluster`."""

from collections import Counter
from dataclasses import asdict, astuple
from pathlib import Path

import click
import orjson

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import open_site
from striver.core.decoding import SAVE_AS_UTF8
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.records import Floats
from striver.indexing.options import LANGUAGES
from striver.ingest.formats.tables import read_documents
from striver.mining.classify.categoriser import Categoriser
from striver.mining.classify.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER
from striver.mining.classify.quality import Measures, Quality, measure
from striver.mining.classify.training import FULL_REACH, train
from striver.mining.cluster.clusterers import CLUSTERERS, DEFAULT_CLUSTERER
from striver.mining.cluster.overview import OVERVIEW_CLUSTERER, Overview, clustered_themes
from striver.mining.excerpts import abridged

MAX_DOCUMENTS = 100_000
MAX_CHARACTERS = 200_000_000

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_LANGUAGE = click.Choice(LANGUAGES, case_sensitive=False)


@click.command()
@click.option("--train", "train_file", type=_FILE, required=True, help="Documents with categories.")
@click.option("--test", "test_file", type=_FILE, required=True, help="Documents to classify.")
@click.option(
    "--method",
    type=click.Choice(list(CLASSIFIERS), case_sensitive=False),
    default=DEFAULT_CLASSIFIER,
    show_default=True,
)
@click.option(
    "--scores",
    "scores_file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write each test document's scores and predicted categories here, as JSON Lines.",
)
@click.option("--language", type=_LANGUAGE, default="english", metavar="NAME", show_default=True)
@json_option
def classify(
    train_file: Path,
    test_file: Path,
    method: str,
    scores_file: Path | None,
    language: str,
    as_json: bool,
) -> None:
    """Train a text classifier on one file and try it on another. Needs no site."""
    if scores_file:
        _check_output(scores_file, train_file, test_file)
    examples, documents = _load(train_file), _load(test_file)
    try:
        model = train(examples, language=language, method=method)
    except StriverError as error:
        raise StriverError(f"{train_file}: {error}") from error
    if unlabelled := sum(not example.categories for example in examples):
        click.echo(
            f"{unlabelled:,} training documents have no category; they count as examples of none.",
            err=True,
        )
    scores, chosen = model.assess(documents)
    predictions = model.names(chosen)
    if scores_file:
        _write_scores(scores_file, model, documents, scores, predictions)

    truth = [document.categories for document in documents]
    quality = measure(truth, model.categories, scores, chosen) if any(truth) else None
    predicted = Counter(name for names in predictions for name in names)
    if as_json:
        print_json(
            {
                "method": method,
                "train": len(examples),
                "test": len(documents),
                "quality": quality,
                "predicted": {name: predicted[name] for name in model.categories},
                "words": model.telling_words,
            }
        )
    else:
        click.echo(f"{method}: {len(examples):,} training and {len(documents):,} test documents\n")
        _print_categories(model, predicted, quality)


@click.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--query", default="", help="The query that found FILE's documents.")
@click.option(
    "--method",
    type=click.Choice(list(CLUSTERERS), case_sensitive=False),
    help=f"Default: {DEFAULT_CLUSTERER} for a file, {OVERVIEW_CLUSTERER} for a site whose"
    " documents have no headings.",
)
@click.option("--groups", type=click.IntRange(1, 200), help="At most this many. Default: chosen.")
@click.option(
    "--language", type=_LANGUAGE, metavar="NAME", help="Default: english, or the site's language."
)
@json_option
def cluster(
    file: Path | None,
    query: str,
    method: str | None,
    groups: int | None,
    language: str | None,
    as_json: bool,
) -> None:
    """Group the documents of FILE by topic. Without FILE, give an overview of the site."""
    if file:
        documents = [(document.id, document) for document in _load(file)]
        topics = clustered_themes(
            documents, query, language or "english", method or DEFAULT_CLUSTERER, groups
        )
        found = Overview(len(documents), len(documents), topics)
    elif query:
        raise StriverError("--query says what found the documents of a file. Give FILE too.")
    else:
        from striver.serving.topics import site_overview

        site = open_site()
        language = language or site.settings.language
        found = site_overview(site.index.reader(), language, method, groups)

    if as_json:
        clusters = [asdict(theme) for theme in found.topics]
        for entry in clusters:
            entry["ids"] = entry.pop("keys")
        print_json({"documents": found.documents, "sampled": found.sampled, "clusters": clusters})
        return
    sampled = f", judged by a sample of {found.sampled:,}" * (found.sampled < found.documents)
    click.echo(f"Documents: {found.documents:,}{sampled}")
    if found.topics:
        print_table(
            ("Topic", "Documents", "Share", "Words", "Example"),
            (
                (t.label, len(t.keys), f"{t.share:.0%}", ", ".join(t.words), t.examples[0][:60])
                for t in found.topics
            ),
        )


def _load(path: Path) -> list[Document]:
    """The file's documents. As in an index, a later one replaces an earlier one with its id."""
    documents: dict[str, Document] = {}
    characters = repeats = 0
    for whole in read_documents(path, advice=SAVE_AS_UTF8):
        repeats += whole.id in documents
        documents[whole.id] = document = abridged(whole, FULL_REACH)
        characters += len(document.text)
        if len(documents) > MAX_DOCUMENTS or characters > MAX_CHARACTERS:
            raise StriverError(
                f"{path} is over the limit of {MAX_DOCUMENTS:,} documents or {MAX_CHARACTERS:,}"
                " characters. Use a sample of it, or index it: a site samples by itself."
            )
    if repeats:
        click.echo(f"{path}: {repeats:,} documents replace earlier ones with their id.", err=True)
    return list(documents.values())


def _check_output(path: Path, *inputs: Path) -> None:
    if not path.parent.is_dir():
        raise StriverError(f"{path}: there is no folder {path.parent}. Make it, or choose another.")
    if path.is_file() and any(map(path.samefile, inputs)):
        raise StriverError(f"{path} is an input, and would be lost. Give --scores another name.")


def _write_scores(
    path: Path,
    model: Categoriser,
    documents: list[Document],
    scores: Floats,
    predictions: list[tuple[str, ...]],
) -> None:
    with path.open("wb") as file:
        for document, row, names in zip(documents, scores, predictions, strict=True):
            by_name = dict(zip(model.categories, row.tolist(), strict=True))
            line = {"id": document.id, "scores": by_name, "categories": names}
            file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))


def _print_categories(model: Categoriser, predicted: Counter[str], quality: Quality | None) -> None:
    header = ("Precision", "Recall", "F1", "Breakeven") if quality else ()
    judged = quality.categories if quality else {}

    def percents(measures: Measures | None) -> list[str]:
        if measures is None:
            return ["-"] * len(header)
        return [f"{100 * value:.1f}" for value in astuple(measures)]

    print_table(
        ("Category", "Predicted", *header, "Words that speak for it"),
        (
            (
                name,
                predicted[name],
                *percents(judged.get(name)),
                ", ".join(model.telling_words.get(name, ["(no training document)"])),
            )
            for name in sorted({*model.categories, *judged}, key=lambda n: (-predicted[n], n))
        ),
    )
    if quality:
        click.echo()
        averages = {"micro": quality.micro, "macro": quality.macro}
        print_table(("Average", *header), ((name, *percents(m)) for name, m in averages.items()))
