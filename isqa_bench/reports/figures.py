"""Numbers as text, the same on every machine."""

from collections.abc import Mapping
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


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def decimals_for(size: float) -> int:
    """Enough to give a value of this size three figures."""
    return 0 if size > 100 else 1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.11 else 4
