"""The drawer `quickdraw`."""

from collections.abc import Sequence
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.pictionary import Stroke, View, normalise

from ..datasets.quickdraw import read_folder


class ReplayDrawer:
    """One person's drawing a game, and nothing else: the recording cannot answer a guess."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(str(folder)).expanduser()
        self._drawings = read_folder(self._folder)
        if not self._drawings:
            raise InputError(f"{folder}: holds no .ndjson or .bin file of Quick, Draw! drawings.")

    def preflight(self, words: Sequence[str]) -> None:
        lacking = [each for each in words if normalise(each) not in self._drawings]
        if lacking:
            raise InputError(
                f"{self._folder} has no drawing of {len(lacking)} of these {len(words)} words, "
                f"such as {lacking[0]}. Give --data a list of the words that it has."
            )

    def act(self, view: View) -> Stroke | None:
        if "strokes" not in view.memory:
            own = self._drawings.get(normalise(view.word or ""))  # `check` has its own words
            view.memory["strokes"] = iter(view.rng.choice(own).strokes if own else ())
        stroke: Stroke | None = next(view.memory["strokes"], None)
        return stroke
