"""`leaderboard`: from entries to tables."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from boards import HOSTILE, Board, agent, edit, edit_metrics, files
from isqa_bench.reports.escaping import latex_text, markdown_text, to_csv


@pytest.fixture
def board(cli):
    return Board()


def rebuild(cli):
    outcome = cli("leaderboard")
    assert outcome.code == 0, outcome.err


def test_the_area_is_the_mean_over_log_budget(cli):
    board = Board(grid=[0.001, 0.01, 1.0])
    board.add("a", "none", [0, 60, 90], budgets=[0.001, 0.01, 1.0])
    rebuild(cli)
    [row] = board.sheet("ranking.csv").values()
    assert float(row["area"]) == pytest.approx(30 / 3 + 75 * 2 / 3)
    assert float(row["area low"]) < 60 < float(row["area high"])
    assert float(row["bits"]) == pytest.approx(8 * float(row["pixels"]))


def test_ranks_show_ties_and_leave_out_what_does_not_compare(cli, board):
    board.add("best", "none", [90, 90, 90])
    board.add("twin", "none", [50, 50, 51])
    board.add("other twin", "none", [50, 50, 50])
    board.add(agent("blank", "control"), "none", [10, 10, 10])
    board.add("best", agent("oracle", "control"), [99, 99, 99], oracle=True)
    board.add("lazy", "none", [100, 100], budgets=[0.1, 1.0])
    board.add(agent("whole", "control", "unlimited"), "none", [98], budgets=[1.0])
    board.add("best", "none", [95, 95, 95], rules={"binary": True})
    rebuild(cli)
    rows = board.sheet("ranking.csv", "sender", "note", "check")
    assert {key: (row["best rank"], row["worst rank"]) for key, row in rows.items()} == {
        ("best", "", ""): ("1", "1"),
        ("twin", "", ""): ("2", "3"),
        ("other twin", "", ""): ("2", "3"),
        ("blank", "control", ""): ("4", "4"),
        ("best", "oracle", ""): ("", ""),
        ("lazy", "lacks a budget", ""): ("", ""),
        ("whole", "ceiling", ""): ("", ""),
        ("best", "", "binary ink"): ("", ""),
    }
    assert rows["lazy", "lacks a budget", ""]["area"] == ""
    page = board.read("details.md")
    assert "| 2 | 2\N{EN DASH}3 | twin | none |" in page
    assert "| - | lazy | none | lacks a budget | - | - | 100.0 | 100.0 |" in page


def test_an_unreadable_code_cannot_win_under_a_ceiling(cli):
    board = Board(ceilings={"eye-distance": [0.1, 0.5, 2]})
    board.add("code", "none", [90] * 3, distance=1.5)
    board.add("clear", "none", [70] * 3, distance=0.3)
    board.add("beaten", "none", [40] * 3, distance=0.4)
    board.add("unjudged", "none", [100] * 3)
    rebuild(cli)
    columns = [
        "on the eye-distance front",
        *(f"rank under eye-distance {c}" for c in (0.1, 0.5, 2)),
    ]
    rows = board.sheet("ranking.csv", "sender")
    assert {name: [row[each] for each in columns] for (name,), row in rows.items()} == {
        "code": ["True", "", "", "1"],
        "clear": ["True", "", "1", "2"],
        "beaten": ["False", "", "2", "3"],
        "unjudged": ["False", "", "", ""],
    }


def test_two_models_under_one_name_are_two_judges_and_two_weights_two_rows(cli, board):
    board.add(agent("a", weights="1" * 64), "none", [50] * 3, distance=1)
    board.add(agent("a", weights="2" * 64), "none", [60] * 3, distance=0.1, judge_model="other")
    rebuild(cli)
    rows = board.sheet("ranking.csv", "sender", "eye-distance (m)", "eye-distance (other)")
    assert set(rows) == {("a v1 11111111", "1", ""), ("a v1 22222222", "", "0.1")}


def test_the_board_says_which_feedback_wins_and_which_loses(cli, board):
    board.add("s", "none", [20, 50, 80])
    board.add("s", "good", [35, 65, 95])
    board.add("s", "gradcam", [5, 20, 40])
    board.add("s", agent("random", "control"), [20, 50, 79])
    rebuild(cli)
    page = board.read("details.md")
    for verdict in ("| good | s | - | - |", "| random | - | s | - |", "| gradcam | - | - | s |"):
        assert verdict in page
    rows = board.sheet("differences.csv", "feedback", "against", "budget")
    assert float(rows["good", "one round", "area"]["difference"]) == 15
    assert float(rows["good", "chance", "area"]["difference"]) == 15.25
    # `good` reaches 50 half way, in log budget, from 0.01 to 0.1.
    assert float(rows["good", "one round", "0.1"]["ink to match"]) == pytest.approx(0.1**0.5, 1e-4)
    assert "| 32% |" in page and r"| \>1000% |" in page


def test_a_pair_of_rows_has_one_verdict(cli, board):
    """Alone, this lead is a win. Among all the ranking's pairs it is not."""
    board.add("s", "none", [80] * 3)
    board.add("s", "good", [88] * 3)
    for verdict, crowd in (
        (", significantly ahead of", 0),
        ("but is not significantly ahead of", 20),
    ):
        for number in range(crowd):
            board.add(f"other {number}", "none", [20] * 3)
        rebuild(cli)
        page = board.read("details.md")
        for text in (page, board.read("README.md"), board.read("index.html")):
            assert re.search(r"s \+ good \\?\[self-reported\\?\] leads", text)
            assert f"{verdict} s + one round" in text
        assert ("| good | s | - | - |" in page) == (not crowd) == ("| 1 | 1 | s | good |" in page)


