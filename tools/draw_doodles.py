"""Draw docs/images/doodler.png: each learned word's first drawing, as on Pictionary's board."""

from pathlib import Path

from PIL import Image, ImageDraw

from isqa_bench import DRAWERS
from isqa_bench.pictionary import Drawer, Game, Rules, Word

_PICTURE = Path(__file__).parents[1] / "docs" / "images" / "doodler.png"
_COLUMNS, _SIDE, _LABEL = 15, 80, 16  # a drawing's side and its label's height are in pixels


def first_drawing(drawer: Drawer, word: str) -> Image.Image:
    """Return the canvas when the drawer first rests."""
    game = Game(Rules(), Word(id=f"{word}/1", text=word), {})
    while move := drawer.act(game.view("drawer")):
        game.step("drawer", move)
        game.advance(game.free("drawer"))
    return game.episode().canvas()


if __name__ == "__main__":
    words, drawer = DRAWERS.component("doodler").params["words"], DRAWERS.build({"type": "doodler"})
    rows = -(-len(words) // _COLUMNS)
    sheet = Image.new("L", (_COLUMNS * _SIDE, rows * (_SIDE + _LABEL)), "white")
    for index, word in enumerate(words):
        left, top = index % _COLUMNS * _SIDE, index // _COLUMNS * (_SIDE + _LABEL)
        sheet.paste(first_drawing(drawer, word).resize((_SIDE, _SIDE)), (left, top))
        ImageDraw.Draw(sheet).text((left + _SIDE / 2, top + _SIDE), word, "grey", anchor="ma")
    sheet.save(_PICTURE, optimize=True)
