"""How well each candidate matches a question. Most features lie in 0..1, and need no capitals."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, pairwise

import numpy as np

from striver.core.records import Floats
from striver.mining.answers.analysis import AnalysedQuestion
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.heading_match import HeadingMatch, match_heading
from striver.mining.answers.kinds import QuestionKind as Kind
from striver.mining.answers.phrases import answer_phrases
from striver.mining.answers.quotes import is_finished
from striver.mining.answers.text_terms import TextTerms, overlap, reverses, shared_pairs, text_terms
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
    "worst_gap",  # The IDF, as a share of the highest, of the rarest term that its passage lacks.
    "lacks_half",  # The question has two terms, and its passage just one.
    "outmatched",  # It lacks much of the question, and another of its passage has all.
    "support",  # How far other good candidates share its further words.
)
_OF_FORM = (
    "word_pairs",
    "term_pairs",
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
    "same_question",  # Its heading asks the same.
    "names_subject",  # Its heading is the X of "What does X do?".
    "names_code",  # Its heading is a name in code, though the question is "What is an X?".
    "is_reversed",
    "lacks_lead",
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
    "in_glossary",
    "is_subject",  # As "introduces", where X is the whole of what is asked about and no more.
    "shows_how",
    "names_only",  # For "how", a mere title.
    "new_names",
)
FEATURES = (*_OF_WORDS, *_OF_FORM, *_OF_KIND)

_NEAR_CREDIT, _PREFIX = 0.6, 5
_MUCH_LESS = 0.7  # Of a question's terms, by IDF.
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
    r"(?:in |the \w+ described in )?this (?:document|section|chapter|guide|tutorial|article)\b"
    r"|(?:please )?see\b|refer to|for (?:more|further|details|information|a full)",
    re.IGNORECASE,
)
_RELEASE_NOTES = re.compile(r"release notes|release \d|what.s new|change ?log", re.IGNORECASE)
_GLOSSARY = re.compile(r"gloss?a[ri]|terminolog|definitions", re.IGNORECASE)
_NAME_LINE = re.compile(r"[\w .-]{1,40} [—–-] [^\n]{1,100}[^.]")  # As a manual page opens.
_SUBJECT_WORDS = 8
_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")


def measure(
    question: AnalysedQuestion, candidates: Sequence[AnswerCandidate], rarity: Mapping[str, float]
) -> Floats:
    """A row of `FEATURES` for each candidate. `rarity` has the IDF of the question's terms."""
    if not (candidates and question.terms):
        return np.zeros((len(candidates), len(FEATURES)))
    texts = [text_terms(each.text, question.language) for each in candidates]
    by_words = _word_features(question, candidates, texts, rarity)
    rows, of_heading = [], cache(partial(match_heading, question))
    for candidate, text in zip(candidates, texts, strict=True):
        form = _form_features(question, candidate, text, of_heading)
        values = form | _kind_features(question, candidate, text, form)
        rows.append([values.get(name, 0.0) for name in (*_OF_FORM, *_OF_KIND)])
    return np.column_stack([*(by_words[name] for name in _OF_WORDS), np.array(rows, float)])


def _credits(question: AnalysedQuestion, texts: Iterable[TextTerms]) -> Floats:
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
    texts: Sequence[TextTerms],
    rarity: Mapping[str, float],
) -> dict[str, Floats]:
    def of_headings(headings: list[str]) -> Floats:
        distinct = {each: at for at, each in enumerate(dict.fromkeys(headings))}
        credits = _credits(question, (text_terms(it, question.language) for it in distinct))
        return credits[[distinct[each] for each in headings]]

    def most_in_passage(values: Floats) -> Floats:
        most = np.maximum.reduceat(values, np.flatnonzero(~follows))
        return np.asarray(most[(~follows).cumsum() - 1])

    follows = np.array([False, *(a.passage is b.passage for a, b in pairwise(candidates))])
    counts = np.array(list(question.terms.values()))
    weights = counts * [rarity[term] for term in question.terms] + 1e-9
    shares, own = weights / weights.sum(), _credits(question, texts)
    local = counts * idf(own.sum(axis=0), len(own))
    trail = of_headings([" ".join(each.passage.trail) for each in candidates])
    headed = np.maximum(own, of_headings([each.heading for each in candidates]))
    preceded = np.maximum(headed, np.roll(own, 1, axis=0) * follows[:, None])
    placed = np.maximum(preceded, trail)
    passages, coverage, with_heading = most_in_passage(placed), own @ shares, headed @ shares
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
        "worst_gap": ((1 - passages) * weights).max(axis=1) / weights.max(),
        "lacks_half": (passages[:, _indispensable(question)] == 0).any(axis=1),
        "outmatched": np.isclose(most_in_passage(with_heading), 1) & (with_heading < _MUCH_LESS),
        "support": _support(question, texts, coverage),
    }


