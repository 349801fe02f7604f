"""A list of words, as a spreadsheet or an editor saves it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.kit import Layout, Row, read_table
from isqa_bench.pictionary import Word, normalise

BUILT_IN = Path(__file__).with_name("data") / "words.csv"

_MOST_CHARACTERS = 100
_HEADINGS = {
    **dict.fromkeys(("word", "words", "target", "target word"), "word"),
    **dict.fromkeys(("pos", "part of speech"), "pos"),
    **dict.fromkeys(("spelling", "spellings"), "spellings"),
    **dict.fromkeys(("synonym", "synonyms"), "synonyms"),
}
_PARTS = """noun verb adjective adverb pronoun preposition conjunction interjection determiner
numeral phrase idiom other""".split()
_PART_NAMES = {
    **{name: part for part in _PARTS for name in (part, f"{part}s")},
    **{"n": "noun", "nn": "noun", "v": "verb", "vb": "verb", "adv": "adverb"},
    **{"a": "adjective", "adj": "adjective", "jj": "adjective"},
}
_BULLET = re.compile(r"\(?\d+[.):] ?(?=\D)|\d+ - |[-*+•·\u2013] ")
_REMARK = re.compile(r"[(\[\t;|]|\s#|\s[-\u2013/]\s|:$")
_TITLE = re.compile(r"\b(?:words|list|pictionary|vocabulary)\b|^(?:term|name|noun|item)s?$")
_ADVICE = "Put the heading word above the first word, and only words below it"


def read_words(path: Path) -> tuple[list[Word], list[str]]:
    """The words in alphabetical order, and notes. A word's `id` is its normal form."""
    rows = read_table(path, Layout(_column, ("word",), unheaded=("word", "pos")))
    if not rows:
        raise InputError(f"{path}: it has no words.")
    listed = [*map(_word, rows)]
    if not rows[0].is_headed:
        _refuse_titles(rows, listed)
    words: dict[str, Word] = {}
    pairs = zip(rows, listed, strict=True)
    repeats = [row.place for row, word in pairs if words.setdefault(word.id, word) is not word]
    notes = [f"{len(repeats)} row(s), from {repeats[0]}, repeat a word."] if repeats else []
    return [_with_plurals(words[key], words) for key in sorted(words)], notes


def _column(heading: str) -> str:
    name = re.sub(r"[\W_]+", " ", heading).strip().casefold()
    return "" if name in _PART_NAMES else _HEADINGS.get(name, name)  # "target,noun" is no header


def _word(row: Row) -> Word:
    text = row.text("word").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")  # as guesses are typed
    text = " ".join(text[bullet.end() if (bullet := _BULLET.match(text)) else 0 :].split())
    if not normalise(text) or len(text) > _MOST_CHARACTERS:
        raise row.fault(f"{text[:40]!r} is not a word of 1 to {_MOST_CHARACTERS} characters")
    if _REMARK.search(text):
        raise row.fault(f"{text[:40]!r} is more than a word: give a remark a column of its own")
    forms, synonyms = (_entries(row, column) for column in ("spellings", "synonyms"))
    return Word(id=normalise(text), text=text, pos=_part(row), forms=forms, synonyms=synonyms)


def _part(row: Row) -> str:
    """Its standard name: "Nouns", "n." and "proper noun" all give "noun"."""
    typed = row.text("pos")
    names = re.findall(r"\w+", typed.casefold())
    parts = dict.fromkeys(_PART_NAMES[name] for name in names if name in _PART_NAMES)
    if names and not parts:
        advice = "Give noun, verb, adjective, adverb or other" if row.is_headed else _ADVICE
        raise row.fault(f"{typed[:40]!r} is not a part of speech. {advice}")
    return "/".join(parts)


def _entries(row: Row, column: str) -> tuple[str, ...]:
    values = (
        e for cell in row.values(column) for e in (cell if isinstance(cell, list) else [cell])
    )
    parts = (part for each in values for part in re.split("[|,;]", row.as_text(column, each)))
    return tuple(filter(None, (" ".join(part.strip(" []'\"").split()) for part in parts)))


def _refuse_titles(rows: Sequence[Row], words: Sequence[Word]) -> None:
    """With no heading, a title shows only by differing from the words."""
    lines = [int(row.place.split()[-1]) for row in rows]
    styles = [
        (bool(_BULLET.match(row.text("word"))), bool(word.pos), word.text[0].islower())
        for row, word in zip(rows, words, strict=True)
    ]
    first, *others = styles
    most = max(1, len(others) / 2)  # and one other word makes no pattern
    is_plainer = any(not first[n] and sum(each[n] for each in others) > most for n in range(3))
    is_set_off = len(lines) > 2 and lines[0] == 1 and lines[1] - lines[0] > lines[2] - lines[1]
    if is_plainer or is_set_off or _TITLE.search(words[0].id):
        raise rows[0].fault(f"{words[0].text!r} may be a title. {_ADVICE}")
    for place, (row, word) in enumerate(zip(rows, words, strict=True)):
        may_head = _column(word.text) == "word" and place < min(3, len(rows) - 1)
        if may_head or re.search(r": |^\d+ \D", word.text):
            raise row.fault(f"{word.text!r} may be a heading, a note or a numbered word. {_ADVICE}")


def _with_plurals(word: Word, listed: dict[str, Word]) -> Word:
    """A noun's regular English plural wins too, unless it is another word of the list."""
    if word.pos and "noun" not in word.pos.split("/"):
        return word
    plurals = (_plural(normalise(each)) for each in (word.text, *word.forms))
    return replace(word, forms=(*word.forms, *(e for e in plurals if e and e not in listed)))


def _plural(noun: str) -> str | None:
    if re.search("(ss|sh|ch|x|z|us)$", noun):
        return f"{noun}es"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}s" if re.search("[a-rt-z]$", noun) else None
