"""A group's game in pictures. Answers are in the order of the questions, and wrong ones crossed."""

from PIL import Image

from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.presentation import Frame

from ..isqa.episode import Episode
from .episode import Meeting

_CANVASES = 4  # of the private ones, which is all that a row has room for


def frames(meeting: Meeting) -> list[Frame]:
    games = meeting.games
    try:
        truths = ", ".join(each.sample.answers[0] for each in games)
        given = [Frame(meeting.image(), "image, and the truth", truths)]
    except LookupError:
        given = []
    if meeting.private:
        return given + [
            Frame(_drawn(each), f"own canvas {n}: cost {each.spent}", _said(each, -1), _boxes(each))
            for n, each in enumerate(games[:_CANVASES], 1)
        ]
    [canvas], boxes = meeting.canvases, [box for each in games for box in _boxes(each)]
    first, last = (", ".join(_said(each, turn) for each in games) for turn in (0, -1))
    opening = _drawn(canvas, 1)
    return [
        *given,
        Frame(opening, f"first sketch: {len(canvas.turns[0].pixels)} px", first),
        Frame(opening, f"requested boxes: {len(boxes)}", "", boxes),
        Frame(_drawn(canvas), f"cost {meeting.spent}, {sum(meeting.scores):g} right", last),
    ]


def _said(game: Episode, turn: int) -> str:
    answer = game.turns[turn].answer
    return answer + "\N{BALLOT X}" * (answer_accuracy(answer, game.sample) < 1)


def _boxes(game: Episode) -> list[tuple[int, ...]]:
    return [box for turn in game.turns for box in turn.boxes]


def _drawn(game: Episode, round: int | None = None) -> Image.Image:
    return Image.fromarray((game.canvas(round) * 255).round().astype("uint8"))
