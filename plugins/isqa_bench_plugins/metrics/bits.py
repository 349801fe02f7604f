"""What the messages weigh once compressed. The pixel count ignores their places and greys."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from isqa_bench import Episode

_MORE = 255


class Bits:
    def measure(self, episodes: Sequence[Episode]) -> list[int]:
        return [
            8 * sum(len(zlib.compress(each, 9, wbits=-15)) for each in messages(episode))
            for episode in episodes
        ]


def messages(episode: Episode) -> Iterator[bytes]:
    """Each drawing that arrived and each request, with nothing lost. An empty one is not sent."""
    for turn in episode.turns:
        pixels, ink = turn.delivered
        if len(pixels):
            yield (
                _pack(np.concatenate([[len(pixels)], pixels[:1], pixels[1:] - pixels[:-1]]))
                + ink.tobytes()
            )
        if turn.boxes:
            yield _pack(np.ravel(turn.boxes))


def _pack(numbers: NDArray[np.integer]) -> bytes:
    """A byte of 255 adds itself to the number and says that more follows."""
    more, rest = np.divmod(numbers, _MORE)
    ends = (more + 1).cumsum()
    packed = np.full(ends[-1], _MORE, np.uint8)
    packed[ends - 1] = rest
    return packed.tobytes()
