"""`leaderboard --replay`: only a whole replay marks an entry, which then shows its scores."""

import json
from pathlib import Path
from unittest import mock

import pytest

from boards import edit, edit_metrics, files
from fixtures.entries import BOARD, REPLAY, evidence, read, submit
from helpers import episodes
from isqa_bench.boards.replay import Replayer

JUDGED = f"{REPLAY} --plugin judges.py"


def correct(entry, toy, count):
    """Gives right answers, and their scores, in place of some wrong ones."""
    truth = {e.sample.id: e.sample.answers[0] for e in episodes(toy("--limit 40").results[0])}
    found, ids = read(entry), read(BOARD / "questions.json")["ids"]
    accuracy = found["scores"]["accuracy"]["values"]
    for index in [index for index, score in enumerate(accuracy) if not score][:count]:
        found["outcomes"][index], accuracy[index] = truth[ids[index]], 100
    edit(entry, **found)


def test_only_a_whole_replay_marks_an_entry_and_an_edit_unmarks_it(cli, entry):
    assert cli("leaderboard").code == 0 and evidence() == 0
    absent = cli("leaderboard --replay")
    assert absent.code == 0 and "parity is not installed" in absent.err and evidence() == 0
    assert cli(f"{REPLAY} --limit 32").code == 0 and evidence() == 0
    assert cli(REPLAY).code == 0 and evidence() == 1
    assert cli(f"{REPLAY} --check").code == 0 == cli(f"{REPLAY} --limit 8").code
    assert evidence() == 1
    unprovable = cli("leaderboard --replay --check")
    assert unprovable.code == 1 and "is marked as replayed, but" in unprovable.error
    edit_metrics(entry, pixels=1)
    assert cli("leaderboard --check").code == 1
    assert cli("leaderboard").code == 0 and evidence() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outcomes": ["zebra"] * 40, "accuracy": [0] * 40}, "40 of 40 answers are not those"),
        ({"accuracy": [100] * 40}, "its scores do not follow from its answers"),
        ({"oracle": True}, "marks its agents otherwise"),
        ({"pixels": 100}, "and 100 is recorded"),
        ({"bits": 100}, "bits is "),
        ({"pixel-distance": [0] * 40}, "distance"),
    ],
)
def test_a_replay_catches_a_false_entry(cli, judged, fields, cause):
    others = {key: fields[key] for key in ("outcomes", "oracle") if key in fields}
    edit(judged, **others)
    edit_metrics(judged, **{name: fields[name] for name in fields.keys() - others})
    outcome = cli(JUDGED)
    assert outcome.code == 1 and f"{judged}: " in outcome.error and cause in outcome.error
    assert evidence() == 0


def test_corrected_answers_are_caught_by_a_whole_replay_and_by_a_slice(cli, toy, entry):
    correct(entry, toy, 2)
    assert "2 of 40 answers are not those recorded" in cli(REPLAY).error and evidence() == 0
    assert cli(f"{REPLAY} --limit 40").code == 1


def test_what_a_replay_forgives_is_never_shown(cli, toy, judged):
    assert cli(JUDGED).code == 0
    honest, found = (BOARD / "cells.csv").read_text(), read(judged)
    correct(judged, toy, 1)
    distances = found["scores"]["pixel-distance"]["values"]
    distances[0] *= 0.9
    pixels, bits = (found["summaries"][name]["value"] for name in ("pixels", "bits"))
    edit_metrics(judged, pixels=pixels - 2, bits=bits - 9, **{"pixel-distance": distances})
    assert cli(JUDGED).code == 0 and evidence() == 1
    assert (BOARD / "cells.csv").read_text() == honest


@pytest.mark.slow
def test_unmarked_replays_only_what_is_still_self_reported(cli, toy, entry):
    assert cli(f"{REPLAY} --unmarked").code == 0 and evidence() == 1
    submit(cli, toy("--sender blank --limit 40"))
    cli("leaderboard")
    played = []
    with mock.patch.object(Replayer, "replay_all", lambda _, own, show: played.extend(own) or ()):
        assert cli(f"{REPLAY} --unmarked").code == 0
    assert [name.split("_")[0] for name in played] == ["blank"] and evidence() == 1
    assert cli(f"{REPLAY} --unmarked").code == 0 and evidence() == 2
    assert "for a whole --replay" in cli(f"{REPLAY} --unmarked --limit 4").error


def test_a_forged_record_of_a_replay_is_caught(cli, entry):
    assert cli(REPLAY).code == 0
    record = read(BOARD / "replays.json")
    record["entries"][entry.name]["whole"] = {"summaries": {"pixels": {"value": 1.0}, "bits": None}}
    (BOARD / "replays.json").write_text(json.dumps(record))
    assert cli("leaderboard").code == 0
    assert "replays.json is untrue of it: pixels" in cli(f"{REPLAY} --check").error


def test_distances_that_cannot_be_measured_leave_an_entry_self_reported(cli, judged, write):
    assert "metric pixel-distance is not installed" in cli(REPLAY).err and evidence() == 0
    write("offline", "")
    assert "its weights are out of reach" in cli(JUDGED).err and evidence() == 0


def test_a_replay_catches_changed_code(cli, entry, write):
    assert cli(REPLAY).code == 0
    write("toys.py", Path("toys.py").read_text().replace("count % 2", "not count % 2"))
    before = files(BOARD)
    assert cli(f"{REPLAY} --check").code == 1 == cli(f"{REPLAY} --limit 8").code
    assert files(BOARD) == before
    assert cli(REPLAY).code == 1 and evidence() == 0


def test_an_entry_cannot_choose_what_a_replay_loads(cli, entry):
    team = read(entry)["team"]
    team["feedback"]["settings"] = {"side": "some/model"}
    edit(entry, team=team)
    outcome = cli(REPLAY)
    assert outcome.code == 0 and "a setting is not a number" in outcome.err and evidence() == 0


def test_a_judge_is_filled_in_where_it_can_be_had_and_marks_nothing(cli, toy, entry, judges, write):
    command, offline = (
        "leaderboard --plugin toys.py --plugin judges.py --judge",
        write("offline", ""),
    )
    absent = cli(f"{command} pixel-distance")
    assert absent.code == 0 and "stays empty: its weights are out of reach" in absent.err
    assert "pixel-distance" not in (BOARD / "cells.csv").read_text()
    offline.unlink()
    assert cli(f"{command} pixel-distance").code == 0 and evidence() == 0
    filled = (BOARD / "cells.csv").read_text()
    measured = toy("--limit 40 --plugin judges.py --metric pixel-distance")
    assert submit(cli, measured).code == 0 and cli("leaderboard").code == 0
    assert "pixel-distance" in filled == (BOARD / "cells.csv").read_text()
