"""What is measured of a passage: roughly of all that have a query word, and closely of the best.

`credits` says, by term and typed word, how far a match of the one counts as one of the other.
`shares` has each typed word's part in the query, and `letters` its length.
"""

import numpy as np

from striver.core.bitsets import add, count_below, count_members, empty_set, members, place_of
from striver.core.kernels import Bools, Float64s, Int32s, Int64s, Table, formula, kernel
from striver.core.sorted_lists import bisect
from striver.indexing.passage_table import (
    DESCENDANTS,
    DOC,
    HAS_ANCHOR,
    IS_DEFINITION,
    IS_FIRST,
    LETTERS,
    SECTION_WORDS,
    Facts,
    damping_of,
)
from striver.indexing.term_lists import TermLists, starts_of_matches
from striver.retrieval.passage_hits import (
    COUNT,
    FIRST,
    HIT_TERM,
    IN_ANCHOR,
    IN_HEADING,
    IN_TEXT,
    LIST,
    PASSAGE,
    ROLE,
    Hits,
)
from striver.text.weighting import idf, saturation

FEATURES = (
    *("text", "words_anywhere", "word_pairs", "as_typed", "heading_overlap", "in_title"),
    *("title_overlap", "size", "unanchored_term", "linked_as_query", "is_name", "ends_name"),
    *("completes_name", "starts_name", "name_as_typed", "is_full_name"),
)
"""The rows of `measure_passages`. Those of the names are left to `compare_names`."""

_FEATURES = len(FEATURES)
_NAMED_SHARE = 0.5
_PAIR_DISTANCE = 3
_LARGE_SECTION = 5000  # Words.


@kernel
def word_shares(
    frequencies: Float64s, credits: Table[Float64s], weights: Float64s, passages: int
) -> Float64s:
    """By IDF among the passages, a word's other forms included."""
    shares, total = np.empty(credits.shape[1]), 0.0
    for word in range(len(shares)):
        frequency = 0.0
        for term in range(len(credits)):
            frequency += frequencies[term] * (credits[term, word] > 0)
        shares[word] = max(idf(frequency, passages) * weights[word], 0.01)
        total += shares[word]
    for word in range(len(shares)):
        shares[word] /= total
    return shares


@kernel
def rough_scores(
    hits: Hits,
    linked: Int64s,
    credits: Table[Float64s],
    shares: Float64s,
    letters: Float64s,
    typed_letters: int,
    facts: Facts,
    admitted: Bools,
) -> tuple[Int64s, Float64s, Float64s]:
    """The passages that are hit or linked, ascending; their scores; and their shares of the links
    that have the query as their text, where a single link counts for a half."""
    found = empty_set(len(facts))
    for at in range(len(hits)):
        add(found, hits[at, PASSAGE], True)
    for passage in linked:
        add(found, passage, True)
    passages, worths, covered = members(found), np.zeros(len(credits)), 0.0
    for term in range(len(credits)):
        for word in range(len(shares)):
            worths[term] += credits[term, word] * shares[word]
            covered += credits[term, word] * letters[word]
    scores, link_shares = np.zeros(len(passages)), np.zeros(len(passages))
    # Facts are far apart, and are read soonest in a loop that does little else.
    dampings, sizes = np.empty(len(passages), np.float32), np.empty(len(passages), np.int32)
    is_admitted = np.empty(len(passages), np.bool_)
    for at in range(len(passages)):
        dampings[at], sizes[at] = damping_of(facts, passages[at]), facts[passages[at], LETTERS]
        is_admitted[at] = admitted[facts[passages[at], DOC]]
    for hit in hits:
        at, gain = count_below(found, hit[PASSAGE]), 0.5
        if hit[ROLE] == IN_TEXT:
            gain = saturation(hit[COUNT], dampings[at])
        elif hit[ROLE] == IN_HEADING:
            gain += min(covered / sizes[at], 1) + (sizes[at] == typed_letters) / 2
        scores[at] += gain * worths[hit[HIT_TERM]]
    for passage in linked:
        link_shares[count_below(found, passage)] += 1 / (len(linked) + 1)
    for at in range(len(passages)):
        scores[at] = (scores[at] + link_shares[at]) * is_admitted[at]
    return passages, scores, link_shares


