"""Drawing with the learnt skills: the hand proposes, the critic chooses and the tempo times."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logsumexp

from isqa_bench.pictionary import Stroke, View
from isqa_bench_plugins.pictionary.datasets.quickdraw import our_word, source_of

from .points import BLANK, Line, Points
from .skills import Skills

_RIVAL = np.log(10)  # how much more a word that was guessed counts against a drawing
_GAIN = 0.5  # in log-odds, that an addition must bring


class Artist:
    """`words` are those that it has learnt."""

    def __init__(
        self, skills: Skills, words: Sequence[str], candidates: int, temperature: float
    ) -> None:
        self._skills, self._candidates, self._temperature = skills, candidates, temperature
        self.words = {word: place for place, word in enumerate(words)}
        self._proposals = lru_cache(maxsize=2048)(self._propose)  # a sweep's games share many

    def ending(self, word: str, drawn: Points, wrong: Iterable[str], *seed: int) -> Points:
        """The strokes that best set the word apart from the rest, and most from the wrong guesses.

        There are none, if that is no better than what is `drawn`.
        """
        own = self.words[word]
        endings, chances = self._proposals(own, drawn.tobytes(), *seed)
        odds = _log_odds(chances, own, {self.words.get(our_word(each), own) for each in wrong})
        odds[0] += _GAIN if len(drawn) else -np.inf
        return endings[odds.argmax()]

    def ending_in(self, view: View, word: str, drawn: Points, attempt: int) -> Points:
        """Each `attempt` of a game is another."""
        return self.ending(word, drawn, [e.text or "" for e in view.guesses], _seed(view), attempt)

    def timed(
        self, lines: Sequence[Line], view: View, way: str, words: Sequence[str]
    ) -> list[Stroke]:
        """The first stroke names the people's drawings from which these `words` were learnt."""
        if not lines:
            return []
        tempo, seen = self._skills.tempo, self._skills.seen.cpu().numpy()
        haste = tempo.haste(np.random.default_rng(_seed(view)))
        rng = np.random.default_rng([_seed(view), *np.asarray(lines[0][0], int)])
        first, *others = tempo.strokes(lines, haste, rng)
        marks = seen[np.isin(seen[:, 0], [self.words[each] for each in words]), 1]
        pause = first.pause if view.marks else 0
        return [replace(first, pause=pause, way=way, source=[*map(source_of, marks)]), *others]

    @torch.no_grad()
    def _propose(
        self, word: int, canvas: bytes, *seed: int
    ) -> tuple[list[Points], NDArray[np.float32]]:
        """Endings, of which the first is none, and the critic's log-probabilities with each."""
        drawn, rng = np.frombuffer(canvas, np.float32).reshape(-1, 3), np.random.default_rng(seed)
        endings = self._skills.hand.endings(word, drawn, self._candidates, self._temperature, rng)
        whole = [drawn if len(drawn) else endings[0], *(np.vstack([drawn, e]) for e in endings)]
        return [BLANK, *endings], self._skills.critic(whole).cpu().numpy()


def _seed(view: View) -> int:
    """One for a game, so that teams that are compared meet the same drawings while they can."""
    return int(view.memory.setdefault("seed", view.rng.getrandbits(64)))


def _log_odds(
    chances: NDArray[np.float32], word: int, wrong: Collection[int]
) -> NDArray[np.float32]:
    rivals = chances + _RIVAL * np.isin(np.arange(chances.shape[1]), [*wrong])
    return np.asarray(chances[:, word] - logsumexp(np.delete(rivals, word, 1), axis=1))
