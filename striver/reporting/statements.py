"""The overview's three answers: whether search works, what is live, and what learning gains."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from striver.core.records import DEFAULT_MODEL, Experiment
from striver.core.times import DAY
from striver.experiments.schedule import LEAST_NEW_CLICKED
from striver.experiments.status import Findings
from striver.experiments.verdicts import Comparison, percentages
from striver.reporting.sentences import ago, counted, listed, sentence_case, spoken
from striver.reporting.upkeep import Upkeep
from striver.serving.deployment import Deployment
from striver.store.models import Event, Models

Tone = Literal["good", "neutral", "warning", "bad"]


@dataclass(frozen=True, slots=True)
class Statement:
    question: str
    answer: str
    tone: Tone
    details: list[str]


def search_statement(upkeep: Upkeep, can_search: bool, engines: int, now: float) -> Statement:
    """Only a recent search shows that visitors can reach a server."""
    holdings = [counted(upkeep.documents, "document")] if upkeep.documents else []
    holdings += [counted(engines, "engine")] if engines else []
    last = upkeep.last_search
    details = [
        f"It covers {listed(holdings)}." if holdings else "It has no documents.",
        f"The last search was {ago(last, now)}." if last else "No real search is logged lately.",
    ]
    if stale := [each.name for each in upkeep.sources if each.state in ("failed", "overdue")]:
        details.append(f"Documents from {listed(stale, most=3)} may be out of date.")
    elif synced := [each.sound.time for each in upkeep.sources if each.sound]:
        details.append(f"The last sync was {ago(max(synced), now)}.")
    broken = [*upkeep.damaged_collections, *(it.name for it in upkeep.engines if it.is_failing)]
    working = upkeep.documents or not all(each.is_failing for each in upkeep.engines)
    answer: tuple[str, Tone] = (
        ("Working", "good") if last and now - last < DAY else ("Ready", "neutral")
    )
    if not (holdings or broken):
        answer = "Nothing to search", "warning"
    elif not (can_search and working):
        answer = "Not working", "bad"
    elif broken:
        answer = "Partly working", "bad"
        details.insert(0, f"Results from {listed(broken, most=3)} are missing.")
    elif stale:
        answer = f"{answer[0]}, but not synced", "warning"
    return Statement("Is search working?", *answer, details)


def live_statement(deployment: Deployment, models: Models, is_held: bool, now: float) -> Statement:
    """From what the servers themselves go by, so a damaged model is not called live."""
    live, running, holdback = deployment.live, deployment.experiment, deployment.holdback
    answer, details = sentence_case(spoken(live)), []
    if running and not running.automatic:
        details = [_own_experiment(running, live), "Learning waits until you stop it."]
        whole = running.share == 1
        answer = f"Your experiment {running.id}" if whole else f"{answer}, and your experiment"
        return Statement("What is live?", answer, "neutral", details)
    if live == DEFAULT_MODEL:
        details.append("It ranks by the documents alone, not by clicks.")
    elif (entry := models.entry(live)).summary.remembered:
        queries = counted(entry.summary.remembered, "query", "queries")
        learned = ago(entry.summary.refreshed or entry.time, now)
        details.append(f"It remembers the clicks on {queries}, last learned {learned}.")
    if running and running.is_trial:
        details.append(f"Model {running.rankers[0]} is on trial in {_share(running)}.")
    elif running:
        details.append("As a check, its results are mixed with those of a simpler, fixed ranking.")
    if holdback:
        details.append(f"To measure the gain, {_share(holdback)} mix in the untrained ranking.")
    if is_held:
        details.append("It stays as it is until a new model wins a trial.")
    return Statement("What is live?", answer, "neutral", details)


def _own_experiment(running: Experiment, live: str) -> str:
    rankers = listed(list(map(spoken, running.rankers)))
    gets = f"{'one' if running.method == 'split' else 'a mix'} of {rankers}"
    if running.share == 1:
        return f"All visitors get {gets}. Without it they would get {spoken(live)}."
    return f"In experiment {running.id}, {running.share:.0%} of visitors get {gets}."


def _share(experiment: Experiment) -> str:
    return "all searches" if experiment.share == 1 else f"{experiment.share:.0%} of searches"


def gain_statement(
    gain: Comparison | None, live: str, is_measuring: bool, question: str, now: float
) -> Statement:
    """For a live model. `gain` is its comparison with the untrained ranking, or a forerunner's."""
    if gain is None:
        why = (
            "Clicks have not yet told it from the untrained ranking."
            if is_measuring
            else "Nothing compares it with the untrained ranking at present."
        )
        return Statement(question, "Not measured yet", "neutral", [f"Model {live} is live.", why])
    rate, low, high = percentages(gain)
    model = spoken(gain.a_version) + f", which {live} replaced," * (gain.a_version != live)
    votes = f"{gain.a_wins + gain.b_wins:,}"
    result = (
        f"{sentence_case(model)} beat the untrained ranking in {rate} of the {votes} {gain.unit} "
        "that told them apart; 50% is no gain."
    )
    answers: dict[str, tuple[str, Tone, str]] = {
        "better": ("Yes, clearly", "good", "That is more than luck"),
        "worse": ("No, it did harm", "bad", "That is more than bad luck"),
        "undecided": ("Too early to say", "neutral", "That could be luck"),
    }
    answer, tone, certainty = answers[gain.verdict]
    if gain.a_version != live and gain.winner:
        answer = f"{'Yes' if gain.verdict == 'better' else 'No'}, up to {gain.a_version}"
    bounds = f"{certainty}: the true share is very likely {low} to {high}."
    when = f"Last measured {ago(gain.timeline[-1].time, now)}."
    return Statement(question, answer, tone, [result, bounds, when])


