"""What the clicks say about each document, once position and chance are taken out.

A document's attraction for a query is its chance of a click when examined, and its satisfaction
the share of those clicks that satisfy. Attraction comes from one of two logit-normal populations.
A relevant document is from the higher one and satisfies; the chance of being one rises with the
ranker's score. The others seldom satisfy, though some tempt as much as a relevant one does.

All of that is fitted to the log by marginal likelihood (empirical Bayes), so a click counts for
much on a site whose visitors are discerning, and for nothing on one whose visitors click at random.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, softmax, xlogy

from striver.clicks.click_counts import SATISFACTION_LEVELS, ClickCounts
from striver.clicks.position import PLACES, PositionBias
from striver.core.records import Floats, Integers

_LOG_ODDS = np.linspace(-6, 4, 21)
_LEVELS = expit(_LOG_ODDS)
# The shares of the levels of satisfaction among useless documents, and among relevant ones.
_SATISFYING = np.array([[0.7, 0.22, 0.06, 0.02], [0.001, 0.029, 0.17, 0.8]])
_LEAST_GAIN = 1.0
"""By how much, in log-likelihood, documents must explain the clicks better than position does."""
_LEAST_AGREEMENT = 3.0
"""In standard errors."""

# Mean, spread and bounds of each parameter's prior, and the unit in which it is searched for.
_PRIORS = np.array(
    [
        (-2.7, 1.0, -5.5, 1.0, 1.0),  # log-odds of attraction in the lower population
        (3.3, 1.2, 0.5, 8.0, 2.0),  # how much higher they are in the other
        (-0.7, 0.6, -1.5, 0.5, 2.0),  # log of the spread within a population
        (-2.5, 1.0, -6.0, 0.0, 2.0),  # log-odds that a useless document tempts
        (-1.0, 0.6, -8.0, 4.0, 2.0),  # log-odds of being relevant at rank 1 and a usual score
        (0.5, 0.7, 0.02, 5.0, 1.0),  # their rise with the score, in standard deviations
        (0.5, 0.5, 0.02, 5.0, 1.0),  # their fall with the logarithm of the rank
        (0.6, 0.5, 0.0, 5.0, 0.4),  # the exponent of the position bias
        (0.0, 0.15, 0.0, 0.9, 0.3),  # its trust
    ]
)
_WITHOUT_TEMPTING = np.vstack([_PRIORS[:3], (-30.0, 1.0, -30.0, -30.0, 1.0), _PRIORS[4:]])
_OWN = 7
"""How many of those are not the position bias's."""


@dataclass(frozen=True, slots=True)
class Likelihoods:
    """Of each counted row's clicks."""

    relative: Floats
    """At each level of attraction; times exp(`scale`)."""
    scale: Floats
    sequels: Floats
    """Of what followed them, if the document is useless and if it is relevant; they sum to 1."""
    satisfaction: Floats
    """The expected satisfaction in those two cases."""

    def take(self, rows: Integers) -> "Likelihoods":
        parts = (self.relative, self.scale, self.sequels, self.satisfaction)
        return Likelihoods(*(part[rows] for part in parts))


@dataclass(frozen=True, slots=True)
class Posterior:
    """About each row."""

    evidence: Floats
    """The log-likelihood ratio of being relevant."""
    by_clicks: Floats
    """That ratio without what followed the clicks."""
    tempting: Floats
    """The chance that it tempts, if it is not relevant."""
    attraction: Floats
    """The expected attraction in the lower population, and in the higher."""
    worth: Floats
    """The chance of a satisfying click when examined: if it is not relevant, and if it is."""


