"""Benchmarks for agents who communicate by sketching.

The names here, in `isqa_bench.kit`, in `isqa_bench.testing` and in `isqa_bench.pictionary` are the
public interface. All else is private.
"""

from importlib.metadata import version as _version
from typing import TYPE_CHECKING

from isqa_bench_registry.component import Component, Weights
from isqa_bench_registry.errors import InputError, IsqaError, Unavailable
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import (
    DATASETS,
    DECIDERS,
    DETECTORS,
    DRAWERS,
    FEEDBACKS,
    GUESSERS,
    METRICS,
    RECEIVERS,
    SENDERS,
)

from ._lazy import lazy_names as _lazy_names
from .games.isqa.rules import Rules
from .games.isqa.samples import Sample, Source

if TYPE_CHECKING:
    from .api.runs import Run, load_run
    from .api.sweeps import run
    from .games.isqa.episode import Episode
    from .games.isqa.moves import Drawing, Reading, Regions, Request
    from .games.isqa.referee import Game
    from .games.isqa.views import FeedbackView, ReceiverView, SenderView
else:
    __getattr__ = _lazy_names(
        __name__,
        {
            ".api.runs": "Run load_run",
            ".api.sweeps": "run",
            ".games.isqa.episode": "Episode",
            ".games.isqa.moves": "Drawing Reading Regions Request",
            ".games.isqa.referee": "Game",
            ".games.isqa.views": "FeedbackView ReceiverView SenderView",
        },
    )

__version__ = _version("isqa-bench")

__all__ = [
    "DATASETS",
    "DECIDERS",
    "DETECTORS",
    "DRAWERS",
    "FEEDBACKS",
    "GUESSERS",
    "METRICS",
    "RECEIVERS",
    "SENDERS",
    "Component",
    "Drawing",
    "Episode",
    "FeedbackView",
    "Game",
    "InputError",
    "IsqaError",
    "Reading",
    "ReceiverView",
    "Regions",
    "Request",
    "Rules",
    "Run",
    "Sample",
    "SenderView",
    "Source",
    "Unavailable",
    "Weights",
    "hookimpl",
    "load_preset",
    "load_run",
    "run",
]
