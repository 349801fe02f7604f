"""Which questions are about colour. Any change to the list is a new version of the suite."""

import re

_WORDS = frozenset(
    """
    color colors colored coloring colorful multicolored colour colours coloured colouring colourful
    multicoloured hue hues beige black blond blonde blue brown gold golden gray green grey maroon
    orange pink purple red silver tan teal turquoise violet white yellow
    """.split()
)


def mentions_colour(question: str) -> bool:
    """By whole words: "covered" is not "red"."""
    return not _WORDS.isdisjoint(re.findall(r"[^\W\d_]+", question.lower()))


def dropping_note(before: int, after: int) -> str:
    return f"Dropped {before - after:,} colour questions of {before:,}, leaving {after:,}."