@dataclass(frozen=True, slots=True)
class Populations:
    """A site's parameters, as `_PRIORS` lists them."""

    parameters: Floats
    priors: Floats

    @classmethod
    def usual(cls) -> "Populations":
        return cls(_WITHOUT_TEMPTING[:, 0], _WITHOUT_TEMPTING)

    @property
    def position_bias(self) -> PositionBias:
        return PositionBias(*self.parameters[_OWN:].tolist())

    def prior_odds(self, ranks: Integers) -> Floats:
        """The log-odds of being relevant, at a usual score."""
        odds: Floats = self.parameters[4] - self.parameters[6] * np.log(ranks)
        return odds

    def posterior(self, given: Likelihoods) -> Posterior:
        shares, _ = self._shares()
        within = given.relative @ shares.T + 1e-300
        attraction = (given.relative @ (shares * _LEVELS).T / within).clip(_LEVELS[0], _LEVELS[-1])
        useless = within * expit(self.parameters[3] * np.array([-1, 1]))
        by_clicks = np.log(within[:, 1]) - np.log(useless.sum(axis=1))
        useless /= useless.sum(axis=1, keepdims=True)
        if_useless = np.einsum("ij,ij->i", useless, attraction)
        return Posterior(
            by_clicks + np.log(given.sequels[:, 1] / given.sequels[:, 0]),
            by_clicks,
            useless[:, 1],
            attraction,
            np.column_stack([if_useless, attraction[:, 1]]) * given.satisfaction,
        )

    def satisfaction(self, odds: Floats, sequels: Floats) -> Floats:
        """Given the log-odds of being relevant, and the log-likelihood of each level."""
        relevant = expit(odds)
        levels = np.column_stack([1 - relevant, relevant]) @ _SATISFYING * softmax(sequels, axis=1)
        expected: Floats = levels @ SATISFACTION_LEVELS / levels.sum(axis=1)
        return expected

    def untried(self) -> Posterior:
        """About one document that was never shown."""
        satisfaction = _SATISFYING @ SATISFACTION_LEVELS
        flat = np.ones((1, len(_LEVELS)))
        return self.posterior(Likelihoods(flat, np.zeros(1), flat[:, :2] / 2, satisfaction[None]))

    def fitted_with_position(self, counts: ClickCounts, ranks: Integers) -> "Populations":
        """The most probable parameters, searching from these, for rows that have no scores."""
        covariates = _covariates(np.zeros(len(ranks)), ranks)
        sequels, clicks, skips = _sequels(counts), counts.clicks.T, counts.skips.T

        def log_likelihood(populations: Populations) -> tuple[float, Floats]:
            bias = populations.position_bias
            chances = bias.chances(PLACES[:, None], _LEVELS)
            given = Likelihoods(*_of_levels(counts, chances), *sequels)
            value, gradient, mix = populations._log_likelihood(given, covariates)
            levels = mix @ populations._shares()[0] * given.relative
            hits, misses = np.asarray(clicks @ levels), np.asarray(skips @ levels)
            by_chance = hits / chances - misses / (1 - chances)
            return value + given.scale.sum(), np.append(gradient, bias.gradient(_LEVELS, by_chance))

        chances = self.position_bias.chances(PLACES[:, None], _LEVELS)
        given = Likelihoods(*_of_levels(counts, chances), *sequels)
        priors = _PRIORS if self._some_tempt(given, ranks) else _WITHOUT_TEMPTING
        start = self.parameters.copy()
        if priors is not self.priors:
            start[3] = priors[3, 0]
        return Populations(start, priors)._most_probable(log_likelihood, len(priors), steps=12)

    def fitted(self, given: Likelihoods, covariates: Floats) -> "Populations":
        """Likewise for rows with scores, keeping the position bias."""
        return self._most_probable(lambda p: p._log_likelihood(given, covariates)[:2], _OWN, 50)

    def _some_tempt(self, given: Likelihoods, ranks: Integers) -> bool:
        """Whether what follows their clicks splits the attractive documents in two.

        Unless it does, tempting ones cannot be told from relevant ones, and supposing that there
        are any would only weaken every click.
        """
        found = self.posterior(given)
        plain = expit(-self.prior_odds(ranks) - found.by_clicks) * (1 - found.tempting)
        satisfying = np.outer(1 - plain, np.linspace(1, 0.3, 8))
        useless, relevant = given.sequels.T[:, :, None]
        fits = np.log(useless + (relevant - useless) * satisfying).sum(axis=0)
        return bool(fits.max() - fits[0] > _LEAST_GAIN)

    def _most_probable(
        self, log_likelihood: "Callable[[Populations], tuple[float, Floats]]", free: int, steps: int
    ) -> "Populations":
        mean, deviation, lowest, highest, unit = self.priors[:free].T

        def at(point: Floats) -> Populations:
            return Populations(np.append(point * unit, self.parameters[free:]), self.priors)

        def loss(point: Floats) -> tuple[float, Floats]:
            value, gradient = log_likelihood(at(point))
            strain = (point * unit - mean) / deviation
            return float(strain @ strain / 2 - value), (strain / deviation - gradient) * unit

        bounds = list(zip(lowest / unit, highest / unit, strict=True))
        start = self.parameters[:free] / unit
        best = minimize(
            loss,
            start,
            jac=True,
            bounds=bounds,
            method="L-BFGS-B",
            options={"maxiter": steps, "ftol": 1e-7},
        )
        return at(best.x)

    def _log_likelihood(
        self, given: Likelihoods, covariates: Floats
    ) -> tuple[float, Floats, Floats]:
        """Less the rows' scales; its gradient; and that by each row's fit to a population."""
        shares, offsets = self._shares()
        chance, tempting = expit(covariates @ self.parameters[4:_OWN]), expit(self.parameters[3])
        populations = np.array([[1 - tempting, tempting], [0, 1]])
        kinds, within = (
            np.column_stack([1 - chance, chance]) * given.sequels,
            given.relative @ shares.T,
        )
        total = np.einsum("ij,ij->i", kinds @ populations, within) + 1e-300
        kinds /= total[:, None]
        mix = kinds @ populations
        pull = (mix.T @ given.relative) * shares
        pull -= shares * pull.sum(axis=1, keepdims=True)
        shifts = (pull * offsets).sum(axis=1) / np.exp(self.parameters[2])
        gradient = [
            shifts.sum(),
            shifts[1],
            (pull * offsets**2).sum(),
            kinds[:, 0] @ (within[:, 1] - within[:, 0]) * tempting * (1 - tempting),
            *(kinds[:, 1] * within[:, 1] - chance) @ covariates,
        ]
        return float(np.log(total).sum()), np.array(gradient), mix

    def _shares(self) -> tuple[Floats, Floats]:
        """Each population's shares of the levels, and the levels' standard distances from it."""
        centres = np.cumsum(self.parameters[:2])[:, None]
        offsets = (_LOG_ODDS - centres) / np.exp(self.parameters[2])
        return softmax(-(offsets**2) / 2, axis=1), offsets


