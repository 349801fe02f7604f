"""Turning an exception in a plugin's code into an error that names the plugin."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from isqa_bench_registry.classes import describe_at, root_module, target_of
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Halted, IsqaError, is_out_of_memory


class PluginCrash(IsqaError):
    """A plugin raised an exception that is not one of isqa-bench's own errors."""


@contextmanager
def blaming(
    culprit: Component | Callable[[BaseException], Component],
    where: str | Callable[[], str] = "",
) -> Iterator[None]:
    """Turn an exception inside the block into an error that names a component and its line.

        sender mine raised KeyError: 'x', at mine.py:12 in draw (episode 7, round 1).

    Args:
        culprit: The component to name, or a function that finds it from the exception.
        where: The point of play, or a function that is called only on failure to describe it.

    Running out of memory is the device's fault, so it passes unchanged. So does an `IsqaError`,
    unless there is a `where` to add to it.
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error) or (isinstance(error, IsqaError) and not where):
            raise
        component = culprit if isinstance(culprit, Component) else culprit(error)
        raise plugin_error(error, component, where() if callable(where) else where) from error


def plugin_error(error: BaseException, culprit: Component, where: str = "") -> IsqaError:
    """Return the error that `blaming` raises for an exception."""
    if isinstance(error, Halted):
        return Halted(*error.args)
    who, cause = f"{culprit.kind} {culprit.name}", describe_at(error, culprit)
    ending = f" ({where})." if where else "."
    if isinstance(error, IsqaError):
        return IsqaError(f"{who} failed: {cause}{ending}")
    return PluginCrash(f"{who} raised {cause}{ending}")


def find_culprit(error: BaseException, agents: Iterable[Component], caller: Component) -> Component:
    """Return the innermost agent that an exception passed through, or else their caller."""
    agents = list(agents)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]
    return _by_class(frames, agents) or _by_module(frames, [caller, *agents]) or caller


def _by_class(frames: list[FrameType], agents: list[Component]) -> Component | None:
    """Find the agent whose method ran. One file may define several agents."""
    targets = [(agent, _importable_target(agent)) for agent in agents]
    for frame in frames:
        for agent, target in targets:
            is_method = type(frame.f_locals.get("self")) is target
            if is_method or frame.f_code is getattr(target, "__code__", None):
                return agent
    return None


def _by_module(frames: list[FrameType], components: list[Component]) -> Component | None:
    """Find a component that is alone in its plugin, which covers agents that a function builds."""
    for frame in frames:
        root = frame.f_globals.get("__name__", "").partition(".")[0]
        owners = [component for component in components if root_module(component) == root]
        if len(owners) == 1:
            return owners[0]
    return None


def _importable_target(component: Component) -> object:
    try:
        return target_of(component)
    except (Exception, SystemExit):  # the import may be what failed
        return None
