from . import envs as envs
from .api.building import build as build
from .api.pipeline import run as run
from .api.presets import save_preset as save_preset
from .api.reporting import compare as compare, report as report
from .api.runs import Run as Run, load_results as load_results, load_run as load_run
from .api.training import train as train
from .boards.kinds import HasBoardKind as HasBoardKind
from .channel.image_files import ImageFile as ImageFile
from .channel.messages import (
    Drawing as Drawing,
    Message as Message,
    Request as Request,
    Strokes as Strokes,
    Svg as Svg,
    Text as Text,
)
from .channel.views import SenderView as SenderView
from .declarations import (
    DATASETS as DATASETS,
    DECIDERS as DECIDERS,
    DETECTORS as DETECTORS,
    DRAWERS as DRAWERS,
    FEEDBACKS as FEEDBACKS,
    GAMES as GAMES,
    GUESSERS as GUESSERS,
    METRICS as METRICS,
    RECEIVERS as RECEIVERS,
    SENDERS as SENDERS,
    Component as Component,
    Flag as Flag,
    InputError as InputError,
    IsqaError as IsqaError,
    Seat as Seat,
    Skip as Skip,
    Unavailable as Unavailable,
    Weights as Weights,
    hookimpl as hookimpl,
    load_preset as load_preset,
    registry as registry,
)
from .games.isqa.dataset import Sample as Sample
from .games.isqa.episode import Episode as Episode, Turn as Turn
from .games.isqa.referee import Game as Game
from .games.isqa.roles import (
    AnnotatedSuite as AnnotatedSuite,
    Detector as Detector,
    EncodingSender as EncodingSender,
    Feedback as Feedback,
    FeedbackView as FeedbackView,
    ImageSuite as ImageSuite,
    NamingDetector as NamingDetector,
    PreflightSender as PreflightSender,
    PreparingSender as PreparingSender,
    Reading as Reading,
    Receiver as Receiver,
    ReceiverView as ReceiverView,
    ReferenceSuite as ReferenceSuite,
    Regions as Regions,
    RescoringReceiver as RescoringReceiver,
    Sender as Sender,
)
from .games.isqa.rules import Rules as Rules
from .interfaces.capabilities import ReportsFacts as ReportsFacts
from .interfaces.game import GameSpec as GameSpec, Table as Table
from .interfaces.learning import Lesson as Lesson, TrainableGame as TrainableGame
from .interfaces.metric import (
    BoundedMetric as BoundedMetric,
    DeviceMetric as DeviceMetric,
    Metric as Metric,
    OccasionalMetric as OccasionalMetric,
    PermutedMetric as PermutedMetric,
    PooledMetric as PooledMetric,
    RunMetric as RunMetric,
    ScoredRun as ScoredRun,
    SubsampledMetric as SubsampledMetric,
)
from .interfaces.presentation import Frame as Frame, Ranking as Ranking, Wording as Wording
from .interfaces.suite import Dataset as Dataset, Item as Item, Source as Source, Suite as Suite
from .interfaces.team import Member as Member
from .reports.selection import Selection as Selection
from .reports.viewer import HasViewer as HasViewer
from .scaffold.starter import HasStarters as HasStarters, Starter as Starter
from .store.chunks import Record as Record

__version__: str
