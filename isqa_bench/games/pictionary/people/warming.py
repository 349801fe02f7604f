"""A short game for one agent alone, so that its model is warm before a person's clock starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from isqa_bench.interfaces.capabilities import able

from ..moves import Guess, Stroke
from ..referee import Game
from ..roles import ReactingDrawer
from ..rules import Rules
from ..words import Word

_SQUARE = [(60, 60), (190, 60), (190, 190), (60, 190), (60, 60)]


def warm_up(kind: str, agent: Any, word: Word, words: Mapping[str, str], seed: int) -> list[object]:
    """Show an agent a stroke and a wrong guess, and return its moves as plain values."""
    game = Game(Rules(), word, words, seed)
    game.step("drawer", Stroke(_SQUARE), "")
    game.step("guesser", Guess("a square of some kind"), "")
    game.advance(max(map(game.free, ("drawer", "guesser"))))
    if kind == "guesser":
        moves = [agent.guess(game.view(kind))]
    elif kind == "drawer":
        moves = [agent.act(game.view(kind))]
        if able(agent, ReactingDrawer):
            moves.append(agent.react(game.view(kind)))
    else:
        moves = [agent.decide(game.view("drawer", decider=True))]
    return [_plain(each) for each in moves]


def _plain(move: object) -> object:
    if isinstance(move, Stroke):
        return np.rint(np.asarray(move.points, float)).tolist()
    return repr(move)
