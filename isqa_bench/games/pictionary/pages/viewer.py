"""The page that replays games with their timelines. It holds all that it shows."""

from collections.abc import Sequence
from typing import Any

from isqa_bench.reports.pages import page
from isqa_bench.reports.selection import Selection

from ..episode import Episode, from_record
from ..events import PEN_WIDTH, Event
from ..rules import SIZE


def viewer_page(chosen: Selection) -> str:
    games = []
    for id in chosen.ids:
        records = (run.records.get(id) for run in chosen.runs)
        episodes = [from_record(record) if record else None for record in records]
        games.append({"id": chosen.shown_id(id), **_game(episodes)})
    content = {"runs": chosen.titles, "games": games, "size": SIZE, "pen": PEN_WIDTH}
    return page("replay.html", __package__, notices=chosen.notices, content=content)


def _game(episodes: Sequence[Episode | None]) -> dict[str, Any]:
    plays = [
        each
        and {"won": each.won, "seconds": each.seconds, "events": [*map(event_content, each.events)]}
        for each in episodes
    ]
    word = next(filter(None, episodes)).sample
    return {"word": word.text, "pos": word.pos, "plays": plays}


def event_content(event: Event) -> dict[str, Any]:
    points = None if event.points is None else event.points.astype(float).round(2).tolist()
    content = {"points": points, "box": event.box, "text": event.text}
    times = {"kind": event.kind, "role": event.role, "start": event.start, "end": event.end}
    on = {} if event.on is None else {"on": event.on}
    return {**times, **on, **{key: value for key, value in content.items() if value}}
