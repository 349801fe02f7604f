"""SVG documents as editors save them, and the messages that are fouls."""

import io
import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import torch
from PIL import Image

from isqa_bench import Game, ImageFile, IsqaError, Message, Rules, Sample, Svg, Text, kit

LINE = '<path d="M10 20 L90 60" stroke="black"/>'
POINTS = [[[0.1, 0.2], [0.9, 0.6]]]


def svg(body, attributes='viewBox="0 0 100 100"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{body}</svg>'


def png(width, height):
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">IIBB3x", width, height, 8, 0)
    return (
        file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    )


def play(move, reads=(), **rules):
    sample = Sample(id="q7", image_id="i", question="?", answers=("a",))
    rules = Rules(**(rules or {"max_bits": 2000}), rounds=1)
    Game.start(rules, [sample], torch.ones(1, 3, 16, 16), reads=reads).step(move, "mine")


DOCTYPE = '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://www.w3.org/svg11.dtd">'


@pytest.mark.parametrize(
    "document",
    [
        svg(LINE),
        svg(LINE).encode("utf-8-sig"),
        svg(LINE).encode("utf-16"),
        f'<?xml version="1.0" encoding="UTF-8"?>\r\n{DOCTYPE}\r\n<!-- saved -->{svg(LINE)}',
        svg(LINE, 'width="100" height="100"'),
        svg(LINE, 'width="20mm" height="20mm" viewBox="0 0 100 100"'),
        svg(LINE, 'width="100%" height="100%" viewBox="0 0 100 100"'),
        svg(LINE, ""),
        svg(f'<title>A line</title><rect width="100%" height="100%" fill="white"/>{LINE}'),
        svg(f'<rect width="100" height="100" fill="#111"/>{LINE}'),
        svg(f'<defs><path d="M0 0L5 5" stroke="red"/></defs>{LINE}'),
        svg(f'<g display="none"><circle r="9"/></g>{LINE}'),
        svg('<g transform="translate(10 20) scale(2)"><line x2="40" y2="20" stroke="red"/></g>'),
        svg('<style>.a{stroke:#000;fill:none}</style><polyline class="a" points="10,20 90,60"/>'),
    ],
)
def test_an_svg_gives_the_same_strokes_however_it_was_saved(document):
    np.testing.assert_allclose(kit.svg_strokes(document, (100, 100)), POINTS, atol=1e-4)


def test_a_circle_becomes_curves_and_a_line_beside_it_stays_straight():
    strokes = kit.svg_strokes(svg(f'<circle cx="50" cy="50" r="30"/>{LINE}'), (100, 100))
    middles = np.stack(kit.bezier_basis(np.array([0.5]), 3), 1) @ strokes
    np.testing.assert_allclose(np.hypot(*(middles[:4, 0] - 0.5).T), 0.3, atol=1e-3)
    assert strokes.shape == (5, 4, 2) and middles[4, 0] == pytest.approx([0.5, 0.4])


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
FOULS = {
    "with text, in <text>": Svg([svg("<text>a cat</text>")]),
    "with text, in <foreignObject>": Svg([svg("<foreignObject/>")]),
    "with a script, in <script>": Svg([svg("<script>1</script>")]),
    "with a script, in <path>": Svg([svg('<path onclick="go()" d="M0 0"/>')]),
    "with a link, in <use>": Svg([svg('<use href="#a"/>')]),
    "with a link, in <image>": Svg([svg('<image href="a.png"/>')]),
    "with a link, in <path>": Svg([svg('<path fill="url( a.svg#b)" d="M0 0"/>')]),
    "with a link, in <style>": Svg([svg('<style>@import "a.css";</style>')]),
    "declares an entity": Svg([f'<!DOCTYPE svg [<!ENTITY e0 "a">{ENTITIES}]>{svg("&e10;")}']),
    "nested more than 32": Svg([svg("<g>" * 30_000)]),
    "the limit is 262,144": Svg([svg(LINE * 10_000)]),
    "more than 10,000 segments": Svg([svg(f'<path d="M0 0{"h1" * 10_001}"/>')]),
    "not valid XML": Svg(["<svg"]),
    "not of <svg>": Svg(["<html/>"]),
    "does not decode": ImageFile([b"not an image"]),
    "does not decode as PNG": ImageFile([png(1, 1)[:43]]),
    "a side over 2,048": ImageFile([png(3000, 1)]),
    "a side over 2,048 pixels": ImageFile([png(60_000, 60_000)]),
    "the limit is 1,048,576": ImageFile([bytes(2**21)]),
    "overspent: 2080 bits, with 2000 allowed": ImageFile([b"P5 16 16 255\n" + bytes(256)]),
    "not as the bytes of a file": ImageFile(["a.png"]),
    "a list of 1 contents": Text("abc"),
    "does not provide reads-text": Text(["abc"]),
    "needs `encode`": Message([1]),
}


@pytest.mark.parametrize("cause", FOULS)
def test_a_foul_names_the_sender_the_cause_and_the_episode(cause):
    with pytest.raises(IsqaError, match=r"^sender mine .*\(episode q7, round 1\)") as error:
        play(FOULS[cause])
    assert cause in str(error.value)


def test_images_and_text_need_a_budget_in_bits_and_a_clean_channel():
    with pytest.raises(IsqaError, match="give --max-bits"):
        play(Text(["a"]), {"reads-text"}, budget=0.5)
    with pytest.raises(IsqaError, match="do not apply"):
        play(ImageFile([png(1, 1)]), max_bits=500, noise=0.1)


CAPPED = """
import pickle, resource, sys
from isqa_bench import ImageFile, Svg
from isqa_bench.kit import Foul, svg_strokes

size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**27,) * 2)
for move in pickle.load(sys.stdin.buffer):
    try:
        svg_strokes(*move.contents, (8, 8)) if type(move) is Svg else move.encode(*move.contents)
    except Foul as foul:
        print(foul)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_what_is_past_a_limit_is_refused_within_128_megabytes():
    causes = [
        cause
        for cause in FOULS
        if any(word in cause for word in ("more", "limit", "side", "entity"))
    ]
    moves = pickle.dumps([FOULS[cause] for cause in causes])
    lines = (
        subprocess.check_output([sys.executable, "-c", CAPPED], input=moves).decode().splitlines()
    )
    assert len(causes) == 7 and all(
        cause in line for cause, line in zip(causes, lines, strict=True)
    )
