"""The metric `bits`: the size of an episode's messages."""

from collections.abc import Sequence

from isqa_bench.kit import MessageEpisode


class Bits:
    """The total size of the messages, each in the lossless encoding of its medium.

    Unlike a count of pixels, it includes what their positions and grey levels carry.
    """

    def measure(self, episodes: Sequence[MessageEpisode]) -> list[int]:
        return [sum(message.bits for message in episode.messages()) for episode in episodes]
