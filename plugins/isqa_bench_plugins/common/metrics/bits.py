"""What the messages weigh once compressed. The pixel count ignores their places and greys."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from isqa_bench import Episode, referential

_MORE = 255


class Bits:
    """Strokes are too short to compress, and weigh 8 bits for each coordinate."""

    def measure(self, episodes: Sequence[Episode | referential.Episode]) -> list[int]:
        return [
            8 * sum(len(zlib.compress(each, 9, wbits=-15)) for each in messages(episode))
            + 8
            * sum(strokes.size for turn in episode.turns if (strokes := _strokes(turn)) is not None)
            for episode in episodes
        ]


def messages(episode: Episode | referential.Episode) -> Iterator[bytes]:
    """Each drawing of pixels that arrived and each request, with nothing lost, unless empty."""
    for turn in episode.turns:
        pixels, ink = turn.delivered
        if len(pixels) and _strokes(turn) is None:
            yield (
                _pack(np.concatenate([[len(pixels)], pixels[:1], pixels[1:] - pixels[:-1]]))
                + ink.tobytes()
            )
        if boxes := getattr(turn, "boxes", ()):
            yield _pack(np.ravel(boxes))


def _strokes(turn: object) -> NDArray[np.uint8] | None:
    return turn.strokes if isinstance(turn, referential.Turn) else None


def _pack(numbers: NDArray[np.integer]) -> bytes:
    """A byte of 255 adds itself to the number and says that more follows."""
    more, rest = np.divmod(numbers, _MORE)
    ends = (more + 1).cumsum()
    packed = np.full(ends[-1], _MORE, np.uint8)
    packed[ends - 1] = rest
    return packed.tobytes()
