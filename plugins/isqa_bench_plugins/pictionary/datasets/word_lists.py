"""Pictionary's suites, and the reader of word lists as spreadsheets and editors save them."""

import hashlib
import json
import re
from collections.abc import Container, Sequence
from dataclasses import asdict, replace
from itertools import count, islice
from pathlib import Path

from isqa_bench import InputError, Source
from isqa_bench.kit import Layout, Row, read_table
from isqa_bench.pictionary import Word, half_of, normalise

BUILT_IN = Path(__file__).with_name("data") / "words.csv"
VOCABULARY = BUILT_IN.with_name("vocabulary.csv")

_SPLITS = ("all", "dev", "test")
_MAX_CHARACTERS = 100
_HEADINGS = {
    **dict.fromkeys(("word", "words", "target", "target word"), "word"),
    **dict.fromkeys(("pos", "part of speech"), "pos"),
    **dict.fromkeys(("spelling", "spellings"), "spellings"),
    **dict.fromkeys(("synonym", "synonyms"), "synonyms"),
}
_PARTS_OF_SPEECH = """noun verb adjective adverb pronoun preposition conjunction interjection
determiner numeral phrase idiom other""".split()
_POS_NAMES = {
    **{name: pos for pos in _PARTS_OF_SPEECH for name in (pos, f"{pos}s")},
    **{"n": "noun", "nn": "noun", "v": "verb", "vb": "verb", "adv": "adverb"},
    **{"a": "adjective", "adj": "adjective", "jj": "adjective"},
}
_BULLET = re.compile(r"\(?\d+[.):] ?(?=\D)|\d+ - |[-*+•·\u2013] ")
_REMARK = re.compile(r"[(\[\t;|]|\s#|\s[-\u2013/]\s|:$")
_TITLE = re.compile(r"\b(?:words|list|pictionary|vocabulary)\b|^(?:term|name|noun|item)s?$")
_HEADING_ADVICE = "Put the heading word above the first word, and only words below it"


class WordListSuite:
    """One episode for each word of a split. `words` is the whole list, whatever the split."""

    def __init__(self, source: Source) -> None:
        if source.data and source.data.is_dir():
            raise InputError(f"{source.data}: give a file with one word on each line.")
        self.split = source.split or "all"
        if self.split not in _SPLITS:
            raise InputError(
                f"pictionary has no split {self.split!r}. Known: {', '.join(_SPLITS)}."
            )
        words, self.notes = read_words(source.data or BUILT_IN)
        self.words = {word.text: word.pos for word in words}
        self.digest = hashlib.sha256(json.dumps(list(map(asdict, words))).encode()).hexdigest()
        self._shuffled = sorted(
            (word for word in words if self.split in ("all", half_of(word.text))),
            key=lambda word: hashlib.sha256(f"{source.seed}/{word.id}".encode()).digest(),
        )

    def samples(self, limit: int | None) -> list[Word]:
        """Return each word once. A higher limit repeats the words, with other ids and so seeds."""
        epochs = count(1) if self._shuffled else ()
        samples = (
            replace(word, id=f"{word.id}/{epoch}") for epoch in epochs for word in self._shuffled
        )
        return list(islice(samples, limit or len(self._shuffled)))


