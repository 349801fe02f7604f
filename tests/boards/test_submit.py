"""`submit`: from real runs to entries."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from boards import edit, edit_metrics, files
from fixtures.entries import BOARD, REPLAY, entries, evidence, read, submit
from helpers import episodes, value
from isqa_bench.boards import find_or_start as placing


def test_an_entry_holds_its_runs_scores_and_the_command_that_remakes_it(cli, toy, tmp_path):
    outcome = toy("--limit 40 --set feedback.side=30 rules.binary=true")
    [result] = outcome.results
    assert "Started the board" in submit(cli, outcome).err
    [file] = entries()
    found = read(file)
    assert sum(found["scores"]["accuracy"]["values"]) / 40 == value(result)
    assert found["summaries"]["pixels"]["value"] == pytest.approx(value(result, "cost") * 128**2)
    assert found["summaries"]["bits"]["value"] == pytest.approx(value(result, "bits"))
    answers = dict(zip(read(BOARD / "questions.json")["ids"], found["outcomes"], strict=True))
    assert answers == {each.sample.id: each.answer for each in episodes(result)}
    assert str(tmp_path) not in file.read_text() and file.stat().st_size < 6000
    command = shlex.split(found["provenance"]["command"])[1:]
    [again] = cli(" ".join(command), "--plugin", "toys.py", "--metric", "cost", "--json").results
    assert again["run"] == result["run"]


def test_a_setting_that_names_a_file_stands_as_its_digest(cli, toy, write):
    write("toys.py", Path("toys.py").read_text().replace("side=40", "side=40, file=''"))
    table = write("private/table.txt", "1")
    assert submit(cli, toy(f"--set feedback.file={table}")).code == 0
    assert "private" not in entries()[0].read_text()
    assert read(entries()[0])["team"]["feedback"]["settings"]["file"].startswith("sha256:")


def test_a_digest_names_a_row_only_where_it_tells_two_apart(cli, toy, write):
    def digests_after(text):
        table = write("table.txt", text)
        assert submit(cli, toy(f"--set feedback.file={table}")).code == 0
        assert cli(f"leaderboard {BOARD}").code == 0
        return Path(BOARD, "ranking.csv").read_text().count("file=sha256:")

    write("toys.py", Path("toys.py").read_text().replace("side=40", "side=40, file=''"))
    assert (digests_after("1"), digests_after("2")) == (0, 2)


def test_a_folder_of_runs_is_submitted_whole(cli, toy):
    assert len(toy("--budget 0.01,0.02 --feedback none,corner").results) == 4
    assert cli(f"submit runs --board {BOARD}").code == 0 and len(entries()) == 4
    assert read(BOARD / "board.json")["grid"] == [0.01, 0.02]


def test_a_longer_run_enters_with_the_boards_questions(cli, toy, entry):
    before = read(entry)
    outcome = submit(cli, toy("--limit 50"))
    assert outcome.code == 0 and "Replacing" in outcome.err
    assert read(entry)["outcomes"] == before["outcomes"] and entries() == [entry]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("--limit 30", "is partial: it lacks 10 of the 40 episodes"),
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
    outcome = cli("submit", first, toy().results[0]["run"], "--board", BOARD)
    assert outcome.code == 2 and "give the changed agent a new version" in outcome.error
    assert not Path("leaderboards").exists()
    assert cli(f"submit runs --latest --board {BOARD}").code == 0
    assert not first.endswith(read(*entries())["provenance"]["run"][:12])


def test_a_board_elsewhere_gives_commands_that_find_it(cli, toy):
    assert submit(cli, toy(), "--board", "ours").code == cli("leaderboard ours").code == 0
    toy("--sender blank --out mine")
    for line in Path("ours/README.md").read_text().splitlines():
        if line.startswith(("    isqa-bench submit", "    isqa-bench leaderboard")):
            assert cli(line.replace("BOARD", "ours").split(maxsplit=1)[1]).code == 0
    assert "blank" in Path("ours/ranking.csv").read_text()


def test_a_row_is_found_by_a_name_and_its_setting(cli, toy):
    toy("--feedback none,corner --set feedback.side=5,30")
    assert cli(f"submit runs --board {BOARD}").code == 0
    pair = f"leaderboard {BOARD} --pair none"
    assert "2 rows have the names 'corner'" in cli(f"{pair} corner").error
    assert "side=30" in cli(f"{pair} corner,side=30").out
    assert cli(pair, "corner side=5").out == cli(f"{pair} side=5").out != ""


def test_a_board_never_starts_among_other_files(cli, toy, write):
    readme = write("paper/README.md", "mine")
    outcome = submit(cli, toy(), "--board", "paper")
    assert outcome.code == 2 and files("paper") == {Path("paper/README.md"): readme.read_bytes()}


@pytest.mark.slow
def test_official_vqa_files_start_an_open_board(cli, toy, entry, vqa):
    photos = toy("--suite vqa-v2 --data", vqa.path)
    assert "its suite is vqa-v2, not scenes" in submit(cli, photos).error
    assert cli("submit", photos.results[0]["run"]).code == 0
    assert "vqa-v2-v1 is not replayed: its suite needs --data" in cli(REPLAY).err
    edit(Path("leaderboards/vqa-v2-v1/board.json"), suite_params={})  # as before the suite had any
    assert "vqa-v2-v1: 1 entry, 1 replayed" in cli(REPLAY, "--data", vqa.path).out
    page = Path("leaderboards/vqa-v2-v1/details.md").read_text(encoding="utf-8")
    assert "split val2014" in page and "closed" not in page
    vqa.photo(1).write_bytes(vqa.photo(2).read_bytes())
    assert "is not the data that was played" in cli(REPLAY, "--data", vqa.path).error


def rewrite(old, new):
    Path("toys.py").write_text(Path("toys.py").read_text().replace(old, new))


@pytest.fixture
def row(cli, toy):
    assert submit(cli, toy("--limit 40 --budget 0.01,0.02")).code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "again", ["--budget 0.02", "--budget 0.01,0.02", "--budget 0.02 --feedback none"]
)
@pytest.mark.parametrize("plugin", [(), ("--plugin", "toys.py")])
def test_other_code_under_one_version_is_refused(cli, toy, row, again, plugin):
    before = files(BOARD)
    rewrite("count % 2", "not count % 2")
    outcome = submit(cli, toy(f"--limit 40 {again}"), *plugin)
    assert outcome.code == 2 and "Give the changed agent a new version" in outcome.error
    assert files(BOARD) == before
    rewrite("class Parity:", "class Parity:\n    version = 2")
    rewrite("class Corner:", "class Corner:\n    version = 2")
    assert submit(cli, toy(f"--limit 40 {again}")).code == 0


def test_code_that_differs_only_at_another_budget_is_refused(cli, toy, row):
    rewrite("count % 2", "(count + (count < 170)) % 2")
    outcome = submit(cli, toy("--limit 40 --budget 0.02"), "--plugin", "toys.py")
    assert outcome.code == 2 and "_b0.01_" in outcome.error and "in a replay" in outcome.error


def test_changed_source_that_replays_its_row_keeps_its_version(cli, toy, row):
    rewrite("import torch", "import torch  # tidied")
    again = toy("--limit 40 --budget 0.02")
    assert "--plugin FILE loads an agent" in submit(cli, again).error
    assert submit(cli, again, "--plugin", "toys.py").code == 0 and len(entries()) == 2


def test_another_checkpoint_is_other_code(cli, toy, write):
    rewrite("count % 2", "(count + int(open('n').read())) % 2"), write("n", "2")
    rewrite('provides = ("reusable",)', "")
    assert submit(cli, toy("--limit 40")).code == 0
    write("n", "1")
    assert "Give the changed agent a new version" in submit(cli, toy("--limit 40")).error


@pytest.mark.slow
def test_a_second_submission_loses_nothing(cli, toy, judged):
    assert cli(f"{REPLAY} --plugin judges.py").code == 0 and evidence() == 1
    cells = (BOARD / "cells.csv").read_text()
    assert submit(cli, toy("--limit 40 --out other --batch-size 7")).code == 0
    assert cli("leaderboard").code == 0 and (BOARD / "cells.csv").read_text() == cells


@pytest.mark.slow
def test_a_new_judge_joins_a_replayed_row_only_by_a_replay(cli, toy, entry, judges):
    assert cli(REPLAY).code == 0
    said = submit(cli, toy("--limit 40 --plugin judges.py --metric pixel-distance")).err
    assert "shows its pixel-distance only after" in said
    again = f"{REPLAY} --unmarked --plugin judges.py"
    for command, shown in (("leaderboard", False), (again, True)):
        assert cli(command).code == 0 and evidence() == 1
        assert ("pixel-distance" in (BOARD / "cells.csv").read_text()) == shown


def test_a_board_holds_no_url_path_and_no_local_path(cli, toy, write, vqa, tmp_path):
    rewrite("side=40", "side=40, url='', log=''")
    rows = "".join(f"{vqa.photo(number)},Is it {number}?,yes\n" for number in (1, 2))
    table = write("table.csv", f"image,question,answer\n{rows}")
    settings = f"feedback.url=http://127.0.0.1:1/SECRET/v1 feedback.log={tmp_path}/absent"
    assert submit(cli, toy(f"--suite custom --data {table} --set {settings}")).code == 0
    assert cli("leaderboard").code == 0
    published = b"".join(files("leaderboards").values()).decode()
    assert "127.0.0.1:1" in published and "SECRET" not in published
    assert tmp_path.name not in published and vqa.photo(1).name not in published


def test_no_second_board_is_started_for_data_that_has_one(cli, toy, monkeypatch):
    for more, says in (("", "leaderboards/scenes-v1 in a clone"), ("--seed 1", "board scenes-v1")):
        outcome = cli("submit", toy(more).results[0]["run"])
        assert outcome.code == 2 and says.replace("/", os.sep) in outcome.error
    assert not Path("leaderboards").exists()
    outcome = toy("--seed 1")
    assert submit(cli, outcome).code == 0
    run, real = Path(outcome.results[0]["run"]).resolve(), BOARD.resolve()
    monkeypatch.chdir("runs")
    assert f"belongs on the board {real}" in cli("submit", run).error


def test_the_wheel_knows_each_of_the_projects_boards():
    boards = Path(__file__).parents[2].glob("leaderboards/*/board.json")
    assert placing.PUBLISHED == {each.parent.name: read(each)["data"]["digest"] for each in boards}


def killed_at(monkeypatch, name):
    """As a kill, it comes before a file of this name is written, and nothing is cleaned up."""
    replace, state = Path.replace, {}

    def copy_and_stop(draft, path):
        if Path(path).name == name and not state:
            state["board"] = shutil.copytree(BOARD, "as-killed")
            raise KeyboardInterrupt
        return replace(draft, path)

    def restore():
        shutil.rmtree(BOARD, ignore_errors=True)
        shutil.copytree(state["board"], BOARD)

    monkeypatch.setattr(Path, "replace", copy_and_stop)
    return restore


def test_a_submit_that_was_killed_as_it_started_a_board_carries_on(cli, toy, monkeypatch):
    outcome, restore = toy(), killed_at(monkeypatch, "board.json")
    assert submit(cli, outcome).code != 0
    restore()
    assert submit(cli, outcome).code == 0 and len(entries()) == 1


def test_a_kill_between_an_entry_and_its_mark_loses_no_mark(cli, toy, monkeypatch):
    submit(cli, toy())
    assert cli(REPLAY).code == 0 and evidence() == 1
    outcome, restore = toy("--batch-size 2 --fresh"), killed_at(monkeypatch, "replays.json")
    assert submit(cli, outcome).code != 0
    restore()
    assert submit(cli, outcome).code == 0 and cli(f"leaderboard {BOARD}").code == 0
    assert evidence() == 1


def test_an_edited_entry_has_a_badge_wherever_it_leads(cli, toy):
    submit(cli, toy())
    shown = [
        BOARD / "README.md",
        BOARD / "index.html",
        BOARD.parent / "README.md",
        BOARD.parent / "index.html",
    ]
    assert cli(REPLAY).code == 0 and not any("[self-reported]" in e.read_text() for e in shown)
    edit_metrics(entries()[0], accuracy=[100] * 6)
    assert cli(f"leaderboard {BOARD}").code == 0
    badge = r"edges \+ corner \\?\[self-reported\\?\]"
    assert all(re.search(badge, page.read_text()) for page in shown)
    assert '<span class="badge">self-reported</span>' in shown[1].read_text()