@kernel
def measure_passages(
    lists: TermLists,
    hits: Hits,
    passages: Int64s,
    link_shares: Float64s,
    credits: Table[Float64s],
    shares: Float64s,
    letters: Float64s,
    typed_letters: int,
    literals: Float64s,
    facts: Facts,
    weights: Float64s,
) -> tuple[Table[Float64s], Bools, Float64s]:
    """A column of features for each of these passages, which ascend; whether its names are what
    matched; and how likely it is to be best, once names are compared."""
    word_of, words = _typed_word_of(credits), len(shares)
    lasts, earlier, is_below = _by_passage(hits, passages, word_of, words, facts)
    features, promise = np.zeros((_FEATURES, len(passages))), np.zeros(len(passages))
    is_named, stop_letters = np.empty(len(passages), np.bool_), float(typed_letters)
    for word in range(words):
        stop_letters -= letters[word]
    counts, by_word = np.zeros((len(credits), IN_ANCHOR + 2)), np.empty((words, IN_ANCHOR + 2))
    for at in range(len(passages)):
        fact, own = facts[passages[at]], features[:, at]
        damping = damping_of(facts, passages[at])
        own[3] = _credit_words(
            hits, lasts[at], earlier, credits, literals, damping, counts, by_word
        )
        heading = named = heading_letters = 0.0
        for word in range(words):
            in_heading = min(by_word[word, IN_HEADING], 1)
            in_name = max(in_heading, min(by_word[word, IN_ANCHOR], 1))
            own[0] += shares[word] * min(by_word[word, -1], 1)
            own[1] += shares[word] * max(
                in_name, is_below[at, word], min(by_word[word, IN_TEXT], 1)
            )
            heading, named = heading + shares[word] * in_heading, named + shares[word] * in_name
            heading_letters += letters[word] * in_heading
        own[2] = _word_pairs(lists, hits, lasts[at], earlier, word_of, words)
        own[4] = heading * min(
            (heading_letters + max(stop_letters, 0) * heading) / fact[LETTERS], 1
        )
        own[5], own[6] = heading * fact[IS_FIRST], own[4] * fact[IS_FIRST]
        own[7] = heading * np.log1p(fact[SECTION_WORDS]) / np.log(_LARGE_SECTION) if heading else 0
        own[8], own[9] = heading * (fact[IS_DEFINITION] > fact[HAS_ANCHOR]), link_shares[at]
        is_named[at] = named >= _NAMED_SHARE
        for feature in range(_FEATURES):
            promise[at] += weights[feature] * own[feature]
        # A heading as long as the query may be the query, stop words and all.
        promise[at] *= 1 + (is_named[at] and fact[LETTERS] == typed_letters)
    return features, is_named, promise


@formula
def _typed_word_of(credits: Table[Float64s]) -> Int64s:
    """By term: the one typed word that it is or stands for, else -1."""
    word_of = np.empty(len(credits), np.int64)
    for term in range(len(credits)):
        count = last = 0
        for word in range(credits.shape[1]):
            if credits[term, word] > 0:
                count, last = count + 1, word
        word_of[term] = last if count == 1 else -1
    return word_of


@formula
def _by_passage(
    hits: Hits, passages: Int64s, word_of: Int64s, words: int, facts: Facts
) -> tuple[Int64s, Int64s, Table[Bools]]:
    """Each passage's last hit and each hit's one before, both from 1, as linked lists; and by
    passage and typed word, whether a heading that it stands under has the word."""
    chosen = empty_set(len(facts))
    for passage in passages:
        add(chosen, passage, True)
    count_members(chosen)
    lasts, earlier = np.zeros(len(passages), np.int64), np.empty(len(hits), np.int64)
    is_below = np.zeros((len(passages), words), np.bool_)
    for hit in range(len(hits)):
        passage, word = hits[hit, PASSAGE], word_of[hits[hit, HIT_TERM]]
        at = place_of(chosen, passage)
        if at >= 0:
            earlier[hit], lasts[at] = lasts[at], hit + 1
        if hits[hit, ROLE] == IN_HEADING and word >= 0:
            below = bisect(passages, 0, len(passages), passage + 1)
            while (
                below < len(passages) and passages[below] <= passage + facts[passage, DESCENDANTS]
            ):
                is_below[below, word] = True
                below += 1
    return lasts, earlier, is_below


@formula
def _credit_words(
    hits: Hits,
    last: int,
    earlier: Int64s,
    credits: Table[Float64s],
    literals: Float64s,
    damping: np.float32,
    counts: Table[Float64s],
    by_word: Table[Float64s],
) -> float:
    """Fill `by_word` with how far one passage has each typed word in each role, and last with its
    saturated count in the text. Gives its share of the names that were typed with marks."""
    for word in range(len(by_word)):
        for role in range(by_word.shape[1]):
            by_word[word, role] = 0
    hit, as_typed = last, 0.0
    while hit:
        counts[hits[hit - 1, HIT_TERM], hits[hit - 1, ROLE]] += hits[hit - 1, COUNT]
        hit = earlier[hit - 1]
    hit = last
    while hit:
        term, hit = hits[hit - 1, HIT_TERM], earlier[hit - 1]
        own = counts[term]
        if own[IN_TEXT] or own[IN_HEADING] or own[IN_ANCHOR]:
            as_typed += literals[term]
            for word in range(len(by_word)):
                by_word[word, -1] += credits[term, word] * saturation(own[IN_TEXT], damping)
                for role in range(IN_ANCHOR + 1):
                    by_word[word, role] += credits[term, word] * (own[role] > 0)
            own[IN_TEXT] = own[IN_HEADING] = own[IN_ANCHOR] = 0
    return as_typed


@formula
def _word_pairs(
    lists: TermLists, hits: Hits, last: int, earlier: Int64s, word_of: Int64s, words: int
) -> float:
    """The share of the query's neighbouring words that stand together in one passage."""
    pairs = 0
    for word in range(words - 1):
        one, is_paired = last, False
        while one and not is_paired:
            other = last * (word_of[hits[one - 1, HIT_TERM]] == word)
            while other and not is_paired:
                if word_of[hits[other - 1, HIT_TERM]] == word + 1:
                    is_paired = _is_followed(lists, hits[one - 1], hits[other - 1])
                other = earlier[other - 1]
            one = earlier[one - 1]
        pairs += is_paired
    return pairs / max(words - 1, 1)


@formula
def _is_followed(lists: TermLists, one: Int32s, other: Int32s) -> bool:
    following, at = starts_of_matches(lists[other[LIST]])[other[FIRST] :][: other[COUNT]], 0
    for position in starts_of_matches(lists[one[LIST]])[one[FIRST] :][: one[COUNT]]:
        while at < len(following) and following[at] <= position:
            at += 1
        if at < len(following) and following[at] - position <= _PAIR_DISTANCE:
            return True
    return False
