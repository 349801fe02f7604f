"""The page that `isqa-bench view` writes. It embeds everything that it shows."""

from collections.abc import Callable
from typing import Any, Protocol

from ..interfaces.capabilities import supports
from ..interfaces.game import AnyEpisode, AnyGame
from ..interfaces.loading import load_game
from .pages import data_url, download_of, page
from .picture import panel
from .selection import Selection


class HasViewer(Protocol):
    """A game with its own page for `isqa-bench view`, in place of the one made from its frames."""

    def viewer_page(self, selection: Selection, open_dataset: Callable[[], Any] | None, /) -> str:
        """Return a complete HTML page that loads no other file, with all text from runs escaped.

        `open_dataset` returns the game's `Dataset`. It is None if the suite cannot be opened.
        """


def viewer_page(selection: Selection, open_dataset: Callable[[], object] | None) -> str:
    """Return the game's own page, or else one that steps through each episode's frames."""
    game: AnyGame = load_game(selection.runs[0].game)
    if supports(game, HasViewer):
        return game.viewer_page(selection, open_dataset)
    metric, items = game.ranking.metric, []
    scores = [run.scores(metric)[1] if metric in run.metrics else {} for run in selection.runs]
    for id in selection.ids:
        episodes = selection.episodes(id, open_dataset)
        plays = [
            episode and _play(game, episode, rows.get(id, {}).get("value"))
            for episode, rows in zip(episodes, scores, strict=True)
        ]
        title = game.title(next(filter(None, episodes)))
        items.append({"id": selection.shown_id(id), "title": title, "plays": plays})
    bounds = game.ranking.bounds
    content = {"runs": selection.titles, "games": items, "metric": metric, "bounds": bounds}
    suite = selection.runs[0].data
    return page("frames.html", suite=suite, selection=selection, content=content)


def _play(game: AnyGame, episode: AnyEpisode, score: float | None) -> dict[str, object]:
    files = [download_of(*file) for file in message_files(game, episode).items()]
    return {"frames": _frames(game, episode), "score": score, "files": files}


def message_files(game: AnyGame, episode: AnyEpisode) -> dict[str, bytes]:
    """Return, by suffix, the files that the sender gave, or else the SVG of its strokes, if any."""
    originals: dict[str, bytes] = getattr(episode, "originals", dict)()
    if not originals and (svg := game.svg(episode)):
        return {".svg": svg.encode()}
    return originals


def _frames(game: AnyGame, episode: AnyEpisode) -> list[dict[str, str]]:
    return [
        {
            "image": data_url(panel(frame), "WEBP", quality=90),
            "title": frame.title,
            "caption": frame.caption,
        }
        for frame in game.frames(episode)
    ]
