"""Other ways to write the same words: `wifi`, `Wi-Fi`, `wi fi` and `wi_fi` find each other."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from striver.indexing.cuts import likely_cuts
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.spelling import terms_starting
from striver.retrieval.unfinished import MOST_COMPLETIONS
from striver.text.analysis import TERM_BYTES, Word
from striver.text.synonyms import Form, Forms, Phrase, as_written
from striver.text.words import clean, is_unspaced, split

SHORTEST_SPLIT = 4
MOST_JOINED = 6

Names = dict[range, tuple[str, ...]]
"""Runs of words, each with what stands before each of its words, and after the last."""

_PARTICLES = frozenset({"down", "in", "off", "on", "out", "over", "up"})  # As in "log in".
_MOST_STEPS = 8
_BETWEEN_INITIALS = ".&/"
_VERSION_START = re.compile(r"v?(\d+)")
_OPENING, _CLOSING = "([{\"'“‘„«¿¡", "()]}\"'”’».,;:!?*。？！"


def marked_names(text: str) -> Names:
    """The runs of a text's words that marks join or lead, as in `os.path` and `--force`."""
    names, first = {}, 0
    for chunk in clean(text).split():
        parts = split(chunk)[0]
        count, inner = len(parts) // 2, parts[2:-1:2]
        marks = (parts[0].lstrip(_OPENING), *inner, parts[-1].rstrip(_CLOSING) if count else "")
        if count and any(marks) and all(each and each not in "'’" for each in inner):
            names[range(first, first + count)] = marks
        first += count
    return names


def whole_names(
    words: Sequence[Word], names: Names, reader: IndexReader, typing: bool
) -> dict[range, Forms]:
    """The names that documents have and whose parts mean something else: `--force` and `2.1.0`."""
    found = {}
    for run, marks in names.items():
        first, *rest = words[run.start : run.stop]
        version = _VERSION_START.fullmatch(first.folded)
        if marks[0] == "." and _is_member(as_written([first, *rest], marks), reader):
            continue
        if marks[0] and not is_unspaced(first.folded):
            starts = [first]
        elif version and marks[1] == "." and rest and rest[0].folded[0].isdigit():
            starts = [reader.analyzer.word(each + version[1]) for each in ("", "v")]
        else:
            continue
        phrases = [as_written([each, *rest], marks) for each in starts]
        forms = _occurring(phrases, reader)
        if not forms and typing and marks[0] and run.stop == len(words):
            forms = _occurring(_finishings(phrases[0], reader), reader)
        if forms:
            found[run] = forms
    return found


def joined(
    words: Sequence[Word], names: Sequence[range], reader: IndexReader, neighbours: bool
) -> dict[range, Forms]:
    """The collection's words that equal a run of typed ones: a name's parts, or neighbours."""
    if len(words) < 2:
        return {}
    pairs = [
        range(place, place + 2)
        for place, (one, other) in enumerate(pairwise(words) if neighbours else ())
        if not one.is_stop and (not other.is_stop or other.folded in _PARTICLES)
        if not (one.folded.isdigit() and other.folded.isdigit()) and not is_unspaced(one.folded)
    ]
    # Joined, 1.2 would be twelve.
    runs = [
        run
        for run in (*names, *_numbers(words))
        if len(run) > 1 and not _is_short_number(words[run.start : run.stop])
    ]
    spellings = {run: "".join(words[at].folded for at in run) for run in (*pairs, *runs)}
    known = reader.known_words(list(spellings.values()))
    analysed = {run: reader.analyzer.word(text) for run, text in spellings.items() if text in known}
    return {run: word.terms for run, word in analysed.items() if not word.is_stop}


def written_apart(word: Word, reader: IndexReader) -> Forms:
    if reader.known_words([word.terms[0]]):
        return halves(word, reader)
    return pieces(word, reader) or initials(word, reader)


