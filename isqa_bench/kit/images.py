"""Reading photos as people and data sets really store them."""

import io
from contextlib import suppress
from pathlib import Path

import pillow_heif
from PIL import Image, ImageCms, ImageOps

from isqa_bench_registry.errors import InputError

MAX_PIXELS = 250_000_000  # phones take photos of 200 million

pillow_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS:  # Pillow warns above this, and refuses above twice it
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_image(path: str | Path, size: int | None = None) -> Image.Image:
    """An upright sRGB image, with transparency over white, squashed to `size` square if given."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image = _in_srgb(ImageOps.exif_transpose(file))
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path}: not an image in a format that Pillow reads.") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: an image may have at most {MAX_PIXELS:,} pixels.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image ({cause}).") from error
    return image.resize((size, size), Image.Resampling.BICUBIC) if size else image


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    # Pillow would clip deeper grey, not scale it.
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    elif image.mode == "F" and image.getextrema()[1] <= 1:  # type: ignore[operator]
        image = image.point(lambda value: value * 255).convert("L")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    image.info.pop("transparency", None)
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers too ignore a profile that does not fit
            own, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, own, srgb, outputMode="RGB") or image
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=alpha)
    return paper
