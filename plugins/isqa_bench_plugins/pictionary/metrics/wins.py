"""The metrics `wr`, `swr` and `seconds`: whether episodes were won, and how soon."""

from collections.abc import Sequence

from isqa_bench.pictionary import Episode, normalise

Row = dict[str, object]


def grouped_row(episode: Episode, **fields: object) -> Row:
    """Return a metric's row, grouped by the word's part of speech and the drawer's `way`."""
    pos, way = episode.sample.pos, episode.way
    if way:
        fields["group"] = [pos, way] if pos else [way]
    elif pos:
        fields["group"] = pos
    return fields


class Wins:
    """The share of episodes that were won, with at most `within` guesses if that is given."""

    bounds = (0, 1)

    def __init__(self, within: int | None = None) -> None:
        self.within = within

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return [grouped_row(episode, value=int(self.is_win(episode))) for episode in episodes]

    def is_win(self, episode: Episode) -> bool:
        guesses = episode.guesses[: self.within]
        return any(episode.sample.matches(guess.text or "") for guess in guesses)


class SoftWins(Wins):
    """The share of episodes in which the word or one of its synonyms was guessed."""

    def is_win(self, episode: Episode) -> bool:
        guessed = {normalise(guess.text or "") for guess in episode.guesses}
        return episode.won or not guessed.isdisjoint(map(normalise, episode.sample.synonyms))


class Seconds:
    """The length of an episode."""

    def measure(self, episodes: Sequence[Episode]) -> list[Row]:
        return [grouped_row(episode, value=episode.seconds) for episode in episodes]
