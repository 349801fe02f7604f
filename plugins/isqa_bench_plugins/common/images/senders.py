"""The senders `thumbnail` and `codec`, which send the small image that is nearest the original."""

import io
import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from PIL import Image

from isqa_bench import ImageFile, SenderView

_THUMBNAIL_HEADER_BITS = 32  # its format, width and height, as `ImageFile` encodes them
_DEPTHS = (1, 2, 3, 4, 5, 6, 8)  # bits for each channel of a pixel
_SIDES = (4, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 224, 320, 448)
_QUALITIES = range(1, 101)
_PATIENCE = 2  # A codec's search ends after this many sizes that are no better than the best.


class ImageSender(ABC):
    """Sends the candidate file with the least squared error, once it is stretched to the canvas.

    With `colour` None, it sends colour if the receiver reads it. A later image would replace an
    earlier one, so it saves all its bits for the last round.
    """

    def __init__(self, colour: bool | None) -> None:
        self._colour = colour

    @abstractmethod
    def candidates(self, image: Image.Image, bits: int) -> Iterator[tuple[float, bytes]]:
        """Yield files of at most `bits`, each after its `_error`."""

    def draw(self, view: SenderView) -> ImageFile:
        assert view.bits is not None  # it requires a budget in bits
        if view.round < view.rounds:
            return ImageFile([None] * len(view.image))
        mode = "RGB" if (view.colour if self._colour is None else self._colour) else "L"
        batch = (view.image * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        files = []
        for pixels, bits in zip(batch, view.bits.tolist(), strict=True):
            candidates = self.candidates(Image.fromarray(pixels).convert(mode), bits)
            files.append(min(candidates, default=(0, None))[1])
        return ImageFile(files)


class Thumbnail(ImageSender):
    """Tries each depth, at the most pixels that the bits pay for. Nothing is compressed."""

    def candidates(self, image: Image.Image, bits: int) -> Iterator[tuple[float, bytes]]:
        channels, payload = len(image.getbands()), (bits - _THUMBNAIL_HEADER_BITS) // 8 * 8
        for depth in _DEPTHS:
            if (count := payload // (channels * depth)) < 1:
                return
            height = min(max(1, math.isqrt(count * image.height // image.width)), image.height)
            width, top = min(count // height, image.width), 2**depth - 1
            small = np.asarray(image.resize((width, height), Image.Resampling.BOX))
            header = b"P%d %d %d %d\n" % (5 if channels == 1 else 6, width, height, top)
            file = header + (small * (top / 255)).round().astype(np.uint8).tobytes()
            yield _error(file, image), file


class Codec(ImageSender):
    """Tries WebP and JPEG at growing sizes, each at the highest quality that fits."""

    def candidates(self, image: Image.Image, bits: int) -> Iterator[tuple[float, bytes]]:
        sides = [*(side for side in _SIDES if side < max(image.size)), max(image.size)]
        for format in ("WEBP", "JPEG"):
            best, misses = math.inf, 0
            for side in sides:
                if (file := _best_quality(_shrunk(image, side), format, bits)) is None:
                    break
                error = _error(file, image)
                yield error, file
                best, misses = min(best, error), 0 if error < best else misses + 1
                if misses == _PATIENCE:
                    break


def _best_quality(image: Image.Image, format: str, bits: int) -> bytes | None:
    """Return the file of the highest quality that fits, or None if even the lowest does not."""
    encode, limit = (
        cache(partial(_encode, image, format)),
        bits // 8 + _free_bytes(format, image.mode),
    )
    if len(encode(_QUALITIES[0])) > limit:
        return None
    if len(encode(_QUALITIES[-1])) <= limit:
        return encode(_QUALITIES[-1])
    # The size does not always grow with the quality, but a bisection ends on one that fits.
    return encode(_QUALITIES[bisect_right(_QUALITIES[1:-1], limit, key=lambda q: len(encode(q)))])


def _encode(image: Image.Image, format: str, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, format, quality=quality)
    return file.getvalue()


@cache
def _free_bytes(format: str, mode: str) -> int:
    """Return the length of a format's fixed header, for which the referee does not charge."""
    file = _encode(Image.new(mode, (8, 8)), format, 50)
    return len(file) - len(ImageFile.encode(file))


def _shrunk(image: Image.Image, side: int) -> Image.Image:
    width, height = (max(1, round(length * side / max(image.size))) for length in image.size)
    return image.resize((width, height), Image.Resampling.BICUBIC)


def _error(file: bytes, image: Image.Image) -> float:
    """Return the mean squared error of a file, as the receiver would see it."""
    decoded = Image.open(io.BytesIO(file)).convert(image.mode)
    seen = np.asarray(decoded.resize(image.size, Image.Resampling.BICUBIC), np.float32)
    return float(np.square(seen - np.asarray(image)).mean())
