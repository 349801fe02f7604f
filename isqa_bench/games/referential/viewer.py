"""An episode of the referential game in pictures."""

import math
from dataclasses import replace

from PIL import Image, ImageDraw

from isqa_bench.channel.history import shown_canvas
from isqa_bench.interfaces.presentation import Frame
from isqa_bench.reports.numbers import counted

from .episode import Episode

_GRID_SIDE = 512
_BLUE, _ORANGE = (0, 114, 178), (213, 94, 0)
_LEGENDS = {
    "right": "blue: the target",
    "wrong": "blue: the target; orange: the pick",
    "timeout": "blue: the target; timeout",
}


def frames(episode: Episode) -> list[Frame]:
    """Return the target, the first and last sketches, the candidates and the pick.

    If the suite is not available, return only the sketches.
    """
    if len(episode.trials) > 1:
        return _series_frames(episode)
    sketches = [_sketch(episode, round) for round in sorted({1, len(episode.turns)})]
    if not episode.has_images:
        return [*sketches[:-1], replace(sketches[-1], caption=episode.outcome)]
    title = f"{len(episode.candidates)} candidates"
    shown = [_target(episode), *sketches, Frame(_grid(episode), title, _LEGENDS[episode.outcome])]
    if episode.pick is not None:
        picked = episode.candidates[episode.pick]
        caption = f"{episode.outcome}: {picked.label}" if picked.label else episode.outcome
        shown.append(Frame(episode.image(picked), "the pick", caption))
    return shown


def glance(episode: Episode) -> tuple[Frame | None, Frame]:
    """Return the target, if the suite is available, and the last sketch."""
    target = _target(episode) if episode.has_images else None
    sketch = _sketch(episode, len(episode.turns))
    return target, replace(sketch, caption=f"{episode.outcome}: {sketch.caption}")


def _series_frames(episode: Episode) -> list[Frame]:
    """Return one target's candidates, and its sketches from the first repetition to the last."""
    trials = [trial for trial in episode.trials if trial.sample == episode.target]
    spread = sorted({round(step * (len(trials) - 1) / 3) for step in range(4)})
    sketches = []
    for trial in map(trials.__getitem__, spread):
        sketch = _sketch(trial, len(trial.turns))
        caption = f"{trial.outcome}: {sketch.caption.removeprefix('sent: ')}"
        sketches.append(Frame(sketch.image, f"repetition {trial.repetition}", caption))
    if not episode.has_images:
        return sketches
    grid = _grid(replace(trials[0], pick=None))
    return [Frame(grid, f"{len(episode.candidates)} candidates", _LEGENDS["right"]), *sketches]


def _target(episode: Episode) -> Frame:
    return Frame(episode.image(), "the sender's picture", episode.target.label)


def _sketch(episode: Episode, round: int) -> Frame:
    turns = episode.turns[:round]
    cost = f"{sum(turn.pixels for turn in turns):,} pixels"
    if strokes := [turn.stroke_count for turn in turns if turn.strokes is not None]:
        cost = f"{counted(sum(strokes), 'stroke')}, {cost}"
    if episode.max_bits:
        cost = f"{sum(turn.message.bits for turn in turns if turn.message):,} bits"
    return Frame(shown_canvas(episode, round), f"as received, round {round}", f"sent: {cost}")


def _grid(episode: Episode) -> Image.Image:
    """Return the candidates in a grid, with borders around the right one and the pick."""
    columns = math.ceil(math.sqrt(len(episode.candidates)))
    side, grid = _GRID_SIDE // columns, Image.new("RGB", (_GRID_SIDE, _GRID_SIDE), "white")
    pen = ImageDraw.Draw(grid)
    for index, picture in enumerate(episode.candidates):
        left, top = index % columns * side, index // columns * side
        grid.paste(episode.image(picture).resize((side - 2, side - 2)), (left + 1, top + 1))
        if index in (episode.answer, episode.pick):
            colour = _BLUE if index == episode.answer else _ORANGE
            pen.rectangle((left, top, left + side - 1, top + side - 1), None, colour, 8)
    return grid
