"""The prices of language models, in US dollars for a million tokens in and for a million out."""

import math
from collections.abc import Sequence

from isqa_bench_registry.errors import InputError


def price_of(price_in: float | None, price_out: float | None, owner: str) -> list[float] | None:
    """Return a model's two prices, or None if neither is given."""
    require_not_negative(owner, price_in=price_in, price_out=price_out)
    if price_in is not None and price_out is not None:
        return [price_in, price_out]
    if (price_in, price_out) != (None, None):
        raise InputError(f"give both {owner}.price_in and {owner}.price_out, or neither.")
    return None


def cost_of(tokens: Sequence[int] | None, price: Sequence[float] | None) -> float | None:
    """Return the US dollars for the tokens in and out at two prices, or None if that is unknown."""
    if price is not None and not any(price):
        return 0
    if tokens is None or price is None:
        return None
    return (tokens[0] * price[0] + tokens[1] * price[1]) / 1e6


def needs_prices(owner: str) -> str:
    return f"--max-usd needs prices: give --set {owner}.price_in=... {owner}.price_out=..."


def require_not_negative(owner: str, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{owner}.{name} must be 0 or more, not {value}.")
