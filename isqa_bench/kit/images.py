"""Reading photos as people and data sets really store them."""

from pathlib import Path

from PIL import Image, ImageOps

from isqa_bench_registry.errors import InputError


def load_image(path: str | Path, size: int | None = None) -> Image.Image:
    """An upright RGB image, with transparency over white, squashed to `size` square if given."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I;16"):  # Pillow would clip 16-bit grey, not scale it
            image = image.convert("I").point(lambda value: value / 257)
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path}: not an image in a format that Pillow reads.") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image ({cause}).") from error
    return image.resize((size, size), Image.Resampling.BICUBIC) if size else image
