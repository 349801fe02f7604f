"""Small players, pictures and formulas for the referential game."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image

import isqa_bench
from isqa_bench.games.referential.dataset import ReferentialDataset
from isqa_bench.games.referential.referee import Referee
from isqa_bench_plugins.referential.datasets.generated import Generated

PLAYERS = """
import torch
from torch import nn
from isqa_bench import SENDERS, kit, registry
from isqa_bench_plugins.referential import Pick, Strokes

@registry("picker").register_module("overlap")
class Overlap:
    def __init__(self, waits=0):
        self.waits = waits

    def pick(self, view):
        lines = nn.functional.normalize(kit.line_drawing(view.pictures).flatten(1))
        scores = ((1 - view.canvas).flatten(1) @ lines.T).gather(1, view.candidates)
        return Pick(scores=scores, wait=torch.full([len(scores)], view.round <= self.waits))

@SENDERS.register_module("fouling")
class Fouling:
    requires = ("strokes",)

    def __init__(self, count=1, at=0.5, points=2):
        self.shape, self.at = (count, points, 2), float(at)

    def draw(self, view):
        points = torch.full([len(view.image), *self.shape], 0.5)
        points[1:, -1] = self.at
        return Strokes(points=points)

@SENDERS.register_module("tint")
class Tint(nn.Module):
    requires = ("strokes", "training")

    def __init__(self, strokes=None):
        super().__init__()
        self.linear = nn.Linear(12, 4 * strokes)

    def draw(self, view):
        colours = 8 * (nn.functional.adaptive_avg_pool2d(view.image, 2).flatten(1) - 0.75)
        return Strokes(points=self.linear(colours).sigmoid().view(len(colours), -1, 2, 2))

@registry("picker").register_module("linear")
class Linear(nn.Module):
    requires = ("training",)

    def __init__(self):
        super().__init__()
        self.sketch, self.picture = nn.Linear(256, 12), nn.Linear(12, 12)

    def pick(self, view):
        pool = nn.functional.adaptive_avg_pool2d
        sketch = self.sketch(4 * pool(1 - view.canvas, 16).flatten(1))
        picture = self.picture(8 * (pool(view.pictures, 2).flatten(1) - 0.75))
        return Pick(scores=-torch.cdist(sketch, picture).square().gather(1, view.candidates))
"""


def played(result):
    return isqa_bench.load_run(result["run"]).episodes


def referee_for(rules, count=2):
    data = ReferentialDataset(Generated("dev", 0), count, "referential")
    batch = data.content(data.samples, [rules])
    return Referee(rules, [*batch.trials[rules].values()], batch.pixels)


def write_photos(names, folder="photos"):
    """Each has four patches of its own colours."""
    for number, name in enumerate(names):
        (file := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        patches = np.random.default_rng(number).integers(0, 255, (2, 2, 3), np.uint8)
        Image.fromarray(patches).resize((40, 30), Image.Resampling.NEAREST).save(file)


def dense_lines(points, size):
    """Mihai and Hare's formula: every line at every pixel, on a canvas from -1 to 1."""
    centres = (torch.arange(size, dtype=points.dtype) + 0.5) / size * 2 - 1
    x0, y0, x1, y1 = (2 * points - 1).flatten(2)[..., None, None].unbind(2)
    x, y, across, down = centres - x0, centres[:, None] - y0, x1 - x0, y1 - y0
    along = ((x * across + y * down) / (across**2 + down**2).clamp_min(1e-12)).clamp(0, 1)
    squared = (x - along * across).square() + (y - along * down).square()
    return 1 - (1 - torch.exp(-squared / 5e-4)).prod(1, keepdim=True)
