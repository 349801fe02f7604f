"""Recordings of a drawer and a guesser, and agents that replay them for fast self-play.

A recording holds what the drawer drew for a word, and the guesser's log-likelihoods along the way.
One forward pass of a real guesser costs a hundred times as much as a whole replayed episode.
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
    Thumb,
    View,
    Word,
)
from isqa_bench_plugins.pictionary.drawers.history import Mark, is_answered
from isqa_bench_plugins.pictionary.guessers.belief import BeliefGuesser, Floats

_QUERY_INTERVAL = 2.5  # seconds of drawing between two recorded outputs of the guesser
_MAX_RESTS = 4
_MARK_CLASSES = {cls.__name__: cls for cls in (Stroke, Erase, Highlight)}


@dataclass(frozen=True)
class Recording:
    """The drawer's `moves`, with None where it rested, and the guesser's outputs.

    Each row of `log_likelihoods` was recorded when the drawing had reached that `progress`.
    """

    moves: list[Mark | None]
    progress: Floats
    log_likelihoods: Floats

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """Parse what `record` returned."""
        encoded_moves, outputs = json.loads(content)
        moves = [move and _MARK_CLASSES[move[0]](**move[1]) for move in encoded_moves]
        progress, log_likelihoods = zip(*outputs, strict=True)
        return cls(moves, np.array(progress), np.array(log_likelihoods))


def record(
    drawer: Drawer,
    guesser: BeliefGuesser,
    word: Word,
    words: Mapping[str, str],
    seed: int,
    seconds: float,
) -> bytes:
    """Record a drawer for about `seconds`. Whenever it rests, it gets the likeliest wrong guess."""
    game = Game(Rules(seconds=10 * seconds), word, words, seed)
    moves: list[object] = []
    outputs, queried_at = {0.0: [0.0] * len(words)}, 0.0
    while game.time < seconds and moves.count(None) < _MAX_RESTS:
        move = drawer.act(game.view("drawer"))
        _complete(game, "drawer", move)
        view = game.view("guesser")
        if not isinstance(move, Stroke) or game.time - queried_at >= _QUERY_INTERVAL:
            scores, queried_at = guesser.log_likelihoods(view), game.time
            outputs[_progress(view.marks)] = (scores - scores.mean()).round(2).tolist()
        if move is None:
            moves.append(None)
            ranked = (list(words)[index] for index in np.argsort(-guesser.belief(view)))
            wrong = next((guess for guess in ranked if not word.matches(guess)), "?")
            _complete(game, "guesser", Guess(wrong))
        elif type(move).__name__ in _MARK_CLASSES:
            fields = {name: value for name, value in vars(move).items() if name != "source"}
            moves.append([type(move).__name__, fields])
    return json.dumps([moves, list(outputs.items())], default=lambda array: array.tolist()).encode()


def _complete(game: Game, role: str, move: Mark | Thumb | Guess | None) -> None:
    """Make a move, and advance the clock to its end."""
    game.step(role, move)
    game.advance(game.free(role))


def _progress(marks: Iterable[Event]) -> float:
    """Return how far a drawing has come, as a number that grows with every mark."""
    return round(sum(mark.length + 1 for mark in marks), 2)


class RecordedDrawer:
    """Replays a recording's moves, and leaves the thumbs to the real drawer.

    After a rest it goes on when the built-in drawers would, whatever was guessed.
    """

    def __init__(self, drawer: Drawer, recording: Recording) -> None:
        self._drawer, self._remaining = drawer, recording.moves[::-1]

    def act(self, view: View) -> Mark | None:
        remaining = self._remaining
        while remaining and remaining[-1] is None and view.marks and is_answered(view):
            remaining.pop()
        return remaining.pop() if remaining and remaining[-1] else None

    def react(self, view: View) -> Thumb | None:
        return self._drawer.react(view) if hasattr(self._drawer, "react") else None


class RecordedGuesser(BeliefGuesser):
    """Interpolates a recording's log-likelihoods, and reads thumbs as the real guesser does."""

    def __init__(self, guesser: BeliefGuesser, recording: Recording) -> None:
        super().__init__()
        self._recording, self._thumb_up_probabilities = recording, guesser.thumb_up_probabilities
        self.uses_feedback = guesser.uses_feedback

    def log_likelihoods(self, view: View) -> Floats:
        rows = np.arange(len(self._recording.progress))
        position = np.interp(_progress(view.marks), self._recording.progress, rows)
        return np.asarray((1 - abs(rows - position)).clip(0) @ self._recording.log_likelihoods)

    def thumb_up_probabilities(self, guess: str, view: View) -> Floats:
        return self._thumb_up_probabilities(guess, view)
