"""Find and load photos, in any format, orientation, colour space and bit depth."""

import io
import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageFile, ImageOps

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.errors import InputError, refuse_lfs_pointer

from ..store.files import data_files

MAX_PIXELS = 250_000_000  # phones take photos of 200 million
_MAX_PIXELS_IN_FLIGHT = 50_000_000  # across all the threads that are decoding
# Pillow recognises these, but they hold video, data or icons, or need another program to decode.
_NOT_PHOTOS = ("BUFR", "CUR", "EPS", "GRIB", "HDF5", "ICNS", "ICO", "IPTC", "MPEG", "WMF")
_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)  # for floats, and for 8 to 16 bits

pillow_heif.register_heif_opener()
# With Pillow's default blocks of 16 MB, a thread keeps the memory of the photos that it frees.
Image.core.set_block_size(max(Image.core.get_block_size(), 2**30))
if Image.MAX_IMAGE_PIXELS:  # Pillow warns above this, and refuses above twice it
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class _PixelSemaphore:
    """Bounds the pixels that all threads decode at once. A larger image is decoded alone."""

    def __init__(self) -> None:
        self._in_use, self._released = 0, threading.Condition()

    @contextmanager
    def reserve(self, pixels: int) -> Iterator[None]:
        with self._released:
            self._released.wait_for(
                lambda: not self._in_use or self._in_use + pixels <= _MAX_PIXELS_IN_FLIGHT
            )
            self._in_use += pixels
        try:
            yield
        finally:
            with self._released:
                self._in_use -= pixels
                self._released.notify_all()


_decoding = _PixelSemaphore()


def photo_files(folder: Path) -> list[Path]:
    """Return the photos at any depth, in order, in every format that Pillow decodes.

    Hidden files, system metadata, and isqa-bench's own runs and models are left out.
    """
    formats = Image.registered_extensions()
    photo_formats = {*Image.OPEN, "MPO"}.difference(_NOT_PHOTOS)
    suffixes = {suffix for suffix, name in formats.items() if name in photo_formats}
    return sorted(file for file in data_files(folder) if file.suffix.lower() in suffixes)


def content_digests(files: Iterable[Path]) -> dict[Path, bytes]:
    """Return the SHA-256 of each of these files that can be read."""

    def digest(file: Path) -> tuple[Path, bytes | None]:
        with suppress(OSError, ValueError):
            if file.is_file():
                return file, bytes.fromhex(file_sha256(file))
        return file, None

    with ThreadPoolExecutor() as threads:
        return {file: sha256 for file, sha256 in threads.map(digest, files) if sha256}


def load_image(path: str | Path, size: int | None = None, *, paper: str = "white") -> Image.Image:
    """Load a photo as upright sRGB over the colour `paper`, resized to `size` square if given."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            with _decoding.reserve(file.width * file.height), closing(file):
                return _decode(file, size, paper)
    except Image.UnidentifiedImageError as error:
        refuse_lfs_pointer(path)
        raise InputError(f"{path}: not an image in a format that Pillow reads.") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: an image may have at most {MAX_PIXELS:,} pixels.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image ({cause}).") from error


def _decode(file: ImageFile.ImageFile, size: int | None, paper: str) -> Image.Image:
    """Decode and convert a photo, in place where possible, since a copy may take a gigabyte."""
    is_16_bit = any(re.search(";16[BLN]", str(tile[3])) for tile in file.tile)
    ImageOps.exif_transpose(file, in_place=True)
    image: Image.Image = file
    if file.mode.startswith(("I", "F")):
        image = _to_8_bits(file)
    elif is_16_bit and np.max(file.getextrema()) < 16:  # Pillow keeps only a colour's high byte
        raise ValueError("its 16-bit colours use 12 bits or fewer: save it with 8 bits")
    image = _to_srgb(image, paper)
    if size:
        image = image.resize((size, size), Image.Resampling.BICUBIC)
    image = image.convert("RGB")
    image.info.clear()
    return image


def _to_8_bits(grey: Image.Image) -> Image.Image:
    """Scale a greyscale image of 16 or 32 bits to 8 bits.

    Cameras store 8 to 14 bits in a deeper file, which seldom says how many. So white is taken from
    the smallest depth that holds the values. Values that fill under a quarter of that depth, or
    that no depth holds, such as negative ones, are stretched to the full range.
    """
    values = np.asarray(grey)
    black, top = min(0.0, float(values.min())), float(values.max())
    if not np.isfinite(black + top):
        raise ValueError("some of its values are not finite numbers")
    white = next((level for level in _WHITE_LEVELS if level / 4 <= top <= level and not black), top)
    levels = np.empty(values.shape, np.uint8)
    for row, source_row in zip(levels, values, strict=True):  # by rows, to save memory
        row[:] = (source_row.astype(float) - black) * 255 / (white - black or 1)
    image = Image.fromarray(levels)
    image.info["icc_profile"] = grey.info.get("icc_profile")
    if (transparent := grey.info.get("transparency")) is not None:
        image.putalpha(Image.fromarray(values != transparent).convert("L"))
    return image


def _to_srgb(image: Image.Image, paper: str) -> Image.Image:
    """Apply the colour profile and flatten any transparency. Plain grey stays in mode L."""
    profile, alpha = image.info.get("icc_profile"), None
    if image.has_transparency_data:
        alpha = (image if image.mode == "RGBA" else image.convert("RGBA")).getchannel("A")
    image.info.pop("transparency", None)
    if image.mode not in ("L", "RGB", "RGBA", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers too ignore a profile that does not fit
            embedded = ImageCms.getOpenProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            in_place = image.mode == mode and not image.readonly
            converted = ImageCms.profileToProfile(
                image, embedded, srgb, outputMode=mode, inPlace=in_place
            )
            image = converted or image
    if alpha is None:
        return image.convert("RGB") if image.mode == "CMYK" else image
    flattened = Image.new("RGB", image.size, paper)
    flattened.paste(image, mask=alpha)
    return flattened
