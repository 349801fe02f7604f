"""Which answers count: practice, attention checks, exclusions and withdrawals."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import isqa_bench
from studies import ISQA_TOYS, Crowd, files_with, participants, read_csv

FOLDER = Path("studies/s")
RATE = "s.json --plugin toys.py --receiver parity --task rate --sender edges,blank"
RECEIVE = f"s.json {ISQA_TOYS} --task receive"


@pytest.fixture
def study(write):
    return lambda **keys: write("s.json", json.dumps({"limit": 2, "order": "fixed"} | keys))


@pytest.fixture
def results(cli):
    def results_of(flags=""):
        outcome = cli(f"results studies/s --json --metric cost {flags}")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)["studies"][0]

    return results_of


def rate(person, *ratings):
    for rating in ratings:
        person.move(ratings=[rating, rating])


def test_practice_and_checks_are_kept_out_of_the_scores(study, play, results):
    check = {"question": "Is ice cold?", "choices": ["yes", "no"], "answer": "yes"}
    study(participants=2, practice=1, attention_checks=[check])
    with play(RATE) as served:
        for person, choice in zip(participants(FOLDER), ("yes", "no"), strict=True):
            rate(person, 1, 0)
            state = person.state()
            assert state["gate"] == {
                "kind": "check",
                "id": "0",
                "text": "Is ice cold?",
                "choices": ["yes", "no"],
            }
            person.move(409, ratings=[0, 0])
            person.ask("gate", {"id": "0", "choice": "maybe"}, 409)
            for reply in (choice, "yes"):  # Only the first reply counts.
                assert person.ask("gate", {"id": "0", "choice": reply})["view"]
            rate(person, 0)
    assert f"Failed an attention check: {state['id']}." in served.last.out
    found, terms = results(), json.loads((FOLDER / "study.json").read_text())["terms"]
    progress = [(r["answers"], r["checks_passed"], r["checks_failed"]) for r in found["progress"]]
    assert progress == [(2, 1, 0), (2, 0, 1)]
    assert [row["rating"]["value"] for row in found["tables"]["senders"]] == [0, 0]
    assert {row["item"] for row in read_csv(FOLDER / "answers.csv")} == {*terms["items"]}
    assert len({*terms["items"], *terms["practice"]}) == 3
    for row in found["results"]:
        assert [each.sample.id for each in isqa_bench.load_run(row["run"]).episodes] == terms[
            "items"
        ]


def test_named_practice_comes_first_and_made_checks_say_what_to_press(study, play, spend):
    study(
        task="guess",
        participants=1,
        items=["bee", "ant", "cat"],
        limit=1000,
        practice=["cow"],
        attention_checks=2,
        settings={"rules.seconds": 1},
    )
    with play("s.json --plugin agents.py --drawer box"):
        [person], met = participants(FOLDER), []
        while (state := person.state())["place"] < state["total"]:
            if gate := state["gate"]:
                [choice] = (word for word in gate["choices"] if word in gate["text"])
                person.ask("gate", {"id": gate["id"], "choice": choice})
            else:
                person.act("start")
            met.append("check" if gate else spend(1, person)["outcome"]["word"])
    assert met == ["cow", "bee", "check", "ant", "check", "cat"]
    assert read_csv(FOLDER / "progress.csv")[0]["checks_passed"] == "2"
    assert sorted(row["word"] for row in read_csv(FOLDER / "answers.csv")) == ["ant", "bee", "cat"]


@pytest.mark.slow
def test_exclusions_last_and_apply_to_every_table_and_command(study, play, cli, results):
    study(participants=3, id_parameter="PID")
    with play(RATE) as served:
        people = [*map(Crowd(served).seat, ("good", "careless", "quitter"))]
        for person, ratings in zip(people, [(0, 0.5), (1, 1), (0.5,)], strict=True):
            rate(person, *ratings)
        good, careless, quitter = (person.state()["id"] for person in people)

    def counted(flags=""):
        tables = results(flags)["tables"]
        raters = {row["rater"] for row in read_csv(FOLDER / "answers.csv")}
        assert tables["agreement"][0]["raters"] == len(raters)
        mean = tables["senders"][0]["rating"]["value"]
        assert float(read_csv(FOLDER / "runs.csv")[0]["scripted-rating"]) == pytest.approx(mean)
        return raters, mean

    assert counted() == ({good, careless, quitter}, 0.625)
    assert (
        "no participant has the id 'nobody'" in cli(f"results {FOLDER} --exclude good,nobody").error
    )
    assert counted("--exclude careless") == ({good, quitter}, 0.375)
    assert counted("--finished-only") == counted() == ({good}, 0.25)
    stored = json.loads((FOLDER / "exclusions.json").read_text())
    assert stored == {"finished_only": True, "excluded": [careless]}
    reasons = [row["left_out"] for row in read_csv(FOLDER / "progress.csv")]
    assert reasons == ["", "excluded", "unfinished"]
    assert cli("report studies/s --out paper").code == 0
    text = Path("paper/report.md").read_text()
    assert f"{careless} (excluded), {quitter} (unfinished)" in text and "0.250" in text
    assert json.loads(cli("validate cost --json --data studies/s").out)["judgements"] == 4
    assert counted(f"--include {careless} --no-finished-only") == ({good, careless, quitter}, 0.625)
    assert cli("report studies/s --out paper").code == 0
    assert "participants are left out" not in Path("paper/report.md").read_text()


def test_an_excluded_persons_run_goes_and_the_machine_keeps_only_the_others_items(
    study, play, cli, results
):
    study(participants=2)
    with play(RECEIVE):
        kept, excluded = participants(FOLDER)
        kept.move(round=1, answer="yes")
        excluded.answer_all(lambda view: "no")
        names = [person.state()["id"] for person in (kept, excluded)]
    found = results(f"--exclude {names[1]}")
    assert [(row["receiver"], row["n"]) for row in found["results"]] == [
        (names[0], 1),
        ("parity", 1),
    ]
    assert len([*FOLDER.glob("runs/*")]) == 2 and found["tables"]["accuracy"][0]["answers"] == 1
    assert not results("--finished-only")["results"]
    assert [file.name for file in FOLDER.glob("*.csv") if file.stem != "links"] == ["progress.csv"]
    assert "none that count" in cli("report studies/s").error
    found = results(f"--include {names[1]} --no-finished-only")
    assert [row["n"] for row in found["results"]] == [1, 2, 2]


def test_forget_deletes_every_trace_while_the_server_runs(study, play, cli, results):
    study(participants=2, id_parameter="PID", consent="May we?")
    with play(RECEIVE) as served:
        crowd = Crowd(served)
        staying, leaving = crowd.seat("who-stays"), crowd.seat("who-leaves")
        staying.move(round=1, answer="yes")
        leaving.move(round=1, answer="secret answer")
        leaving.move(round=1, answer="secret draft", more=True)
        results()
        assert len(files_with("secret", FOLDER)) > 2 and len(files_with("who-leaves", FOLDER)) == 2
        found = results("--forget who-leaves")
        assert not files_with("secret", FOLDER) | files_with("who-leaves", FOLDER)
        assert [row["left_out"] for row in found["progress"]] == ["", "withdrawn"]
        assert "1 enrolled" in cli("results studies/s --metric cost").out
        withdrawn = found["progress"][1]["id"]
        assert "cannot be restored" in cli(f"results studies/s --include {withdrawn}").error
        assert (
            "withdrawn"
            in leaving.ask("move", {"place": 1, "round": 2, "answer": "secret"}, 403)["detail"]
        )
        staying.move(round=1, answer="no")
        assert crowd.seat("who-replaces").state()["place"] == 0
    assert [row["typed"] for row in read_csv(FOLDER / "answers.csv")] == ["yes", "no"]
    assert not files_with("secret", FOLDER) | files_with("who-leaves", FOLDER)


def test_forget_changes_nothing_if_it_could_not_rewrite_a_table(study, play, cli):
    study(participants=1, id_parameter="PID")
    with play(RATE) as served:
        rate(Crowd(served).seat("who-leaves"), 0.8125)
    (FOLDER / "answers.csv").write_text("0.8125,my notes")
    assert "answers.csv was changed" in cli(f"results {FOLDER} --forget who-leaves").error
    (FOLDER / "answers.csv").unlink()
    assert cli(f"results {FOLDER} --forget who-leaves").code == 0
    assert not files_with("0.8125", FOLDER) and not [*FOLDER.glob("runs/*")]


def test_forget_deletes_a_pairs_games_for_both(study, play, spend, cli):
    study(task="pair", participants=2, items=["spider"], limit=1000)
    with play("s.json"):
        drawer, guesser = both = participants(FOLDER)
        for person in both:
            person.act("start")
        for text in ("secret", "spider"):
            guesser.act("guess", text=text)
        name = spend(6, drawer, guesser)["id"]
    assert files_with("secret", FOLDER)
    assert cli(f"results {FOLDER} --forget {name}").code == 0
    assert not files_with("secret", FOLDER)
    assert [row["left_out"] for row in read_csv(FOLDER / "progress.csv")] == ["withdrawn"] * 2


@pytest.mark.slow
def test_with_ten_raters_results_and_report_count_how_much_they_differ(study, play, cli, results):
    """Each rater gives nearly one rating throughout, so the images alone show no spread."""
    study(participants=10, limit=30)
    with play(RATE):
        people = participants(FOLDER)

        def rate_all(number):
            for place in range(30):
                rating = 0.05 + number / 10 + place / 1000
                people[number].ask("move", {"place": place, "ratings": [rating, rating]})

        with ThreadPoolExecutor(10) as threads:
            list(threads.map(rate_all, range(10)))
        name = people[0].state()["id"]
    rating = results()["tables"]["senders"][0]["rating"]
    assert 0.4 < rating["high"] - rating["low"] < 0.55  # Student's t over the raters gives 0.43.
    assert cli("report studies/s --out paper").code == 0
    assert f"{rating['low']:.3f}, {rating['high']:.3f}" in Path("paper/report.md").read_text()
    assert files_with(name, FOLDER / "runs")
    rating = results(f"--forget {name}")["tables"]["senders"][0]["rating"]
    assert rating["high"] - rating["low"] < 0.15
    assert all(file.endswith("result.json") for file in files_with(name, FOLDER / "runs"))
