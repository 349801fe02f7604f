"""Pictionary without models: scripted agents, and episodes written by hand."""

import numpy as np

from isqa_bench.pictionary import Episode, Event, Game, Rules, Word
from isqa_bench_plugins.pictionary.datasets.word_lists import BUILT_IN, read_words

# `box` draws a line for each letter of its word, and `counter` tries the words of that length.
AGENTS = """
from isqa_bench import DRAWERS, GUESSERS
from isqa_bench.pictionary import Guess, Stroke, Thumb

@DRAWERS.register_module("box")
class Box:
    provides = ("reusable",)

    def __init__(self, height=250, crib=None):
        self.height = height

    def act(self, view):
        done = len(view.marks)
        if done < len(view.word):
            return Stroke([(5 + 2 * done, 0), (5 + view.rng.random(), self.height)])

    def react(self, view):
        return Thumb(view.guesses[-1].text[0] == view.word[0])

@GUESSERS.register_module("counter")
class Counter:
    provides, listens = ("knows-list", "reusable"), True

    def __init__(self, crib=None):
        pass

    def guess(self, view):
        tried = [each.text for each in view.guesses]
        left = [w for w in view.words if len(w) == len(view.marks) and w not in tried]
        for guess, thumb in view.thumbs if self.listens else ():
            left = [w for w in left if (w[0] == guess.text[0]) == (thumb.kind == "up")]
        return Guess(left[0]) if left else None

@GUESSERS.register_module("counter-deaf")
class Deaf(Counter):
    listens = False
"""


LIST = {word.text: word.pos for word in read_words(BUILT_IN)[0]}


def start(word, seed=0):
    return Game(Rules(), Word(id=word, text=word), LIST, seed)


def do(game, role, move):
    game.step(role, move)
    game.advance(game.free(role))


def draw_on(game, drawer):
    """The kinds of its marks until it rests."""
    before = len(game.episode().marks)
    while move := drawer.act(game.view("drawer")):
        do(game, "drawer", move)
    return list(dict.fromkeys(mark.kind for mark in game.episode().marks[before:]))


def event(kind, start, end, text=None):
    points = np.array([[10, 10, 0], [200, 90, end - start]], np.float32)
    return Event(
        kind=kind, start=start, end=end, text=text, points=points if kind == "stroke" else None
    )


def episode(word, *events):
    """An event may be a guess's text, which follows the one before."""
    made = [
        event("guess", 3 * n, 3 * n + 3, e) if isinstance(e, str) else e
        for n, e in enumerate(events)
    ]
    word = Word(id=word, text=word) if isinstance(word, str) else word
    return Episode(
        sample=word, events=tuple(sorted(made, key=lambda e: e.end)), seconds=120, limit=120
    )
