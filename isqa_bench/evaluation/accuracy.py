"""The score of an answer, and VQA's official evaluator of 2021, oddities included."""

import re
from collections.abc import Sequence
from typing import Protocol

from .matching import fair_form

_OFFICIAL_ANSWERS = 10
_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_MAX_PERIODS = 32
_ARTICLES = {"a", "an", "the"}
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_CONTRACTIONS = """
'ow's'at 'twas ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't
hadn't've hasn't haven't he'd he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am
might've mightn't mightn't've must've mustn't needn't not've o'clock oughtn't shan't she'd've
should've shouldn't shouldn't've somebody'd've somebody'll somebody's someone'd someone'd've
someone'll someone's something'd something'd've something'll that's there'd there'd've there're
there's they'd they'd've they'll they're they've wasn't we'd've we've weren't what'll what're
what's what've when's where'd where's where've who'd who'd've who'll who's who've why'll why're
why's won't would've wouldn't wouldn't've y'all y'all'd've y'all'll you'd you'd've you'll you're
you've
""".split()
_SPELLINGS = {
    **{
        word[:at] + word[at + 1 :]: word
        for word in _CONTRACTIONS
        for at, letter in enumerate(word)
        if letter == "'"
    },
    "somebody'd": "somebodyd",  # the evaluator has this one backwards
    "none": "0",
    **{word: str(number) for number, word in enumerate(_NUMBERS)},
}


class Answered(Protocol):
    """A question's true answers, and the name of the rule by which a prediction matches them."""

    @property
    def answers(self) -> Sequence[str]: ...

    @property
    def match(self) -> str: ...


def answer_accuracy(answer: str, sample: Answered) -> float:
    """The score of an answer, from 0 to 1, under its sample's `match`. A blank one scores 0.

    Unlike `vqa_accuracy`, it cleans the answer also where all ten people agree.
    """
    clean = fair_form if sample.match == "fair" else _vqa_form
    return _agreement(clean(answer), [*map(clean, sample.answers)]) if answer.strip() else 0.0


def vqa_accuracy(prediction: str, answers: Sequence[str]) -> float:
    """The score of one prediction, from 0 to 1.

    Against ten answers, k matches score min(1, 0.3 k), and where all ten are identical nothing is
    normalised: "Yes" scores 0 against ten "yes". The official measure is not made for fewer
    answers. These are taken as the accepted ones, and a normalised match with any scores 1.
    """
    if isinstance(answers, str) or not len(answers):
        raise ValueError("answers must be a list of one or more strings")
    texts = [re.sub(r"[\n\t]", " ", text).strip() for text in (prediction, *answers)]
    if len(answers) < _OFFICIAL_ANSWERS or len(set(texts[1:])) > 1:
        texts = [normalise(text) for text in texts]
    return _agreement(texts[0], texts[1:])


def _vqa_form(text: str) -> str:
    return normalise(re.sub(r"[\n\t]", " ", text).strip())


def _agreement(prediction: str, answers: list[str]) -> float:
    matches = answers.count(prediction)
    if len(answers) < _OFFICIAL_ANSWERS:
        return float(matches > 0)
    # Each answer is left out in turn, and three matches among the rest score 1.
    thirds = matches * min(3, matches - 1) + (len(answers) - matches) * min(3, matches)
    return thirds / (3 * len(answers))


def normalise(text: str) -> str:
    has_thousands = re.search(r"[0-9],[0-9]", text)
    cleaned = text
    for mark in _PUNCTUATION:
        delete = has_thousands or f"{mark} " in text or f" {mark}" in text
        cleaned = cleaned.replace(mark, "" if delete else " ")
    cleaned = re.sub(r"\.(?![0-9])", "", cleaned, count=_MAX_PERIODS)
    words = cleaned.lower().split()
    return " ".join(_SPELLINGS.get(word, word) for word in words if word not in _ARTICLES)
