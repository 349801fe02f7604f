"""`wrong-picture`: a control that shows what merely looking like a drawing is worth."""

import hashlib

from torch import Tensor

from isqa_bench.kit import line_drawing, stack_images
from isqa_bench_plugins.common.baselines import LineDrawingSender

from ..datasets.scenes.world import lay_out, render


class WrongPicture(LineDrawingSender):
    """Draws a generated scene that is in no split, seeded by the hash of the real image."""

    def encode_image(self, image: Tensor) -> Tensor:
        height, width = image.shape[2:]
        batch = (image * 255).round().byte().contiguous().cpu().numpy()
        scenes = (lay_out(f"wrong-{hashlib.sha256(pixels).hexdigest()}") for pixels in batch)
        decoys = stack_images(render(scene).resize((width, height)) for scene in scenes)
        return line_drawing(decoys.to(image))
