"""Files of texts with labelled spans, as JSON Lines or one JSON array."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from striver.core.decoding import SAVE_AS_UTF8
from striver.core.errors import StriverError
from striver.ingest.formats import rows
from striver.mining.extract.segmentation import segmented
from striver.mining.extract.spans import LabelledSpan, LabelledText

MAX_CHARACTERS = 1_000_000
"""Of one text."""

_OTHER_NAMES = ("label", "labels", "entities")
"""Those of doccano and spaCy. One that holds no list is something else, such as a category."""
_SHAPE = 'Write each as [start, end, "label"], counting characters from 0, without `end` itself.'

Record = dict[str, Any]


def read_records(path: Path, with_tables: bool = False) -> Iterator[tuple[str, Record]]:
    """Each record, and where it stands. A table must have a header with `id`."""
    start, lines = rows.first_content(path, advice=SAVE_AS_UTF8)
    unit = "record" if start.startswith("[") else "line"
    if with_tables and start and not start.startswith(("[", "{")):
        table = list(lines)
        if not (header := rows.find_header(table, [["id"]])):
            raise StriverError(f"{path}: no header names an `id` column. Add one.")
        above, separator = header
        cells = rows.delimited_rows(path, table[above:], separator, above + 1)
        records = rows.named_rows(path, cells, ["id"], separator)
    else:
        records = (rows.json_array_rows if unit == "record" else rows.json_rows)(path, lines)
    for number, record in records:
        named = {rows.column_name(name): value for name, value in record.items()}
        yield f"{path}, {unit} {number}", named


def has_spans(record: Mapping[str, Any]) -> bool:
    return _written_spans(record) is not None


def labelled_text(where: str, record: Mapping[str, Any], text: str | None = None) -> LabelledText:
    """`text` is for a record that has none. White space at a span's edges is dropped."""
    if not isinstance(text := record.get("text", text), str):
        raise StriverError(f"{where}: `text` is missing or is no string. Give it.")
    if len(text) > MAX_CHARACTERS:
        raise StriverError(f"{where}: the text is over {MAX_CHARACTERS:,} characters. Split it.")
    listed = _written_spans(record) if has_spans(record) else []
    if not isinstance(listed, list):
        raise StriverError(f"{where}: the spans are not a list. {_SHAPE}")
    spans = sorted({_span(where, text, each) for each in listed})
    for one, other in pairwise(spans):
        if one.end > other.start:
            raise StriverError(f"{where}: the spans {[*one]} and {[*other]} overlap. Keep one.")
    return LabelledText(text, spans)


def cutting_spans(example: LabelledText) -> list[LabelledSpan]:
    """Those that start or end within a word, as spans do whose offsets are counted another way."""
    cut = segmented(example.text)
    starts, ends = set(cut.starts.tolist()), set(cut.ends.tolist())
    return [it for it in example.spans if it.start not in starts or it.end not in ends]


def _written_spans(record: Mapping[str, Any]) -> object:
    if record.get("spans") is not None:
        return record["spans"]
    return next((record[it] for it in _OTHER_NAMES if isinstance(record.get(it), list)), None)


def _span(where: str, text: str, written: object) -> LabelledSpan:
    if isinstance(written, dict):
        written = [written.get(name) for name in LabelledSpan._fields]
    match written:
        case [int() | float() as start, int() | float() as end, str(label)] if (
            label.strip() and start % 1 == end % 1 == 0
        ):
            words = text[int(start) : int(end)]
            if not (0 <= start < end <= len(text) and words.strip()):
                raise StriverError(
                    f"{where}: the span {written} holds nothing of the text, or runs past its"
                    f" {len(text):,} characters. {_SHAPE}"
                )
            start = int(end) - len(words.lstrip())
            return LabelledSpan(start, start + len(words.strip()), label.strip())
    raise StriverError(f"{where}: {str(written)[:80]} is not a span. {_SHAPE}")
