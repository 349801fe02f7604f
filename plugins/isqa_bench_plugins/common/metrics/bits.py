"""The metrics `bits` and `nothing-sent`, which measure the size of an episode's messages."""

from collections.abc import Sequence

from isqa_bench.kit import MessageEpisode


class Bits:
    """The total size of the messages, each in the lossless encoding of its medium.

    Unlike a count of pixels, it includes what their positions and grey levels carry.
    """

    def measure(self, episodes: Sequence[MessageEpisode]) -> list[int]:
        return [sum(message.bits for message in episode.messages()) for episode in episodes]


class NothingSent:
    """The share of episodes in which the sender sent no bit in any round, in percent."""

    bounds = (0, 100)

    def measure(self, episodes: Sequence[MessageEpisode]) -> list[int]:
        return [0 if any(sent.bits for sent in episode.drawings()) else 100 for episode in episodes]
