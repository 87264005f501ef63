"""How well each candidate matches a question. Most features lie in 0..1, and need no capitals."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from striver.core.records import Floats
from striver.mining.answers.analysis import AnalysedQuestion, words_of
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.kinds import QuestionKind as Kind
from striver.mining.answers.phrases import answer_phrases
from striver.mining.answers.quotes import is_finished
from striver.mining.excerpts import analyzer_for
from striver.text.weighting import idf

_OF_WORDS = (
    "coverage",  # The share of the question's terms, by IDF, that the candidate has.
    "word_share",
    "local_coverage",  # By IDF among the candidates.
    "rarest",
    "focus",
    "heading_gain",  # What its heading adds to its coverage; then what each further context adds.
    "previous_gain",
    "trail_gain",
    "passage_gain",
    "heading_coverage",
    "complete",  # Whether it and its headings have every term that counts.
    "worst_gap",  # The IDF, as a share of the highest, of the rarest term that its passage lacks.
    "support",  # How far other good candidates share its further words.
)
_OF_FORM = (
    "word_pairs",
    "term_pairs",
    "closeness",
    "length",
    "says_little",
    "unfinished",
    "refers_back",
    "points_elsewhere",  # "This section explains ...", "For details, see ...".
    "in_release_notes",
    "lacks_literal",  # The question has a number, or a name such as `a_b`, that it has not.
    "opens_with_term",
    "introduces",  # "X is a ...", where X is of the question.
    "heading_precision",  # The share of its heading's words that the question has.
    "heading_pairs",
    "parent_topic",  # How much the heading above that, or the title, is like the question.
    "lead_precision",  # The share of the words before its list or code that the question has.
    "opens_passage",
    "opens_topic",  # It is the first under a heading that is much like the question.
    "document_rank",
    "passage_merit",
    "has_block",
    "is_cut",
)
_OF_KIND = (
    "has_number",
    "has_date",
    "has_name",
    "has_default",
    "spells_out",  # It has words with the initials that were asked about.
    "phrase_nearness",
    "counts_focus",
    "has_cue",  # Such as "because" for a reason.
    "defines",
    "defined_term",
    "shows_how",
    "names_only",  # For "how", a mere title.
    "new_names",
)
FEATURES = (*_OF_WORDS, *_OF_FORM, *_OF_KIND)

_NEAR_CREDIT, _PREFIX = 0.6, 5
_PHRASE_FEATURES = {
    Kind.NUMBER: "has_number",
    Kind.DATE: "has_date",
    Kind.PERSON: "has_name",
    Kind.PLACE: "has_name",
    Kind.ABBREVIATION: "spells_out",
}
_CUES = {
    kind: re.compile(rf"\b(?:{words})\b", re.IGNORECASE)
    for kind, words in {
        Kind.REASON: "because|due to|since|reasons?|so that|in order to|caused?|result|therefore",
        Kind.MANNER: r"us(?:e|ing)|by \w+ing|you can|call|run|command|via|^to \w+",
        Kind.PERSON: "by|named|who",
        Kind.PLACE: "located|based|in|near",
        Kind.ABBREVIATION: r"stands? for|short for|acronym|abbreviat\w+",
        Kind.ENTITY: "called|known as|named|such as|including",
    }.items()
}
_COPULA = re.compile(
    r"\b(?:(?:is|are|was|were) (?:an?|the|one|any)|refers? to|means|is defined as|ist (?:eine?|der"
    r"|die|das)|est (?:une?|l[ea])|es (?:una?|el|la)|is een)\b",
    re.IGNORECASE,
)
REFERS_BACK = re.compile(
    r"(?:it|its|this|that|these|those|they|their|he|his|she|her|such|however|but|also|otherwise"
    r"|thus|therefore|then|instead|er|sie|dies\w*|il|elle|cela)\b",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"(?:in )?this (?:document|section|chapter|page|guide|tutorial|article)\b|(?:please )?see\b"
    r"|refer to|for (?:more|further|details|information|a full)",
    re.IGNORECASE,
)
_RELEASE_NOTES = re.compile(r"release notes|release \d|what.s new|change ?log", re.IGNORECASE)
_DIRECTIONS = frozenset(("to", "into", "from"))
_SUBJECT_WORDS = 8
_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")


class _Text(NamedTuple):
    sequence: list[str]
    content: list[str]
    """The terms of all but its stop words."""
    terms: frozenset[str]
    """Also the parts of its names."""
    joined: str


def measure(
    question: AnalysedQuestion, candidates: Sequence[AnswerCandidate], rarity: Mapping[str, float]
) -> Floats:
    """A row of `FEATURES` for each candidate. `rarity` has the IDF of the question's terms."""
    if not (candidates and question.terms):
        return np.zeros((len(candidates), len(FEATURES)))
    texts = [_read(each.text, question.language) for each in candidates]
    by_words = _word_features(question, candidates, texts, rarity)
    rows, of_heading = [], cache(partial(_heading_match, question))
    for candidate, text in zip(candidates, texts, strict=True):
        form = _form_features(question, candidate, text, of_heading)
        values = form | _kind_features(question, candidate, text, form)
        rows.append([values.get(name, 0.0) for name in (*_OF_FORM, *_OF_KIND)])
    return np.column_stack([*(by_words[name] for name in _OF_WORDS), np.array(rows, float)])


