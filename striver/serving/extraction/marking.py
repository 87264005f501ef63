"""Marks from typed values, from a pattern and from files; and marks as a file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from striver.core.errors import NoSuchDocument, StriverError
from striver.core.fields import field_name
from striver.core.keys import stable_number
from striver.mining.extract.marked_places import occurrences
from striver.mining.extract.patterns import ValuePattern
from striver.mining.extract.span_files import has_spans, labelled_text, read_records
from striver.mining.extract.spans import LabelledSpan
from striver.mining.extract.value_types import MAX_VALUE_CHARACTERS
from striver.serving.extraction.extracted_field import ExtractedField
from striver.serving.extraction.source_texts import SourceText

MAX_IMPORTED = 10_000
"""The records of one file."""

_Marked = tuple[SourceText, list[LabelledSpan]]


def typed_spans(
    target: ExtractedField, source: SourceText, values: Iterable[str], lead: str = ""
) -> list[LabelledSpan]:
    """Every place of each value; with `lead`, those that follow these words."""
    spans = []
    for value in values:
        if max(len(value), len(lead)) > MAX_VALUE_CHARACTERS:
            raise StriverError(f"A value may have {MAX_VALUE_CHARACTERS} characters. Mark less.")
        places = occurrences(source.text, value, target.name)
        if lead:
            ends = {it.end for it in occurrences(source.text, f"{lead} {value}", target.name)}
            places = [it for it in places if it.end in ends]
        if not places:
            sought = f"{lead} {value}".strip()
            raise StriverError(f"“{sought}” is not in {source.name}. Write it as it stands there.")
        spans += places
    return spans


def require_type(target: ExtractedField, source: SourceText, spans: list[LabelledSpan]) -> None:
    if misfits := target.misfits(source, spans):
        kind = target.settings.type
        raise StriverError(
            f"“{misfits[0][:80]}” cannot be a value of the {kind} `{target.name}`. Mark just the"
            f" {kind} itself."
        )


def mark_matches(target: ExtractedField, pattern: str, most: int) -> int:
    """Mark the matches in a draw of the unmarked documents that have any; returns how many."""
    compiled, texts, marks = ValuePattern(pattern, target.name), target.texts(), target.marks()
    docs, marked = texts.docs[texts.identities[texts.docs].argsort()], list[_Marked]()
    for start in range(0, len(docs), most):
        sources = (it for it in texts.read(docs[start : start + most]) if it.document not in marks)
        marked += [(it, spans) for it in sources if (spans := compiled.find(it.text))]
        if len(marked) >= most:
            break
    if not marked:
        raise StriverError("The pattern matches in no unmarked document. Check it.")
    target.mark(marked[:most])
    return len(marked[:most])


@dataclass
class ImportedMarks:
    marked: dict[str, dict[int, _Marked]] = field(default_factory=dict)
    """By field and document."""
    unused: set[str] = field(default_factory=set)
    """The labels and columns that name no extracted field."""
    skipped: list[str] = field(default_factory=list)


def import_marks(fields: Mapping[str, ExtractedField], path: Path) -> ImportedMarks:
    """A record gives spans, or values under their fields' names. A malformed file changes nothing.

    A record with spans says where a field is not, too, if the file has that label anywhere.
    """
    result = ImportedMarks()
    records = list(islice(read_records(path, with_tables=True), MAX_IMPORTED + 1))
    if len(records) > MAX_IMPORTED:
        raise StriverError(f"{path} is over the limit of {MAX_IMPORTED:,} records. Use fewer.")
    labels = {field_name(it) for where, record in records for it in _labels(where, record)}
    result.unused = labels - fields.keys()
    for name in (it for it in fields if it in labels):
        own = result.marked[name] = {}
        for where, record in records:
            try:
                if marked := _marked(fields[name], where, record):
                    source, spans = marked
                    require_type(fields[name], source, spans)
                    own.setdefault(source.document, (source, []))[1].extend(spans)
            except StriverError as error:
                result.skipped.append(f"{where}: {str(error).removeprefix(f'{where}: ')}")
    if not result.marked:
        raise StriverError(
            f"{path} names no extracted field; it has {', '.join(sorted(labels)[:20]) or 'none'}."
            " Add a line [extract.FIELD] to striver.toml for each that you want."
        )
    for name, own in result.marked.items():
        fields[name].mark(list(own.values()))
    return result


def exported_marks(target: ExtractedField) -> Iterator[dict[str, Any]]:
    """Records that `import_marks` and `striver extract --train` read."""
    marks = target.marks()
    for source in target.marked_texts(target.texts(), marks):
        if (spans := target.marked_spans(source, marks[source.document])) is not None:
            yield {"id": source.name or None, "text": source.text, "spans": list(map(list, spans))}


def _labels(where: str, record: Mapping[str, Any]) -> Iterable[str]:
    if not has_spans(record):
        return record.keys() - {"id", "_id", "text", "title", ""}
    if "text" not in record:
        raise StriverError(f"{where}: spans need the `text` that they count in. Add it.")
    return (span.label for span in labelled_text(where, record).spans)


def _marked(target: ExtractedField, where: str, record: Mapping[str, Any]) -> _Marked | None:
    """None for an empty cell, which says nothing."""
    if has_spans(record):
        text, spans = labelled_text(where, record)
        source = _source(target, record, text)
        shift = len(source.text) - len(text)
        own = (it for it in spans if field_name(it.label) == target.name)
        return source, [LabelledSpan(it.start + shift, it.end + shift, target.name) for it in own]
    cell = next((it for name, it in record.items() if field_name(name) == target.name), None)
    if cell is None or not str(cell).strip():
        return None
    own_text = record.get("text")
    source = _source(target, record, own_text if isinstance(own_text, str) else "")
    values = cell if isinstance(cell, list) else [cell]
    return source, typed_spans(target, source, (str(it).strip() for it in values))


def _source(target: ExtractedField, record: Mapping[str, Any], text: str) -> SourceText:
    """The indexed document with the record's id, unless the record has another text."""
    name = record.get("id", record.get("_id"))
    try:
        source = target.text("" if name is None else str(name).strip())
        if not text or source.text in (text, f"{source.title}\n\n{text}"):
            return source
    except NoSuchDocument:
        if not text:
            raise
    return SourceText(stable_number(text), stable_number(text), "", "", text)
