"""`submit`, and `leaderboard --replay`: from real runs to entries, and back."""

import json
import shlex
from pathlib import Path

import pytest

from boards import edit, files
from helpers import episodes, value

BOARD = Path("leaderboards/scenes-v1")
REPLAY = "leaderboard --replay --plugin toys.py"
JUDGES = """
from isqa_bench import METRICS, Unavailable

@METRICS.register_module("pixel-distance")
class Pixels:
    def measure(self, episodes):
        return [abs(each.canvas() - each.reference()).mean() for each in episodes]

@METRICS.register_module("absent-distance")
class Absent:
    def measure(self, episodes):
        raise Unavailable("its weights are out of reach")
"""


def submit(cli, outcome, *more):
    return cli("submit", *(row["run"] for row in outcome.results), *more)


def entries():
    return sorted(BOARD.glob("entries/*"))


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def entry(cli, toy):
    """The one entry of a new board of 40 questions."""
    assert submit(cli, toy("--limit 40")).code == 0
    [file] = entries()
    return file


def test_an_entry_holds_its_runs_scores_and_the_command_that_remakes_it(cli, toy, tmp_path):
    outcome = toy("--limit 40 --set feedback.side=30 rules.binary=true")
    [result] = outcome.results
    assert "Started the board" in submit(cli, outcome).err
    [file] = entries()
    found = read(file)
    assert sum(found["accuracy"]) / 40 == value(result)
    assert found["pixels"] == pytest.approx(value(result, "cost") * 128**2)
    assert found["bits"] == pytest.approx(value(result, "bits"))
    answers = dict(zip(read(BOARD / "questions.json")["ids"], found["answers"], strict=True))
    assert answers == {each.sample.id: each.answer for each in episodes(result)}
    assert str(tmp_path) not in file.read_text() and file.stat().st_size < 3000
    command = shlex.split(found["provenance"]["command"])[1:]
    [again] = cli(" ".join(command), "--plugin", "toys.py", "--metric", "cost", "--json").results
    assert again["run"] == result["run"]


def test_a_setting_that_names_a_file_stands_as_its_digest(cli, toy, write):
    write("toys.py", Path("toys.py").read_text().replace("side=40", "side=40, file=''"))
    table = write("private/table.txt", "1")
    assert submit(cli, toy(f"--set feedback.file={table}")).code == 0
    assert "private" not in entries()[0].read_text()
    assert read(entries()[0])["feedback"]["settings"]["file"].startswith("sha256:")


def test_a_folder_of_runs_is_submitted_whole(cli, toy):
    assert len(toy("--budget 0.01,0.02 --feedback none,corner").results) == 4
    assert cli("submit runs").code == 0 and len(entries()) == 4
    assert read(BOARD / "board.json")["budgets"] == [0.01, 0.02]


def test_a_longer_run_enters_with_the_boards_questions(cli, toy, entry):
    before = read(entry)
    outcome = submit(cli, toy("--limit 50"))
    assert outcome.code == 0 and "Replacing" in outcome.err
    assert read(entry)["answers"] == before["answers"] and entries() == [entry]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("--limit 30", "is partial: it lacks 10 of the 40 questions"),
        ("--limit 40 --seed 1", "its data seed is 1, not 0"),
        ("--limit 40 --split dev", "its split is dev, not test"),
        ("--limit 40 --budget 0.03", "its budget is 0.03, and the board's are 0.02"),
    ],
)
def test_a_run_that_does_not_fit_is_refused_and_nothing_is_written(cli, toy, entry, other, cause):
    before = files(BOARD)
    [good], [bad] = toy("--limit 40 --sender blank").results, toy(f"--out b {other}").results
    outcome = cli("submit", good["run"], bad["run"])
    assert outcome.code == 2 and bad["run"] in outcome.error and cause in outcome.error
    assert files(BOARD) == before


def test_two_runs_of_one_version_are_not_chosen_between(cli, toy, write):
    first = toy().results[0]["run"]
    write("toys.py", Path("toys.py").read_text() + "# edited\n")
    outcome = cli("submit", first, toy().results[0]["run"])
    assert outcome.code == 2 and "give the changed player a new version" in outcome.error
    assert not files("leaderboards")


