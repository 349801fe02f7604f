"""Naming the player at fault when a training fails."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

from isqa_bench_registry.classes import describe_at, root_module
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError, is_out_of_memory
from isqa_bench_registry.registries import target_of


@contextmanager
def blaming(recipe: Component, players: Sequence[Component]) -> Iterator[None]:
    """Names the innermost player that an exception passed through, or else the recipe."""
    try:
        yield
    except IsqaError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, Exception) and is_out_of_memory(error):
            raise
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]
        culprit = _running(frames, players) or _written(frames, recipe, players) or recipe
        cause = describe_at(error, culprit)
        raise IsqaError(f"{culprit.kind} {culprit.name} raised {cause}.") from error


def _running(frames: Sequence[FrameType], players: Sequence[Component]) -> Component | None:
    """By the object whose method ran, since one file may hold a trainee and its partners."""
    targets = [(each, _target(each)) for each in players]
    for frame in frames:
        for player, target in targets:
            is_method = type(frame.f_locals.get("self")) is target
            if is_method or frame.f_code is getattr(target, "__code__", None):
                return player
    return None


def _written(
    frames: Sequence[FrameType], recipe: Component, players: Sequence[Component]
) -> Component | None:
    """By a plugin that holds one player alone, which serves where a function builds it."""
    for frame in frames:
        root = frame.f_globals.get("__name__", "").partition(".")[0]
        owners = [each for each in (recipe, *players) if root_module(each) == root]
        if len(owners) == 1:
            return owners[0]
    return None


def _target(component: Component) -> object:
    try:
        return target_of(component)
    except (Exception, SystemExit):  # its import may be the very fault
        return None