def halves(word: Word, reader: IndexReader) -> Forms:
    """The ways in which the collection writes a word of its own in two."""
    text = word.folded
    if not (SHORTEST_SPLIT <= len(text) <= TERM_BYTES and text.isalpha()):
        return ()
    pairs = [(text[:at], text[at:]) for at in likely_cuts(reader, text) if at < len(text) - 1]
    if not pairs:
        return ()
    known = reader.known_words([each for pair in pairs for each in (*pair, "_".join(pair))])
    forms: list[str | Phrase] = []
    for pair in pairs:
        if "_".join(pair) in known:
            forms.append(reader.analyzer.word("_".join(pair)).terms[0])
        if known.issuperset(pair):
            one, other = map(reader.analyzer.word, pair)
            # "The rapist" is no therapist, and "form at" no format; but a hyphen settles it.
            is_doubtful = (
                one.is_stop or len(pair[0]) < 2 or (other.is_stop and pair[1] not in _PARTICLES)
            )
            marks = ("", "-") if is_doubtful else ()
            forms.append(Phrase((one.terms[0], other.terms[0]), spellings=pair, marks=marks))
    return _occurring(forms, reader)


def pieces(word: Word, reader: IndexReader) -> Forms:
    """The runs of words or of a name's parts that spell a word that no document has."""
    text = word.folded.replace("_", "")
    if not SHORTEST_SPLIT <= len(text) <= TERM_BYTES or is_unspaced(text):
        return ()
    found: list[Phrase] = []
    unfinished: list[tuple[tuple[str, ...], str]] = [((), text)]
    for _ in range(_MOST_STEPS):
        longer = dict(step for terms, rest in unfinished for step in _steps(terms, rest, reader))
        phrases = [Phrase(terms, loose=True) for terms in longer]
        occurring = [each for each in _occurring(phrases, reader) if isinstance(each, Phrase)]
        found += [each for each in occurring if not longer[each.terms] and len(each.terms) > 1]
        unfinished = [(each.terms, longer[each.terms]) for each in occurring if longer[each.terms]]
        if found or not unfinished:
            break
    return tuple(found)


def initials(word: Word, reader: IndexReader) -> Forms:
    """The abbreviations that spell a word that no document has: `U.S.A.`, `Ph.D.` and `AT&T`."""
    text = word.folded
    if not (1 < len(text) <= MOST_JOINED and text.isalpha()) or is_unspaced(text):
        return ()
    cuts = dict.fromkeys((tuple(text), *((text[:at], text[at:]) for at in range(1, len(text)))))
    known = reader.known_words([part for cut in cuts for part in cut])
    forms = [
        as_written(list(map(reader.analyzer.word, cut)), ("", *mark * (len(cut) - 1), ""))
        for cut in cuts
        if known.issuperset(cut)
        for mark in _BETWEEN_INITIALS
    ]
    return _occurring(forms, reader)


def _steps(
    terms: tuple[str, ...], rest: str, reader: IndexReader
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each way to take one more piece. Single letters would spell anything, unless they lead
    or follow a number."""
    starts = [rest[:size] for size in range(1, len(rest) + 1)]
    known = reader.known_words(starts)
    for start in starts:
        is_lone_letter = len(start) == 1 and start.isalpha() and terms and terms[-1][-1].isalpha()
        if (start in known or start == rest) and not is_lone_letter:
            yield (*terms, reader.analyzer.word(start).terms[0]), rest[len(start) :]


def _finishings(name: Phrase, reader: IndexReader) -> list[Phrase]:
    """The name with each of the commonest words that its last part starts."""
    return [
        name._replace(terms=(*name.terms[:-1], term), spellings=(*name.spellings[:-1], ""))
        for term in terms_starting(reader, name.spellings[-1], MOST_COMPLETIONS)
    ]


def _is_member(name: Phrase, reader: IndexReader) -> bool:
    """Whether most documents write it after another word, as `.append` in `list.append`."""
    forms = [(name,), (name._replace(stands_alone=False),)]
    alone, anywhere = Lookup(reader, forms).frequencies()
    return anywhere > 2 * alone


def _numbers(words: Sequence[Word]) -> Iterator[range]:
    """The runs of words that are all digits, as in an ISBN that is typed with spaces."""
    are_numbers = [word.folded.isdigit() for word in words]
    for is_number, run in groupby(range(len(words) * any(are_numbers)), are_numbers.__getitem__):
        if is_number:
            places = list(run)
            yield range(places[0], places[-1] + 1)


def _is_short_number(words: Sequence[Word]) -> bool:
    digits = "".join(word.folded for word in words)
    return digits.isdigit() and len(digits) <= MOST_JOINED


def _occurring(forms: Sequence[Form], reader: IndexReader) -> Forms:
    if not forms:
        return ()
    sizes = Lookup(reader, [(form,) for form in forms]).frequencies()
    return tuple(form for form, size in zip(forms, sizes, strict=True) if size)
