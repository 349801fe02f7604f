"""The built-in words, and a user's own as spreadsheets save them."""

from collections import Counter

import pytest

from isqa_bench import DATASETS, InputError, Source

ROWS = [("Word", "POS"), ("café", "noun"), ("ice cream, cone", "Noun"), ("swim", "verb")]


def open_suite(data=None, **source):
    return DATASETS.build({"type": "pictionary"}, source=Source(data=data, **source))


def saved(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "words.csv").write_bytes(text.encode(encoding))
    return file


def table(delimiter=",", end="\n", rows=ROWS):
    return "".join(
        delimiter.join(f'"{c}"' if delimiter in c else c for c in row) + end for row in rows
    )


def test_the_halves_are_fixed_and_even_and_the_guesser_knows_both():
    dev, test = (open_suite(split=split).samples(None) for split in ("dev", "test"))
    assert len(dev) == len(test) == 100 and len({sample.text for sample in dev + test}) == 200
    assert Counter(sample.pos for sample in dev) == {"noun": 70, "verb": 24, "adjective": 6}
    assert len(open_suite(split="dev").words) == 200
    assert {sample.text for sample in open_suite(split="dev", seed=3).samples(None)} == {
        sample.text for sample in dev
    }


def test_a_higher_limit_plays_the_words_again():
    once, more = open_suite().samples(None), open_suite().samples(201)
    assert more[:200] == once and more[200].text == once[0].text and more[200].id != once[0].id


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (table(end="\r\n"), "utf-8-sig"),
        (table(";", "\r\n"), "cp1252"),
        (table("\t", "\r\n"), "utf-16"),
        (table(end="\r"), "mac_roman"),
        ("sep=;\n" + table(";"), "utf-8"),
        ("My words,,\n,,\n" + table(end=",\n") + ",,\n", "utf-8"),
        (table(rows=[row[::-1] for row in ROWS]), "utf-8"),
        (table(rows=[(*row, "notes") for row in ROWS]), "utf-8"),
        (table(rows=ROWS[:0:-1]), "utf-8"),
        (table() + table(), "utf-8"),
        (table().replace("é", "e\N{COMBINING ACUTE ACCENT}").replace("swim", " swim\xa0"), "utf-8"),
    ],
)
def test_a_list_as_people_save_it_is_the_clean_one(tmp_path, text, encoding):
    clean = open_suite(saved(tmp_path, table()))
    assert clean.words == {"café": "noun", "ice cream, cone": "noun", "swim": "verb"}
    assert open_suite(saved(tmp_path, text, encoding)).digest == clean.digest


@pytest.mark.parametrize("heading", ["", "Words\n", "\n word \n"])
def test_a_single_column_needs_no_heading(tmp_path, heading):
    words = open_suite(saved(tmp_path, f"{heading}null\n007\nice cream\nword")).words
    assert list(words) == ["007", "ice cream", "null", *["word"] * (not heading)]


@pytest.mark.parametrize(
    "text",
    [
        "1. cat\n2) Fußball\n10.dog\n",
        "- cat\n- Fußball\n- dog\n",
        '# animals, and "more\ncat\n\n# sport\nFußball\ndog\n',
        "Our list\n\nword\ncat\nFußball\ndog\n",
        "cat\n\nFußball\n\ndog\n",
        "#,word\n1,cat\n2,Fußball\n3,dog\n",
        '["cat", "Fußball", "dog"]',
    ],
)
def test_numbers_bullets_comments_and_titles_are_no_words(tmp_path, text):
    assert list(open_suite(saved(tmp_path, text)).words) == ["cat", "dog", "Fußball"]


def test_a_word_that_could_be_a_heading_loses_none_above_it(tmp_path):
    words = open_suite(saved(tmp_path, "cat,n\ndog,n\npie,n\ntarget,noun\nrun,v\n")).words
    assert list(words) == ["cat", "dog", "pie", "run", "target"]


@pytest.mark.parametrize("pos", ["Nouns", "N.", "common noun", "noun/verb"])
def test_a_noun_by_any_name_keeps_its_plural(tmp_path, pos):
    [word] = open_suite(saved(tmp_path, f"word,pos\ncat,{pos}\n")).samples(None)
    assert word.matches("cats") and word.pos.startswith("noun")


def test_spellings_and_synonyms_are_columns(tmp_path):
    file = saved(
        tmp_path, 'word,synonyms,spellings\ncolour,"hue, tint",color\nglass,,\nglasses,,\n'
    )
    words = {sample.text: sample for sample in open_suite(file).samples(None)}
    assert words["colour"].matches("colors") and words["colour"].synonyms == ("hue", "tint")
    assert not words["glass"].matches("glasses")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "it has no words"),
        ("word\n", "it has no words"),
        ("cat,dog,fish\n", "line 1: 'fish' stands under no heading"),
        ("cat\ndog,animal\n", "line 2: 'animal' is not a part of speech"),
        ("word,pos\nHund,Substantiv\n", "line 2: 'Substantiv' is not a part of speech"),
        ("Animals\ncat\ndog\n", "line 1: 'Animals' may be a title"),
        ("farm animals\n\ncat\ndog\n", "line 1: 'farm animals' may be a title"),
        ("Easy Words\nCat\nDog\n", "line 1: 'Easy Words' may be a title"),
        ("Animals\n1. Cat\n2. Dog\n", "line 1: 'Animals' may be a title"),
        ("animals\ncat,noun\ndog,noun\n", "line 1: 'animals' may be a title"),
        ("animals\nword\ncat\n", "line 2: 'word' may be a heading"),
        ("cat\ndog\nTotal: 2\n", "line 3: 'Total: 2' may be a heading, a note"),
        ("1 cat\n2 dog\n", "line 1: '1 cat' may be a heading, a note or a numbered word"),
        ("cat\nfood:\npie\n", "line 2: 'food:' is more than a word"),
        ("cat (noun)\n", "line 1: 'cat \\(noun\\)' is more than a word"),
        ("cat  # easy\n", "line 1: 'cat # easy' is more than a word"),
        ("word,word\ncat,dog\n", "line 2: two columns are called word"),
        ('cat\n"dog\nfish"\n', "line 2: a quote opens here and closes on line 3"),
        ("word,pos\n,noun\n", "line 2: '' is not a word"),
        ("cat\n???\n", "line 2: '\\?\\?\\?' is not a word"),
        ('cat\n"dog\n', "line 2: a quoted cell does not end"),
        ("PK\x03\x04", "is a workbook"),
    ],
)
def test_what_is_no_list_is_named(tmp_path, text, says):
    with pytest.raises(InputError, match=rf"words\.csv.*{says}"):
        open_suite(saved(tmp_path, text))


def test_the_open_suite_hides_the_same_targets_among_ten_times_as_many_words(tmp_path):
    known, hidden = open_suite(), DATASETS.build({"type": "pictionary-open"}, source=Source())
    assert hidden.samples(None) == known.samples(None) and hidden.digest != known.digest
    assert known.words.items() <= hidden.words.items() and [*hidden.words] == sorted(hidden.words)
    assert Counter(hidden.words.values()) == {"noun": 1400, "verb": 480, "adjective": 120}
    own = DATASETS.build({"type": "pictionary-open"}, source=Source(data=saved(tmp_path, table())))
    assert len(own.samples(None)) == 3 and len(own.words) > 2000 and "café" in own.words
