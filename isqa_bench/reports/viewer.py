"""The page that steps through any game's frames. It holds all that it shows, and loads nothing."""

from collections.abc import Callable
from typing import Any, Protocol

from ..interfaces.capabilities import able
from ..interfaces.game import AnyGame, Played
from ..interfaces.loading import load_game
from .pages import data_url, page
from .picture import panel
from .selection import Selection


class HasOwnViewer(Protocol):
    """A game whose page shows more than frames can."""

    def viewer_page(self, chosen: Selection, data: Callable[[], Any] | None) -> str: ...


def viewer_page(chosen: Selection, data: Callable[[], Any] | None) -> str:
    """`data` opens the suite, if that can be had."""
    game: AnyGame = load_game(chosen.runs[0].game)
    if able(game, HasOwnViewer):
        return game.viewer_page(chosen, data)
    metric, games = game.ranking.metric, []
    scores = [run.scores(metric)[1] if metric in run.metrics else {} for run in chosen.runs]
    for id in chosen.ids:
        episodes = [
            game.decode(run.records[id], data) if id in run.records else None for run in chosen.runs
        ]
        plays = [
            each and {"frames": _frames(game, each), "score": rows.get(id, {}).get("value")}
            for each, rows in zip(episodes, scores, strict=True)
        ]
        title = game.title(next(filter(None, episodes)))
        games.append({"id": chosen.shown_id(id), "title": title, "plays": plays})
    content = {
        "runs": chosen.titles,
        "games": games,
        "metric": metric,
        "bounds": game.ranking.bounds,
    }
    return page("frames.html", suite=chosen.runs[0].data, notices=chosen.notices, content=content)


def _frames(game: AnyGame, episode: Played) -> list[dict[str, str]]:
    return [
        {
            "image": data_url(panel(each), "WEBP", quality=90),
            "title": each.title,
            "caption": each.caption,
        }
        for each in game.frames(episode)
    ]
