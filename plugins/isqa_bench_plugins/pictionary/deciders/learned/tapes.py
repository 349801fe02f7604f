"""Self-play from a cache. A tape is what a drawer drew for a word, and what a guesser made of it.

A look costs a hundred times as much as a whole game from tapes.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from isqa_bench.pictionary import (
    Drawer,
    Erase,
    Event,
    Game,
    Guess,
    Highlight,
    Rules,
    Stroke,
    View,
    Word,
)
from isqa_bench_plugins.pictionary.drawers.icons.drawer import Move, is_answered
from isqa_bench_plugins.pictionary.guessers.belief import Believer, Floats

_LOOK_EVERY = 2.5  # seconds of drawing
_RESTS = 4
_MOVES = {each.__name__: each for each in (Stroke, Erase, Highlight)}


@dataclass(frozen=True)
class Tape:
    """`moves` have None where the drawer rested. `sights` are the guesser's, by `_progress`."""

    moves: list[Move | None]
    progress: Floats
    sights: Floats

    @classmethod
    def read(cls, content: bytes) -> Self:
        moves, looks = json.loads(content)
        made = [each and _MOVES[each[0]](**each[1]) for each in moves]
        return cls(made, *map(np.array, zip(*looks, strict=True)))


def record(
    drawer: Drawer, guesser: Believer, word: Word, words: Mapping[str, str], seed: int, limit: float
) -> bytes:
    """Whenever the drawer rests, it gets the likeliest wrong guess, until `limit` seconds."""
    game, looked = Game(Rules(seconds=10 * limit), word, words, seed), 0.0
    moves: list[object] = []
    looks = {0.0: [0.0] * len(words)}
    while game.time < limit and moves.count(None) < _RESTS:
        move = drawer.act(game.view("drawer"))
        _do(game, "drawer", move)
        view = game.view("guesser")
        if not isinstance(move, Stroke) or game.time - looked >= _LOOK_EVERY:
            sight, looked = guesser.sight(view), game.time
            looks[_progress(view.marks)] = (sight - sight.mean()).round(2).tolist()
        if move is None:
            moves.append(None)
            likeliest = ([*words][each] for each in np.argsort(-guesser.belief(view)))
            _do(game, "guesser", Guess(next((e for e in likeliest if not word.matches(e)), "?")))
        elif type(move).__name__ in _MOVES:
            moves.append(
                [type(move).__name__, {k: v for k, v in vars(move).items() if k != "source"}]
            )
    return json.dumps([moves, [*looks.items()]], default=lambda each: each.tolist()).encode()


def _do(game: Game, role: str, move: object) -> None:
    game.step(role, move)  # type: ignore[arg-type]
    game.advance(game.free(role))


def _progress(marks: Iterable[Event]) -> float:
    return round(sum(each.length + 1 for each in marks), 2)


class TapeDrawer:
    """It goes on after a rest when the real drawers do, whatever was guessed."""

    def __init__(self, tape: Tape) -> None:
        self._moves = tape.moves[::-1]

    def act(self, view: View) -> Move | None:
        while self._moves and self._moves[-1] is None and view.marks and is_answered(view):
            self._moves.pop()
        return self._moves.pop() if self._moves and self._moves[-1] else None


class TapeGuesser(Believer):
    """Between two looks on the tape it believes something between them."""

    def __init__(self, real: Believer, tape: Tape) -> None:
        super().__init__()
        self._tape, self._approval, self.listens = tape, real.approval, real.listens

    def sight(self, view: View) -> Floats:
        places = np.arange(len(self._tape.progress))
        place = np.interp(_progress(view.marks), self._tape.progress, places)
        return np.asarray((1 - abs(places - place)).clip(0) @ self._tape.sights)

    def approval(self, guess: str, view: View) -> Floats:
        return self._approval(guess, view)
