import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from helpers import episodes, value
from isqa_bench import DATASETS, InputError, Source
from isqa_bench_plugins._shared import tables
from isqa_bench_plugins.vqa import table

CLEAN = """image,question,answer
photos/a.jpg,What is the code?,007
photos/a.jpg,"Is it a café, or a ""bar""?",NA
photos/b é.png,How many?,2
photos/b é.png,Which animals?,none
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))
HEAD = "image,question,answer\n"


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def json_lines(**options):
    return "".join(
        json.dumps(dict(zip(ROWS[0], r, strict=True)), **options) + "\n" for r in ROWS[1:]
    )


@pytest.fixture
def suite(tmp_path):
    """Opens a table that stands beside two photos."""
    (tmp_path / "photos").mkdir()
    for seed, name in enumerate(["a.jpg", "b é.png"]):
        noise = np.random.default_rng(seed).integers(256, size=(30, 40, 3), dtype=np.uint8)
        Image.fromarray(noise).save(tmp_path / "photos" / name)

    def open_table(content, **params):
        file = tmp_path / "table.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return DATASETS.build({"type": "custom", **params}, source=Source(data=file))

    return open_table


def test_answers_are_as_typed(suite):
    found = {each.question: (*each.answers, each.answer_type) for each in suite(CLEAN).samples(9)}
    assert found == {
        "What is the code?": ("007", "number"),
        'Is it a café, or a "bar"?': ("NA", "other"),
        "How many?": ("2", "number"),
        "Which animals?": ("none", "other"),
    }


VARIANTS = {
    "Excel's CSV UTF-8": saved().encode("utf-8-sig"),
    "Excel's CSV": saved().encode("cp1252"),
    "Excel's CSV, in Europe": saved(delimiter=";").encode("cp1252"),
    "Excel's Unicode text": saved(delimiter="\t").encode("utf-16"),
    "Excel's CSV for Macintosh": saved(lineterminator="\r").encode("mac_roman"),
    "a sep line": "sep=;\n" + saved(delimiter=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "a title and empty rows": 'Our "study,,\n,,\n' + CLEAN.replace("NA\n", "NA\n\n,,\n") + ",,\n",
    "empty columns": saved([["", *row, "", ""] for row in ROWS]),
    "other headings and columns": saved(
        [["", " Answer ", "notes", "IMAGE", "Question"]]
        + [[n, a, "x", i, q] for n, (i, q, a) in enumerate(ROWS[1:])]
    ),
    "a comma after every row": "image,question,answer,note\n"
    + saved([[*r, "", ""] for r in ROWS[1:]]),
    "spaces": CLEAN.replace(",007", ", 007 ").replace(',"Is', ', "Is').replace("w m", "w\xa0m"),
    "a line break in a cell": CLEAN.replace(", or", ",\nor"),
    "decomposed accents": CLEAN.replace("café", "cafe\u0301"),
    "Windows paths": CLEAN.replace("photos/", ".\\photos\\"),
    "reordered": saved([ROWS[0], *ROWS[:0:-1]]),
    "two files joined": saved([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "JSON Lines": json_lines(),
    "JSON Lines from Windows": json_lines(ensure_ascii=False)
    .replace("\n", "\r\n\r\n")
    .encode("utf-8-sig"),
    "JSON Lines with a number": json_lines().replace('"2"', "2"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_as_really_saved_is_the_same_data(suite, name):
    clean, variant = suite(CLEAN), suite(VARIANTS[name])
    assert (variant.samples(None), variant.digest) == (clean.samples(None), clean.digest)


@pytest.mark.parametrize(
    "content",
    [
        HEAD + "photos/a.jpg,What?,dog|2",
        HEAD + "photos/a.jpg,What?,dog\nphotos/a.jpg,What?,2",
        HEAD + "photos/a.jpg,What?,\"['dog', 2]\"",
        "image,question,answer1,Answer 2,answer_3\nphotos/a.jpg,What?,dog,,2",
        "image,question,answer,answer\nphotos/a.jpg,What?,2,dog",
        '{"image": "photos/a.jpg", "question": "What?", "answers": ["dog", 2]}',
    ],
)
def test_several_answers(suite, content):
    [sample] = suite(content).samples(None)
    assert sample.answers == ("2", "dog")


def test_a_type_may_be_given_and_what_was_changed_or_doubtful_is_said(suite):
    row = "photos/a.jpg,What colour?,yes,odd\n"
    opened = suite("image,question,answer,answer_type\n" + 3 * row)
    [sample] = opened.samples(None)
    assert (sample.answers, sample.answer_type) == (("yes",) * 3, "odd")
    assert "2 row(s), from line 3, repeat" in opened.notes[0] and "colour" in opened.notes[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it has no header"),
        ("photos/a.jpg,What?,dog", "it has no header"),
        ("Title\nimage;qestion;answer\n", "line 2 has no column question"),
        (CLEAN + "photos/a.jpg,Cat, or dog?,dog", "line 6: 'dog' stands under no heading"),
        (CLEAN + 'photos/a.jpg,"What?,dog\nphotos/a.jpg,Why?,no', "line 6: a quoted cell"),
        (HEAD + 'photos/a.jpg,"Two\nlines?",no\nphotos/a.jpg,What?,', "line 4: it has no answer"),
        (
            "image,question,answer,note\na,Who?,no,\na,Cat, or dog?,dog,",
            "line 3: it has more cells",
        ),
        (HEAD + "photos/a.jpg, ,dog", "line 2: it has no question"),
        (HEAD + f"photos/a.jpg,{'x' * 1001},dog", "line 2: its question is over 1,000"),
        (HEAD + f"photos/a.jpg,{'x' * 10**6},dog", "line 2: a cell is over 1,000"),
        ("image,question,answer,question\na.jpg,Who?,no,Why?", "line 2: two columns are called"),
        (json_lines() + '{"image": "a.jpg", "quest', "line 5: not one whole JSON object"),
        (json_lines().replace('"2"', "true"), "line 3: its answer is not text"),
        (json_lines().replace('"2"', "null"), "line 3: it has no answer"),
        (json_lines().replace("NA", "\\ud83d"), "line 2: its answer holds half"),
        ("[" * 10**5, "line 1: not one whole JSON object"),
        ('[{"image": "a.jpg"}]', "line 1: not a JSON object"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (saved().encode("utf-16")[:-1], "cannot be read"),
    ],
    ids=lambda each: ascii(each)[-30:],
)
def test_an_ambiguous_table_is_refused_with_its_line_and_the_cause(suite, content, cause):
    with pytest.raises(InputError) as refusal:
        suite(content)
    assert "table.csv" in str(refusal.value) and cause in str(refusal.value)


def test_a_table_past_the_limit_is_refused(suite, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", len(CLEAN.encode()))
    assert len(suite(CLEAN).samples(None)) == 4
    with pytest.raises(InputError, match="may have at most"):
        suite(CLEAN + "\n")


TEXT = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n"), min_size=1)


@given(TEXT.filter(str.strip), st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-16"]))
def test_any_question_comes_back_from_any_dialect(tmp_path_factory, question, delimiter, encoding):
    file = tmp_path_factory.getbasetemp() / "any.csv"
    file.write_bytes(saved([ROWS[0], ["a", question, "no"]], delimiter=delimiter).encode(encoding))
    [row] = table.read_table(file)
    assert row.question == table._tidy(question)


def test_unreadable_photos_are_all_named_with_their_lines_and_skipping_is_opt_in(suite, tmp_path):
    (tmp_path / "empty.jpg").touch()
    content = CLEAN + "gone.jpg,What?,no\nempty.jpg,What?,no\nphotos,What?,no\n"
    with pytest.raises(InputError, match=r"3 photo.*line 6: .*gone.jpg.*line 7: .*line 8: "):
        suite(content).samples(None)
    skipping = suite(content, skip_unreadable=True)
    assert len(skipping.samples(None)) == 4 and skipping.digest != suite(content).digest


def test_it_is_scored_like_any_suite_and_never_from_the_cache_once_edited(suite, toy, cli, write):
    write(
        "agent.py",
        """
        from isqa_bench import RECEIVERS, Reading

        @RECEIVERS.register_module("agent")
        class Agent:
            def read(self, view):
                return Reading(answers=["007"] * len(view.canvas))
        """,
    )

    def play():
        [row] = toy("--plugin agent.py --receiver agent --suite custom --data table.csv").results
        return row

    suite(CLEAN)
    first = play()
    assert value(first) == 25 and len(episodes(first)) == 4
    for command in ("view", "report", "submit"):
        assert cli(command, first["run"]).code == 0
    suite(CLEAN.replace(",2\n", ",7\n").replace("NA", "007"))
    edited = play()
    assert value(edited) == 50
    Image.new("RGB", (9, 9)).save(Path("photos/a.jpg"))
    assert len({first["run"], edited["run"], play()["run"]}) == 3


def test_the_default_receiver_is_blip_and_a_guessed_encoding_is_said(suite, toy):
    assert DATASETS.component("custom").defaults["receiver"] == "blip"
    suite(VARIANTS["Excel's CSV"])
    assert "read as windows-1252" in toy("--suite custom --data table.csv").err
