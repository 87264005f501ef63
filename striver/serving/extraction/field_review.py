"""How an extracted field stands, in words for the operator, and what to mark next."""

from typing import Any, NamedTuple

import numpy as np

from striver.core.fields import field_text, plain_number
from striver.mining.extract.spans import Agreement
from striver.serving.extraction.extracted_field import EDITED, LEAST_EXAMPLES, ExtractedField
from striver.store.extractions import ValueRow

LISTED = 10

_ENOUGH_TO_JUDGE = 15
_GOOD, _FAIR = 0.9, 0.75


class DocumentValues(NamedTuple):
    """A line of one of the operator's lists."""

    document: str
    title: str
    values: str = ""
    note: str = ""


class FieldReview:
    """One moment of a field."""

    def __init__(self, field: ExtractedField) -> None:
        self.field, self.name, self._texts = field, field.name, field.texts()
        with field.store.read(field.name) as tables:
            self.state, self.marks = tables.state(), tables.marks()
            self.with_value, self.with_misfit = tables.counts()
        self._summary = self.state.summary or {}
        self.kind = self._summary["type"][0] if self._summary else field.settings.type
        self.documents = len(self._texts.docs)
        self.agreement = Agreement(**self._summary["agreement"]) if self._summary else None
        learned = self._summary.get("time", 0)
        self.new_marks = sum(mark.time > learned for mark in self.marks.values())
        declared = self._texts.reader.options.fields.get(field.name)
        self.is_withheld = bool(declared and not declared.published)

    def sentences(self) -> list[str]:
        """What it holds, how good that is, and who sees it."""
        said = [self._extent(), self._quality(), self._misfits(), self._visibility()]
        return [*filter(None, [*said, self.state.problem])]

    def to_json(self) -> dict[str, Any]:
        agreement = self.agreement if self._summary.get("tried") else None
        return {
            "type": self.kind,
            "published": self.state.published and not self.is_withheld,
            "documents": self.documents,
            "with_value": self.with_value,
            "with_misfit": self.with_misfit,
            "marked": len(self.marks),
            "tried": self._summary.get("tried", 0),
            "precision": agreement and agreement.precision,
            "recall": agreement and agreement.recall,
            "sentences": self.sentences(),
            "next": [each.document for each in self.worth_marking()],
        }

    def worth_marking(self, count: int = LISTED) -> list[DocumentValues]:
        """Marked documents that have changed, then those that the model doubts most."""
        with self.field.store.read(self.name) as tables:
            listed = self._listed(tables.most_doubtful(count))
        if not self.state.run:
            texts = self._texts
            docs = texts.docs[~np.isin(texts.identities[texts.docs], list(self.marks))]
            drawn = texts.read(docs[texts.identities[docs].argsort()[: 2 * count]])
            known = {each.document for each in listed}
            listed += [DocumentValues(it.name, it.title) for it in drawn if it.name not in known]
        return listed[:count]

    def sample(self, having: str) -> list[DocumentValues]:
        """Unmarked documents in which something was `found`, or that have `misfits`."""
        with self.field.store.read(self.name) as tables:
            return self._listed(tables.sample(having, LISTED))

    def marked(self, count: int) -> list[DocumentValues]:
        """The latest first."""
        listed = []
        for source in self._texts.read(self._texts.find(list(self.marks)[::-1])[:count]):
            spans = self.field.marked_spans(source, self.marks[source.document])
            values = dict.fromkeys(span.value_in(source.text) for span in spans or ())
            note = "A marked value has left its text" * (spans is None)
            listed.append(DocumentValues(source.name, source.title, field_text([*values]), note))
        return listed

    def _listed(self, rows: list[ValueRow]) -> list[DocumentValues]:
        by_document, listed = {row.document: row for row in rows}, []
        for source in self._texts.read(self._texts.find(list(by_document))):
            row = by_document[source.document]
            values = [plain_number(it) if row.kind == "number" else it for it in row.found or ()]
            note = "Changed since you marked it" * (row.doubt >= EDITED)
            if row.misfits and not note:
                note = f"Left out: {field_text(row.misfits)}"
            listed.append(DocumentValues(source.name, source.title, field_text(values), note))
        return listed

    def _extent(self) -> str:
        examples, pattern = self._summary.get("examples"), self.field.settings.pattern
        if examples or (pattern and self.state.run):
            how = (
                "found by its pattern" if pattern else f"learned from {_count(examples, 'example')}"
            )
            return (
                f"`{self.name}` is a {self.kind}, {how}, and has a value in {self.with_value:,} of"
                f" {_count(self.documents, 'document')}."
            )
        if pattern:
            return f"The pattern for `{self.name}` has not been applied yet."
        if not self.documents:
            return f"`{self.name}` has no documents. Index some, or check its `collections`."
        with_values = sum(bool(mark.quotes) for mark in self.marks.values())
        if with_values >= LEAST_EXAMPLES and self.new_marks:
            return f"`{self.name}` has {_count(len(self.marks), 'example')}, and is ready to learn."
        return (
            f"`{self.name}` has no model: mark its value in at least {LEAST_EXAMPLES} documents,"
            f" and better in 20.{f' {with_values} so far.' * (0 < with_values < LEAST_EXAMPLES)}"
        )

    def _quality(self) -> str | None:
        if not (self.agreement and (tried := self._summary["tried"])):
            return None
        right, found, true = self.agreement.right, self.agreement.found, self.agreement.true
        worst = min(self.agreement.precision, self.agreement.recall)
        mend = "Change the pattern" if self.field.settings.pattern else "Mark more documents"
        if min(tried, true) < _ENOUGH_TO_JUDGE:
            verdict = "That is too few to judge by. Mark more documents."
        elif worst >= _GOOD and all(mark.quotes for mark in self.marks.values()):
            verdict = "That is good where there is a value. If some have none, mark a few of those."
        elif worst >= _GOOD:
            verdict = "That is good enough to filter by."
        elif worst >= _FAIR:
            verdict = f"Visitors will notice mistakes. {mend} to make them fewer."
        else:
            verdict = f"That is too poor to filter by. {mend}."
        unseen = "" if self.field.settings.pattern else ", each left out of the learning"
        return (
            f"Tried on {_count(tried, 'marked document')}{unseen}, it found {right:,} of the"
            f" {_count(true, 'value')} marked there, and gave {_count(found - right, 'wrong one')}."
            f" {verdict}"
        )

    def _misfits(self) -> str | None:
        if not self.with_misfit:
            return None
        why = "is past the limits" if self.kind == "keyword" else f"is no clear {self.kind}"
        return f"In {_count(self.with_misfit, 'document')}, a find {why}, and is left out."

    def _visibility(self) -> str | None:
        if self.is_withheld:
            return f"Visitors do not see it, as [fields.{self.name}] has `published = false`."
        if self.state.published:
            return "It is published."
        return "Visitors do not see it until you publish it." if self.state.run else None


def _count(number: int | None, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