def _indispensable(question: AnalysedQuestion) -> list[bool]:
    """By term: whether it is one of just two, and not the X of "What X is it?"."""
    full = [term for term, weight in question.terms.items() if weight == 1]
    named_kind = "" if question.kind in (Kind.PERSON, Kind.MANNER) else question.focus
    return [len(full) == 2 and term in full and term != named_kind for term in question.terms]


def _support(question: AnalysedQuestion, texts: Sequence[TextTerms], coverage: Floats) -> Floats:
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


def _form_features(
    question: AnalysedQuestion,
    candidate: AnswerCandidate,
    text: TextTerms,
    of_heading: Callable[[str], HeadingMatch],
) -> dict[str, float]:
    terms, passage, quote = question.terms, candidate.passage, candidate.quote
    hits = sum(term in terms for term in text.sequence)
    heading = of_heading(candidate.heading)
    has_block = quote.form != "sentence"
    lead_terms = text_terms(candidate.lead, question.language).content if has_block else ()
    opens = 0.0 if candidate.place is None or not passage.rank else 0.5**candidate.place
    copula, lead = _COPULA.search(candidate.lead), candidate.lead
    has_subject = bool(text.content) and text.content[0] in terms
    return {
        "word_pairs": shared_pairs(question.sequence, text.sequence) if hits else 0,
        "term_pairs": shared_pairs(list(terms), text.content) if hits else 0,
        "length": math.log1p(min(len(text.sequence), 40)) / 4,
        "says_little": len(text.content) - hits < 3,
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
        "heading_precision": heading.precision,
        "opens_passage": opens,
        "opens_topic": opens * heading.likeness,
        "same_question": heading.is_question * heading.likeness * (1 + opens) / 2,
        "names_subject": heading.names_subject * (not question.is_concept),
        "names_code": heading.is_code and question.is_concept,
        "is_reversed": heading.is_reversed or (bool(hits) and reverses(question, text)),
        "is_name_line": bool(_NAME_LINE.fullmatch(lead)),
        "lacks_lead": has_block and not lead,
        "heading_pairs": heading.pairs,
        "parent_topic": of_heading(passage.trail[-1]).likeness if passage.trail else 0,
        "lead_precision": sum(term in terms for term in lead_terms) / (len(lead_terms) + 1),
        "document_rank": passage.rank and 1 / passage.rank,
        "passage_merit": passage.merit,
        "has_block": has_block,
        "is_cut": quote.is_cut,
    }


def _kind_features(
    question: AnalysedQuestion,
    candidate: AnswerCandidate,
    text: TextTerms,
    form: Mapping[str, float],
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
        if _GLOSSARY.search(" ".join(candidate.passage.trail)):
            values["in_glossary"] = form["opens_topic"]
        if form["introduces"] and (copula := _COPULA.search(candidate.lead)):
            values["is_subject"] = _likeness(question, _subject(candidate.lead[: copula.start()]))
        values["names_only"] = form["is_name_line"] and question.is_concept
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
    subject = text_terms(_subject(before), question.language).content
    if not 0 < len(subject) <= _SUBJECT_WORDS or REFERS_BACK.match(before):
        return 0
    return min(0.25 + 1.5 * sum(term in question.terms for term in subject) / len(subject), 1)


def _subject(before: str) -> str:
    return re.split(r"[(,]", before)[0]


def _likeness(question: AnalysedQuestion, phrase: str) -> float:
    precision, recall = overlap(question, text_terms(phrase, question.language))
    return precision * recall**2
