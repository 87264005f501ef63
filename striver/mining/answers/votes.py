"""What visitors said of answers, with each network's say bounded."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from striver.core.networks import period_of

SHOWN, MISSING = "answer shown", "answer missing"
OPENED, HELPFUL, UNHELPFUL = FEEDBACK = "answer opened", "answer helpful", "answer unhelpful"
"""The kinds of interaction with the box."""

CLICK_WEIGHT = 0.3
VOTES_A_NETWORK = 5
"""In a period, all of a network's votes together weigh at most this."""
WITHDRAWING_NETWORKS = 3


class AnswerFeedback(NamedTuple):
    """`answer` stands for one quote as the answer to one question."""

    answer: str
    kind: str
    visitor: str
    network: str


class AnswerVote(NamedTuple):
    """One network's verdict on one answer."""

    answer: str
    network: str
    helped: bool
    weight: float


def network_votes(feedback: Iterable[AnswerFeedback]) -> list[AnswerVote]:
    """Of feedback in the order of time. A visitor's last vote counts, or else their click."""
    last: dict[tuple[str, str], AnswerFeedback] = {}
    for each in feedback:
        if each.kind != OPENED or (each.answer, each.visitor) not in last:
            last[each.answer, each.visitor] = each
    sums = defaultdict[tuple[str, str], float](float)
    for answer, kind, _, network in last.values():
        sums[answer, network] += {OPENED: CLICK_WEIGHT, HELPFUL: 1, UNHELPFUL: -1}[kind]
    return [
        AnswerVote(answer, network, total > 0, min(abs(total), 1))
        for (answer, network), total in sums.items()
        if abs(total) > CLICK_WEIGHT / 2
    ]


def within_caps(votes: list[AnswerVote]) -> list[AnswerVote]:
    totals = defaultdict[str, float](float)
    for each in votes:
        totals[each.network] += each.weight
    return [
        each._replace(weight=each.weight * min(1, VOTES_A_NETWORK / totals[each.network]))
        for each in votes
    ]


def distinct_networks(votes: Iterable[AnswerVote]) -> int:
    """The most in any one period, since a network has another label in the next."""
    return max(Counter(map(period_of, {each.network for each in votes})).values(), default=0)


def withdrawn_answers(votes: Iterable[AnswerVote]) -> set[str]:
    """Those that several networks found no help, and that fewer than half as many were for."""
    by_answer = defaultdict(list)
    for each in votes:
        by_answer[each.answer].append(each)
    withdrawn = set()
    for answer, own in by_answer.items():
        against = [each for each in own if not each.helped]
        is_outvoted = len(against) > 2 * sum(each.weight for each in own if each.helped)
        if is_outvoted and distinct_networks(against) >= WITHDRAWING_NETWORKS:
            withdrawn.add(answer)
    return withdrawn
