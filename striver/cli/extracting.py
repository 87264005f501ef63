"""`striver extract`: on files, and the commands for a site's extracted fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from striver.cli.output import check_output, json_option, print_json, print_table, printable
from striver.cli.sites import open_site
from striver.core.errors import StriverError
from striver.mining.extract.spans import Agreement, LabelledSpan, LabelledText

if TYPE_CHECKING:
    from striver.serving.extraction.extracted_field import ExtractedField

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SOME_SKIPPED = 3
_NAMED_SKIPS = 20

_Spans = Sequence[LabelledSpan]


@click.group(invoke_without_command=True)
@click.option("--train", "train_file", type=_FILE, help="Texts with labelled spans, as JSON Lines.")
@click.option("--test", "test_file", type=_FILE, help="Texts to find spans in.")
@click.option(
    "--predictions",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Write each test text here, with the spans that were found.",
)
@json_option
@click.pass_context
def extract(
    context: click.Context,
    train_file: Path | None,
    test_file: Path | None,
    predictions: Path | None,
    as_json: bool,
) -> None:
    """Learn to find values in free text.

    With --train and --test it works on files, and needs no site. Its commands work on the fields
    that striver.toml names as [extract.FIELD].
    """
    has_files = train_file or test_file or predictions
    if context.invoked_subcommand:
        if has_files or as_json:
            raise StriverError("These options are for files, and go without a further command.")
    elif not has_files:
        click.echo(context.get_help())
    elif train_file and test_file:
        _on_files(train_file, test_file, predictions, as_json)
    else:
        raise StriverError("Give both --train and --test.")


def _on_files(train_file: Path, test_file: Path, predictions: Path | None, as_json: bool) -> None:
    from striver.mining.extract.crf_training import train_labeller
    from striver.mining.extract.span_files import labelled_text, read_records

    if predictions:
        check_output(predictions, train_file, test_file)
    records = list(read_records(train_file))
    examples = [labelled_text(*each) for each in records]
    tests = [(record, labelled_text(where, record)) for where, record in read_records(test_file)]
    if not tests:
        raise StriverError(f"{test_file} has no texts. Put a JSON object on each line.")
    try:
        labeller = train_labeller(examples)
    except StriverError as error:
        raise StriverError(f"{train_file}: {error}") from error
    _note_doubts(records, examples)
    pairs = [(labeller.label(test.text).spans, test.spans) for _, test in tests]
    if predictions:
        with predictions.open("wb") as file:
            for number, ((record, test), (spans, _)) in enumerate(
                zip(tests, pairs, strict=True), 1
            ):
                id_ = record.get("id", record.get("_id", number))
                line = {"id": id_, "text": test.text, "spans": list(map(list, spans))}
                file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    _print_quality(len(examples), pairs, as_json)


def _note_doubts(records: list[tuple[str, dict[str, Any]]], examples: list[LabelledText]) -> None:
    from striver.mining.extract.span_files import cutting_spans, has_spans

    if bare := sum(not has_spans(record) for _, record in records):
        click.echo(f"{bare:,} training texts lack `spans`; they count as having none.", err=True)
    cutting = [
        f"“{span.value_in(example.text)[:80]}” in {where}"
        for (where, _), example in zip(records, examples, strict=True)
        for span in cutting_spans(example)
    ]
    if cutting:
        note = (
            f"Spans that cut a word are learned with all of it: {len(cutting):,}, such as"
            f" {cutting[0]}. Offsets count characters from 0, not bytes, and leave out `end`."
        )
        click.echo(printable(note), err=True)


def _print_quality(
    trained: int, pairs: list[tuple[list[LabelledSpan], _Spans]], as_json: bool
) -> None:
    has_truth = any(true for _, true in pairs)

    def measured(label: str | None) -> dict[str, Any]:
        found, true = (
            [[span for span in spans if label in (None, span.label)] for spans in side]
            for side in zip(*pairs, strict=True)
        )
        it = Agreement.of(zip(found, true, strict=True))
        shares = {"true": it.true, "precision": it.precision, "recall": it.recall, "f1": it.f1}
        return {"found": it.found, **(shares if has_truth else {})}

    labels = sorted({span.label for pair in pairs for spans in pair for span in spans})
    by_label, whole = {label: measured(label) for label in labels}, measured(None)
    if as_json:
        print_json({"train": trained, "test": len(pairs), "all": whole, "labels": by_label})
        return
    click.echo(f"{trained:,} training and {len(pairs):,} test texts\n")
    print_table(
        ["Label", *map(str.capitalize, whole)],
        (
            [label, *(f"{it:.3f}" if isinstance(it, float) else it for it in figures.values())]
            for label, figures in [*by_label.items(), ("All", whole)]
        ),
    )


def _fields(names: Sequence[str]) -> list["ExtractedField"]:
    extraction = open_site().extraction
    if not (fields := list(map(extraction.field, names)) or extraction.fields()):
        raise StriverError("No field is extracted. Add a line [extract.FIELD] to striver.toml.")
    return fields


def _print_review(field: "ExtractedField", with_lists: bool = True) -> None:
    from striver.serving.extraction.field_review import FieldReview

    review = FieldReview(field)
    click.echo(printable(" ".join(review.sentences())))
    lists = {"For example": review.sample("found")[:5], "Mark next": review.worth_marking(5)}
    for heading, rows in lists.items():
        if rows and with_lists:
            click.echo()
            cells = ((it.document, it.title[:50], it.values, it.note) for it in rows)
            print_table([heading, "Title", "Values", ""], cells)


@extract.command()
@click.argument("names", metavar="[FIELD]...", nargs=-1)
@json_option
def status(names: tuple[str, ...], as_json: bool) -> None:
    """Say how good each field is, and which documents to mark next."""
    from striver.serving.extraction.field_review import FieldReview

    fields = _fields(names)
    if as_json:
        print_json({"fields": {field.name: FieldReview(field).to_json() for field in fields}})
    for field in () if as_json else fields:
        _print_review(field, with_lists=len(fields) == 1)


@extract.command()
@click.argument("name", metavar="FIELD")
@click.argument("document", required=False)
@click.argument("values", metavar="[VALUE]...", nargs=-1)
@click.option("--after", default="", metavar="WORDS", help="Only where a value follows these.")
@click.option("--none", "has_none", is_flag=True, help="The document has no value.")
@click.option("--pattern", help="Mark what this regular expression matches, in a few documents.")
@click.option("--most", type=click.IntRange(1, 1000), default=30, help="So many. Default: 30.")
def mark(
    name: str,
    document: str | None,
    values: tuple[str, ...],
    after: str,
    has_none: bool,
    pattern: str | None,
    most: int,
) -> None:
    """Give all of a document's values, as they stand in its text. Name it by id or key."""
    from striver.serving.extraction.marking import mark_matches, require_type, typed_spans

    field = open_site().extraction.field(name)
    if pattern and not (document or has_none or after):
        click.echo(f"Marked {mark_matches(field, pattern, most):,} documents.")
    elif document and not pattern and bool(values) != has_none:
        source = field.text(document)
        require_type(field, source, spans := typed_spans(field, source, values, after))
        field.mark([(source, spans)])
        places = f"{len(spans)} place{'s' * (len(spans) != 1)}" if spans else "no value"
        click.echo(printable(f"Marked {places} in {source.name}."))
    else:
        raise StriverError("Give a document and its values, a document and --none, or --pattern.")


