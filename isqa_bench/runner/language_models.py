"""What the runner does for agents that ask a language model: prices, and a count of requests."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager

from isqa_bench_registry.component import LANGUAGE_MODEL
from isqa_bench_registry.errors import InputError

from ..chat.prices import needs_prices, price_of
from ..chat.session import chat_session
from ..interfaces.suite import Item
from ..interfaces.transcripts import Prices
from ..store.privacy import public
from .choices import Choice
from .options import Spec
from .teams import Combination, team_of

log = logging.getLogger(__name__)


def session_of(spec: Spec) -> AbstractContextManager[None]:
    """Return the context in which a command's replies are cached, and its limits are kept."""
    return chat_session(spec.out, spec.fresh, spec.max_requests, spec.max_usd)


def asks_a_model(choice: Choice) -> bool:
    return LANGUAGE_MODEL in choice.component.provides


def left_out_of_all(choice: Choice) -> str | None:
    """Return a notice if only `all` asked for a component whose requests take time or money."""
    if choice.optional and asks_a_model(choice):
        who = f"{choice.component.kind} {choice.name}"
        return f"`all` leaves out the {who}, which asks a language model. Name it to include it."
    return None


def declared_prices(choices: Iterable[Choice], required: bool = False) -> Prices:
    """Return the prices that the parameters `price_in` and `price_out` give to each `model`.

    With `required`, a component that has those parameters must have been given prices.
    """
    prices: Prices = {}
    for choice in choices:
        params = choice.params
        if not {"model", "price_in", "price_out"} <= params.keys():
            continue
        model = str(public(params["model"]))
        if price := price_of(params["price_in"], params["price_out"], choice.name):
            if prices.setdefault(model, price) != price:
                raise InputError(f"the model {model} has two different prices in one team.")
        elif required:
            raise InputError(needs_prices(choice.name))
    return prices


def announce_requests(
    work: Iterable[tuple[Combination, Container[str]]], samples: Sequence[Item]
) -> None:
    """Say about how many requests it takes for each combination to play the samples of its ids."""
    counts = Counter[str]()
    for combination, ids in work:
        askers: Mapping[str, Choice] = {
            place: choice for place, choice in combination.agents.items() if asks_a_model(choice)
        }
        if askers and (items := [item for item in samples if item.id in ids]):
            moves = combination.game.moves(combination.rules, team_of(combination.agents), items)
            for place, choice in askers.items():
                counts[f"{choice.component.kind} {choice.name}"] += moves.get(place, len(items))
    if total := counts.total():
        parts = ", ".join(f"{count:,} by the {agent}" for agent, count in counts.items() if count)
        log.info("This takes up to about %s requests, less any cached: %s.", f"{total:,}", parts)
