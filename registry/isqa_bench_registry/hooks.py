"""The pluggy hook through which an installed plugin declares its components."""

from collections.abc import Iterable

import pluggy

from .component import Component

PROJECT = "isqa_bench"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""The decorator that marks a plugin's hook, such as `isqa_bench_components`."""


@hookspec
def isqa_bench_components() -> Iterable[Component]:  # type: ignore[empty-body]
    """Declare components. Import nothing heavy here: give each target as a string."""
