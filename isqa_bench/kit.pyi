from .channel.batches import (
    seeds_of as seeds_of,
    stack_canvases as stack_canvases,
    stack_images as stack_images,
)
from .channel.boxes import request_map as request_map, top_boxes as top_boxes
from .channel.flatten import svg_strokes as svg_strokes, with_points as with_points
from .channel.fouls import Foul as Foul, check_shape as check_shape, refuse as refuse
from .channel.history import MessageHistory as MessageHistory, require_sketches as require_sketches
from .channel.ink import (
    deliver as deliver,
    from_levels as from_levels,
    send_ink as send_ink,
    straight_through as straight_through,
)
from .channel.lines import line_drawing as line_drawing
from .channel.screen import Screen as Screen, received_canvases as received_canvases
from .channel.selection import (
    DenseSender as DenseSender,
    select_pixels as select_pixels,
    select_strokes as select_strokes,
)
from .channel.strokes import (
    bezier_basis as bezier_basis,
    draw_strokes as draw_strokes,
    strokes_svg as strokes_svg,
)
from .channel.svg import rasterize as rasterize
from .channel.transcript import (
    FixedBoxes as FixedBoxes,
    SentBoxes as SentBoxes,
    SentStrokes as SentStrokes,
    SparseInk as SparseInk,
    Transmission as Transmission,
)
from .channel.transmission import (
    Terms as Terms,
    draw_within_bits as draw_within_bits,
    transmit as transmit,
)
from .channel.views import sender_view as sender_view
from .chat.answers import (
    read_answer as read_answer,
    read_choice as read_choice,
    read_phrase as read_phrase,
    without_thoughts as without_thoughts,
)
from .chat.drawings import (
    read_boxes as read_boxes,
    read_strokes as read_strokes,
    read_svg as read_svg,
)
from .chat.messages import as_image as as_image
from .chat.model import ChatModel as ChatModel, Reply as Reply
from .chat.prices import cost_of as cost_of
from .compat.configs import read_model_config as read_model_config
from .compat.mmdetection import enable_mmdet as enable_mmdet
from .data.assets import (
    NoSplit as NoSplit,
    is_split_name as is_split_name,
    load_weights as load_weights,
    parquet_matches as parquet_matches,
    photo_fingerprints as photo_fingerprints,
    photos_seen_by as photos_seen_by,
    pretrained as pretrained,
    read_weights as read_weights,
    refuse_lfs_pointer as refuse_lfs_pointer,
    split_of as split_of,
    unfreeze as unfreeze,
)
from .data.blocks import block_of as block_of
from .data.conventions import (
    ConventionsFolder as ConventionsFolder,
    RecordedTrial as RecordedTrial,
)
from .data.images import (
    content_digests as content_digests,
    load_image as load_image,
    photo_files as photo_files,
)
from .data.networks import load_transformer as load_transformer
from .data.tables import (
    MAX_CHARACTERS as MAX_CHARACTERS,
    Layout as Layout,
    Row as Row,
    parse_json as parse_json,
    read_table as read_table,
)
from .data.words import normalise_word as normalise_word
from .evaluation.accuracy import (
    answer_accuracy as answer_accuracy,
    fair_form as fair_form,
    vqa_accuracy as vqa_accuracy,
)
from .evaluation.episodes import (
    ListeningGame as ListeningGame,
    MessageEpisode as MessageEpisode,
    QuestionEpisode as QuestionEpisode,
    SketchEpisode as SketchEpisode,
)
from .evaluation.logits import answer_loss as answer_loss, known_answers as known_answers
from .evaluation.mean_ap import mean_average_precision as mean_average_precision
from .games.isqa.episode import from_record as from_record, to_record as to_record
from .games.isqa.learning import play_out as play_out
from .games.isqa.rules import BOX_COST as BOX_COST
from .games.isqa.table import feedback_view as feedback_view
from .interfaces.concurrency import waiting as waiting
from .interfaces.transcripts import (
    TranscriptEntry as TranscriptEntry,
    attach as attach,
    making_move as making_move,
)
from .training.agents import Learner as Learner, partner as partner
from .training.recipe import Recipe as Recipe, Trained as Trained, TrainingData as TrainingData
from .training.team import TeamRecipe as TeamRecipe
