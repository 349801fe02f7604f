import csv
import io
import json
import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from helpers import episodes, value
from isqa_bench import DATASETS, InputError, Source, load_run
from isqa_bench.data import tables
from isqa_bench.reports.results_table import results_table
from isqa_bench_plugins.isqa.datasets.custom import read_questions

CLEAN = """image,question,answer
photos/a.jpg,What is the code?,007
photos/a.jpg,"Is it a café, or a ""bar""?",NA
photos/b é.png,How many?,2
photos/b é.png,Which animals?,none
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))
HEAD = "image,question,answer\n"
TABS = HEAD.replace(",", "\t")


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
    found = {
        sample.question: (*sample.answers, sample.answer_type) for sample in suite(CLEAN).samples(9)
    }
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
    "a JSON array": json.dumps([*map(json.loads, json_lines().splitlines())], indent=1),
    "a Hugging Face image folder": json_lines().replace('"image"', '"file_name"'),
    "a Hugging Face image folder's CSV": CLEAN.replace("image", "file_name"),
    "a file_name beside the image": saved(
        [[*ROWS[0], "file_name"], *([*r, "x"] for r in ROWS[1:])]
    ),
    "a 140 kB cell": saved([[*ROWS[0], "mask"], *([*r, "0,1\n" * 35_000] for r in ROWS[1:])]),
    "a comma in a heading": saved([[*ROWS[0], "notes, if any"], *ROWS[1:]], delimiter=";"),
    "a name in decomposed accents": CLEAN.replace("b é", "b e\u0301"),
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
        HEAD + "photos/a.jpg,What?,['dog' '2']",
        HEAD + "photos/a.jpg,What?,\"['dog'\n '2']\"",
        HEAD + "photos/a.jpg,What?,\"['dog', nan, 2, None]\"",
        HEAD + "photos/a.jpg,What?,\"('dog', '2')\"",
        HEAD + "photos/a.jpg,What?,\"[np.str_('dog'), np.int64(2)]\"",
        HEAD + "photos/a.jpg,What?,\"array(['dog', '2'], dtype='<U3')\"",
        HEAD + "photos/a.jpg,What?,\"[{'answer': 'dog', 'answer_id': 1} {'answer': '2'}]\"",
        HEAD + 'photos/a.jpg,What?,"[{""answer"": ""dog""}, null, 2]"',
        '{"image": "photos/a.jpg", "question": "What?", "answers": [{"answer": "dog"}, NaN, 2]}',
        "image,question,answer1,Answer 2,answer_3\nphotos/a.jpg,What?,dog,,2",
        "image,question,answer,answer\nphotos/a.jpg,What?,2,dog",
        '{"image": "photos/a.jpg", "question": "What?", "answers": ["dog", 2]}',
    ],
)
def test_several_answers(suite, content):
    [sample] = suite(content).samples(None)
    assert sample.answers == ("2", "dog")


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ("['ball' 'football']", ("ball", "football")),
        ("[1. 2.5]", ("1", "2.5")),
        ("[illegible]", ("[illegible]",)),
        ("(1 2)", ("(1 2)",)),
        ("['nan' 'a|b']", ("a|b", "nan")),
    ],
)
def test_a_cell_is_a_list_only_if_it_is_written_as_one(suite, cell, answers):
    assert suite(f"{HEAD}photos/a.jpg,What?,{cell}").samples(None)[0].answers == answers


def test_types_are_grouped_by_what_they_mean(suite):
    cells = ["no,Yes/No", "no,yes / no", "True,", "2.0,", "-4,", "dog,", "dog,Other"]
    rows = (f"photos/a.jpg,{number},{cell}" for number, cell in enumerate(cells))
    samples = suite("\n".join(["image,question,answer,answer_type", *rows])).samples(None)
    assert Counter(sample.answer_type for sample in samples) == {
        "yes/no": 3,
        "number": 2,
        "other": 2,
    }


def test_a_name_as_macos_stores_it_is_found(suite, tmp_path):
    clean = suite(CLEAN).digest
    (tmp_path / "photos/b é.png").rename(tmp_path / "photos/b e\u0301.png")
    assert suite(CLEAN).digest == clean and len(suite(CLEAN).samples(None)) == 4
    (tmp_path / "photos").rename(tmp_path / "e\u0301te\u0301")
    assert len(suite(CLEAN.replace("photos", "été")).samples(None)) == 4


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
        (HEAD + f"photos/a.jpg,{'x' * 10**6},dog", "line 2: its question is over 1,000"),
        ("image,question,answer,question\na.jpg,Who?,no,Why?", "line 2: two columns are called"),
        (json_lines() + '{"image": "a.jpg", "quest', "line 5: not valid JSON"),
        (json_lines().replace('"2"', '{"a": 1}'), "line 3: its answer is not text"),
        (json_lines().replace('"2"', "null"), "line 3: it has no answer"),
        (json_lines().replace("NA", "\\ud83d"), "line 2: its answer holds half"),
        ("[" * 10**5, "line 1: not valid JSON"),
        ('[{"image": "a.jpg"}]', "entry 1: it has no question"),
        ('[\n{"image": "a.jpg"}\n{}]', "line 3: not valid JSON"),
        ('[["a.jpg", "What?", "dog"]]', "entry 1: not a JSON object"),
        (HEAD + "a.jpg,What?,['a' 'b' ... 'z']", "line 2: its answer \"['a' 'b' ... 'z']\" is not"),
        (HEAD + 'a.jpg,What?,"[dog, cat]"', "line 2: its answer '[dog, cat]' is not a whole list"),
        (HEAD + "a.jpg,What?,[nan]", "line 2: it has no answer"),
        (HEAD + "a.jpg,What?,#N/A", "line 2: its answer is the spreadsheet's error"),
        (
            HEAD + 'a.jpg,Sign?,"stop\nb.jpg,Size?,5"',
            "line 2: a quote opens here and closes on line 3",
        ),
        (TABS + 'a.jpg\tSign?\t"stop\nb.jpg\tWho?\tno\nc.jpg\tSize?\t5"', "closes on line 4"),
        (TABS + 'a.jpg\t"Big?\tno\nb.jpg\tIs it 5"\tyes', "line 2: a quote opens here"),
        ((HEAD + "a.jpg,Что это?,кот").encode("cp1251"), "is not Unicode, and reads"),
        (CLEAN.encode() + "a.jpg,Où?,là".encode("cp1252"), "is not Unicode, and reads"),
        (CLEAN.encode("utf-16-le"), "save the sheet as CSV"),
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
    [row] = read_questions(file)
    assert row.question == unicodedata.normalize("NFC", " ".join(question.split()))


def test_unreadable_photos_are_all_named_with_their_lines_and_skipping_is_opt_in(suite, tmp_path):
    (tmp_path / "empty.jpg").touch()
    content = CLEAN + "gone.jpg,What?,no\nempty.jpg,What?,no\nphotos,What?,no\n"
    with pytest.raises(InputError, match=r"3 photo.*line 6: .*gone.jpg.*line 7: .*line 8: "):
        suite(content).samples(None)
    skipping = suite(content, skip_unreadable=True)
    assert len(skipping.samples(None)) == 4 and skipping.digest != suite(content).digest


@pytest.mark.slow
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


def test_a_run_of_version_1_keeps_its_scores_and_never_meets_version_2(cli, write, tmp_path):
    """Its truths are 2.0, TRUE and -2, and its receiver always answers 2."""
    shutil.copytree(Path(__file__).parents[1] / "data" / "custom-v1", tmp_path, dirs_exist_ok=True)
    for command in ("view", "report", "score --metric accuracy"):
        outcome = cli(f"{command} run --data table.csv")
        assert outcome.code == 0 and "no images" not in outcome.err
    old = load_run("run", data="table.csv")
    assert old.episodes[0].image().size == (224, 224)

    def right(run):
        return [row.truth for row in run.questions().itertuples() if row.accuracy]

    again = "run --json --suite custom --data table.csv --plugin two.py --receiver two"
    [new] = cli(f"{again} --sender blank --feedback none --metric cost").results
    assert (right(old), right(load_run(new["run"]))) == ([("-2",)], [("2.0",)])
    assert "suite version is 2, not 1" in cli("compare run", new["run"]).error


def test_a_small_table_says_why_a_score_has_no_interval(suite, toy):
    suite(CLEAN)
    printed = results_table(toy("--suite custom --data table.csv").results)
    assert "No interval for" in printed and "at least 30 images" in printed


def test_the_default_receiver_is_blip_and_a_guessed_encoding_is_said(suite, toy):
    assert DATASETS.component("custom").defaults["receiver"] == "blip"
    suite(VARIANTS["Excel's CSV"])
    assert "read as windows-1252" in toy("--suite custom --data table.csv").err