@dataclass(frozen=True, slots=True)
class Attraction:
    """The model fitted to a ranker's scores, and what it makes of every counted row."""

    prior: tuple[float, float, float]
    """The log-odds of relevance are these times (1, score, log rank)."""
    usual: tuple[float, float]
    """The chance of a satisfying click on an examined result that is not relevant, and is."""
    evidence: Floats
    """The log-likelihood ratio of being relevant."""
    means: Floats
    """The row's own chance of a satisfying click if not relevant, and if relevant."""
    informative: bool
    """Whether the clicks depend on the documents at all."""


def likelihoods(counts: ClickCounts, bias: PositionBias) -> Likelihoods:
    chances = bias.chances(PLACES[:, None], _LEVELS)
    return Likelihoods(*_of_levels(counts, chances), *_sequels(counts))


def fit_attraction(
    start: Populations,
    counts: ClickCounts,
    given: Likelihoods,
    scored: Integers,
    scores: Floats,
    ranks: Integers,
) -> Attraction:
    """Fit to the `scored` counts, which a ranker gave these scores and ranks."""
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    covariates, of_scored = _covariates((scores - centre) / spread, ranks), given.take(scored)
    populations = start.fitted(of_scored, covariates)
    found, untried = populations.posterior(given), populations.untried()
    base, by_score, by_rank = populations.parameters[4:_OWN].tolist()
    irrelevant, relevant = untried.worth[0].tolist()
    clicks_alone = replace(of_scored, sequels=np.ones_like(of_scored.sequels))
    strain = ((populations.parameters - start.priors[:, 0]) / start.priors[:, 1])[:_OWN]
    fit = populations._log_likelihood(clicks_alone, covariates)[0] - strain @ strain / 2
    return Attraction(
        prior=(base - by_score * centre / spread, by_score / spread, -by_rank),
        usual=(irrelevant, relevant),
        evidence=found.evidence,
        means=found.worth,
        informative=_depends_on_documents(counts, scored, of_scored.scale.sum() + fit),
    )


def _covariates(scores: Floats, ranks: Integers) -> Floats:
    return np.column_stack([np.ones(len(scores)), scores, -np.log(ranks)])


def _of_levels(counts: ClickCounts, chances: Floats) -> tuple[Floats, Floats]:
    logs = counts.clicks @ np.log(chances)
    logs += counts.skips @ np.log1p(-chances)
    scale = logs.max(axis=1)
    logs -= scale[:, None]
    return np.exp(logs, out=logs), scale


def _sequels(counts: ClickCounts) -> tuple[Floats, Floats]:
    levels = softmax(counts.sequels, axis=1)
    kinds = levels @ _SATISFYING.T
    satisfaction = levels @ (_SATISFYING * SATISFACTION_LEVELS).T / kinds
    return kinds / kinds.sum(axis=1, keepdims=True), satisfaction


def _depends_on_documents(counts: ClickCounts, rows: Integers, log_likelihood: float) -> bool:
    """Test against click rates that fall with the rank, whatever is shown there.

    Either the fitted model is likelier, or visitors agree on documents more than by chance.
    The first needs no query to repeat; the second needs no model to be right.
    """
    hits, misses = counts.clicks[rows], counts.skips[rows]
    shown = hits + misses
    clicks: Floats = hits.sum(axis=0)
    showings: Floats = shown.sum(axis=0) + 1e-9
    rates = isotonic_regression(clicks / showings, weights=showings, increasing=False).x
    by_position = xlogy(clicks, rates) + xlogy(showings - clicks, 1 - rates)

    # The products of the surprises at each two showings of one document, and their variance.
    surprises, variances = hits @ (1 - rates) - misses @ rates, rates * (1 - rates)
    agreement = surprises @ surprises - (hits @ (1 - rates) ** 2 + misses @ rates**2).sum()
    products = np.asarray((shown @ variances) ** 2 - shown @ variances**2)
    variance = 2 * np.maximum(products, 0).sum()
    return bool(
        log_likelihood - by_position.sum() > _LEAST_GAIN
        or agreement > _LEAST_AGREEMENT * np.sqrt(variance + 1)
    )
