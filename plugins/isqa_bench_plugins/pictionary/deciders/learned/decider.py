"""The policy network of the decider `learned`, and the features that it reads."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from isqa_bench.pictionary import Event, View
from isqa_bench_plugins.pictionary.drawers.history import since_erasure

from ..baselines import has_new_guess

_DECISIONS = ("act", "feedback", "wait")
_FEATURES = 18
_RANKED_GUESSES = 5  # the board ranks by wins within this many guesses
_QUERY_INTERVAL = 3.0  # seconds between queries of the guesser's confidence while the pen moves
_PEN_AT_REST = 1.0  # seconds without a mark, after which every decision queries it
# In training every drawer goes on within 12 s, so the policy would wait for ever for one that does
# not. After this many seconds without a mark or a guess, it guesses.
_TIMEOUT = 13.0


class Learned(nn.Module):
    """One MLP for each seat, from whose output a decision is sampled with `view.rng`.

    For the drawer it only decides whether a new guess gets a thumb.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.seats = nn.ModuleDict(
            {
                role: nn.Sequential(nn.Linear(_FEATURES, width), nn.Tanh(), nn.Linear(width, count))
                for role, count in (("drawer", 2), ("guesser", 3))
            }
        )

    def decide(self, view: View) -> str:
        if view.role == "drawer" and not has_new_guess(view):
            return "act"
        if view.role == "guesser":
            last_action = max((event.end for event in view.marks + view.guesses), default=0)
            if view.time - last_action >= _TIMEOUT:
                return "act"
        return _DECISIONS[self.sample(view, _features(view))]

    @torch.no_grad()
    def sample(self, view: View, state: list[float]) -> int:
        """Sample the index of a decision from the policy of the view's seat."""
        probabilities = self(view.role, [state])[0].exp().tolist()
        return view.rng.choices(range(len(probabilities)), probabilities)[0]

    def forward(self, role: str, states: list[list[float]]) -> Tensor:
        """Return the log-probabilities of a seat's decisions, for each state."""
        inputs = torch.tensor(states, device=next(self.parameters()).device)
        return self.seats[role](inputs).log_softmax(-1)


def _features(view: View) -> list[float]:
    """Describe the canvas, the chat and the guesser's confidence by numbers of about 0 to 1."""
    marks, guesses = view.marks, view.guesses
    picture = since_erasure(marks)
    last_mark, last_guess = (events[-1].end if events else 0 for events in (marks, guesses))
    thumbs = {guess: thumb.kind for guess, thumb in view.thumbs}
    thumb = thumbs.get(guesses[-1]) if guesses else None
    confidence, queried_at = _confidence(view, last_mark)
    return [
        2 * confidence,
        math.log(max(confidence, 0.01)) / 2 + 1,
        _log_ink(marks, since=queried_at),
        _log_ink(picture),
        _log_ink(picture, since=guesses[-1].start if guesses else 0),
        math.log1p(len(picture)) / 2,
        _log_seconds(view.time - last_mark),
        _log_seconds(view.time - last_guess),
        _log_seconds(view.time - (picture[-1].start if picture else view.time)),
        len(picture) < len(marks),
        bool(guesses),
        min(len(guesses), _RANKED_GUESSES) / 2,
        2 * (len(guesses) == _RANKED_GUESSES - 1),
        2 * (len(guesses) >= _RANKED_GUESSES),
        thumb == "up",
        thumb == "down",
        any(event.kind == "?" and event.start >= last_mark for event in view.events),
        2 * view.rules.turns,
    ]


def _confidence(view: View, last_mark: float) -> tuple[float, float]:
    """Return the guesser's confidence, and when it was queried. Queries are expensive, so rare."""
    if view.confidence is None:
        return 0.5, view.time
    confidence, queried_at = view.memory.get("confidence", (0, 0))
    is_stale = view.time - queried_at >= _QUERY_INTERVAL
    if is_stale or view.time - last_mark >= _PEN_AT_REST or view.rules.turns:
        confidence, queried_at = view.memory["confidence"] = view.confidence(), view.time
    return confidence, queried_at


def _log_ink(marks: Iterable[Event], since: float = 0) -> float:
    return math.log1p(sum(mark.length for mark in marks if mark.end > since) / 300)


def _log_seconds(seconds: float) -> float:
    return math.log1p(min(seconds, 20))
