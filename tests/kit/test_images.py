import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from isqa_bench import InputError
from isqa_bench.kit import load_image

# Black, grey and white columns.
CLEAN = Image.fromarray(np.repeat(np.repeat([[0, 128, 255]], 16, 0), 16, 1).astype(np.uint8))


def transparent(mode):
    image = CLEAN.convert("RGBA")
    image.paste((0, 0, 0, 0), (32, 0, 48, 16))
    return image.convert(mode)


def in_linear_light():
    """With sRGB's profile, but a gamma of 1 in place of its curve."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    curve = profile.index(b"para\0\0\0\0\0\3") + 8
    linear = profile[:curve] + bytes([0, 0, 0, 0, 0, 1, 0, 0]) + profile[curve + 8 :]
    image = CLEAN.point(lambda value: 55 if value == 128 else value).convert("RGB")
    return image, {"format": "PNG", "icc_profile": linear}


def deep(white, kind):
    return Image.fromarray((np.asarray(CLEAN) / 255 * white).astype(kind))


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
        (Image.fromarray(np.asarray(CLEAN).astype(np.uint16) * 257), {"format": "PPM"}),
        (Image.fromarray(np.asarray(CLEAN).astype(np.float32) / 255), {"format": "TIFF"}),
        *((deep(white, np.uint16), {"format": "PNG"}) for white in (255, 1023, 4095, 16383)),
        *((deep(white, np.int32), {"format": "TIFF"}) for white in (255, 4095, 65535, 2**31 - 1)),
        *((deep(white, np.float32), {"format": "TIFF"}) for white in (0.01, 1.02, 255, 4095)),
        (deep(4095, ">u2"), {"format": "TIFF"}),
        (Image.fromarray(np.asarray(deep(2000, np.int32)) - 1000), {"format": "TIFF"}),
        (CLEAN.convert("RGB"), {"format": "HEIF", "quality": -1}),
        (CLEAN.convert("RGB"), {"format": "MPO", "save_all": True, "append_images": [CLEAN]}),
        (CLEAN.point(lambda v: 9 if v == 255 else v), {"format": "PNG", "transparency": 9}),
        (CLEAN.convert("RGB"), {"format": "PNG", "icc_profile": b"not a profile"}),
        in_linear_light(),
        turned(),
    ],
)
def test_a_photo_as_really_saved_reads_as_the_clean_one(tmp_path, image, options):
    image.save(tmp_path / "photo.jpg", **options)
    read = np.asarray(load_image(tmp_path / "photo.jpg")).astype(int)
    assert read.shape == (16, 48, 3)
    assert np.abs(read - np.asarray(CLEAN)[..., None]).max() <= 2


@pytest.mark.parametrize(
    ("size", "cause"),
    [("16320 12240", "cannot read the image"), ("20000 12501", "at most 250,000,000 pixels")],
)
def test_the_limit_lies_above_a_phones_photo_and_is_told_from_the_header(tmp_path, size, cause):
    (tmp_path / "header.pgm").write_text(f"P5 {size} 255 ")
    with pytest.raises(InputError, match=cause):
        load_image(tmp_path / "header.pgm")


def test_a_deep_photo_that_cannot_be_shown_is_refused(tmp_path):
    Image.fromarray(np.float32([[0, np.nan]])).save(tmp_path / "holes.tif")
    with pytest.raises(InputError, match="not finite"):
        load_image(tmp_path / "holes.tif")

    def colour_png(level):
        header, row = (
            struct.pack(">2I5B", 1, 1, 16, 2, 0, 0, 0),
            struct.pack(">B3H", 0, *[level] * 3),
        )
        chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(row), b"IEND")
        parts = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
        (tmp_path / "colour.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))
        return tmp_path / "colour.png"

    assert load_image(colour_png(65535)).getpixel((0, 0)) == (255, 255, 255)
    with pytest.raises(InputError, match="use 12 bits or fewer"):
        load_image(colour_png(4095))


PEAK = """
import re, sys
from concurrent.futures import ThreadPoolExecutor
from isqa_bench.kit import load_image

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024

before = peak()
with ThreadPoolExecutor(6) as threads:
    list(threads.map(load_image, sys.argv[1:] * 6, [224] * 6))
print(peak() - before)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
def test_six_huge_photos_take_about_the_memory_of_one(tmp_path):
    Image.new("RGB", (8160, 6120), "teal").save(tmp_path / "huge.jpg")
    command = [sys.executable, "-c", PEAK, tmp_path / "huge.jpg"]
    decoded = 8160 * 6120 * 4
    assert 0.5 < int(subprocess.run(command, capture_output=True).stdout) / decoded < 1.5
