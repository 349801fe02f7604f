"""Repeated reference: the suite `conventions`, its agents, and people's recorded pairs."""

import csv
from pathlib import Path

import pytest
import torch
from PIL import Image

import isqa_bench
from helpers import runner, transcripts, value
from isqa_bench.referential import Pick, Strokes
from referential_games import played
from servers import text_of
from studies import read_csv

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="[0, 0, 300, 300]">{}</svg>'
LINE = '<path d="M{0},20L{0},200L250,280" stroke="black" fill="none"/>'
TABLE = "pairs/data/experiment/refgame/recog_data.csv"


@pytest.fixture
def conventions(cli):
    return runner(cli, "--suite conventions", limit=3)


def by_repetition(result, metric):
    return {name: score["value"] for name, score in result["metrics"][metric]["by"].items()}


def write_pairs(change=lambda rows: rows):
    """Write two pairs, with two targets and two controls, who draw 3, 2 and then 1 stroke."""
    rows = []
    for pair in ("a", "b"):
        for repetition in range(3):
            for target in ("t1", "t2", *(("c1", "c2") if repetition != 1 else ())):
                condition = "repeated" if target[0] == "t" else "control"
                correct = int(repetition > 0 or target == "t1")
                rows.append(["refgame", pair, len(rows), repetition, condition, target, correct])
                file = Path(f"pairs/data/sketches/all/svg/{pair}_{target}_{repetition:02d}.svg")
                file.parent.mkdir(parents=True, exist_ok=True)
                lines = (LINE.format(30 * number + 10) for number in range(3 - repetition))
                file.write_text(SVG.format("".join(lines)))
    Path("pairs/objects").mkdir()
    for shade, name in enumerate(("t1", "t2", "c1", "c2")):
        Image.new("L", (20, 20), 60 * shade).save(f"pairs/objects/{name}.png")
    Path(TABLE).parent.mkdir(parents=True)
    header = ["version", "orig_gameID", "trialNum", "repetition", "condition", "target", "correct"]
    with open(TABLE, "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([header, ["yoked", *rows[0][1:]], *change(rows[::-1])])
    return "--data pairs --candidates 2 --set rules.repetitions=3"


def test_the_adaptive_pair_forms_a_convention_that_a_new_picker_lacks(conventions, cli):
    kept, swapped = conventions("--limit 30 --set rules.swap=false,true").results
    success, strokes = (by_repetition(kept, name) for name in ("success", "strokes-used"))
    assert success["1"] < 90 and success["8"] >= success["1"]
    assert strokes["8"] <= strokes["1"] / 2 < strokes["control 8"]
    assert by_repetition(swapped, "success")["7"] == success["7"]
    assert cli("report runs --baseline rules.swap=false --out paper").code == 0
    report = Path("paper/report.md").read_text()
    differences = next(line for line in report.splitlines() if line.count("[") == 10).split("|")[3:]
    assert [cell.strip().endswith("*") for cell in differences[:8]] == [False] * 7 + [True]
    assert "on 30 pairs" in report and "galler" not in report
    assert by_repetition(swapped, "success")["8"] < success["8"] - 20
    assert Path("paper/strokes-used-by-repetition.pdf").stat().st_size > 1000


def test_the_twins_have_no_memory(conventions):
    [twins] = conventions("--sender forgetful-sender --picker forgetful-picker").results
    for metric in ("success", "strokes-used"):
        scores = by_repetition(twins, metric)
        assert len({scores[str(number)] for number in range(1, 9)}) == 1


def test_a_series_has_its_controls_and_does_not_depend_on_its_batch(conventions):
    [together], [alone] = conventions().results, conventions("--batch-size 1 --out b").results
    assert transcripts(together) == transcripts(alone)
    trials = played(together)[0].trials
    names = [trial.repetition for trial in trials]
    assert len(trials) == 40 and {names.count(name) for name in names} == {4}
    assert {name for name in names if "control" in name} == {"control 1", "control 8"}
    assert len({trial.sample for trial in trials}) == 8


def test_agents_are_told_each_outcome_and_a_swap_clears_only_the_pickers_memory(tmp_path):
    seen = {"sender": [], "picker": []}

    class Sender:
        requires = ("strokes",)

        def draw(self, view):
            seen["sender"].append((len(view.history), view.state))
            self.history = view.history
            return Strokes(points=torch.rand(1, 2, 2, 2), state=len(view.history) + 1)

    class Picker:
        def pick(self, view):
            seen["picker"].append((len(view.history), view.state))
            return Pick(scores=view.candidate_ids.float(), state=len(view.history) + 1)

    rules, sender = {"repetitions": 2, "swap": True, "stroke_cost": 0.1}, Sender()
    table = isqa_bench.run(
        suite="conventions",
        sender=sender,
        picker=Picker(),
        candidates=2,
        rules=rules,
        limit=1,
        metric="return",
        out=tmp_path,
    )
    remembering = [(count, count or None) for count in range(8)]
    assert seen == {"sender": remembering, "picker": remembering[:4] * 2}
    [series] = isqa_bench.load_run(table.run[0]).episodes
    rights = [trial.right for trial in series.trials]
    assert [outcome.right.item() for outcome in sender.history] == rights[:7]
    assert sum(rights) == 4 and table["return"][0] == pytest.approx(-0.2)


def test_chat_agents_see_their_earlier_sketches(conventions, endpoint):
    endpoint.script = lambda body: "[[[0,0],[90,90]]]" if "Draw " in text_of(body) else "Answer: 1"
    settings = " ".join(f"{key}={setting}" for key, setting in endpoint.settings.items())
    command = f"--sender chat --picker chat --limit 1 --set rules.repetitions=2 {settings}"
    assert value(conventions(command).results[0], "strokes-used") == 1
    prompts = " ".join(text_of(body) for _, _, body, _ in endpoint.requests)
    assert "this earlier sketch of it" in prompts and "Earlier, your partner drew" in prompts


def test_peoples_sketches_are_a_sender_and_their_scores_are_in_the_report(conventions, cli):
    [result] = conventions(f"--sender people {write_pairs()}").results
    expected = {"1": 3, "2": 2, "3": 1, "control 1": 3, "control 3": 1}
    assert by_repetition(result, "strokes-used") == expected
    assert cli("report runs --out paper").code == 0
    rows = read_csv("paper/by-repetition.csv")
    people = [row for row in rows if "recorded" in row["method"] and row["metric"] == "success"]
    assert [float(row["value"]) for row in people] == [50, 100, 100, 0, 100]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1:], "every pair needs"),
        (lambda rows: [*rows, rows[0]], "twice in one repetition"),
        (lambda rows: [[*rows[0][:-1], "maybe"], *rows[1:]], "line 3"),
        (lambda rows: [[*rows[0][:-2], "../x", 1], *rows[1:]], "target"),
        (lambda rows: [], "no trials"),
    ],
)
def test_a_bad_table_is_refused_by_name(conventions, change, message):
    error = conventions(write_pairs(change)).error
    assert "recog_data.csv" in error and message in error


def test_a_missing_sketch_is_named(conventions):
    options = write_pairs()
    Path("pairs/data/sketches/all/svg/b_t2_01.svg").unlink()
    assert "b_t2_01.svg" in conventions(options).error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --suite conventions --sender people", "give them with --data"),
        ("run --suite referential --set rules.swap=true", "are for --suite conventions"),
        ("run --suite conventions --set rules.repetitions=1", "from 2 to 50"),
        ("run --suite conventions --set rules.match=same", "chooses its own candidates"),
        ("train team --suite conventions", "single trials"),
    ],
)
def test_what_does_not_fit_is_refused(cli, command, message):
    assert message in cli(command).error


@pytest.mark.slow
def test_the_published_pairs_give_the_published_curves(conventions, cli, recorded_pairs):
    [result] = conventions(f"--data {recorded_pairs} --sender people --limit 100").results
    strokes = by_repetition(result, "strokes-used")
    # A recorded stroke of no length is not replayed.
    assert result["n"] == 65 and [strokes["1"], strokes["8"]] == pytest.approx([8.7, 7.2], abs=0.2)
    assert cli("report runs --metric success --out paper").code == 0
    assert "| 78.5 | 83.5 |" in Path("paper/report.md").read_text()
