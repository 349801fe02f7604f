"""Benchmarks for agents who communicate by sketching.

To add a method, see `help()` on `Sender`, `Receiver`, `Feedback`, `Detector`, `Metric` or `Suite`.
To add a game, see `GameSpec`. To play, see `run`.

The names here, and in `kit`, `testing`, `people` and `pictionary` below it, are the public
interface, with those of `isqa_bench_plugins.referential`. All else is private.
"""

from importlib.metadata import version as _version
from typing import TYPE_CHECKING

from isqa_bench_registry.component import Component, Weights
from isqa_bench_registry.errors import InputError, IsqaError, Unavailable
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import DATASETS, GAMES, METRICS, registry
from isqa_bench_registry.seats import Flag, Seat

from ._lazy import lazy_names as _lazy_names

SENDERS, RECEIVERS, FEEDBACKS, DETECTORS, DRAWERS, GUESSERS, DECIDERS = map(
    registry, ("sender", "receiver", "feedback", "detector", "drawer", "guesser", "decider")
)

if TYPE_CHECKING:
    from .api.building import build
    from .api.reporting import compare, report
    from .api.runs import Run, load_results, load_run
    from .api.sweeps import run
    from .api.training import train
    from .games.isqa.episode import Episode, Turn
    from .games.isqa.moves import Drawing, Reading, Regions, Request
    from .games.isqa.referee import Game
    from .games.isqa.roles import (
        AnnotatedSuite,
        Detector,
        EncodingSender,
        Feedback,
        ImageSuite,
        NamingDetector,
        PreflightSender,
        PreparingSender,
        Receiver,
        ReferenceSuite,
        RescoringReceiver,
        Sender,
    )
    from .games.isqa.rules import Rules
    from .games.isqa.samples import Sample
    from .games.isqa.views import FeedbackView, ReceiverView, SenderView
    from .interfaces.abilities import ReportsFacts
    from .interfaces.dataset import Dataset
    from .interfaces.game import GameSpec, Skip, Table
    from .interfaces.learning import Lesson, TrainableGame
    from .interfaces.metric import (
        BoundedMetric,
        DeviceMetric,
        Metric,
        OccasionalMetric,
        PermutedMetric,
        PooledMetric,
        RunMetric,
        ScoredRun,
        SubsampledMetric,
    )
    from .interfaces.showing import Frame, Ranking, Wording
    from .interfaces.suite import Item, Source, Suite
    from .interfaces.team import Member
    from .scaffold.starter import HasStarters, Starter
    from .store.chunks import Record
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            ".api.building": "build",
            ".api.reporting": "compare report",
            ".api.runs": "Run load_results load_run",
            ".api.sweeps": "run",
            ".api.training": "train",
            ".games.isqa.episode": "Episode Turn",
            ".games.isqa.moves": "Drawing Reading Regions Request",
            ".games.isqa.referee": "Game",
            ".games.isqa.roles": "AnnotatedSuite Detector EncodingSender Feedback ImageSuite "
            "NamingDetector PreflightSender PreparingSender Receiver "
            "ReferenceSuite RescoringReceiver Sender",
            ".games.isqa.rules": "Rules",
            ".games.isqa.samples": "Sample",
            ".games.isqa.views": "FeedbackView ReceiverView SenderView",
            ".interfaces.abilities": "ReportsFacts",
            ".interfaces.dataset": "Dataset",
            ".interfaces.game": "GameSpec Skip Table",
            ".interfaces.metric": "BoundedMetric DeviceMetric Metric PermutedMetric PooledMetric "
            "OccasionalMetric RunMetric ScoredRun SubsampledMetric",
            ".interfaces.showing": "Frame Ranking Wording",
            ".interfaces.suite": "Item Source Suite",
            ".interfaces.team": "Member",
            ".store.chunks": "Record",
            ".interfaces.learning": "Lesson TrainableGame",
            ".scaffold.starter": "HasStarters Starter",
        },
    )

__version__ = _version("isqa-bench")

__all__ = [
    "DATASETS",
    "DECIDERS",
    "DETECTORS",
    "DRAWERS",
    "FEEDBACKS",
    "GAMES",
    "GUESSERS",
    "METRICS",
    "RECEIVERS",
    "SENDERS",
    "AnnotatedSuite",
    "BoundedMetric",
    "Component",
    "Dataset",
    "Detector",
    "DeviceMetric",
    "Drawing",
    "EncodingSender",
    "Episode",
    "Feedback",
    "FeedbackView",
    "Flag",
    "Frame",
    "Game",
    "GameSpec",
    "HasStarters",
    "ImageSuite",
    "InputError",
    "IsqaError",
    "Item",
    "Lesson",
    "Member",
    "Metric",
    "NamingDetector",
    "OccasionalMetric",
    "PermutedMetric",
    "PooledMetric",
    "PreflightSender",
    "PreparingSender",
    "Ranking",
    "Reading",
    "Receiver",
    "ReceiverView",
    "Record",
    "ReferenceSuite",
    "Regions",
    "ReportsFacts",
    "Request",
    "RescoringReceiver",
    "Rules",
    "Run",
    "RunMetric",
    "Sample",
    "ScoredRun",
    "Seat",
    "Sender",
    "SenderView",
    "Skip",
    "Source",
    "Starter",
    "SubsampledMetric",
    "Suite",
    "Table",
    "TrainableGame",
    "Turn",
    "Unavailable",
    "Weights",
    "Wording",
    "build",
    "compare",
    "hookimpl",
    "load_preset",
    "load_results",
    "load_run",
    "registry",
    "report",
    "run",
    "train",
]
