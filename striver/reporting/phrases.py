"""A report's findings, in plain sentences."""

from striver.reporting.comparisons import Comparison


def evidence(comparison: Comparison) -> str:
    """How `a` fared, to follow its name."""
    c = comparison
    if c.win_rate is None:
        return "has had no decisive vote"
    return (
        f"won {c.win_rate:.0%} of {c.a_wins + c.b_wins:,} decisive {c.unit} "
        f"(95% interval {c.low:.0%} to {c.high:.0%})"
    )
