"""A small network that says when each seat acts."""

import math

import torch
from torch import Tensor, nn

from isqa_bench.pictionary import Event, View
from isqa_bench_plugins.pictionary.drawers.icons.drawer import since_erasure

DECISIONS = ("act", "feedback", "wait")

_RANKED = 5  # guesses
_LOOK_EVERY, _RESTED = 3.0, 1.0  # seconds: between looks at a moving pen, and of one at rest
# Its tapes' drawers go on within 12 s, so it would wait for ever for one that does not.
_GIVEN_UP = 13.0
_FEATURES = 18


class Learned(nn.Module):
    """It samples from `view.rng`. The drawer's choice is only whether a guess gets its thumb."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.seats = nn.ModuleDict(
            {
                role: nn.Sequential(nn.Linear(_FEATURES, width), nn.Tanh(), nn.Linear(width, count))
                for role, count in (("drawer", 2), ("guesser", 3))
            }
        )

    def decide(self, view: View) -> str:
        if view.role == "drawer":
            answered, view.memory["answered"] = view.memory.get("answered", 0), len(view.guesses)
            if len(view.guesses) == answered:
                return "act"
        elif view.time - max((e.end for e in view.marks + view.guesses), default=0) >= _GIVEN_UP:
            return "act"
        return DECISIONS[self.choose(view, _state(view))]

    @torch.no_grad()
    def choose(self, view: View, state: list[float]) -> int:
        chances = self(view.role, [state])[0].exp().tolist()
        return view.rng.choices(range(len(chances)), chances)[0]

    def forward(self, role: str, states: list[list[float]]) -> Tensor:
        """The log-probabilities of the decisions."""
        given = torch.tensor(states, device=next(self.parameters()).device)
        return self.seats[role](given).log_softmax(-1)


def _state(view: View) -> list[float]:
    """Numbers near 0 to 1, of the canvas, the chat and the guesser's last look."""
    marks, guesses = view.marks, view.guesses
    picture = since_erasure(marks)
    changed, guessed = (events[-1].end if events else 0 for events in (marks, guesses))
    thumbs = {guess: thumb.kind for guess, thumb in view.thumbs}
    thumb = thumbs.get(guesses[-1]) if guesses else None
    sure, looked = _look(view, changed)
    return [
        2 * sure,
        math.log(max(sure, 0.01)) / 2 + 1,
        _ink(marks, looked),
        _ink(picture),
        _ink(picture, guesses[-1].start if guesses else 0),
        math.log1p(len(picture)) / 2,
        _lapse(view.time - changed),
        _lapse(view.time - guessed),
        _lapse(view.time - (picture[-1].start if picture else view.time)),
        len(picture) < len(marks),
        bool(guesses),
        min(len(guesses), _RANKED) / 2,
        2 * (len(guesses) == _RANKED - 1),
        2 * (len(guesses) >= _RANKED),
        thumb == "up",
        thumb == "down",
        any(each.kind == "?" and each.start >= changed for each in view.events),
        2 * view.rules.turns,
    ]


def _look(view: View, changed: float) -> tuple[float, float]:
    """The guesser's confidence, and when it was asked. A look is dear, so it is not asked often."""
    if view.confidence is None:
        return 0.5, view.time
    sure, looked = view.memory.get("look", (0, 0))
    if view.time - looked >= _LOOK_EVERY or view.time - changed >= _RESTED or view.rules.turns:
        sure, looked = view.memory["look"] = view.confidence(), view.time
    return sure, looked


def _ink(marks: list[Event], since: float = 0) -> float:
    return math.log1p(sum(each.length for each in marks if each.end > since) / 300)


def _lapse(seconds: float) -> float:
    return math.log1p(min(seconds, 20))
