"""Helpers for plugin authors."""

from typing import TYPE_CHECKING

from .._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from isqa_bench_registry.pretrained import pretrained
    from isqa_bench_registry.weights import load_weights

    from ..compat.configs import read_model_config
    from ..compat.mmdetection import enable_mmdet
    from ..games.isqa.feedback_view import feedback_view
    from ..games.isqa.learning import play_out
    from ..games.isqa.records import from_record, to_record
    from ..games.isqa.rules import BOX_COST
    from ..games.isqa.sender_view import sender_view
    from ..training.recipe import Recipe, Trained
    from ..training.seats import Learner, partner
    from ..training.team import TeamRecipe
    from .accuracy import answer_accuracy, vqa_accuracy
    from .blocks import block_of
    from .boxes import request_map, top_boxes
    from .channel import Foul, check_shape, deliver, refuse, send_ink, straight_through
    from .curves import draw_strokes, strokes_svg
    from .images import load_image, photo_files
    from .lines import line_drawing
    from .logits import answer_loss, known_answers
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
            "..games.isqa.records": "from_record to_record",
            "..games.isqa.rules": "BOX_COST",
            "..games.isqa.sender_view": "sender_view",
            ".accuracy": "answer_accuracy vqa_accuracy",
            ".boxes": "request_map top_boxes",
            ".curves": "draw_strokes strokes_svg",
            ".images": "photo_files load_image",
            ".lines": "line_drawing",
            ".matching": "fair_form",
            ".precision": "mean_average_precision",
            "..training.recipe": "Recipe Trained",
            ".selection": "DenseSender select_pixels",
            ".strokes": "rasterize",
            "isqa_bench_registry.pretrained": "pretrained",
            "isqa_bench_registry.weights": "load_weights",
            ".channel": "Foul check_shape deliver refuse send_ink straight_through",
            ".logits": "answer_loss known_answers",
            "..training.team": "TeamRecipe",
            "..training.seats": "Learner partner",
            "..games.isqa.learning": "play_out",
            ".blocks": "block_of",
        },
    )

__all__ = [
    "BOX_COST",
    "DenseSender",
    "Foul",
    "Learner",
    "Recipe",
    "TeamRecipe",
    "Trained",
    "answer_accuracy",
    "answer_loss",
    "block_of",
    "check_shape",
    "deliver",
    "draw_strokes",
    "enable_mmdet",
    "fair_form",
    "feedback_view",
    "from_record",
    "known_answers",
    "line_drawing",
    "load_image",
    "load_weights",
    "mean_average_precision",
    "partner",
    "photo_files",
    "play_out",
    "pretrained",
    "rasterize",
    "read_model_config",
    "refuse",
    "request_map",
    "select_pixels",
    "send_ink",
    "sender_view",
    "straight_through",
    "strokes_svg",
    "to_record",
    "top_boxes",
    "vqa_accuracy",
]
