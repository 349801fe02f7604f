"""A finished run of Pictionary, as `load_run` gives it."""

from functools import cached_property
from typing import Any

from ..api import runs
from .game.episode import from_record
from .picture import games_png


class Run(runs.Run):
    _png = staticmethod(games_png)  # type: ignore[assignment]

    @cached_property
    def episodes(self) -> list[Any]:
        return [from_record(self._finished.records[id]) for id in self._finished.ids]

    def _facts(self, episode: Any) -> dict[str, Any]:
        word, guesses = episode.sample, [each.text for each in episode.guesses]
        return {"id": word.id, "word": word.text, "pos": word.pos, "guesses": guesses}
