"""The self-contained HTML page that replays Pictionary episodes, for `isqa-bench view`."""

from isqa_bench.reports.pages import page
from isqa_bench.reports.selection import Selection

from .episode import Episode, Event, from_record
from .rules import CANVAS_SIZE, PEN_WIDTH


def viewer_page(selection: Selection) -> str:
    """Return the page for the selected runs, with their episodes of each word side by side."""
    words = []
    for id in selection.ids:
        records = (run.records.get(id) for run in selection.runs)
        episodes = [from_record(record) if record else None for record in records]
        word = next(filter(None, episodes)).sample
        plays = [_episode_json(episode) if episode else None for episode in episodes]
        words.append(
            {"id": selection.shown_id(id), "word": word.text, "pos": word.pos, "plays": plays}
        )
    content = {"runs": selection.titles, "games": words, "size": CANVAS_SIZE, "pen": PEN_WIDTH}
    return page("replay.html", __package__, selection=selection, content=content)


def _episode_json(episode: Episode) -> dict[str, object]:
    events = [event_json(event) for event in episode.events]
    return {"won": episode.won, "seconds": episode.seconds, "events": events}


def event_json(event: Event) -> dict[str, object]:
    """Return an event as a page's script reads it, without the fields that it does not have."""
    points = None if event.points is None else event.points.astype(float).round(2).tolist()
    fields = {
        "kind": event.kind,
        "role": event.role,
        "start": event.start,
        "end": event.end,
        "on": event.on,
        "points": points,
        "box": event.box,
        "text": event.text,
    }
    return {key: value for key, value in fields.items() if value is not None}
