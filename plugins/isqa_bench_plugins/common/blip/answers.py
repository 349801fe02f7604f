"""A model's short answer, written the way VQA's answers are."""

import re

_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS)}


def clean(raw: str) -> str:
    """The evaluator normalises nothing where all ten people agree, so "two" would miss "2"."""
    text = re.sub(r" ?([-'/]) ?", r"\1", raw.lower().strip(" ."))
    text = re.sub(r"(?<=\d) ?([:.,]) ?(?=\d)", r"\1", text)
    text = re.sub(r"^(a|an|the) (?=\S)", "", text)
    return _DIGITS.get(text, text)
