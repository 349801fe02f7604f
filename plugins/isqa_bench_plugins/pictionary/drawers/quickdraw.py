"""The drawer `quickdraw`, which replays people's drawings."""

from collections.abc import Sequence
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.pictionary import Stroke, View, normalise

from ..datasets.quickdraw import read_folder


class ReplayDrawer:
    """Replays one random drawing of the word in each episode. It cannot respond to guesses."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(str(folder)).expanduser()
        self._drawings = read_folder(self._folder)
        if not self._drawings:
            raise InputError(f"{folder}: holds no .ndjson or .bin file of Quick, Draw! drawings.")

    def preflight(self, words: Sequence[str]) -> None:
        if missing := [word for word in words if normalise(word) not in self._drawings]:
            raise InputError(
                f"{self._folder} has no drawing of {len(missing)} of these {len(words)} words, "
                f"such as {missing[0]}. Give --data a list of the words that it has."
            )

    def act(self, view: View) -> Stroke | None:
        if "strokes" not in view.memory:
            # `isqa-bench check` plays its own words, which the folder may lack.
            drawings = self._drawings.get(normalise(view.word or ""))
            view.memory["strokes"] = iter(view.rng.choice(drawings).strokes if drawings else ())
        stroke: Stroke | None = next(view.memory["strokes"], None)
        return stroke
