import numpy as np
import pytest
from PIL import Image

from isqa_bench.kit import load_image

# Black, grey and white columns.
CLEAN = Image.fromarray(np.repeat(np.repeat([[0, 128, 255]], 16, 0), 16, 1).astype(np.uint8))


def transparent(mode):
    image = CLEAN.convert("RGBA")
    image.paste((0, 0, 0, 0), (32, 0, 48, 16))
    return image.convert(mode)


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return CLEAN.rotate(90, expand=True), {"format": "JPEG", "exif": exif}


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (CLEAN.convert("RGB"), {"format": "PNG"}),
        (CLEAN, {"format": "JPEG"}),
        (CLEAN.convert("CMYK"), {"format": "JPEG"}),
        (CLEAN.convert("P"), {"format": "GIF"}),
        (CLEAN, {"format": "WEBP", "lossless": True}),
        (transparent("RGBA"), {"format": "PNG"}),
        (transparent("LA"), {"format": "PNG"}),
        (transparent("P"), {"format": "PNG"}),
        (Image.fromarray(np.asarray(CLEAN).astype(np.uint16) * 257), {"format": "PNG"}),
        turned(),
    ],
)
def test_a_photo_as_really_saved_reads_as_the_clean_one(tmp_path, image, options):
    image.save(tmp_path / "photo.jpg", **options)
    read = np.asarray(load_image(tmp_path / "photo.jpg")).astype(int)
    assert read.shape == (16, 48, 3)
    assert np.abs(read - np.asarray(CLEAN)[..., None]).max() <= 2
