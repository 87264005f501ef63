"""`striver topics`: detection and tracking in a file of documents."""

from collections import Counter
from collections.abc import Iterator
from itertools import tee
from pathlib import Path

import click

from striver.cli.output import json_option, print_json, print_table
from striver.core.decoding import SAVE_AS_UTF8
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.indexing.options import LANGUAGES
from striver.ingest.formats.tables import read_documents
from striver.mining.streams import detection, tracking
from striver.mining.streams.keywords import TermCounts
from striver.text.analysis import Analyzer
from striver.text.words import lower

MAX_EXAMPLES = 20_000
_LISTED_TOPICS = 30
_SHOWN_CHARACTERS = 80

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_language_option = click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="english",
    metavar="NAME",
    show_default=True,
)


@click.group()
def topics() -> None:
    """Detect and track topics in a stream of documents. Needs no site."""


@topics.command()
@click.argument("file", type=_FILE)
@_language_option
@json_option
def detect(file: Path, language: str, as_json: bool) -> None:
    """Give each document of FILE a topic, from the documents before it alone."""
    documents, terms = _stream(file, Analyzer(language))
    found: dict[str, int] = {}
    firsts: dict[str, str] = {}
    for story, document in zip(detection.detect(terms), documents, strict=True):
        found[document.id] = story.topic
        if story.is_first:
            firsts[document.id] = "" if as_json else _start(document)
    if as_json:
        print_json({"topics": found, "first_stories": list(firsts)})
        return
    click.echo(f"{len(found):,} documents in {len(firsts):,} topics. --json lists them all.")
    largest, stories = Counter(found.values()).most_common(_LISTED_TOPICS), list(firsts.items())
    rows = [(topic, f"{size:,}", *stories[topic]) for topic, size in largest]
    print_table(["Topic", "Documents", "First story", ""], rows)


@topics.command()
@click.argument("file", type=_FILE)
@click.option(
    "--examples",
    "examples_file",
    type=_FILE,
    required=True,
    help="A few documents for each topic, which their `categories` name.",
)
@_language_option
@json_option
def track(file: Path, examples_file: Path, language: str, as_json: bool) -> None:
    """Find the documents of FILE that are on the topics of some examples, in one pass."""
    analyzer = Analyzer(language)
    examples = _examples(examples_file, analyzer)
    documents, terms = _stream(file, analyzer)
    names, verdicts = list(examples), tracking.track(terms, list(examples.values()))
    found: dict[str, list[str]] = {name: [] for name in names}
    for numbers, document in zip(verdicts, documents, strict=True):
        for number in numbers:
            found[names[number]].append(document.id)
    if as_json:
        print_json({"tracked": found})
        return
    rows = [
        (name, len(examples[name]), len(ids), " ".join(ids[-5:])) for name, ids in found.items()
    ]
    print_table(["Topic", "Examples", "Found", "Latest"], rows)


def _stream(file: Path, analyzer: Analyzer) -> tuple[Iterator[Document], Iterator[TermCounts]]:
    """The file's documents, and beside them their terms. It is read once."""
    documents, copies = tee(_each_id_once(file))
    return documents, (TermCounts.of(each.title, each.text, analyzer) for each in copies)


def _each_id_once(file: Path) -> Iterator[Document]:
    seen: set[str] = set()
    for document in read_documents(file, advice=SAVE_AS_UTF8):
        if document.id in seen:
            raise StriverError(f"{file} has the id {document.id!r} twice. Give each its own.")
        seen.add(document.id)
        yield document


def _examples(file: Path, analyzer: Analyzer) -> dict[str, list[TermCounts]]:
    """By topic. Names that differ only in case, encoding or a full stop are one."""
    examples: dict[str, list[TermCounts]] = {}
    spellings: dict[str, str] = {}
    for count, document in enumerate(read_documents(file, advice=SAVE_AS_UTF8), 1):
        if count > MAX_EXAMPLES:
            raise StriverError(f"{file} has over {MAX_EXAMPLES:,} examples. A few a topic will do.")
        if not document.categories:
            raise StriverError(
                f"{file}: the example {document.id!r} has no topic. Name one in `categories`."
            )
        terms = TermCounts.of(document.title, document.text, analyzer)
        names = [spellings.setdefault(lower(it).rstrip("."), it) for it in document.categories]
        for name in dict.fromkeys(names):
            examples.setdefault(name, []).append(terms)
    if not examples:
        raise StriverError(f"{file} has no examples. Give a few documents for each topic.")
    return examples


def _start(document: Document) -> str:
    return (document.title or document.text)[:_SHOWN_CHARACTERS]