def test_a_check_is_paired_with_its_own_plain_row(cli, board):
    board.add("s", "none", [50] * 3)
    board.add("s", "good", [80] * 3)
    board.add("s", "good", [70] * 3, rules={"shift": 2})
    board.add("s", "good", [81] * 3, rules={"rounds": 3})
    board.add("s", "none", [30] * 3, receiver=agent("stranger", "held-out"))
    rebuild(cli)
    rows = board.sheet("differences.csv", "check", "against", "budget")
    found = {k[0]: (r["difference"], r["real"]) for k, r in rows.items() if k[0] and k[2] == "area"}
    assert found == {
        "ink shifted by up to 2": ("-10", "True"),
        "3 rounds": ("1", "False"),
        "cross-play with stranger": ("-20", "True"),
    }


def test_check_fails_on_whatever_is_stale_and_writes_nothing(cli, board):
    entry = board.add("a", "none", [20, 50, 80], distance=1)
    assert cli("leaderboard --check").code == 1
    rebuild(cli)
    built = files(board.path)
    assert cli("leaderboard --check").code == 0
    for path in [each for each in built if each.suffix != ".json" or each.stem == "cover"]:
        path.write_bytes(built[path] + b" ")
        outcome = cli("leaderboard --check")
        assert outcome.code == 1 and f"{path} is stale" in outcome.error
        assert path.read_bytes() != built[path]
        rebuild(cli)
    assert files(board.path) == built
    edit_metrics(entry, **{"eye-distance": None})
    assert cli("leaderboard --check").code == 1
    rebuild(cli)
    assert not (board.path / "pareto.svg").exists()


def test_the_index_is_generated_and_a_users_own_page_stays(cli, board):
    rebuild(cli)
    Board(Path("leaderboards/new"), title=HOSTILE)
    assert cli("leaderboard leaderboards/new").code == 0
    assert "new/README.md" in Path("leaderboards/README.md").read_text(encoding="utf-8")
    page = Path("leaderboards/index.html")
    assert "new/index.html" in page.read_text("utf-8") and "<img" not in page.read_text("utf-8")
    page.unlink()
    assert f"{page} is stale" in cli("leaderboard --check").error
    page.write_text("mine")
    rebuild(cli)
    assert page.read_text() == "mine"


