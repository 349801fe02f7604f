"""Every kind's count of bits is the length of an encoding from which its canvas can be rebuilt."""

import io

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from PIL import Image

from isqa_bench import Drawing, ImageFile, Rules, Strokes, Svg, Text, kit
from isqa_bench.channel.transcript import render_canvas

SIZE = (24, 40)
BLANK = torch.zeros(1, 1, *SIZE)
SEEDS = st.integers(0, 2**32 - 1)


def send(move, bits, **rules):
    """Return a message as it is stored, and the canvas that the receiver gets."""
    rules, reads = [Rules(max_bits=bits, **rules)], {"reads-colour", "reads-text"}
    terms = kit.Terms(rules=rules, allowance=torch.tensor([bits]), seeds=lambda: [0], reads=reads)
    delivery, screen = kit.transmit(move, BLANK, terms), kit.Screen(BLANK, reads)
    screen.add(delivery, [0])
    [message] = delivery.messages
    assert delivery.cost.item() == 8 * len(message.code) <= bits
    return message, screen.canvas(kit.deliver(screen.noisy, rules, [0]))[0]


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@given(SEEDS, st.floats(0, 1), st.integers(1, 9000), st.booleans())
def test_pixels_decode_to_the_canvas_and_the_darkest_are_kept(seed, density, bits, binary):
    rng = np.random.default_rng(seed)
    levels = rng.integers(1, 256, SIZE) * (rng.random(SIZE) < density**3)
    message, canvas = send(Drawing(ink=torch.tensor(levels / 255)[None, None]), bits, binary=binary)
    decoded = kit.SparseInk.decode(message.code)
    assert np.array_equal(render_canvas([decoded], SIZE), canvas[0])
    dropped = np.delete(levels.ravel(), decoded.pixels)
    assert dropped.max(initial=0) <= levels.ravel()[decoded.pixels].min(initial=255)


@given(SEEDS, st.integers(0, 12), st.integers(2, 4), st.integers(1, 900))
def test_strokes_decode_to_the_canvas_and_the_first_are_kept(seed, count, per_stroke, bits):
    levels = np.random.default_rng(seed).integers(0, 256, (count, per_stroke, 2))
    message, canvas = send(Strokes(points=torch.tensor(levels / 255)[None]), bits)
    decoded = kit.SentStrokes.decode(message.code, message.points_per_stroke).points
    assert np.array_equal(decoded, levels[: bits // (16 * per_stroke)])
    assert torch.equal(canvas, rendered(decoded))


def rendered(levels):
    ink = kit.draw_strokes(kit.from_levels(torch.tensor(levels))[None], SIZE)
    return 1 - kit.from_levels((ink[0] * 255).round())


@given(SEEDS, st.integers(1, 6), st.integers(2, 4))
def test_an_svg_of_strokes_costs_and_shows_what_those_strokes_do(seed, count, per_stroke):
    levels = np.random.default_rng(seed).integers(0, 256, (count, per_stroke, 2))
    document = kit.strokes_svg(torch.tensor(levels / 255), SIZE)
    message, canvas = send(Svg([document]), 10_000)
    assert np.array_equal(message.strokes, levels) and message.original == document.encode()
    assert torch.equal(canvas, rendered(message.strokes))


SAVERS = {
    "jpeg": lambda image: saved(image, "JPEG", quality=37),
    "grey jpeg": lambda image: saved(image.convert("L"), "JPEG", quality=5),
    "4:4:4 jpeg": lambda image: saved(image, "JPEG", subsampling=0, comment="x" * 500, dpi=(9, 9)),
    "webp": lambda image: saved(image, "WEBP", quality=20),
    "lossless webp": lambda image: saved(image, "WEBP", lossless=True),
    "png": lambda image: saved(image, "PNG", dpi=(300, 300)),
    "palette png": lambda image: saved(image.quantize(4), "PNG"),
    "1-bit png": lambda image: saved(image.convert("1"), "PNG"),
    "ppm": lambda image: saved(image, "PPM"),
    "3-bit pgm": lambda image: (
        b"P5 %d %d 7\n" % image.size + (np.asarray(image)[..., 0] >> 5).tobytes()
    ),
}
UNUSUAL = {
    "optimised jpeg": lambda image: saved(image, "JPEG", optimize=True),
    "progressive jpeg": lambda image: saved(image, "JPEG", progressive=True),
    "own tables": lambda image: saved(image, "JPEG", qtables=[list(range(1, 65))] * 2),
}


@pytest.mark.parametrize("name", [*SAVERS, *UNUSUAL])
@given(SEEDS, st.integers(1, 40), st.integers(1, 24))
def test_an_image_decodes_to_the_pixels_of_its_file(name, seed, width, height):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    file = {**SAVERS, **UNUSUAL}[name](Image.fromarray(pixels))
    message, canvas = send(ImageFile([file]), 100_000)
    decoded = ImageFile.decode(message.code)
    assert np.array_equal(decoded, Image.open(io.BytesIO(file)).convert("RGB"))
    stretched = decoded.resize(SIZE[::-1], Image.Resampling.BICUBIC)
    assert torch.equal(canvas, kit.stack_images([stretched])[0])
    assert message.original == file and (len(message.code) < len(file) or name in UNUSUAL)


@pytest.mark.parametrize(("format", "most"), [("JPEG", 100), ("WEBP", 200), ("PNG", 210)])
def test_fixed_headers_are_free(format, most):
    file = saved(Image.new("RGB", (8, 8), "grey"), format)
    assert 8 * len(ImageFile.encode(file)) <= most < 8 * len(file)


def test_a_table_that_could_carry_the_image_is_paid_for():
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8))
    file = UNUSUAL["own tables"](image)
    assert len(ImageFile.encode(file)) > len(file)


def test_transparency_is_white_and_sixteen_bits_are_scaled():
    clear, deep = Image.new("RGBA", (2, 2)), Image.new("I;16", (2, 2), 0x8000)
    for image, level in ((clear, 255), (deep, 128)):
        decoded = ImageFile.decode(ImageFile.encode(saved(image, "PNG")))
        assert decoded.getpixel((0, 0)) == (level,) * 3


@given(st.text(max_size=20), st.integers(1, 300))
def test_a_text_is_its_utf8_cut_at_a_character(text, bits):
    message, canvas = send(Text([text]), bits)
    received = message.text or ""
    assert message.code == received.encode() and text.startswith(received) and canvas.min() == 1
    assert received == text or 8 * len(text[: len(received) + 1].encode()) > bits


@given(st.lists(st.tuples(*[st.integers(0, 11)] * 4, st.integers(1, 255)), max_size=4))
def test_boxes_decode(numbers):
    boxes = tuple((x, y, 40 - right, 24 - bottom, w) for x, y, right, bottom, w in numbers)
    request = kit.FixedBoxes(boxes, SIZE)
    assert len(request.encode()) == request.bits == len(boxes) * (6 + 5 + 6 + 5 + 8)
    assert kit.FixedBoxes.decode(request.encode(), SIZE) == request
