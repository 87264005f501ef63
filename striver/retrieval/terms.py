"""A parsed query as weighted terms and filters, by one index's language, synonyms and words."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.spelling import terms_starting
from striver.retrieval.joining import Names, joined, marked_names, whole_names, written_apart
from striver.retrieval.unfinished import completions, joining_mark, seems_unfinished
from striver.retrieval.variants import variants, worth_varying
from striver.text.analysis import NOT_STOP, Word
from striver.text.synonyms import Forms, Phrase, Prefix, Thesaurus, as_written, form_of
from striver.text.syntax import MAX_CONDITIONS, Clause, Query
from striver.text.words import is_unspaced

MAX_TERMS = 256
MAX_PHRASE_WORDS = 32
MAX_PREFIXES = 4
MAX_PREFIX_TERMS = 200
MIN_PREFIX_CHARACTERS = 2

_ENDS_IN_WORD = re.compile(r"\w\Z")
_SCHEME = re.compile(r"^(https?://)?(www\.)?", re.IGNORECASE)  # Keys have neither.
_LITERAL_WEIGHT = 1.0
_VARIANT_WEIGHT = 0.6
_SIDE_WEIGHT = 0.3
_SHORT_QUERY = 5
_FAINT_WEIGHT = 0.01
_SENTENCE_CHARACTERS = 5


class WordFilter(NamedTuple):
    """A document must hold one of the choices in its field or, if not `wanted`, none of them."""

    choices: tuple[tuple[Forms, Field], ...]
    wanted: bool


class QueryTerms:
    """What to rank by, and what to keep."""

    def __init__(
        self,
        query: Query,
        reader: IndexReader,
        typing: bool = False,
        thesaurus: Thesaurus | None = None,
    ) -> None:
        self.query = query
        self.typing = typing
        """Whether the last word may be unfinished."""
        self.words: dict[Forms, float] = {}
        """What was typed, weighed by how often."""
        self.hints: dict[Forms, float] = {}
        """What else suggests a match, such as the parts of a typed name."""
        self.variants: dict[Forms, list[Forms]] = {}
        """The hints that are other ways to write typed words, with those words."""
        self.filters: list[WordFilter] = []
        self.notes = dict.fromkeys(query.notes)
        """The limits that cut the query short, in words for the visitor."""
        self.unexpanded: set[Clause] = set()
        """The prefixes that were searched as whole words."""
        self._reader = reader
        self._thesaurus = thesaurus or reader.thesaurus
        self._stop_words: list[Word] = []
        self._letters: dict[Forms, int] = {}
        self._forms_of: dict[Word, Forms] = {}
        self._unfinished: Forms = ()
        self._prefixes = 0
        self._literals: list[Phrase] = []
        self._phrases: set[Phrase] = set()

        for condition in query.conditions:
            choices = tuple(
                (forms, Field[(clause.field or "text").upper()])
                for clause in condition.clauses
                if (forms := self._add_clause(clause))
            )
            if choices and condition.sign:
                self.filters.append(WordFilter(choices, wanted=condition.sign == "+"))
        free = " ".join(clause.value for clause in query.free)
        typed = reader.analyzer.query_words(free)
        names = {} if free.replace(" ", "").isalnum() else marked_names(free)
        may_be_name = sum(not word.is_stop for word in typed) <= _SHORT_QUERY
        self._add_words(typed, whole_names(typed, names, reader, typing) if may_be_name else {})
        self._add_stop_words()
        self.is_short = len(self.words) <= _SHORT_QUERY
        """A few words are likely a name, whose spelling matters; many are a question."""
        if typed and query.clauses[-1].is_free and _ENDS_IN_WORD.search(query.text):
            self._add_unfinished(*typed[:-3:-1])
        self._add_other_spellings(typed, names)
        if query.text and not any(map(str.isalnum, query.text)) and not self.words:
            self._note("Marks alone cannot be searched. Try their name, or add a word.")
        required = any(each.wanted for each in self.filters) or query.is_browsing
        self.needs_word = not required or any(not word.is_stop for word in typed)
        """False if passing the filters is enough, as for `category:news` alone."""

    def credits(self, variant: float, unfinished: bool = True) -> Array:
        """By term and typed word: how far a match of the one counts as a match of the other."""
        credits = np.eye(len(self.words) + len(self.hints), len(self.words))
        columns = (
            {forms: column for column, forms in enumerate(self.words)} if self.variants else {}
        )
        for row, forms in enumerate(self.hints if self.variants else (), len(self.words)):
            if unfinished or forms != self._unfinished:
                credits[row, [columns[each] for each in self.variants.get(forms, ())]] = variant
        return credits

    @cached_property
    def letters(self) -> Array:
        """By typed word: its length, without underscores."""
        return np.array([self._letters[forms] for forms in self.words], float)

    @cached_property
    def literal_rows(self) -> list[int]:
        """The terms that are names with their marks, as they were typed."""
        terms = enumerate((*self.words, *self.hints))
        return [row for row, forms in terms if _has_marks(forms) and forms not in self.variants]

    @cached_property
    def literals(self) -> Array:
        """By term: its share of those names."""
        shares = np.zeros(len(self.words) + len(self.hints))
        if rows := self.literal_rows:
            shares[rows] = 1 / len(rows)
        return shares

    def _add_other_spellings(self, typed: Sequence[Word], names: Names) -> None:
        """Names as they were typed, such as `2.1.0`; and the words joined or split otherwise."""
        for literal in (*self._literals, *_literals(typed, names)):
            if not any(literal in forms for forms in self.words):
                self._add_hint((literal,), _LITERAL_WEIGHT if self.is_short else _SIDE_WEIGHT)
        for run, forms in joined(
            typed, list(names), self._reader, neighbours=self.is_short
        ).items():
            self._add_variant(forms, _VARIANT_WEIGHT, typed[run.start : run.stop])
        words = [word for word in dict.fromkeys(typed) if not word.is_stop]
        memo, reader = self._reader.words_memo, self._reader
        for word in worth_varying(words, reader):
            for forms, weight in memo.get((variants, word), partial(variants, word, reader), len):
                self._add_variant(forms, weight, [word])
        if self.typing and self._unfinished and typed[-1] in words:
            words.remove(typed[-1])  # Half a word has no other spelling yet.
        for word in words if self.is_short else ():
            forms = memo.get((written_apart, word), partial(written_apart, word, reader), len)
            self._add_variant(forms, _VARIANT_WEIGHT, [word])

    @property
    def is_completed(self) -> bool:
        """Whether the last word also stands for longer ones."""
        return bool(self._unfinished)

    def _add_unfinished(self, word: Word, before: Word | None = None) -> None:
        """The last word also stands for longer ones: while typing, or if they are far commoner."""
        if is_unspaced(word.folded) or (len(word.folded) < MIN_PREFIX_CHARACTERS and not before):
            return
        if word in self._forms_of and _has_marks(self._forms_of[word]):
            return  # Completions know no marks, and would bring `force` back for `--force`.
        about = word, before, self._reader, joining_mark(self.query.text)
        if not (self.typing or (self.is_short and seems_unfinished(*about))):
            return
        self._unfinished = completions(*about)
        if word in self._forms_of:
            self._add_variant(self._unfinished, _VARIANT_WEIGHT, [word])
        elif self._unfinished:  # A stop word may be the start of another word.
            self._add_word(self._unfinished, word)

    def _add_variant(self, forms: Forms, weight: float, words: Sequence[Word]) -> None:
        replaced = [self._forms_of[word] for word in words if word in self._forms_of]
        if forms and replaced and forms not in self.words:
            self._add_hint(forms, weight)
            if forms in self.hints:
                self.variants[forms] = replaced

    def _add_whole_name(self, forms: Forms, parts: Sequence[Word]) -> None:
        """It is the word that was typed. Its parts only hint at a match."""
        self._add_word(forms, parts[0]._replace(folded="".join(each.folded for each in parts)))
        for part in parts:
            self._forms_of.setdefault(part, forms)
            if not part.is_stop:
                self._add_hint(part.terms, _SIDE_WEIGHT)

    def _add_words(self, words: Sequence[Word], names: Mapping[range, Forms]) -> None:
        for place, word in enumerate(words):
            if run := next((each for each in names if place in each), None):
                if place == run.start:
                    self._add_whole_name(names[run], words[run.start : run.stop])
                continue
            size, synonyms = self._thesaurus.at(words, place)
            if size > 1:
                self._add_hint(synonyms, size)
            if is_unspaced(word.folded):
                if len(words) >= _SENTENCE_CHARACTERS:
                    self._add_hint((word.folded[0],), _SIDE_WEIGHT)
                if place and word.folded == words[place - 1].folded[1:]:
                    continue  # The last character of a run is in the pair before it.
            elif word.is_stop or word.parts == (word.folded,):
                self._stop_words.append(word)
            if size == 1:
                self._add_word(word.terms + synonyms, word)
            elif not word.is_stop:
                self._add_word(word.terms, word)
            if word.parts not in ((), (word.folded,)) and not is_unspaced(word.folded):
                name = Phrase(word.parts, loose=True) if len(word.parts) > 1 else word.parts[0]
                self._add_variant((name,), _SIDE_WEIGHT, [word])

    def _add_stop_words(self) -> None:
        """Where only stop words were typed, search them in both cases: `it` may mean IT."""
        if not self.words:
            for word in self._stop_words:
                self._add_word(word.terms, word)
                self._add_hint((word.folded.upper(), word.folded + NOT_STOP), 1.0)
        elif {word.terms for word in self._stop_words if not word.is_stop}.issuperset(self.words):
            for word in self._stop_words:
                self._add_hint((word.folded,), _FAINT_WEIGHT)

    def _add_clause(self, clause: Clause) -> Forms:
        """Rank by a clause's words, where that makes sense, and give what it matches."""
        value = _SCHEME.sub("", clause.value) if clause.field == "url" else clause.value
        words = self._reader.analyzer.query_words(value)
        if len(words) > MAX_PHRASE_WORDS:
            self._note(f"Only the first {MAX_PHRASE_WORDS} words of a phrase were searched.")
            del words[MAX_PHRASE_WORDS:]
        if not words:
            return ()
        completed = self._complete(words[-1]) if clause.is_prefix else None
        if clause.is_prefix and not completed:
            self.unexpanded.add(clause)
        forms = completed or (words[0].terms if len(words) == 1 else (form_of(words),))
        if clause.quoted:
            forms = (as_written(words),)
        if clause.is_ranked:
            whole = words[:-1] if completed else words
            self._add_words(whole, {})
            self._literals += _literals(whole, marked_names(value))
            if completed:
                self._add_word(completed, words[-1])
            elif len(words) > 1:
                self._add_hint(forms, _SIDE_WEIGHT)
        return forms

    def _complete(self, word: Word) -> Forms | None:
        if is_unspaced(word.folded):
            return None
        if len(word.folded) < MIN_PREFIX_CHARACTERS:
            self._note(f"A prefix needs {MIN_PREFIX_CHARACTERS} characters before its *.")
            return None
        if self._prefixes == MAX_PREFIXES:
            self._note(f"Only the first {MAX_PREFIXES} prefixes were expanded.")
            return None
        self._prefixes += 1
        terms = terms_starting(self._reader, word.folded, MAX_PREFIX_TERMS + 1)
        if len(terms) > MAX_PREFIX_TERMS:
            self._note(f"Only the {MAX_PREFIX_TERMS} commonest words of a prefix were searched.")
        return (Prefix(word.folded, tuple(terms[:MAX_PREFIX_TERMS])),)

    def _add_word(self, forms: Forms, word: Word) -> None:
        if forms in self.words or len(self.words) < MAX_TERMS:
            self.words[forms] = self.words.get(forms, 0) + 1
            self._forms_of[word], self._letters[forms] = forms, len(word.folded.replace("_", ""))
        else:
            self._note(f"Only the first {MAX_TERMS} different words were searched.")

    def _add_hint(self, forms: Forms, weight: float) -> None:
        self._phrases.update(form for form in forms if isinstance(form, Phrase))
        affordable = len(self._phrases) <= MAX_CONDITIONS or not isinstance(forms[0], Phrase)
        if affordable and len(self.hints) < MAX_TERMS:
            self.hints[forms] = weight

    def _note(self, message: str) -> None:
        self.notes[message] = None


def _literals(words: Sequence[Word], names: Names) -> list[Phrase]:
    return [
        as_written(words[run.start : run.stop], marks)
        for run, marks in names.items()
        if run.stop <= len(words)
    ]


def _has_marks(forms: Forms) -> bool:
    return isinstance(forms[0], Phrase) and bool(forms[0].marks)