class OpenVocabularySuite(WordListSuite):
    """The same targets, which the agents see only among the 2,000 words of a vocabulary."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        vocabulary, _ = read_words(VOCABULARY)
        words = {word.text: word.pos for word in vocabulary} | self.words
        self.words = dict(sorted(words.items()))  # no position reveals a target
        self.digest = hashlib.sha256(json.dumps([self.digest, self.words]).encode()).hexdigest()


def read_words(path: Path) -> tuple[list[Word], list[str]]:
    """Return a list's words in alphabetical order, and notes. A word's `id` is its normal form."""
    rows = read_table(path, Layout(_column_name, ("word",), unheaded=("word", "pos")))
    if not rows:
        raise InputError(f"{path}: it has no words.")
    listed = [_parse_word(row) for row in rows]
    if not rows[0].is_headed:
        _refuse_titles(rows, listed)
    words: dict[str, Word] = {}
    repeats = []
    for row, word in zip(rows, listed, strict=True):
        if word.id in words:
            repeats.append(row.place)
        words.setdefault(word.id, word)
    notes = [f"{len(repeats)} row(s), from {repeats[0]}, repeat a word."] if repeats else []
    return [_with_plurals(words[id], words) for id in sorted(words)], notes


def _column_name(heading: str) -> str:
    name = re.sub(r"[\W_]+", " ", heading).strip().casefold()
    return "" if name in _POS_NAMES else _HEADINGS.get(name, name)  # "target,noun" is no header


def _parse_word(row: Row) -> Word:
    text = row.text("word").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")  # as guesses are typed
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    text = " ".join(text.split())
    if not normalise(text) or len(text) > _MAX_CHARACTERS:
        raise row.fault(f"{text[:40]!r} is not a word of 1 to {_MAX_CHARACTERS} characters")
    if _REMARK.search(text):
        raise row.fault(f"{text[:40]!r} is more than a word: give a remark a column of its own")
    forms, synonyms = _list_cell(row, "spellings"), _list_cell(row, "synonyms")
    pos = _part_of_speech(row)
    return Word(id=normalise(text), text=text, pos=pos, forms=forms, synonyms=synonyms)


def _part_of_speech(row: Row) -> str:
    """Return the standard name: "Nouns", "n." and "proper noun" all give "noun"."""
    text = row.text("pos")
    names = re.findall(r"\w+", text.casefold())
    parts = dict.fromkeys(_POS_NAMES[name] for name in names if name in _POS_NAMES)
    if names and not parts:
        advice = "Give noun, verb, adjective, adverb or other" if row.is_headed else _HEADING_ADVICE
        raise row.fault(f"{text[:40]!r} is not a part of speech. {advice}")
    return "/".join(parts)


def _list_cell(row: Row, column: str) -> tuple[str, ...]:
    """Return the entries of a column that holds a list, or text separated by | , or ;."""
    entries = []
    for cell in row.values(column):
        for value in cell if isinstance(cell, list) else [cell]:
            entries += re.split("[|,;]", row.as_text(column, value))
    return tuple(filter(None, (" ".join(entry.strip(" []'\"").split()) for entry in entries)))


def _refuse_titles(rows: Sequence[Row], words: Sequence[Word]) -> None:
    """Raise if a list with no header has a line that looks like a title or a heading."""
    if _first_line_stands_out(rows, words) or _TITLE.search(words[0].id):
        raise rows[0].fault(f"{words[0].text!r} may be a title. {_HEADING_ADVICE}")
    for index, (row, word) in enumerate(zip(rows, words, strict=True)):
        may_be_heading = _column_name(word.text) == "word" and index < min(3, len(rows) - 1)
        if may_be_heading or re.search(r": |^\d+ \D", word.text):
            raise row.fault(
                f"{word.text!r} may be a heading, a note or a numbered word. {_HEADING_ADVICE}"
            )


def _first_line_stands_out(rows: Sequence[Row], words: Sequence[Word]) -> bool:
    """Return whether the first line lacks the others' style, or an empty line sets it off."""
    styles = (
        [bool(_BULLET.match(row.text("word"))) for row in rows],
        [bool(word.pos) for word in words],
        [word.text[0].islower() for word in words],
    )
    majority = max(1, (len(rows) - 1) / 2)  # a single other word is not a pattern
    lacks_style = any(not first and sum(others) > majority for first, *others in styles)
    lines = [int(row.place.split()[-1]) for row in rows]
    is_set_off = len(lines) > 2 and lines[0] == 1 and lines[1] - lines[0] > lines[2] - lines[1]
    return lacks_style or is_set_off


def _with_plurals(word: Word, listed: Container[str]) -> Word:
    """Accept a noun's regular English plural too, unless that is another word of the list."""
    if word.pos and "noun" not in word.pos.split("/"):
        return word
    plurals = (_plural(normalise(form)) for form in (word.text, *word.forms))
    accepted = [plural for plural in plurals if plural and plural not in listed]
    return replace(word, forms=(*word.forms, *accepted))


def _plural(noun: str) -> str | None:
    if re.search("(ss|sh|ch|x|z|us)$", noun):
        return f"{noun}es"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}s" if re.search("[a-rt-z]$", noun) else None