def trial_statement(trial: Comparison, question: str) -> Statement:
    """While a model meets the untrained ranking, which is live."""
    model = sentence_case(spoken(trial.a_version))
    answers: dict[str, tuple[str, Tone, str]] = {
        "better": ("Yes, in a trial", "good", "has won. The next retraining makes it live"),
        "worse": ("Not yet", "neutral", "has lost. The next retraining retires it"),
        "undecided": ("Too early to say", "neutral", "is on trial, and goes live if it wins"),
    }
    answer, tone, state = answers[trial.verdict]
    return Statement(question, answer, tone, [f"{model} {state}."])


def untrained_statement(
    events: Sequence[Event], findings: Findings, clicked: int, question: str, now: float
) -> Statement:
    """Why no model is live. `events` are those in force; `clicked` counts recent searches."""
    changes = [e for e in events if e.action in ("promoted", "rolled back")][::-1]
    if changes and (changes[0].action == "rolled back" or changes[0].model == DEFAULT_MODEL):
        last = changes[0]
        if last.action == "promoted":
            detail = f"The untrained ranking was made live by hand {ago(last.time, now)}."
            return Statement(question, "Learning is not in use", "neutral", [detail])
        # A memory that loses takes the models before it along.
        *_, first = takewhile(lambda e: (e.action, e.time) == (last.action, last.time), changes)
        details = [f"Model {first.model} was withdrawn {ago(last.time, now)}."]
        pair = findings.best(first.model, DEFAULT_MODEL.__eq__)
        if pair and pair.verdict == "worse":
            details.append("Clicks showed that the untrained ranking was better.")
        return Statement(question, "Learning is not in use", "neutral", details)
    if events:
        return Statement(question, "Not yet", "neutral", ["No trained model is live."])
    detail = "No model has been trained from the clicks so far."
    if clicked < LEAST_NEW_CLICKED:
        detail = (
            f"Learning starts at {LEAST_NEW_CLICKED} searches with a click. "
            f"Lately there {'has' if clicked == 1 else 'have'} been {clicked or 'none'}."
        )
    return Statement(question, "Not yet", "neutral", [detail])
