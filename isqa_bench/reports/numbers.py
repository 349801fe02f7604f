"""Format numbers, intervals and differences as text, identically on every machine."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..stats.paired import Difference


def number(value: float, decimals: int, signed: bool = False) -> str:
    """Format a value. With `signed`, a positive one gets a plus sign."""
    # Round twice, so that a value at a half does not depend on the machine's last bits.
    rounded = round(round(float(value), 9), decimals)
    return f"{rounded:{'+' if signed and rounded else ''}z.{decimals}f}"


def three_figures(value: float) -> str:
    """Format a value with about three significant figures."""
    return number(value, decimals_for(abs(value)) if value else 0)


def with_interval(score: Mapping[str, Any], decimals: int, signed: bool = False) -> str:
    """Format a score as "value [low, high]", or as its value if it has no visible interval."""
    value = number(score["value"], decimals, signed)
    if score["low"] is None:
        return value
    low, high = (number(score[key], decimals, signed) for key in ("low", "high"))
    return value if low == high else f"{value} [{low}, {high}]"


def difference_text(difference: Difference, decimals: int, starred: bool = False) -> str:
    """Format a difference with its interval. With `starred`, a significant one ends in "*"."""
    text = with_interval(vars(difference), decimals, signed=True)
    return f"{text}*" if starred and difference.sign else text


def missing_statistics(
    scores: Iterable[tuple[str, Mapping[str, object] | Difference]],
) -> list[str]:
    """Return a sentence for each reason why some named scores lack an interval or a verdict."""
    names: dict[tuple[str, object], dict[str, None]] = {}
    for name, score in scores:
        fields = vars(score) if isinstance(score, Difference) else score
        for statistic in ("interval", "verdict"):
            if reason := fields.get(f"no_{statistic}"):
                names.setdefault((statistic, reason), {})[name] = None
    return [
        f"No {statistic} for {', '.join(affected)}: {reason}."
        for (statistic, reason), affected in names.items()
    ]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def decimals_for(size: float) -> int:
    """Return the number of decimals that gives a value of this size three significant figures."""
    if size > 100:
        return 0
    thresholds = {10: 1, 1: 2, 0.11: 3}
    fewest = 6 if 0 < size < 0.0005 else 4  # an episode's cost in dollars can be this small
    return next((decimals for least, decimals in thresholds.items() if size >= least), fewest)


def invalid_text(percent: float) -> str:
    """Return the words that stand beside the score of a team that asks a language model."""
    return f"{percent:.1f}% invalid"


def counted(count: int, singular: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 row" or "2 rows"."""
    return f"{count} {singular if count == 1 else plural or f'{singular}s'}"
