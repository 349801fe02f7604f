"""A list of words, as a spreadsheet or an editor saves it."""

import csv
import io
import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from isqa_bench import InputError
from isqa_bench.pictionary import Word, normalise

from .._shared.tables import DELIMITERS, TITLE_ROWS, Fault, csv_reader, records, text_of

BUILT_IN = Path(__file__).with_name("data") / "words.csv"

_MOST_CHARACTERS = 100
_HEADINGS = {
    **dict.fromkeys(("word", "words", "target", "target word"), "word"),
    **dict.fromkeys(("pos", "part of speech"), "pos"),
    "spellings": "spellings",
    "synonyms": "synonyms",
}
_PARTS = {"n": "noun", "v": "verb", "adj": "adjective"}


def read_words(path: Path) -> tuple[list[Word], list[str]]:
    """The words in alphabetical order, and notes. A word's `id` is its normal form."""
    text, repeats = text_of(path), []
    words: dict[str, Word] = {}
    try:
        delimiter, header_line, header = _layout(text)
        for line, cells in records(text, delimiter, header_line):
            if header_line and [*map(_heading, cells)] == header:  # joined files repeat it
                continue
            word = _word(line, header, cells)
            if words.setdefault(word.id, word) is not word:
                repeats.append(line)
    except Fault as fault:
        raise InputError("{}, line {}: {}.".format(path, *fault.args)) from None
    if not words:
        raise InputError(f"{path}: it has no words.")
    notes = [f"{len(repeats)} row(s), from line {repeats[0]}, repeat a word."] if repeats else []
    return [_with_plurals(words[key], words) for key in sorted(words)], notes


def _layout(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, the header's line and its columns. With no header, a word and its `pos`."""
    lines = list(islice(io.StringIO(text, newline=None), TITLE_ROWS))
    for line, content in enumerate(lines, start=1):
        delimiter = max(DELIMITERS, key=content.count)
        with suppress(csv.Error):
            header = [*map(_heading, next(csv_reader(content, delimiter)))]
            # Alone and further down, "word" is one of the words.
            if "word" in header and (len(header) > 1 or not _words_in(lines[: line - 1])):
                return delimiter, line, header
    return max(DELIMITERS, key=text.count), int(text.startswith("sep=")), ["word", "?"]


def _words_in(lines: list[str]) -> bool:
    return any(each.strip() and not each.startswith("sep=") for each in lines)


def _heading(cell: str) -> str:
    return _HEADINGS.get(re.sub(r"[\W_]+", " ", cell).strip().casefold(), "")


def _word(line: int, header: list[str], cells: list[str]) -> Word:
    tidy = [unicodedata.normalize("NFC", " ".join(each.split())) for each in cells]
    row = dict(zip_longest(header, tidy[: len(header)], fillvalue=""))
    pos = (row.get("pos") or row.get("?", "")).casefold().rstrip(".")
    pos = _PARTS.get(pos, pos)
    if any(tidy[len(header) :]) or (row.get("?") and pos not in (*_PARTS.values(), "adverb")):
        raise Fault(
            line, "it has cells under no heading. Put one word on each line, under the heading word"
        )
    if not 0 < len(normalise(row["word"])) <= len(row["word"]) <= _MOST_CHARACTERS:
        cause = f"is not a word of 1 to {_MOST_CHARACTERS} characters"
        raise Fault(line, f"{row['word'][:40]!r} {cause}")
    forms, synonyms = (
        tuple(filter(None, map(str.strip, re.split("[|,;]", row.get(column, "")))))
        for column in ("spellings", "synonyms")
    )
    return Word(
        id=normalise(row["word"]), text=row["word"], pos=pos, forms=forms, synonyms=synonyms
    )


def _with_plurals(word: Word, listed: dict[str, Word]) -> Word:
    """A noun's regular English plural wins too, unless it is another word of the list."""
    if word.pos not in ("noun", ""):
        return word
    plurals = (_plural(normalise(each)) for each in (word.text, *word.forms))
    return replace(word, forms=(*word.forms, *(e for e in plurals if e and e not in listed)))


def _plural(noun: str) -> str | None:
    if re.search("(ss|sh|ch|x|z|us)$", noun):
        return f"{noun}es"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}s" if re.search("[a-rt-z]$", noun) else None
