"""The metrics `invalid`, `tokens` and `usd`, which read the transcripts of language models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from isqa_bench import InputError, ScoredRun, Unavailable
from isqa_bench.kit import TranscriptEntry, cost_of

Replies = Sequence[TranscriptEntry]


class _OfReplies(ABC):
    """A metric of the runs in which any agent asked a language model."""

    def attend(self, run: ScoredRun) -> None:
        self._run = run

    def applies(self, rules: Mapping[str, object]) -> bool:
        return bool(self._run.prices)

    def measure(self, episodes: Sequence[Any]) -> list[Mapping[str, object]]:
        transcripts = self._run.transcripts(episodes)
        return [self.row([entry for entry in one if "request" in entry]) for one in transcripts]

    @abstractmethod
    def row(self, replies: Replies) -> Mapping[str, object]:
        """Return the row of an episode that used these replies."""


class Invalid(_OfReplies):
    """The share of an episode's replies that were truncated, refused or unparsable, in percent."""

    bounds, tallies = (0, 100), ("truncated",)

    def row(self, replies: Replies) -> Mapping[str, object]:
        reasons = [reply["invalid"] for reply in replies if "invalid" in reply]
        percent = 100 * len(reasons) / max(1, len(replies))
        return {"value": percent, "truncated": "truncated" in reasons}


class _Spent(_OfReplies):
    """What an episode's replies took. The run's `total` counts a shared reply once."""

    tallies = ("total",)

    def row(self, replies: Replies) -> Mapping[str, object]:
        amounts = {reply["request"]: self.amount(reply) for reply in replies}
        return {"value": sum(amounts.values()), "replies": amounts}

    def annotate(self, rows: pd.DataFrame) -> pd.DataFrame:
        amounts = {key: amount for replies in rows["replies"] for key, amount in replies.items()}
        return rows.assign(total=[sum(amounts.values()), *[0] * (len(rows) - 1)])

    @abstractmethod
    def amount(self, reply: TranscriptEntry) -> float:
        """Return what one reply took."""


class Tokens(_Spent):
    """The tokens in and out, whether or not a reply came from the cache."""

    def amount(self, reply: TranscriptEntry) -> float:
        return sum(_tokens_of(reply))


class Usd(_Spent):
    """What those tokens cost, at the agents' prices unless these two are given."""

    def __init__(self, price_in: float | None, price_out: float | None) -> None:
        prices = [price for price in (price_in, price_out) if price is not None and price >= 0]
        if len(prices) < 2 and (price_in, price_out) != (None, None):
            raise InputError("give both usd.price_in and usd.price_out, as 0 or more, or neither.")
        self._price = prices or None

    def applies(self, rules: Mapping[str, object]) -> bool:
        prices = self._run.prices.values()
        return bool(prices and (self._price or any(any(price or ()) for price in prices)))

    def amount(self, reply: TranscriptEntry) -> float:
        price = self._price or self._run.prices.get(reply["model"])
        if (cost := cost_of(_tokens_of(reply), price)) is None:
            raise Unavailable(f"the model {reply['model']} has no price_in and price_out")
        return cost


def _tokens_of(reply: TranscriptEntry) -> list[int]:
    if (tokens := reply["tokens"]) is None:
        raise Unavailable(f"the server of {reply['model']} does not count tokens")
    return tokens
