"""A person as ISQA's receiver, and what becomes of their answers."""

import json
from pathlib import Path

import pytest
from PIL import Image

import isqa_bench
from helpers import scenes, transcripts
from studies import ISQA_TOYS, participants, read_csv

TRUTH = {each.id: each for each in scenes(40, "test")[0]}
FIRSTS = [each for each in TRUTH.values() if each.id.endswith("/1")]


@pytest.fixture
def study(write):
    def study_of(**keys):
        usual = {"task": "receive", "participants": 2, "limit": 4, "order": "fixed"}
        write("s.json", json.dumps(usual | keys))
        return f"s.json {ISQA_TOYS}"

    return study_of


def results(cli, more="--metric cost"):
    outcome = cli(f"results studies/s --json {more}")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)["studies"][0]


def test_a_person_gets_what_an_agent_gets_for_the_same_box(study, play, cli):
    with play(study(limit=1)):
        first, _ = participants("studies/s")
        before = first.state()["view"]
        after = first.move(round=1, answer="", more=True, boxes=[[0, 0, 40, 40]])["view"]
        assert (before["spent"], after["spent"], after["budget"]) == (163, 327, 327)
        first.move(round=2, answer="cat")
    person, machine = (isqa_bench.load_run(e["run"]).episodes[0] for e in results(cli)["results"])
    assert (person.canvas() == machine.canvas()).all()
    assert person.turns[0].boxes == machine.turns[0].boxes


def test_people_stand_beside_the_machine_by_answer_type(study, play, cli):
    with play(study()) as served:
        right, wrong = participants("studies/s")
        answers = iter(f" The {each.answers[0].upper()}. " for each in FIRSTS)
        right.answer_all(lambda view: next(answers))
        wrong.move(round=1, answer="=nothing")
        # While the server runs.
        assert list(results(cli)["participants"].values()) == [4, 1]
    assert "scripts, not people" in served.last.out
    found = results(cli)
    rows = {each["type"]: each for each in found["tables"]["accuracy"]}
    assert rows.keys() == {"all", *(each.answer_type for each in FIRSTS[:4])}
    assert (rows["all"]["answers"], rows["all"]["accuracy"]["value"]) == (5, 80)
    assert rows["all"]["sd"] == pytest.approx(100 / 2**0.5)
    theirs = isqa_bench.load_run(found["results"][-1]["run"]).questions()["accuracy"]
    assert rows["all"]["machine"]["value"] == (theirs.sum() + theirs[0]) / 5
    assert rows["all"]["cost"] == pytest.approx(163 / 128**2)
    table = read_csv("studies/s/answers.csv")
    assert [each["item"] for each in table] == [each.id for each in [*FIRSTS[:4], FIRSTS[0]]]
    assert table[-1]["typed"] == "'=nothing" and table[-1]["scripted"] == "True"


@pytest.mark.slow
def test_their_runs_are_ordinary_ones(study, play, cli):
    with play(study()):
        for each in participants("studies/s"):
            each.answer_all(lambda view: "yes")
    runs = [each["run"] for each in results(cli)["results"]]
    assert "is a script, not a person" in (compared := cli("compare", *runs)).out + compared.err
    for command in ("view", "score --metric bits", "report"):
        assert (outcome := cli(command, *runs)).code == 0, outcome.err
    assert "a study's choice of questions" in cli("submit --board b", runs[-1]).error


@pytest.mark.slow
@pytest.mark.parametrize("scripted", [False, True])
def test_a_board_takes_a_person_and_no_script(study, play, cli, scripted):
    with play(study(limit=1), scripted):
        participants("studies/s")[0].move(round=1, answer="yes")
    person = results(cli)["results"][0]
    outcome = cli("submit --board b", person["run"])
    if scripted:
        assert "scripted agent, which no board takes" in outcome.error
    else:
        assert person["receiver"].startswith("person-") and person["marks"]["receiver"] == ["human"]
        assert "1 entry, 0 replayed" in cli("leaderboard --replay b").out


@pytest.mark.slow
def test_a_restart_carries_on_within_a_game_and_keeps_the_links(study, play, cli):
    with play(study()):
        first, _ = participants("studies/s")
        first.move(round=1, answer="yes")
        before = first.move(round=1, answer="no", more=True, boxes=[[9, 9, 70, 99]], seconds=2)
    kept = transcripts(results(cli)["results"][0])
    with play(study(participants=3, title="Now three")):
        again, *others = participants("studies/s")
        assert again.token == first.token and len(others) == 2
        assert again.state() == before | {"title": "Now three"}
        again.move(round=2, answer="2", seconds=3)
    assert kept.items() < transcripts(results(cli)["results"][0]).items()
    assert float(read_csv("studies/s/answers.csv")[1]["seconds"]) == 5


