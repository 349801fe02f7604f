"""Suites of real photos."""

from typing import Literal

TRAINING_SPLITS = ("train2014", "train2017", "train")
# The settings of every suite and recipe that reads a file of boxes.
BOX_SETTINGS = {"box_frame": None, "unlabelled": "skip"}
BOX_TYPES: dict[str, object] = {
    "box_frame": Literal["stored", "upright"] | None,
    "unlabelled": Literal["skip", "empty"],
}
