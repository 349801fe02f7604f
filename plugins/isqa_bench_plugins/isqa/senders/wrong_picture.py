"""The control that draws well, but draws something else."""

import hashlib

from torch import Tensor

from isqa_bench.kit import line_drawing, stack_images
from isqa_bench_plugins.common.whole_drawing import WholeDrawing

from ..datasets.scenes.world import lay_out, render


class WrongPicture(WholeDrawing):
    """`edges` of a generated scene that is in no split. The picture's hash says which."""

    def encode_image(self, image: Tensor) -> Tensor:
        height, width = image.shape[2:]
        pixels = (image * 255).round().byte().contiguous().cpu().numpy()
        scenes = (render(lay_out(f"wrong-{hashlib.sha256(each).hexdigest()}")) for each in pixels)
        return line_drawing(stack_images(each.resize((width, height)) for each in scenes).to(image))
