"""Playing a Pictionary board's entries again."""

from typing import Any

from ..boards import replay
from .board import RANKED_WITHIN, Entry, texts, winning_guess
from .game import rules
from .game.episode import Episode
from .running import NAME, Combination


class Replayer(replay.Replayer):
    game, rules, combination, basics = NAME, rules, Combination, ()

    def outcome(self, episode: Episode) -> object:
        guesses = texts(episode)
        return guesses[:RANKED_WITHIN], winning_guess(episode.sample, guesses)

    def flags_hold(self, entry: Entry, combination: Combination) -> bool:
        return entry.shared == combination.shared

    def scores_follow(self, entry: Entry) -> bool:
        words: list[Any] = self._data.samples
        early = [each * (each <= RANKED_WITHIN) for each in entry.won_by]
        return [*map(winning_guess, words, entry.guesses)] == early
