"""Reading photos as people and data sets really store them."""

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
_PIXELS_AT_ONCE = 50_000_000
# Pillow recognises these, but they hold video, data or icons, or need another program to decode.
_NOT_PHOTOS = ("BUFR", "CUR", "EPS", "GRIB", "HDF5", "ICNS", "ICO", "IPTC", "MPEG", "WMF")
_WHITES = (1, 255, 1023, 4095, 16383, 65535)  # of floats, and of 8 to 16 bits

pillow_heif.register_heif_opener()
# In Pillow's blocks of 16 MB, a freed photo stays with the thread that decoded it.
Image.core.set_block_size(max(Image.core.get_block_size(), 2**30))
if Image.MAX_IMAGE_PIXELS:  # Pillow warns above this, and refuses above twice it
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class _Room:
    """Bounds the pixels that all threads decode at once. A larger image is decoded alone."""

    def __init__(self) -> None:
        self._taken, self._change = 0, threading.Condition()

    @contextmanager
    def taking(self, pixels: int) -> Iterator[None]:
        with self._change:
            self._change.wait_for(
                lambda: not self._taken or self._taken + pixels <= _PIXELS_AT_ONCE
            )
            self._taken += pixels
        try:
            yield
        finally:
            with self._change:
                self._taken -= pixels
                self._change.notify_all()


_room = _Room()


def photo_files(folder: Path) -> list[Path]:
    """Return the photos at any depth, in order, in every format that Pillow decodes.

    Hidden files, those that systems leave, and isqa-bench's own runs and models are left out.
    """
    formats = Image.registered_extensions()
    suffixes = {each for each, name in formats.items() if name in Image.OPEN or name == "MPO"}
    photos = {each for each in suffixes if formats[each] not in _NOT_PHOTOS}
    return sorted(file for file in data_files(folder) if file.suffix.lower() in photos)


def content_digests(files: Iterable[Path]) -> dict[Path, bytes]:
    """Return the SHA-256 of each of these files that can be read."""

    def digest(file: Path) -> tuple[Path, bytes | None]:
        with suppress(OSError, ValueError):
            if file.is_file():
                return file, bytes.fromhex(file_sha256(file))
        return file, None

    with ThreadPoolExecutor() as threads:
        return {file: found for file, found in threads.map(digest, files) if found}


def load_image(path: str | Path, size: int | None = None, *, paper: str = "white") -> Image.Image:
    """An upright sRGB image, over the colour `paper`, and squashed to `size` square if given."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            with _room.taking(file.width * file.height), closing(file):
                return _decoded(file, size, paper)
    except Image.UnidentifiedImageError as error:
        refuse_lfs_pointer(path)
        raise InputError(f"{path}: not an image in a format that Pillow reads.") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: an image may have at most {MAX_PIXELS:,} pixels.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image ({cause}).") from error


def _decoded(file: ImageFile.ImageFile, size: int | None, paper: str) -> Image.Image:
    """Each step works in place where it can, since one copy of a photo may take a gigabyte."""
    is_deep = any(re.search(";16[BLN]", str(tile[3])) for tile in file.tile)
    ImageOps.exif_transpose(file, in_place=True)
    image: Image.Image = file
    if file.mode.startswith(("I", "F")):
        image = _in_8_bits(file)
    elif is_deep and np.max(file.getextrema()) < 16:  # Pillow keeps only a colour's high byte
        raise ValueError("its 16-bit colours use 12 bits or fewer: save it with 8 bits")
    image = _in_srgb(image, paper)
    if size:
        image = image.resize((size, size), Image.Resampling.BICUBIC)
    image = image.convert("RGB")
    image.info.clear()
    return image


def _in_8_bits(grey: Image.Image) -> Image.Image:
    """Cameras keep 8 to 14 bits in a deeper file, which seldom says how many.

    So white is that of the least depth that holds the values. Values that fill under a quarter of
    it, or that no depth holds, such as negative ones, are stretched.
    """
    values = np.asarray(grey)
    black, top = min(0.0, float(values.min())), float(values.max())
    if not np.isfinite(black + top):
        raise ValueError("some of its values are not finite numbers")
    white = next((each for each in _WHITES if each / 4 <= top <= each and not black), top)
    levels = np.empty(values.shape, np.uint8)
    for row, own in zip(levels, values, strict=True):
        row[:] = (own.astype(float) - black) * 255 / (white - black or 1)
    image = Image.fromarray(levels)
    image.info["icc_profile"] = grey.info.get("icc_profile")
    if (clear := grey.info.get("transparency")) is not None:
        image.putalpha(Image.fromarray(values != clear).convert("L"))
    return image


def _in_srgb(image: Image.Image, paper: str) -> Image.Image:
    """As RGB, or as L if it is plain grey."""
    profile, alpha = image.info.get("icc_profile"), None
    if image.has_transparency_data:
        alpha = (image if image.mode == "RGBA" else image.convert("RGBA")).getchannel("A")
    image.info.pop("transparency", None)
    if image.mode not in ("L", "RGB", "RGBA", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers too ignore a profile that does not fit
            own, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            in_place = image.mode == mode and not image.readonly
            converted = ImageCms.profileToProfile(
                image, own, srgb, outputMode=mode, inPlace=in_place
            )
            image = converted or image
    if alpha is None:
        return image.convert("RGB") if image.mode == "CMYK" else image
    sheet = Image.new("RGB", image.size, paper)
    sheet.paste(image, mask=alpha)
    return sheet
