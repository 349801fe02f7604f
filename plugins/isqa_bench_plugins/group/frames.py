"""A group's game in pictures."""

from PIL import Image

from isqa_bench import Episode, Frame

from .episode import Meeting

_CANVASES = 3  # of the private ones, so that a row has room for them


def frames(meeting: Meeting) -> list[Frame]:
    truths = ", ".join(each.sample.answers[0] for each in meeting.games)
    try:
        given = [Frame(meeting.image(), "image", f"truth: {truths}")]
    except LookupError:
        given = []
    first, last = (", ".join(each.turns[at].answer for each in meeting.games) for at in (0, -1))
    end = f"cost {meeting.spent}, {sum(meeting.scores):g} of {len(meeting.games)} right"
    if meeting.private:
        shown = [
            Frame(_drawn(each), f"canvas {number}", f"answer: {each.answer}", _boxes(each))
            for number, each in enumerate(meeting.games[:_CANVASES], 1)
        ]
        rest = meeting.games[_CANVASES:][-1:]
        return [
            *given,
            *shown,
            *(Frame(_drawn(e), f"the last: {end}", last, _boxes(e)) for e in rest),
        ]
    [canvas], boxes = meeting.canvases, [box for each in meeting.games for box in _boxes(each)]
    opening = _drawn(canvas, 1)
    return [
        *given,
        Frame(opening, f"first sketch: {len(canvas.turns[0].pixels)} px", first),
        Frame(opening, f"requested boxes: {len(boxes)}", "", boxes),
        Frame(_drawn(canvas), end, last),
    ]


def _boxes(game: Episode) -> list[tuple[int, ...]]:
    return [box for turn in game.turns for box in turn.boxes]


def _drawn(game: Episode, round: int | None = None) -> Image.Image:
    return Image.fromarray((game.canvas(round) * 255).round().astype("uint8"))
