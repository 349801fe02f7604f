"""Helpers for plugin authors."""

from typing import TYPE_CHECKING

from .._lazy import lazy_names as _lazy_names

if TYPE_CHECKING:
    from isqa_bench_registry.errors import refuse_lfs_pointer
    from isqa_bench_registry.hub_data import parquet_matches
    from isqa_bench_registry.photos import photo_fingerprints
    from isqa_bench_registry.presets import photos_seen_by
    from isqa_bench_registry.pretrained import pretrained
    from isqa_bench_registry.splits import NoSplit, is_split_name, split_of
    from isqa_bench_registry.weights import load_weights

    from ..compat.configs import read_model_config
    from ..compat.mmdetection import enable_mmdet
    from ..games.isqa.feedback_view import feedback_view
    from ..games.isqa.learning import play_out
    from ..games.isqa.records import from_record, to_record
    from ..games.isqa.rules import BOX_COST
    from ..games.isqa.sender_view import sender_view
    from ..training.recipe import Recipe, Trained, TrainingData
    from ..training.seats import Learner, partner
    from ..training.team import TeamRecipe
    from .accuracy import answer_accuracy, vqa_accuracy
    from .blocks import block_of
    from .boxes import request_map, top_boxes
    from .channel import Foul, check_shape, deliver, from_levels, refuse, send_ink, straight_through
    from .curves import draw_strokes, strokes_svg
    from .images import content_digests, load_image, photo_files
    from .lines import line_drawing
    from .logits import answer_loss, known_answers
    from .matching import fair_form
    from .precision import mean_average_precision
    from .selection import DenseSender, select_pixels
    from .strokes import rasterize
    from .tables import MAX_CHARACTERS, Layout, Row, parse_json, read_table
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
            ".images": "content_digests photo_files load_image",
            ".lines": "line_drawing",
            ".matching": "fair_form",
            ".precision": "mean_average_precision",
            "..training.recipe": "Recipe Trained TrainingData",
            ".selection": "DenseSender select_pixels",
            ".strokes": "rasterize",
            "isqa_bench_registry.pretrained": "pretrained",
            "isqa_bench_registry.weights": "load_weights",
            "isqa_bench_registry.errors": "refuse_lfs_pointer",
            "isqa_bench_registry.photos": "photo_fingerprints",
            "isqa_bench_registry.presets": "photos_seen_by",
            "isqa_bench_registry.splits": "NoSplit is_split_name split_of",
            "isqa_bench_registry.hub_data": "parquet_matches",
            ".channel": "Foul check_shape deliver from_levels refuse send_ink straight_through",
            ".logits": "answer_loss known_answers",
            "..training.team": "TeamRecipe",
            "..training.seats": "Learner partner",
            "..games.isqa.learning": "play_out",
            ".blocks": "block_of",
            ".tables": "MAX_CHARACTERS Layout Row parse_json read_table",
        },
    )

__all__ = [
    "BOX_COST",
    "MAX_CHARACTERS",
    "DenseSender",
    "Foul",
    "Layout",
    "Learner",
    "NoSplit",
    "Recipe",
    "Row",
    "TeamRecipe",
    "Trained",
    "TrainingData",
    "answer_accuracy",
    "answer_loss",
    "block_of",
    "check_shape",
    "content_digests",
    "deliver",
    "draw_strokes",
    "enable_mmdet",
    "fair_form",
    "feedback_view",
    "from_levels",
    "from_record",
    "is_split_name",
    "known_answers",
    "line_drawing",
    "load_image",
    "load_weights",
    "mean_average_precision",
    "parquet_matches",
    "parse_json",
    "partner",
    "photo_files",
    "photo_fingerprints",
    "photos_seen_by",
    "play_out",
    "pretrained",
    "rasterize",
    "read_model_config",
    "read_table",
    "refuse",
    "refuse_lfs_pointer",
    "request_map",
    "select_pixels",
    "send_ink",
    "sender_view",
    "split_of",
    "straight_through",
    "strokes_svg",
    "to_record",
    "top_boxes",
    "vqa_accuracy",
]
