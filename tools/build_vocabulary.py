"""Build the vocabulary of the suite `pictionary-open` from WordNet 3.0.

    pip install wordfreq==3.1.1
    python tools/build_vocabulary.py /usr/share/wordnet /usr/share/dict/american-english

The vocabulary holds the 200 targets and the most frequent other words of the same sorts, so that a
guesser cannot tell the targets by their part of speech or by how easy they are to draw.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from pathlib import Path

from wordfreq import top_n_list, zipf_frequency

from isqa_bench_plugins.pictionary.datasets.word_lists import BUILT_IN, VOCABULARY, read_words

_SIZES = {"noun": 1400, "verb": 480, "adjective": 120}  # ten times the targets of each
_FILES = {"noun": "noun", "verb": "verb", "adjective": "adj"}
_LEXICAL_FILES = {
    "noun": {5, 6, 8, 13, 17, 20},  # animals, artefacts, body parts, food, natural objects, plants
    "verb": {29, 32, 33, 34, 35, 36, 37, 38, 39},  # what one does with the body, hands or voice
    "adjective": {0},
}
_FUNCTION_WORDS = set(top_n_list("en", 150))
# WordNet has no usage label for these, but a guesser should not say them.
_VULGAR = set("anus ass asshole bitch butt cock crap dick fuck nipple penis piss porn rape".split())
_VULGAR |= set("boob fart masturbate pee sexual shit suck tit vagina dildo nude".split())
_VULGAR |= set("arse bullshit cum damn douche fanny hooker pussy semen slut sperm whore".split())
_VULGAR |= set("clitoris cunt dyke fag pecker prick pubic rectum testicle vibrator".split())


def _entries(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in path.read_text().splitlines() if not line.startswith(" "))


def main_senses(wordnet: Path, names: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each common word whose first sense is of a drawable sort, with its part of speech."""
    uses: dict[tuple[str, str], int] = {}
    for key, _, count in _entries(wordnet / "cntlist.rev"):
        word, sense = key.split("%")
        pos = {"1": "noun", "2": "verb", "4": "adverb"}.get(sense[0], "adjective")
        uses[word, pos] = uses.get((word, pos), 0) + int(count)
    for pos, name in _FILES.items():
        inflected = {fields[0] for fields in _entries(wordnet / f"{name}.exc")}
        synsets = {fields[0]: fields for fields in _entries(wordnet / f"data.{name}")}
        for word, _, senses, *fields in _entries(wordnet / f"index.{name}"):
            synset = synsets[fields[-int(senses)]]
            most_uses = max(uses.get((word, other), 0) for other in (*_FILES, "adverb"))
            if (
                re.fullmatch("[a-z]{3,}", word)
                and word in synset[: synset.index("|")]  # a name is capitalised there
                and ";u" not in synset  # slang, slurs and trade names have a usage label
                and int(synset[1]) in _LEXICAL_FILES[pos]
                and uses.get((word, pos), 0) == most_uses
                and (most_uses > 1 or word not in names)
                and word not in inflected
                and not re.search("[^s]s$|ing$|ed$", word)
            ):
                yield word, pos


def build(wordnet: Path, dictionary: Path) -> dict[str, str]:
    """Return the part of speech of each word of the vocabulary."""
    targets, _ = read_words(BUILT_IN)
    words = {word.text: word.pos for word in targets}
    excluded = _FUNCTION_WORDS | _VULGAR | {form for word in targets for form in word.forms}
    names = {word.lower() for word in dictionary.read_text("utf-8").split() if word.istitle()}
    senses = main_senses(wordnet, names)
    for word, pos in sorted(senses, key=lambda pair: -zipf_frequency(pair[0], "en")):
        if word not in excluded and list(words.values()).count(pos) < _SIZES[pos]:
            words.setdefault(word, pos)
    return words


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet's database files")
    parser.add_argument("dictionary", type=Path, help="a spelling list, which capitalises names")
    rows = sorted(build(**vars(parser.parse_args())).items())
    with VOCABULARY.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("word", "pos"), *rows])
