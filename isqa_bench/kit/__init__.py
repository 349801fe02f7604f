"""Helpers for plugin authors."""

from typing import TYPE_CHECKING

from .._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from isqa_bench_registry.pretrained import pretrained
    from isqa_bench_registry.weights import load_weights

    from ..compat.configs import read_model_config
    from ..compat.mmdetection import enable_mmdet
    from ..games.isqa.feedback_view import feedback_view
    from ..games.isqa.sender_view import sender_view
    from ..training.recipe import Recipe, Trained
    from .accuracy import answer_accuracy, vqa_accuracy
    from .boxes import request_map, top_boxes
    from .images import load_image
    from .lines import line_drawing
    from .matching import fair_form
    from .precision import mean_average_precision
    from .selection import DenseSender, select_pixels
    from .strokes import rasterize
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            "..compat.configs": "read_model_config",
            "..compat.mmdetection": "enable_mmdet",
            "..games.isqa.feedback_view": "feedback_view",
            "..games.isqa.sender_view": "sender_view",
            ".accuracy": "answer_accuracy vqa_accuracy",
            ".boxes": "request_map top_boxes",
            ".images": "load_image",
            ".lines": "line_drawing",
            ".matching": "fair_form",
            ".precision": "mean_average_precision",
            "..training.recipe": "Recipe Trained",
            ".selection": "DenseSender select_pixels",
            ".strokes": "rasterize",
            "isqa_bench_registry.pretrained": "pretrained",
            "isqa_bench_registry.weights": "load_weights",
        },
    )

__all__ = [
    "DenseSender",
    "Recipe",
    "Trained",
    "answer_accuracy",
    "enable_mmdet",
    "fair_form",
    "feedback_view",
    "line_drawing",
    "load_image",
    "load_weights",
    "mean_average_precision",
    "pretrained",
    "rasterize",
    "read_model_config",
    "request_map",
    "select_pixels",
    "sender_view",
    "top_boxes",
    "vqa_accuracy",
]
