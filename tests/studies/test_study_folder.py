"""A study's folder: its files keep up with its ledger, and replace none of the user's."""

import json
import shutil
from pathlib import Path

import pytest

import isqa_bench
from isqa_bench.studies.current import expand_studies
from studies import ISQA_TOYS, participants, read_csv

RATE = "s.yaml --plugin toys.py --receiver parity"
FOLDER = Path("studies/s")
JUDGE = """
from isqa_bench import METRICS

@METRICS.register_module("paper-distance")
class Paper:
    def __init__(self, scale=1):
        self.scale = scale

    def measure(self, episodes):
        return [self.scale * float(each.canvas().mean()) for each in episodes]
"""


@pytest.fixture(autouse=True)
def files(write):
    study = "task: rate\nparticipants: 2\nlimit: 4\norder: fixed\nsender: [edges, blank]"
    write("s.yaml", study)
    write("judge.py", JUDGE)


def rate(rater, *ratings):
    for each in ratings:
        participants(FOLDER)[rater].move(ratings=[each, each])


def snapshot(folder="."):
    found = (e for e in Path(folder).rglob("*") if "__pycache__" not in e.parts)
    return {e: e.is_file() and (e.read_bytes(), e.stat().st_mtime_ns) for e in found}


@pytest.mark.slow
@pytest.mark.parametrize("loaded", [True, False])
def test_stopping_keeps_the_judges_of_earlier_results(play, cli, loaded):
    with play(RATE):
        rate(0, 0, 1)
    judging = "--plugin judge.py --metric paper-distance --set metric.scale=7"
    assert cli(f"results studies/s {judging}").code == 0
    with play(RATE + " --plugin judge.py" * loaded) as served:
        rate(0, 0.5)
    [judge] = read_csv(FOLDER / "judges.csv")
    assert (judge["judge"], judge["sketches"]) == ("paper-distance", "6" if loaded else "4")
    assert judge["spearman"]
    assert ("has not measured the newest answers" in served.last.out) != loaded
    assert read_csv(FOLDER / "senders.csv")[1]["paper-distance"] == "7" * loaded


def test_a_rater_who_stops_leaves_each_sketch_the_same_weight(play):
    with play(RATE) as served:
        rate(0, 0, 1)
        rate(1, 0)
    row = read_csv(FOLDER / "senders.csv")[0]
    assert (row["sketches"], row["ratings"], row["rating"]) == ("2", "3", "0.5")
    assert "the mean of the sketches' means" in served.last.out
    assert not (FOLDER / "judges.csv").exists()


def test_runs_are_brought_up_to_the_ledger_by_any_of_their_paths(play, cli):
    def ratings(run):
        return isqa_bench.load_run(run).questions()["scripted-rating"].tolist()

    with play(RATE):
        with pytest.raises(isqa_bench.InputError, match="no answers yet"):
            expand_studies([FOLDER])
        rate(0, 0)
        assert expand_studies([FOLDER.parent, Path("other")]) == [FOLDER / "runs", Path("other")]
        run = next(FOLDER.glob("runs/*"))
        rate(0, 1)
        assert expand_studies([run]) == [run] and ratings(run) == [0, 1]
        rate(1, 1)
        assert expand_studies([run.parent]) == [run.parent] and ratings(run) == [0.5, 1]
        before = snapshot(FOLDER)
        assert expand_studies([FOLDER]) == [FOLDER / "runs"] and snapshot(FOLDER) == before


def test_results_rebuilds_what_is_lost(play, cli):
    with play(RATE):
        rate(0, 0)
    before = read_csv(FOLDER / "senders.csv")
    first, second = FOLDER.glob("runs/*")
    shutil.rmtree(first / "episodes")
    (second / "result.json").write_text("{")
    (FOLDER / "senders.csv").unlink()
    assert cli("results studies/s --metric cost").code == 0
    assert read_csv(FOLDER / "senders.csv") == before


@pytest.mark.parametrize(
    "name", ["links.csv", "answers.csv", "judges.csv", "ledger.sqlite", "study.json", "runs/mine"]
)
def test_a_study_does_not_begin_over_a_users_file(cli, toy, write, name):
    write(f"mine/{name}", "id,party,link\nmine,scripted")
    before = snapshot()
    outcome = cli(f"play {RATE} --port 0 --out mine")
    assert outcome.code == 2 and name.partition("/")[0] in outcome.error
    assert snapshot() == before


def test_an_edited_table_is_not_replaced(play, cli):
    with play(RATE):
        rate(0, 0)
    for name, command in [("answers", "results studies/s"), ("links", f"play {RATE} --scripted")]:
        with (file := FOLDER / f"{name}.csv").open("a") as table:
            table.write("my note\n")
        before = snapshot()
        outcome = cli(command + " --port 0" * (name == "links"))
        assert outcome.code == 2 and f"{file} was changed" in outcome.error
        assert snapshot() == before


@pytest.mark.slow
def test_tables_with_no_record_of_their_writing_are_known_by_their_headings(play):
    with play(RATE):
        rate(0, 0)
    for record in FOLDER.glob(".*.written"):
        record.unlink()
    (FOLDER / "judges.csv").write_bytes(b"\n")
    with play(RATE):
        rate(0, 1)
    assert len(read_csv(FOLDER / "answers.csv")) == 4


def test_a_users_own_run_among_a_studys_is_not_replaced(play, cli, write):
    write("r.yaml", "task: receive\nparticipants: 1\nlimit: 2")
    with play(f"r.yaml {ISQA_TOYS}"):
        participants("studies/r")[0].move(round=1, answer="yes")
    [machine] = Path("studies/r/runs").glob("*parity*")
    shutil.rmtree(machine)
    [own] = cli(f"run --json {ISQA_TOYS} --limit 9 --metric cost --out studies/r/runs").results
    assert "a run of your own" in cli("results studies/r --metric cost").error
    assert json.loads(Path(own["run"], "result.json").read_bytes())["n"] == 9
