"""The registry's names that plugins use to declare their components."""

from isqa_bench_registry.component import Component, Weights
from isqa_bench_registry.errors import InputError, IsqaError, Skip, Unavailable
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.presets import load_preset
from isqa_bench_registry.registries import DATASETS, GAMES, METRICS, registry
from isqa_bench_registry.seats import Flag, Seat

SENDERS = registry("sender")
"""The registry of senders. Add one with `@SENDERS.register_module()`."""
RECEIVERS = registry("receiver")
"""The registry of receivers. Add one with `@RECEIVERS.register_module()`."""
FEEDBACKS = registry("feedback")
"""The registry of feedback agents. Add one with `@FEEDBACKS.register_module()`."""
DETECTORS = registry("detector")
"""The registry of detectors. Add one with `@DETECTORS.register_module()`."""
DRAWERS = registry("drawer")
"""The registry of Pictionary's drawers. Add one with `@DRAWERS.register_module()`."""
GUESSERS = registry("guesser")
"""The registry of Pictionary's guessers. Add one with `@GUESSERS.register_module()`."""
DECIDERS = registry("decider")
"""The registry of Pictionary's deciders. Add one with `@DECIDERS.register_module()`."""
