"""The field's words, each explained for a reader with no statistics."""

from collections.abc import Iterable

from striver.core.records import DEFAULT_MODEL
from striver.retrieval.backends import LOCAL_BACKENDS

_MEANINGS = {
    "live": "the ranking in service at the time",
    "learned": "the newest model at the time",
    DEFAULT_MODEL: "the untrained ranking, which uses no clicks",
    "toprank": "a fixed ranking that takes each backend's best results in turn",
    "rrf": "a fixed ranking that favours what several backends put high (reciprocal rank fusion)",
    "team-draft": "the rankers take turns to pick the results of one list, and the one whose picks"
    " get more clicks wins the search",
    "balanced": "two rankers' lists are merged into one, and the one that had the clicked results"
    " higher wins the search",
    "split": "each visitor always gets the same ranker's list, and the groups are compared",
    "decisive": "a search whose clicks favoured one side; the others are ties",
    "win rate": "wins among wins and losses; 50% means no difference",
    "95% interval": "the true win rate very likely lies between its ends, at least and at most",
    "sign test p": "how often equal rankers would be this far apart by luck; under 0.05 is rare",
    "abandoned": "searches without a click",
    "reciprocal click rank": "1 if the highest click was on the first result, ½ on the second, and"
    " so on; 0 without a click",
    "backend": "one way of finding and scoring documents, or a remote engine",
    "feature": "one thing that is measured of each result",
    "preference": "a clicked result over one that the same visitor passed over",
    "click memory": "the results that visitors chose for each query",
    "95th percentile": "one search in twenty takes longer",
}


def explained(terms: Iterable[str]) -> dict[str, str]:
    """The meanings of these terms and rankers. Models and remote engines need none."""
    terms = list(dict.fromkeys(terms))
    meanings = {term: _MEANINGS[term] for term in terms if term in _MEANINGS}
    if backends := [term for term in terms if term in LOCAL_BACKENDS]:
        labels = ", ".join(LOCAL_BACKENDS[name].label for name in backends)
        meanings[", ".join(backends)] = f"one way of scoring documents, used alone ({labels})"
    return meanings