def _read(text: str, language: str) -> _Text:
    found = words_of(text, analyzer_for(language))
    sequence = [word.terms[0] for word in found]
    content = [word.terms[0] for word in found if not word.is_stop]
    terms = frozenset(chain(sequence, *(word.parts for word in found if word.parts)))
    return _Text(sequence, content, terms, " ".join(sequence))


_read_heading = lru_cache(maxsize=1024)(_read)


def _credits(question: AnalysedQuestion, texts: Iterable[_Text]) -> Floats:
    """By text and term: 1 for the term itself; less for a related one, or one that starts alike."""
    wanted = [
        (term, question.related.get(term, frozenset()), term[:_PREFIX] if term.isalpha() else "")
        for term in question.terms
    ]
    rows = [
        [
            term in text.terms
            or _NEAR_CREDIT
            * (
                not related.isdisjoint(text.terms)
                or (len(start) == _PREFIX and start in text.joined)
            )
            for term, related, start in wanted
        ]
        for text in texts
    ]
    return np.array(rows, float)


def _word_features(
    question: AnalysedQuestion,
    candidates: Sequence[AnswerCandidate],
    texts: Sequence[_Text],
    rarity: Mapping[str, float],
) -> dict[str, Floats]:
    def of_headings(headings: list[str]) -> Floats:
        distinct = {each: at for at, each in enumerate(dict.fromkeys(headings))}
        credits = _credits(question, (_read_heading(it, question.language) for it in distinct))
        return credits[[distinct[each] for each in headings]]

    counts = np.array(list(question.terms.values()))
    weights = counts * [rarity[term] for term in question.terms] + 1e-9
    shares, own = weights / weights.sum(), _credits(question, texts)
    local = counts * idf(own.sum(axis=0), len(own))
    follows = np.array([False, *(a.passage is b.passage for a, b in pairwise(candidates))])
    heading = of_headings([each.heading for each in candidates])
    trail = of_headings([" ".join(each.passage.trail) for each in candidates])
    headed = np.maximum(own, heading)
    preceded = np.maximum(headed, np.roll(own, 1, axis=0) * follows[:, None])
    placed = np.maximum(preceded, trail)
    passages = np.maximum.reduceat(placed, np.flatnonzero(~follows))[(~follows).cumsum() - 1]
    coverage = own @ shares
    return {
        "coverage": coverage,
        "word_share": own @ counts / counts.sum(),
        "local_coverage": own @ local / local.sum(),
        "rarest": headed[:, weights.argmax()],
        "focus": own @ [term == question.focus for term in question.terms],
        "heading_gain": (headed - own) @ shares,
        "previous_gain": (preceded - headed) @ shares,
        "trail_gain": (placed - preceded) @ shares,
        "passage_gain": (passages - placed) @ shares,
        "heading_coverage": heading @ shares,
        "complete": (np.maximum(headed, trail)[:, counts == counts.max()] > 0).all(axis=1) * 1.0,
        "worst_gap": ((1 - passages) * weights).max(axis=1) / weights.max(),
        "support": _support(question, texts, coverage),
    }


def _support(question: AnalysedQuestion, texts: Sequence[_Text], coverage: Floats) -> Floats:
    """An answer tends to recur among the sentences that match best, and seldom in the others."""
    votes = (coverage / (coverage.max() or 1)) ** 2
    further = [set(text.content).difference(question.terms) for text in texts]
    uses, sums = Counter(chain.from_iterable(further)), dict[str, float]()
    mean = float(votes.mean())
    for terms, vote in zip(further, votes.tolist(), strict=True):
        for term in terms:
            if uses[term] > 1:
                sums[term] = sums.get(term, 0.0) + vote - mean / 2
    support = [
        sum(sorted(max(sums[term] - vote + mean / 2, 0) for term in terms if term in sums)[-3:])
        for terms, vote in zip(further, votes.tolist(), strict=True)
    ]
    return np.divide(support, max(support) + 1, dtype=np.float64)


def _heading_match(question: AnalysedQuestion, heading: str) -> tuple[float, float, float]:
    """Its precision; how alike the two are, which is 1 only for the same terms; shared pairs."""
    text, terms = _read_heading(heading, question.language), question.terms
    named = [term for term in text.content if not term.isdigit()]
    precision = sum(term in terms for term in named) / (len(named) or 1)
    recall = sum(terms[term] for term in text.terms.intersection(terms)) / sum(terms.values())
    if _directions(text.sequence, terms) & {
        it[::-1] for it in _directions(question.sequence, terms)
    }:
        return 0, 0, 0  # "A number to a string" is not "a string to a number".
    return precision, (precision * recall) ** 2, _shared_pairs(question.sequence, text.sequence)


