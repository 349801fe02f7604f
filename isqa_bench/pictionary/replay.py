"""Playing a Pictionary board's entries again. A game's first five guesses are its answer."""

from typing import Any

from ..boards import replay
from .board import RANKED_WITHIN, Entry, texts, winning_guess
from .game import rules
from .running import NAME, Combination


class Replayer(replay.Replayer):
    game, rules, combination = NAME, rules, Combination

    def differs(self, entry: Entry, place: int, episode: Any) -> bool:
        return texts(episode)[:RANKED_WITHIN] != entry.guesses[place]

    def flags_hold(self, entry: Entry, combination: Combination) -> bool:
        return entry.shared == combination.shared

    def scores_follow(self, entry: Entry) -> bool:
        words: list[Any] = self._data.samples
        early = [each * (each <= RANKED_WITHIN) for each in entry.won_by]
        return [*map(winning_guess, words, entry.guesses)] == early
