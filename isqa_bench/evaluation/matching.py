"""The fair match: two answers are the same if they differ only in how they are typed."""

import re
import unicodedata

from text_to_num import alpha2digit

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


def fair_form(answer: str) -> str:
    """Without case, articles or punctuation, and with each number written in one way.

    A number keeps its sign, its decimal mark and its leading zeros, and symbols stay.
    """
    text = " ".join(unicodedata.normalize("NFKC", answer).casefold().translate(_PLAIN).split())
    spelled = alpha2digit(_SILENT.sub("", _ARTICLE.sub("", text)), "en", 0)
    tokens = filter(None, map(_token, _TOKEN.finditer(_MINUS.sub("-", spelled))))
    form = " ".join(tokens) or text  # "?" is an answer too
    return _SYNONYMS.get(form, form)


def _token(found: re.Match[str]) -> str:
    if found["number"]:
        return _number(found["number"])
    first = found[0][0]
    is_punctuation = unicodedata.category(first)[0] in "PC" and first not in _MEANINGFUL
    return "" if found["other"] and is_punctuation else found[0]


def _number(text: str) -> str:
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if not (decimal := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, fraction = decimal.groups()
    return f"{sign}{whole or 0}.{fraction.rstrip('0')}".removesuffix(".")
