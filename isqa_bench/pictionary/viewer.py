"""The page that replays games with their timelines. It holds all that it shows."""

from collections.abc import Sequence
from typing import Any

from ..reports.comparison import rule_notices
from ..reports.pages import page
from ..store.finished import FinishedRun, title_of
from .game.episode import Episode, from_record
from .game.events import PEN_WIDTH, Event
from .game.rules import SIZE


def viewer_page(runs: Sequence[FinishedRun], ids: Sequence[str]) -> str:
    content = {
        "runs": [title_of(run.result) for run in runs],
        "games": [_game([from_record(run.records[id]) for run in runs]) for id in ids],
        "size": SIZE,
        "pen": PEN_WIDTH,
    }
    return page("replay.html", __package__, notices=rule_notices(runs), content=content)


def _game(episodes: Sequence[Episode]) -> dict[str, Any]:
    plays = [
        {"won": each.won, "seconds": each.seconds, "events": [*map(event_content, each.events)]}
        for each in episodes
    ]
    return {"word": episodes[0].sample.text, "pos": episodes[0].sample.pos, "plays": plays}


def event_content(event: Event) -> dict[str, Any]:
    points = None if event.points is None else event.points.astype(float).round(2).tolist()
    content = {"points": points, "box": event.box, "text": event.text}
    times = {"kind": event.kind, "role": event.role, "start": event.start, "end": event.end}
    return {**times, **{key: value for key, value in content.items() if value}}