@pytest.mark.parametrize("name", ["README.md", "ranking.csv", "pareto.svg", "cover.json"])
def test_a_users_file_in_a_board_is_never_replaced(cli, board, name):
    board.add("a", "none", [20, 50, 80])
    (board.path / name).write_text("mine")
    before, outcome = files(board.path), cli("leaderboard")
    assert outcome.code == 2 and name in outcome.error and files(board.path) == before


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_the_process_and_need_no_torch(cli, board):
    for sender in "abc":
        for feedback in ("none", "random", "good"):
            board.add(sender, feedback, [20, 50, 80], distance=1)
    rebuild(cli)
    code = "import sys; from isqa_bench.cli.main import main; "
    code += "sys.exit(main(['leaderboard', '--check']) or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them_give_the_same_board(cli, board, encoding):
    board.add("é", "none", [20, 50, 80])
    rebuild(cli)
    for path in (each for each in board.path.rglob("*.json") if each.stem != "cover"):
        text = json.dumps(json.loads(path.read_bytes()), indent=2, ensure_ascii=False)
        path.write_text(text, encoding, newline="\r\n")
    (board.path / "entries" / ".DS_Store").write_bytes(b"\0")
    assert cli("leaderboard --check").code == 0


def test_an_empty_board_builds(cli, board):
    rebuild(cli)
    assert "no entry" in board.read("details.md")
    assert cli("leaderboard nowhere").code == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is malformed: it is not JSON"),
        (b"\x80\x04cos\nsystem\n.", "is malformed: it is not JSON"),
        (b"[" * 50_000, "is malformed: it is not JSON"),
        (b"[]", "is malformed"),
        (b" " * 300_000, "is oversized"),
        (b'{"format": 3}', "needs a newer isqa-bench"),
    ],
    ids=["empty", "pickle", "nested", "list", "oversized", "newer"],
)
def test_a_file_that_is_no_entry_is_refused_by_name(cli, board, content, cause):
    entry = board.add("a", "none", [50])
    entry.write_bytes(content)
    outcome = cli("leaderboard")
    assert outcome.code == 2 and str(entry) in outcome.error and cause in outcome.error
    assert not (board.path / "README.md").exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outcomes": ["yes"] * 199}, "partial or padded, with 199 outcomes, not 200"),
        ({"accuracy": [100] * 201}, "with 201 values of accuracy, not 200"),
        ({"accuracy": [101] * 200}, "its accuracy leaves the range from 0 to 100"),
        ({"accuracy": [float("nan")] * 200}, "'scores.accuracy.values.0'"),
        ({"accuracy": ["100"] * 200}, "'scores.accuracy.values.0'"),
        ({"accuracy": None}, "it has no accuracy"),
        ({"outcomes": ["\ud800"] * 200}, "is malformed"),
        ({"replayed": True}, "'replayed': Extra inputs are not permitted"),
        ({"team": {"sender": "a"}}, "'team.sender'"),
        ({"team": {"sender": agent("a")}}, "its team does not fill the seats"),
        ({"x": [1]}, "1 values of x, not 10"),
        ({"summaries": {}}, "it has no pixels"),
        ({"game": "group"}, "its game is group, not isqa"),
        ({"game": "dots", "package": "isqa-dots"}, "Install the package isqa-dots"),
        ({"rules": {"version": 1, "budget": 0.1, "rounds": "2"}}, "its rules are not valid"),
        ({"rules": {"version": 1, "budget": 0.5, "rounds": 1}}, "its budget is 0.5"),
        ({"rules": {"version": 2, "budget": 0.1, "rounds": 1}}, "rules are version 2"),
        ({"data": {"suite": "other"}}, "its suite is other, not toy"),
        ({"data": {"digest": "e"}}, "its data digest is e, not d"),
        ({"data": {"questions": "q"}}, "its questions is q"),
    ],
)
def test_a_bad_entry_is_refused_by_name(cli, board, fields, cause):
    entry = board.add("a", "none", [50])
    metrics = {name: fields[name] for name in ("accuracy", "x") if name in fields}
    others = {key: value for key, value in fields.items() if key not in metrics}
    edit(entry, **{**others, "data": {**board.data, **fields.get("data", {})}})
    edit_metrics(entry, **metrics)
    outcome = cli("leaderboard")
    assert outcome.code == 2 and str(entry) in outcome.error and cause in outcome.error