@extract.command()
@click.argument("name", metavar="FIELD")
@click.argument("documents", metavar="[DOCUMENT]...", nargs=-1)
@click.option("--imported", is_flag=True, help="The examples that are no indexed documents.")
@click.option("--all", "everything", is_flag=True, help="All of the field's marks.")
def unmark(name: str, documents: tuple[str, ...], imported: bool, everything: bool) -> None:
    """Remove marks."""
    if not (documents or imported or everything):
        raise StriverError("Name documents, or give --imported or --all.")
    field = open_site().extraction.field(name)
    named = {field.text(each).document for each in documents}
    marks = field.marks().values()
    chosen = [
        it.document for it in marks if everything or it.document in named or (imported and it.text)
    ]
    field.unmark(chosen)
    click.echo(f"Removed the marks of {len(chosen):,} document{'s' * (len(chosen) != 1)}.")


@extract.command("import")
@click.argument("file", type=_FILE)
def import_file(file: Path) -> None:
    """Take marks from a file of spans, or from a table of ids and values."""
    from striver.serving.extraction.marking import import_marks

    result = import_marks({field.name: field for field in _fields(())}, file)
    for name, marked in result.marked.items():
        indexed = sum(bool(source.name) for source, _ in marked.values())
        others = f", and {len(marked) - indexed:,} texts that only teach" * (indexed < len(marked))
        click.echo(f"Marked `{name}` in {indexed:,} indexed documents{others}.")
    if result.unused:
        unused = printable(", ".join(sorted(result.unused)))
        click.echo(f"Left out, for want of an [extract.FIELD] table: {unused}.", err=True)
    skipped = list(dict.fromkeys(result.skipped))
    for line in skipped[:_NAMED_SKIPS]:
        click.echo(printable(line), err=True)
    if skipped:
        click.echo(f"Skipped {len(skipped):,} in all.", err=True)
        click.get_current_context().exit(_SOME_SKIPPED)


@extract.command()
@click.argument("name", metavar="FIELD")
def export(name: str) -> None:
    """Print a field's marked texts as JSON Lines."""
    from striver.serving.extraction.marking import exported_marks

    for record in exported_marks(open_site().extraction.field(name)):
        click.echo(orjson.dumps(record))


@extract.command()
@click.argument("names", metavar="[FIELD]...", nargs=-1)
def learn(names: tuple[str, ...]) -> None:
    """Learn from the marks, and fill the fields. `retrain` does so too."""
    fields = _fields(names)
    for field in fields:
        field.learn()
        field.catch_up()
        _print_review(field, with_lists=len(fields) == 1)


@extract.command()
@click.argument("name", metavar="FIELD")
@click.option("--withdraw", is_flag=True, help="Hide it again. Its marks and values stay.")
def publish(name: str, withdraw: bool) -> None:
    """Let visitors see a field, and filter by it."""
    field = open_site().extraction.field(name)
    field.publish(not withdraw)
    _print_review(field, with_lists=False)