def test_a_move_that_breaks_a_rule_is_refused_and_changes_nothing(study, play):
    with play(study()):
        first, _ = participants("studies/s")
        before = first.state()
        for move, cause in [
            ({"round": 2, "answer": "yes"}, "round is already over"),
            ({"round": 1, "answer": "yes", "place": 1}, "turn is already over"),
            ({"round": 1, "answer": " "}, "Type an answer"),
            ({"round": 1, "answer": "", "more": True, "boxes": [[50, 50, 9, 9]]}, "referee"),
        ]:
            assert cause in first.move(409, **move)["detail"]
            assert first.state() == before
        first.move(round=1, answer="", more=True)
        assert "last round" in first.move(409, round=2, answer="", more=True)["detail"]


def test_the_page_gets_no_image_answer_or_name(study, play):
    with play(study(choices=[])):
        first, _ = participants("studies/s")
        first.move(409, round=1, answer="", more=True, boxes=[[50, 50, 9, 9]])
        view = first.state()["view"]
        first.answer_all(lambda view: "?")
    public = {"question", "size", "round", "rounds", "spent", "budget", "boxes", "box_cost"}
    assert view.keys() == {"sketch", "choices", *public} and view["choices"] == []
    assert all(json.loads(each).get("outcome") is None for each in first.received)
    for secret in (FIRSTS[0].image_id, "edges", "parity"):
        assert secret not in "".join(first.received)


def test_each_item_meets_each_sender_and_nobody_sees_an_image_twice(study, play, cli):
    with play(f"{study(order='shuffled')} --sender blank"):
        for each in participants("studies/s"):
            each.answer_all(lambda view: "yes")
    rows = read_csv("studies/s/answers.csv")
    for key in ("sender", "receiver"):
        assert len({(each["item"], each[key]) for each in rows}) == len(rows) == 8
    assert [each["item"] for each in rows[:4]] != [each["item"] for each in rows[4:]]


def test_a_move_whose_reply_was_lost_is_taken_once_and_another_tabs_is_refused(study, play):
    ask, answer = {"answer": "", "more": True, "round": 1}, {"answer": "yes", "round": 2}
    with play(study()):
        first, _ = participants("studies/s")
        for id, move in [("ask", ask), ("answer", answer)]:
            taken = first.move(place=0, id=id, **move)
            assert first.move(place=0, id=id, **move) == taken
            assert "not recorded" in first.move(409, place=0, id="other", **move)["detail"]
    assert [each["rounds_played"] for each in read_csv("studies/s/answers.csv")] == ["2"]


def test_the_time_on_screen_outlasts_a_page_and_a_restart(study, play):
    with play(study()):
        first, second = participants("studies/s")
        told = {"place": 0, "round": 1, "seconds": 8}
        first.ask("watch", told)
        assert (first.state()["watched"], second.state()["watched"]) == (8, 0)
        assert first.ask("watch", told | {"seconds": 3, "leaving": True}) == {"seconds": 8}
    with play(study()):
        first, _ = participants("studies/s")
        assert first.state()["watched"] == 8
        assert first.move(round=1, answer="", more=True)["watched"] == 0


def test_a_typed_answer_gets_the_fair_match_on_a_users_table(study, play, write, cli):
    for name, shade in [("a", 0), ("b", 99), ("c", 200)]:
        Image.new("RGB", (64, 64), (shade, 0, 0)).save(f"{name}.png")
    write("q.csv", "image,question,answer\na.png,Which?,A\nb.png,How cold?,-5\nc.png,How warm?,5")
    with play(study(suite="custom", data="q.csv", limit=None, items=["a.png", "b.png", "c.png"])):
        typed = iter(["A", "-5", "-5"])
        participants("studies/s")[0].answer_all(lambda view: next(typed))
    assert [each["accuracy"] for each in read_csv("studies/s/answers.csv")] == ["100", "100", "0"]


@pytest.mark.slow
def test_a_study_carries_on_with_its_own_questions_under_a_new_version_of_its_suite(study, play):
    with play(study()):
        participants("studies/s")[0].move(round=1, answer="yes")
    manifest = json.loads((file := Path("studies/s/study.json")).read_bytes())
    manifest["terms"]["teams"][0]["suite"]["version"] = "0"
    file.write_text(json.dumps(manifest))
    with play(study()):
        assert participants("studies/s")[0].move(round=1, answer="yes")["place"] == 2


def test_a_study_on_photos_takes_its_items_by_id(study, play, cli, vqa):
    with play(study(suite="vqa-v2", data="vqa", items=[103, 5], limit=None)):
        first, _ = participants("studies/s")
        assert first.move(round=1, answer="Two")["view"]["question"] == "Is it covered?"
    assert results(cli)["tables"]["accuracy"][0]["accuracy"]["value"] == 100
