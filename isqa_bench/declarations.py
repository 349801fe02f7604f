"""The registry's names that plugins use to declare their components."""

from isqa_bench_registry.component import Component, Weights
from isqa_bench_registry.errors import InputError, IsqaError, Skip, Unavailable
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import DATASETS, GAMES, METRICS, registry
from isqa_bench_registry.seats import Flag, Seat

SENDERS, RECEIVERS, FEEDBACKS, DETECTORS, DRAWERS, GUESSERS, DECIDERS = map(
    registry, ("sender", "receiver", "feedback", "detector", "drawer", "guesser", "decider")
)
