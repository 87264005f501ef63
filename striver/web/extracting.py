"""The operator's pages for extracted fields: marking examples, learning, and publishing."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.errors import StriverError
from striver.core.fields import field_text
from striver.core.job_processes import start_module, unless_locked
from striver.core.keys import stable_number
from striver.mining.extract.spans import LabelledSpan
from striver.web.context import current_site, text_argument
from striver.web.facets import field_label
from striver.web.forms import Undo, confirm
from striver.web.signin import is_operator, require_operator

if TYPE_CHECKING:
    from striver.serving.extraction.extracted_field import ExtractedField

blueprint = Blueprint("extracting", __name__, url_prefix="/operator/extract")
blueprint.before_request(require_operator)

_LISTED_MARKS = 50
_CONTEXT = 40
_RELOAD_SECONDS = 3
# A browser drops or merges these, and its offsets would then differ from the text's.
_KEPT_APART = str.maketrans("\r\0", "  ")


@blueprint.app_template_global()
def can_mark_fields(key: str) -> bool:
    return is_operator() and current_site().extraction.covers(key)


@blueprint.get("")
def overview() -> Response:
    from striver.serving.extraction.field_review import FieldReview

    site = current_site()
    name = text_argument("field") or next(iter(site.settings.extract), "")
    if not name:
        return Response(render_template("operator/extracted.html"))
    field = site.extraction.field(name)
    with _learning_lock(field) as lock:
        is_learning = lock is None
    review = FieldReview(field)
    page = render_template(
        "operator/extracted.html",
        review=review,
        is_learning=is_learning,
        marked=review.marked(_LISTED_MARKS),
    )
    return Response(page, headers={"Refresh": str(_RELOAD_SECONDS)} if is_learning else {})


@blueprint.get("/mark")
def marking() -> str:
    name = request.args.get("document", "")
    field = _field() if text_argument("field") else current_site().extraction.field_for(name)
    source = field.text(name)
    mark = field.marks().get(source.document)
    marked = field.marked_spans(source, mark) if mark else None
    spans = field.proposed_spans(source) if marked is None else marked
    text = source.text.translate(_KEPT_APART)
    return render_template(
        "operator/marking.html",
        field=field,
        source=source,
        has_mark=mark is not None,
        is_marked=marked is not None,
        places=[(it, _lead(text, it.start), it.value_in(text)) for it in spans],
        pieces=_pieces(text, spans),
        has_own=_has_own_value(field, source.name),
    )


@blueprint.post("/mark")
def mark() -> ResponseReturnValue:
    from striver.serving.extraction.field_review import FieldReview
    from striver.serving.extraction.marking import require_type, typed_spans

    field, action = _field(), text_argument("action")
    source, back = field.text(request.form.get("document", "")), _overview_url(field)
    title = f"“{field_text(source.title)}”"
    if action == "unmark":
        field.unmark([source.document])
        return confirm(f"{title} is not marked any more.", back)
    if text_argument("digest") != str(source.digest):
        raise StriverError("The document has changed since the page was shown. Mark it again.")
    spans = [_span(each, len(source.text), field.name) for each in request.form.getlist("span")]
    if typed := text_argument("value"):
        spans += typed_spans(field, source, [typed], text_argument("lead"))
    require_type(field, source, spans)
    earlier = field.marks().get(source.document)
    before = field.marked_spans(source, earlier) if earlier else None
    field.mark([(source, spans)])

    named = {"field": field.name, "document": source.name, "digest": str(source.digest)}
    restoring = [f"{it.start}:{it.end}" for it in before or ()]
    undo = named | ({"action": "unmark"} if before is None else {"span": restoring})
    saved = field.marked_spans(source, field.marks()[source.document]) or ()
    values = field_text(list(dict.fromkeys(it.value_in(source.text) for it in saved)))
    message = f"Saved: {title} has {values or 'no value'}."
    response = confirm(message, back, Undo("extracting.mark", undo))
    if action == "next":
        coming = FieldReview(field).worth_marking(1)
        response.location = _marking_url(field, coming[0].document) if coming else back
    return response


@blueprint.post("/learn")
def learn() -> ResponseReturnValue:
    """In a process of its own: CRFsuite holds the interpreter, and would stall the searches."""
    field = _field()
    with _learning_lock(field) as lock:
        if lock is not None:
            command = "--site", current_site().folder, "extract", "learn", "--", field.name
            process = start_module("striver", *command, lock=lock)
            threading.Thread(target=process.wait, daemon=True).start()
    return confirm("Learning has started.", _overview_url(field))


@blueprint.post("/publish")
def publish() -> ResponseReturnValue:
    field, is_wanted = _field(), text_argument("action") != "withdraw"
    field.publish(is_wanted)
    way_back = {"field": field.name, "action": "withdraw" if is_wanted else "publish"}
    label = field_label(field.name, current_site().settings.fields)
    message = f"{label} is {'published' if is_wanted else 'withdrawn'}."
    return confirm(message, _overview_url(field), Undo("extracting.publish", way_back))


def _field() -> "ExtractedField":
    return current_site().extraction.field(text_argument("field"))


def _overview_url(field: "ExtractedField") -> str:
    return url_for(".overview", field=field.name)


def _marking_url(field: "ExtractedField", document: str) -> str:
    return url_for(".marking", field=field.name, document=document)


def _span(written: str, length: int, label: str) -> LabelledSpan:
    with suppress(ValueError):
        start, end = map(int, written.split(":"))
        if 0 <= start < end <= length:
            return LabelledSpan(start, end, label)
    raise StriverError("`span` must be START:END, within the document's text.")


def _lead(text: str, start: int) -> str:
    """What precedes a place on its line."""
    line = text[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    return "…" * (len(line) == _CONTEXT) + line


def _pieces(text: str, spans: list[LabelledSpan]) -> Iterator[tuple[str, LabelledSpan | None]]:
    done = 0
    for span in (it for it in spans if it.start >= done):
        yield text[done : span.start], None
        yield text[span.start : span.end], span
        done = span.end
    yield text[done:], None


def _has_own_value(field: "ExtractedField", name: str) -> bool:
    reader = current_site().index.reader()
    documents = reader.stored(reader.named([name]))
    return any(it.name == field.name and it.values for each in documents for it in each.fields)


def _learning_lock(field: "ExtractedField") -> AbstractContextManager[int | None]:
    """The descriptor that holds it; None while a process that inherited one is learning."""
    path = current_site().index.folder / f".{stable_number(field.name):x}.learning"
    path.parent.mkdir(exist_ok=True)
    return unless_locked(path)
