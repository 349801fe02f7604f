"""The score of an answer to a question, under either of two ways to match answers.

The `vqa` match reproduces VQA's official evaluator of 2021, oddities included. The `fair` match
takes two answers as the same if they differ only in how they are typed.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Protocol

from text_to_num import alpha2digit

VQA_ANSWERS = 10  # VQA has this many people's answers to each question.

# The `vqa` match.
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

# The `fair` match.
_PLAIN = {
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u2018\u2019\u02bc`"), "'"),
    ord("\N{FRACTION SLASH}"): "/",
}
# Before a single letter or a conjunction, "a" is more likely an option's name.
_ARTICLE = re.compile(r"(?<![\w'-])(?:an |the |a (?=\w[\w-])(?!(?:and|or)\b))")
_SILENT = re.compile(r"(?<=[^\W\d])'(?=[^\W\d])|(?<=\b[^\W\d])\.(?=[^\W\d]\b)")  # men's, u.s.
_MINUS = re.compile(r"\b(?:minus|negative) (?=\d)")
_TOKEN = re.compile(
    r"(?P<number>(?:(?<![\w.-])-)?(?:(?<![\w.])\.)?\d+(?:[.,:/]\d+)*)"
    r"|(?<=\w)-(?!\S)"  # the grade A-
    r"|(?P<other>[^\W\d_]+|\S)"
)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"(-?)(\d*)[.,](\d+)")
_MEANINGFUL = "%#@&"  # Unicode files these under punctuation
_SYNONYMS = {"true": "yes", "false": "no", "none": "0"}


class Question(Protocol):
    """A question's true answers, and the name of the rule by which a prediction matches them."""

    @property
    def answers(self) -> Sequence[str]: ...

    @property
    def match(self) -> str: ...


def answer_accuracy(answer: str, sample: Question) -> float:
    """Return an answer's score from 0 to 1, under its sample's `match`. A blank one scores 0.

    Unlike `vqa_accuracy`, it normalises the answer even where all ten people agree.
    """
    if not answer.strip():
        return 0.0
    clean = fair_form if sample.match == "fair" else _vqa_form
    return _agreement(clean(answer), [clean(truth) for truth in sample.answers])


def vqa_accuracy(prediction: str, answers: Sequence[str]) -> float:
    """Return the official VQA score of one prediction, from 0 to 1.

    Against ten answers, k matches score min(1, 0.3 k), and where all ten are identical nothing is
    normalised: "Yes" scores 0 against ten "yes". The official measure is not made for fewer
    answers. These are taken as the accepted ones, and a normalised match with any scores 1.
    """
    if isinstance(answers, str) or not len(answers):
        raise ValueError("answers must be a list of one or more strings")
    texts = [_one_line(text) for text in (prediction, *answers)]
    if len(answers) < VQA_ANSWERS or len(set(texts[1:])) > 1:
        texts = [normalise(text) for text in texts]
    return _agreement(texts[0], texts[1:])


def _vqa_form(text: str) -> str:
    return normalise(_one_line(text))


def _one_line(text: str) -> str:
    return re.sub(r"[\n\t]", " ", text).strip()


def _agreement(prediction: str, answers: list[str]) -> float:
    matches = answers.count(prediction)
    if len(answers) < VQA_ANSWERS:
        return float(matches > 0)
    # Each answer is left out in turn, and three matches among the rest score 1.
    thirds = matches * min(3, matches - 1) + (len(answers) - matches) * min(3, matches)
    return thirds / (3 * len(answers))


def normalise(text: str) -> str:
    """Rewrite punctuation, articles, numbers and contractions as VQA's evaluator does."""
    has_thousands = re.search(r"[0-9],[0-9]", text)
    cleaned = text
    for mark in _PUNCTUATION:
        delete = has_thousands or f"{mark} " in text or f" {mark}" in text
        cleaned = cleaned.replace(mark, "" if delete else " ")
    cleaned = re.sub(r"\.(?![0-9])", "", cleaned, count=_MAX_PERIODS)
    words = cleaned.lower().split()
    return " ".join(_SPELLINGS.get(word, word) for word in words if word not in _ARTICLES)


def fair_form(answer: str) -> str:
    """Return an answer without case, articles or punctuation, and with numbers in one form.

    A number keeps its sign, its decimal mark and its leading zeros, and symbols stay.
    """
    text = " ".join(unicodedata.normalize("NFKC", answer).casefold().translate(_PLAIN).split())
    spelled = alpha2digit(_SILENT.sub("", _ARTICLE.sub("", text)), "en", 0)
    tokens = filter(None, map(_fair_token, _TOKEN.finditer(_MINUS.sub("-", spelled))))
    form = " ".join(tokens) or text  # "?" is an answer too
    return _SYNONYMS.get(form, form)


def _fair_token(match: re.Match[str]) -> str:
    if match["number"]:
        return _fair_number(match["number"])
    first = match[0][0]
    is_punctuation = unicodedata.category(first)[0] in "PC" and first not in _MEANINGFUL
    return "" if match["other"] and is_punctuation else match[0]


def _fair_number(text: str) -> str:
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if not (decimal := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, fraction = decimal.groups()
    return f"{sign}{whole or 0}.{fraction.rstrip('0')}".removesuffix(".")
