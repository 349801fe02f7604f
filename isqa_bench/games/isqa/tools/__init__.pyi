from .answers import (
    add_answers as add_answers,
    describe_rounds as describe_rounds,
    photo_spec as photo_spec,
    write_vqa_answers as write_vqa_answers,
)
from .export import export_images as export_images
from .transfer import (
    format_transfer as format_transfer,
    measure_transfer as measure_transfer,
    transfer_blocks as transfer_blocks,
)
from .validate import format_validation as format_validation, validate_metrics as validate_metrics
