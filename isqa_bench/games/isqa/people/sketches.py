"""A sketch as a page gets it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from isqa_bench.reports.pages import data_url


def sketch_url(canvas: NDArray[np.float32]) -> str:
    return data_url(Image.fromarray((canvas * 255).round().astype(np.uint8)), "PNG")
