"""Receivers, which answer a question from a sketch. `blip` is in `common`."""

from isqa_bench import Component

from . import mcan


def components() -> list[Component]:
    return mcan.components()
