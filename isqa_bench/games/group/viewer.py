"""An episode of the group game in pictures. Answers are listed in the order of the questions."""

from isqa_bench.channel.history import shown_canvas
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.presentation import Frame

from ..isqa.episode import Episode as IsqaEpisode
from ..isqa.viewer import size_of
from .episode import Episode

_MAX_PRIVATE_CANVASES = 4  # A row of frames has room for no more.


def frames(episode: Episode) -> list[Frame]:
    """Return the image, if the suite is available, and then the sketches."""
    sketches = _private_frames(episode) if episode.private else _shared_frames(episode)
    try:
        image = episode.image()
    except LookupError:
        return sketches
    truths = ", ".join(game.sample.answers[0] for game in episode.games)
    return [Frame(image, "image, and the truth", truths), *sketches]


def glance(episode: Episode) -> tuple[Frame | None, Frame]:
    """Return the image, if the suite is available, and the last sketch."""
    sketch = frames(episode)[-1]
    try:
        return Frame(episode.image(), "image"), sketch
    except LookupError:
        return None, sketch


def _private_frames(episode: Episode) -> list[Frame]:
    return [
        Frame(
            shown_canvas(game),
            f"own canvas {number}: {_cost(game)}",
            _marked_answer(game, -1),
            game.boxes,
        )
        for number, game in enumerate(episode.games[:_MAX_PRIVATE_CANVASES], start=1)
    ]


def _shared_frames(episode: Episode) -> list[Frame]:
    [longest], games = episode.canvases, episode.games
    boxes = [box for game in games for box in game.boxes]
    first_sketch, last_sketch = shown_canvas(longest, 1), shown_canvas(longest)
    first_answers = ", ".join(_marked_answer(game, 0) for game in games)
    last_answers = ", ".join(_marked_answer(game, -1) for game in games)
    return [
        Frame(first_sketch, f"first sketch: {size_of(longest, longest.turns[:1])}", first_answers),
        Frame(first_sketch, f"requested boxes: {len(boxes)}", "", boxes),
        Frame(last_sketch, f"{_cost(episode)}, {sum(episode.scores):g} right", last_answers),
    ]


def _cost(episode: Episode | IsqaEpisode) -> str:
    game = episode.games[0] if isinstance(episode, Episode) else episode
    if game.max_bits:
        return f"{sum(message.bits for message in episode.messages())} bits"
    return f"cost {episode.spent}"


def _marked_answer(game: IsqaEpisode, turn: int) -> str:
    """Return a receiver's answer in one turn, with a cross if it is wrong."""
    answer = game.turns[turn].answer
    return answer if answer_accuracy(answer, game.sample) == 1 else f"{answer}\N{BALLOT X}"
