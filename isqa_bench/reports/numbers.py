"""Numbers as text, the same on every machine."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..stats.paired import Difference


def number(value: float, decimals: int, signed: bool = False) -> str:
    # Rounded twice: a value at a half must not turn on the last bits, which depend on the machine.
    rounded = round(round(float(value), 9), decimals)
    return f"{rounded:{'+' if signed and rounded else ''}z.{decimals}f}"


def with_interval(score: Mapping[str, Any], decimals: int, signed: bool = False) -> str:
    value = number(score["value"], decimals, signed)
    if score["low"] is None:
        return value
    low, high = (number(score[key], decimals, signed) for key in ("low", "high"))
    return value if low == high else f"{value} [{low}, {high}]"


def change(difference: Difference, decimals: int) -> str:
    return with_interval(vars(difference), decimals, signed=True)


def verdict(difference: Difference, words: Mapping[int, str]) -> str:
    """The word for its sign. A difference that was not tested gets no verdict."""
    return "no verdict" if difference.no_verdict else words[difference.sign]


def gaps(scores: Iterable[tuple[str, Mapping[str, Any] | Difference]]) -> list[str]:
    """A sentence for each reason why some of these named scores lack an interval or a verdict."""
    names: dict[tuple[str, str], dict[str, None]] = {}
    for name, score in scores:
        fields = vars(score) if isinstance(score, Difference) else score
        for lacking in ("interval", "verdict"):
            if reason := fields.get(f"no_{lacking}"):
                names.setdefault((lacking, reason), {})[name] = None
    return [
        f"No {lacking} for {', '.join(own)}: {reason}." for (lacking, reason), own in names.items()
    ]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def decimals_for(size: float) -> int:
    """Enough to give a value of this size three figures."""
    return 0 if size > 100 else 1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.11 else 4


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count} {one if count == 1 else several or f'{one}s'}"
