"""A game in pictures: the target, the sketch as it grew, and the candidates with the pick."""

import math

from PIL import Image, ImageDraw

from isqa_bench.interfaces.presentation import Frame

from .episode import Episode

_SIDE = 512
_RIGHT, _WRONG = (0, 114, 178), (213, 94, 0)


def frames(episode: Episode) -> list[Frame]:
    last = len(episode.turns)
    sketches = [sketch(episode, round) for round in sorted({1, last})]
    if not episode.has_images:
        return [*sketches[:-1], Frame(sketches[-1].image, sketches[-1].title, episode.outcome)]
    picked = []
    if episode.pick is not None:
        chosen = episode.candidates[episode.pick]
        caption = ": ".join(filter(None, [episode.outcome, chosen.label]))
        picked = [Frame(episode.image(chosen), "the pick", caption)]
    legend = "blue is right" + ", orange the pick" * (episode.outcome == "wrong")
    legend += "; timeout" * (episode.pick is None)
    among = Frame(_candidates(episode), f"{len(episode.candidates)} candidates", legend)
    return [target(episode), *sketches, among, *picked]


def target(episode: Episode) -> Frame:
    return Frame(episode.image(), "the sender's picture", episode.sample.label)


def sketch(episode: Episode, round: int) -> Frame:
    turns = episode.turns[:round]
    strokes = [len(each.strokes) for each in turns if each.strokes is not None]
    cost = [f"{sum(strokes)} strokes"] * bool(strokes)
    cost += [f"{sum(each.pixels for each in turns):,} pixels"]
    image = Image.fromarray((episode.canvas(round) * 255).round().astype("uint8"))
    return Frame(image, f"the sketch, round {round}", ", ".join(cost))


def _candidates(episode: Episode) -> Image.Image:
    columns = math.ceil(math.sqrt(len(episode.candidates)))
    side, sheet = _SIDE // columns, Image.new("RGB", (_SIDE, _SIDE), "white")
    pen = ImageDraw.Draw(sheet)
    for place, picture in enumerate(episode.candidates):
        left, top = place % columns * side, place // columns * side
        sheet.paste(episode.image(picture).resize((side - 2, side - 2)), (left + 1, top + 1))
        if place in (episode.answer, episode.pick):
            colour = _RIGHT if place == episode.answer else _WRONG
            pen.rectangle((left, top, left + side - 1, top + side - 1), None, colour, 8)
    return sheet
