"""The questions that got no answer, or one that did not help, by the visitors whom they failed."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from striver.core.fixes import LONGEST_QUERY, NOTES
from striver.core.networks import are_many
from striver.core.times import DAY
from striver.mining.answers.votes import FEEDBACK, HELPFUL, MISSING, OPENED, SHOWN, UNHELPFUL
from striver.reporting.failed_searches import spelling
from striver.reporting.search_outcomes import DAYS
from striver.store.interactions import Interaction

if TYPE_CHECKING:
    from striver.site import Site


@dataclass(frozen=True, slots=True)
class UnansweredQuestion:
    """Each visitor counts once, by what last happened to them."""

    question: str
    no_answer: int
    unhelpful: int
    reach: float
    """Their sum, less for those from one network."""
    last_time: float


@dataclass(frozen=True, slots=True)
class AnswerUse:
    """How often each thing happened in the last days, and the questions that failed."""

    answered: int
    unanswered: int
    opened: int
    helpful: int
    unhelpful: int
    questions: list[UnansweredQuestion]


def answer_use(site: "Site") -> AnswerUse:
    """As with failed searches, pasted texts and questions that were set aside are not listed."""
    counts, networks = Counter[str](), set[str]()
    ends = defaultdict[str, dict[str, Interaction]](dict)
    kinds, since = (SHOWN, MISSING, *FEEDBACK), time.time() - DAYS * DAY
    for each in site.store.interactions.stream("real", kinds, since=since):
        counts[each.kind] += 1
        networks.add(each.network)
        if len(each.query) <= LONGEST_QUERY and each.kind != OPENED:
            own = ends[_without_mark(each.query)]
            # To see an answer again takes no vote back.
            if not (each.kind == SHOWN and _is_vote_on(own.get(each.visitor), each)):
                own[each.visitor] = each
    set_aside = {_without_mark(fix.query) for fix in site.fixes.all(*NOTES)}
    rows = (_row(own, are_many(networks)) for text, own in ends.items() if text not in set_aside)
    ranked = sorted(filter(None, rows), key=lambda row: (-round(row.reach, 9), -row.last_time))
    return AnswerUse(
        counts[SHOWN], counts[MISSING], counts[OPENED], counts[HELPFUL], counts[UNHELPFUL], ranked
    )


def _without_mark(question: str) -> str:
    return spelling(question).rstrip("?？ ")


def _is_vote_on(earlier: Interaction | None, shown: Interaction) -> bool:
    return bool(earlier and earlier.kind in FEEDBACK and earlier.detail == shown.detail)


def _row(ends: dict[str, Interaction], has_many_networks: bool) -> UnansweredQuestion | None:
    """Once a question is answered, the times when it was not are history."""
    last_shown = max((each.time for each in ends.values() if each.kind != MISSING), default=0)
    missing = [each for each in ends.values() if each.kind == MISSING and each.time > last_shown]
    unhelpful = [each for each in ends.values() if each.kind == UNHELPFUL]
    if len(unhelpful) < sum(each.kind == HELPFUL for each in ends.values()):
        unhelpful = []
    if not (failed := missing + unhelpful):
        return None
    sizes = Counter(each.network for each in failed).values()
    reach = sum(2 * size / (1 + size) if has_many_networks else size for size in sizes)
    last = max(failed, key=lambda each: each.time)
    return UnansweredQuestion(last.query, len(missing), len(unhelpful), reach, last.time)