def test_a_board_never_starts_among_other_files(cli, toy, write):
    readme = write("paper/README.md", "mine")
    outcome = submit(cli, toy(), "--board", "paper")
    assert outcome.code == 2 and files("paper") == {Path("paper/README.md"): readme.read_bytes()}


def test_official_vqa_files_start_an_open_board(cli, toy, entry, vqa):
    photos = toy("--suite vqa-v2 --data", vqa.path)
    assert "its suite is vqa-v2, not scenes" in submit(cli, photos, "--board", BOARD).error
    assert submit(cli, photos).code == 0
    assert "vqa-v2-v1 is not replayed: its suite needs --data" in cli(REPLAY).err
    assert "vqa-v2-v1: 1 entries, 1 replayed" in cli(REPLAY, "--data", vqa.path).out
    page = Path("leaderboards/vqa-v2-v1/README.md").read_text(encoding="utf-8")
    assert "split val2014" in page and "closed" not in page
    vqa.photo(1).write_bytes(vqa.photo(2).read_bytes())
    assert "is not the data that was played" in cli(REPLAY, "--data", vqa.path).error


def evidence():
    return (BOARD / "ranking.csv").read_text().count(",replayed,")


def test_only_a_replay_marks_an_entry_and_an_edit_unmarks_it(cli, entry):
    assert cli("leaderboard").code == 0 and evidence() == 0
    absent = cli("leaderboard --replay")
    assert absent.code == 0 and "parity is not installed" in absent.err and evidence() == 0
    assert cli(REPLAY).code == 0 and evidence() == 1
    assert cli(f"{REPLAY} --check").code == 0
    unprovable = cli("leaderboard --replay --check")
    assert unprovable.code == 1 and "is marked as replayed, but" in unprovable.error
    edit(entry, pixels=1)
    assert cli("leaderboard --check").code == 1
    assert cli("leaderboard").code == 0 and evidence() == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"answers": ["cat"] * 40}, "32 of 32 replayed answers are not those recorded"),
        ({"accuracy": [100] * 40}, "its scores do not follow from its answers"),
        ({"oracle": True}, "marks its players otherwise"),
    ],
)
def test_a_replay_catches_a_false_entry(cli, entry, fields, cause):
    edit(entry, **fields)
    outcome = cli(REPLAY)
    assert outcome.code == 1 and f"{entry}: " in outcome.error and cause in outcome.error
    assert evidence() == 0


def test_a_replay_catches_changed_code(cli, entry, write):
    assert cli(REPLAY).code == 0
    write("toys.py", Path("toys.py").read_text().replace("count % 2", "not count % 2"))
    before = files(BOARD)
    assert cli(f"{REPLAY} --check").code == 1 and files(BOARD) == before
    assert cli(REPLAY).code == 1 and evidence() == 0


@pytest.mark.parametrize(("flipped", "code"), [(1, 0), (2, 1)])
def test_a_replay_forgives_one_answer_in_a_hundred(cli, entry, flipped, code):
    found = read(entry)
    for place in [n for n, score in enumerate(found["accuracy"]) if not score][:flipped]:
        found["answers"][place] = "another wrong answer"
    edit(entry, **found)
    assert cli(f"{REPLAY} --limit 40").code == code


def test_an_entry_cannot_choose_what_a_replay_loads(cli, entry):
    found = read(entry)
    edit(entry, feedback={**found["feedback"], "settings": {"side": "some/model"}})
    outcome = cli(REPLAY)
    assert outcome.code == 0 and "a setting is not a number" in outcome.err and evidence() == 0


def test_a_judge_is_filled_in_by_replay_where_it_can_be_had(cli, toy, entry, write):
    write("judges.py", JUDGES)
    command = "leaderboard --plugin toys.py --plugin judges.py --judge"
    absent = cli(f"{command} absent-distance")
    assert absent.code == 0 and "stays empty: its weights are out of reach" in absent.err
    assert cli(f"{command} pixel-distance").code == 0
    filled = (BOARD / "cells.csv").read_text()
    assert "pixel-distance" in filled and "absent-distance" not in filled
    measured = toy("--limit 40 --plugin judges.py --metric pixel-distance")
    assert submit(cli, measured).code == 0 and cli(REPLAY).code == 0
    assert (BOARD / "cells.csv").read_text() == filled