def _directions(sequence: Sequence[str], terms: Mapping[str, float]) -> set[tuple[str, str, str]]:
    kept = [each for each in sequence if each in terms or each in _DIRECTIONS]
    return {it for it in zip(kept, kept[1:], kept[2:], strict=False) if it[1] in _DIRECTIONS}


def _form_features(
    question: AnalysedQuestion,
    candidate: AnswerCandidate,
    text: _Text,
    of_heading: Callable[[str], tuple[float, float, float]],
) -> dict[str, float]:
    terms, passage, quote = question.terms, candidate.passage, candidate.quote
    hits = [at for at, term in enumerate(text.sequence) if term in terms]
    precision, likeness, pairs = of_heading(candidate.heading)
    has_block = quote.form != "sentence"
    lead_terms = _read(candidate.lead, question.language).content if has_block else ()
    opens = 0.0 if candidate.place is None or not passage.rank else 0.5**candidate.place
    copula, lead = _COPULA.search(candidate.lead), candidate.lead
    has_subject = bool(text.content) and text.content[0] in terms
    return {
        "word_pairs": _shared_pairs(question.sequence, text.sequence) if hits else 0,
        "term_pairs": _shared_pairs(list(terms), text.content) if hits else 0,
        "closeness": _closeness(hits, text.sequence) / len(terms),
        "length": math.log1p(min(len(text.sequence), 40)) / 4,
        "says_little": len(text.content) - len(hits) < 3,
        "unfinished": quote.form == "sentence" and not is_finished(lead),
        "refers_back": bool(REFERS_BACK.match(lead)),
        "points_elsewhere": bool(_POINTER.match(lead)),
        "in_release_notes": bool(passage.trail and _RELEASE_NOTES.search(passage.trail[0])),
        "lacks_literal": not all(
            any(map(each.search, (candidate.text, candidate.heading, *passage.trail)))
            for each in question.literals
        ),
        "opens_with_term": has_subject,
        "introduces": _as_subject(question, lead[: copula.start()]) if copula else 0,
        "heading_precision": precision,
        "opens_passage": opens,
        "opens_topic": opens * likeness,
        "heading_pairs": pairs,
        "parent_topic": of_heading(passage.trail[-1])[1] if passage.trail else 0,
        "lead_precision": sum(term in terms for term in lead_terms) / (len(lead_terms) + 1),
        "document_rank": passage.rank and 1 / passage.rank,
        "passage_merit": passage.merit,
        "has_block": has_block,
        "is_cut": quote.is_cut,
    }


def _kind_features(
    question: AnalysedQuestion, candidate: AnswerCandidate, text: _Text, form: Mapping[str, float]
) -> dict[str, float]:
    kind, values = question.kind, dict[str, float]()
    if phrases := list(answer_phrases(question, candidate.text)):
        values["has_default" if question.wants_default else _PHRASE_FEATURES[kind]] = 1
        values["phrase_nearness"] = max(nearness(question, candidate.text, it) for it in phrases)
        if kind is Kind.NUMBER and question.focus:
            after = (candidate.text[end : end + 30].lower() for _, end in phrases)
            values["counts_focus"] = any(question.focus in each for each in after)
    if question.wants_default:
        return values
    if kind in _CUES:
        values["has_cue"] = bool(_CUES[kind].search(candidate.lead))
    if kind in (Kind.DEFINITION, Kind.ABBREVIATION):
        values["defines"] = form["introduces"] or form["opens_with_term"] / 2
        values["defined_term"] = form["opens_topic"] * (1 + candidate.passage.is_definition) / 2
    elif kind is Kind.MANNER:
        values["shows_how"] = candidate.quote.form in ("code", "steps")
        values["names_only"] = form["unfinished"]
    elif kind in (Kind.PERSON, Kind.PLACE, Kind.ENTITY):
        names = set(_CAPITAL.findall(candidate.lead))
        values["new_names"] = min(sum(name not in question.text for name in names), 3) / 3
    return values


def nearness(question: AnalysedQuestion, text: str, span: tuple[int, int]) -> float:
    """The share of the question's terms that stand within a few words of a phrase."""
    around = text[max(span[0] - 40, 0) : span[1] + 30].lower()
    return sum(term[:_PREFIX].lower() in around for term in question.terms) / len(question.terms)


def _as_subject(question: AnalysedQuestion, before: str) -> float:
    """1 if the words before a verb, less any aside, are mostly the question's; less if few are."""
    subject = _read(re.split(r"[(,]", before)[0], question.language).content
    if not 0 < len(subject) <= _SUBJECT_WORDS or REFERS_BACK.match(before):
        return 0
    return min(0.25 + 1.5 * sum(term in question.terms for term in subject) / len(subject), 1)


def _shared_pairs(asked: Sequence[str], found: Sequence[str]) -> float:
    return len(set(pairwise(asked)).intersection(pairwise(found))) / max(len(asked) - 1, 1)


def _closeness(hits: Sequence[int], sequence: Sequence[str], width: int = 8) -> int:
    """The most different terms of the question within so many words."""
    return max(
        (
            len({sequence[at] for at in hits[first : first + width] if at < start + width})
            for first, start in enumerate(hits)
        ),
        default=0,
    )
