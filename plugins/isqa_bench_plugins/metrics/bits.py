"""What the messages weigh once compressed. The pixel count ignores their places and greys."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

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
            yield _pack([len(pixels), *np.diff(pixels, prepend=0).tolist()]) + ink.tobytes()
        if turn.boxes:
            yield _pack(number for box in turn.boxes for number in box)


def _pack(numbers: Iterable[int]) -> bytes:
    """A byte of 255 adds itself to the number and says that more follows."""
    return b"".join(bytes([_MORE] * (each // _MORE) + [each % _MORE]) for each in numbers)