def test_every_bad_entry_is_named_at_once(cli, board):
    first, twin = board.add("a", "none", [50]), board.add("a", "none", [60])
    script = board.path / "entries" / "entry.py"
    script.write_text("open('ran', 'w')")
    outcome = cli("leaderboard")
    assert f"{twin} repeats the agents and rules of {first.name}" in outcome.err
    assert f"{script} is malformed" in outcome.err and not Path("ran").exists()


def test_an_unknown_key_of_board_json_is_refused(cli):
    Board(cielings={})
    assert "'cielings': Extra inputs are not permitted" in cli("leaderboard").error


def test_changed_questions_are_refused(cli, board):
    edit(board.path / "questions.json", images=["one"] * 200)
    assert "questions.json has changed" in cli("leaderboard").error


def markdown_parts(text):
    """The text that a reader sees, and the kinds of markup around it."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [each.children for each in tokens if each.children]
    kinds = {each.type for each in [*tokens, *(child for part in inline for child in part)]}
    return ["".join(child.content for child in part) for part in inline], kinds


def test_names_stay_text_in_every_format(cli):
    board = Board(title=HOSTILE, notes=[HOSTILE])
    for feedback in ("none", HOSTILE):
        board.add(HOSTILE, feedback, [20, 50, 80], distance=1)
    rebuild(cli)
    texts, kinds = markdown_parts(board.read("details.md"))
    assert texts[0] == HOSTILE and texts.count(HOSTILE) > 8
    kinds |= markdown_parts(board.read("README.md"))[1]
    assert not kinds & {"html_inline", "html_block", "em_open"}
    assert "<img" not in board.read("index.html")
    assert (f"'{HOSTILE}", f"'{HOSTILE}") in board.sheet("ranking.csv", "sender", "feedback")
    assert r"c\_d \& \textbackslash{}input\{e\} 50\% é" in board.read("tables.tex")
    for plot in ("senders.svg", "feedback.svg", "pareto.svg"):
        assert HOSTILE[:24] in "".join(ElementTree.fromstring(board.read(plot)).itertext())


@pytest.mark.parametrize(
    "text",
    [
        "- a",
        "+ a",
        "1. a",
        "2) a",
        "# a",
        "> a",
        "---",
        "![a](b)",
        "[a]: b",
        "`a`",
        "~~a~~",
        "&lt;",
    ],
)
def test_markdown_keeps_a_paragraph_as_typed(text):
    texts, kinds = markdown_parts(markdown_text(text))
    assert texts == [text] and kinds <= {"paragraph_open", "paragraph_close", "inline", "text"}


def test_line_breaks_and_controls_become_spaces():
    assert markdown_text("a\n\n# b\x00\u202ec") == r"a \# b c"
    assert latex_text("a\n\nb--c ^^5c") == r"a b-{}-c \textasciicircum{}\textasciicircum{}5c"


def test_csv_guards_formulas_and_leaves_numbers_alone():
    row = {"=a": "@b", "c": "\t-1+1", "d": -1.5, "e": 100.0, "f": 'x,"y"', "g": None, "h": 0.0}
    assert to_csv([row]) == '\'=a,c,d,e,f,g,h\n\'@b,\'-1+1,-1.5,100,"x,""y""",,0\n'
