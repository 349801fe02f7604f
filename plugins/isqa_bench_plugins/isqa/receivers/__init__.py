"""Receivers, which answer a question from a sketch. `blip` is in `common`."""

from isqa_bench import Component

from . import chat, mcan


def components() -> list[Component]:
    return [*chat.components(), *mcan.components()]
