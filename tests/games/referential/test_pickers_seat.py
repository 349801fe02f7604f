"""A person as the picker."""

import json
from pathlib import Path

import pytest

import isqa_bench
from isqa_bench.studies.design import Design
from studies import participants, read_csv

STUDY = "s.yaml --plugin players.py --sender fitted-curves --picker overlap --candidates 6"


@pytest.fixture
def study(referential, write):
    write("s.yaml", "task: pick\nparticipants: 1\nlimit: 3\norder: fixed\nrounds: 2\nstrokes: 6")


def games(picker):
    [folder] = Path("studies/s/runs").glob(f"*{picker}*")
    return isqa_bench.load_run(folder).episodes


@pytest.mark.slow
def test_a_person_waits_and_picks_through_a_restart_and_learns_no_answer(play, study):
    with play(STUDY):
        [person] = participants("studies/s")
        first = person.state()["view"]
        assert "6 pictures" in person.move(409, round=1, pick=6)["detail"]
        person.move(round=1, pick=None)
    with play(STUDY):
        [person] = participants("studies/s")
        second = person.state()["view"]
        assert second["round"] == 2 and second["sketch"] != first["sketch"]
        assert second["candidates"] == first["candidates"]
        assert "already over" in person.move(409, round=1, pick=0)["detail"]
        assert "last round" in person.move(409, round=2, pick=None)["detail"]
        for round, pick in [(2, 4), (1, 0), (1, 5)]:
            person.move(round=round, pick=pick)
    own, machine = games("scripted"), games("overlap")
    assert [(len(each.turns), each.pick) for each in own] == [(2, 4), (1, 0), (1, 5)]
    assert [each.candidates for each in own] == [each.candidates for each in machine]
    assert len({each.gallery for each in own}) == 3
    assert "test-0" not in json.dumps(person.received) and {*first} == {
        "sketch",
        "candidates",
        "round",
        "rounds",
    }
    assert [float(each["success"]) for each in read_csv("studies/s/answers.csv")] == [
        100 * each.right for each in own
    ]


@pytest.mark.slow
@pytest.mark.parametrize("means", ["mouse", "touch", "keyboard"])
def test_the_page(play, sit, study, means):
    with play(f"{STUDY} --limit 1"):
        person = sit(participants("studies/s")[0].link, means)
        person.press("Wait for more")
        person.sees("Round 2 of 2")
        person.press("Picture 3")
        person.shot("picker")
        person.press("Pick this one")
        person.sees("Thank you")
    assert [(len(each.turns), each.pick) for each in games("scripted")] == [(2, 2)]


def test_people_are_pooled_beside_the_picker_on_the_same_sketches(play, study, write):
    write("s.yaml", "task: pick\nparticipants: 2\nlimit: 3\norder: fixed")
    with play(STUDY):
        [machine] = Path("studies/s/machine").glob("*overlap*")
        episodes = isqa_bench.load_run(machine).episodes
        targets = [each.answer for each in episodes]
        right, wrong = participants("studies/s")
        for target in targets:
            right.move(round=1, pick=target)
        wrong.move(round=1, pick=(targets[0] + 1) % 6)
    [row] = read_csv("studies/s/success.csv")
    assert (row["participants"], row["answers"], float(row["success"])) == ("2", "4", 75)
    assert float(row["machine"]) == 25 * sum(each.right for each in [*episodes, episodes[0]])
    assert float(row["difference"]) == 75 - float(row["machine"])


def test_each_sender_is_compared_with_its_own_partner_unless_a_picker_is_named():
    def teams(**options):
        design = Design({"task": "pick", "limit": 1, **options}, "", in_lobby=True)
        return [(team["sender"]["name"], team["picker"]["name"]) for team in design.terms["teams"]]

    senders = ["mihai-hare-sender", "mihai-hare-b-sender", "fitted-lines"]
    pickers = ["mihai-hare-picker", "mihai-hare-b-picker", "readable-picker"]
    assert teams(sender=senders) == [*zip(senders, pickers, strict=True)]
    assert teams(sender=senders, picker="random") == [(name, "random") for name in senders]
