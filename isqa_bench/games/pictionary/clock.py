"""Agents at play on the virtual clock, which stands still while they think."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from isqa_bench.interfaces.capabilities import able

from .moves import Move, Puzzled
from .referee import SEATS, Game
from .roles import ConfidentGuesser, ReactingDrawer

# Calls one method of the player of a role with a view, or says whose fault it is that it cannot.
Call = Callable[[str, str, Any], Any]

DECISIONS = ("act", "feedback", "wait")


def play(game: Game, players: Mapping[str, Any], names: Mapping[str, str], call: Call) -> None:
    """Whichever seat is free first goes next, and at the same moment the drawer does."""
    while True:
        role = min(SEATS, key=game.free)
        game.advance(game.free(role))
        if game.over:
            return
        game.step(role, thought(game, role, players, names, call)(), names[role])


def thought(
    game: Game, role: str, players: Mapping[str, Any], names: Mapping[str, str], call: Call
) -> Callable[[], Move | None]:
    """What gives a seat's move for the game as it stands now, whenever it is called."""
    own, view = game.view(role), game.view(role, decider=True)
    if role == "guesser" and able(players[role], ConfidentGuesser):
        view = replace(view, confidence=partial(call, role, "confidence", own))

    def think() -> Any:
        decision = call("decider", "decide", view)
        if not isinstance(decision, str) or decision not in DECISIONS:
            cause = f"decided {reprlib.repr(decision)}, not {' or '.join(DECISIONS)}"
            raise game.blame(f"decider {names['decider']}", cause)
        if decision == "act":
            return call(role, "act" if role == "drawer" else "guess", own)
        if decision == "feedback" and role == "guesser":
            return Puzzled()
        if decision == "feedback" and able(players[role], ReactingDrawer):
            return call(role, "react", own)
        return None

    return think
