"""A crowd that arrives by one link: seats, consent, the completion code and abandoned slots."""

import hashlib
import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from isqa_bench.studies import crowd as crowd_module
from studies import ISQA_TOYS, Crowd, Visitor, files_with, participants, read_csv

FOLDER = Path("studies/s")
CONSENT, CODE = "We keep <b>your answers</b>.\nYou may stop.", "C0DE1234"


@pytest.fixture
def study(write):
    def study_of(**keys):
        usual = {"task": "receive", "participants": 2, "limit": 2, "id_parameter": "PID"}
        write("s.json", json.dumps(usual | keys))
        return f"s.json {ISQA_TOYS}"

    return study_of


@pytest.fixture
def clock(monkeypatch):
    """The clock by which idle time is measured. A test sets its `minutes`."""
    clock = SimpleNamespace(minutes=0, monotonic=lambda: 60 * clock.minutes)
    monkeypatch.setattr(crowd_module, "time", clock)
    return clock


def private_table():
    return {row["platform_id"]: row for row in read_csv(FOLDER / "private/participants.csv")}


def test_an_id_consents_takes_one_seat_and_gets_the_code_only_at_the_end(study, play, cli):
    command = study(consent=CONSENT, completion_code=CODE, completion_url=f"https://x.test/{CODE}")
    digest = hashlib.sha256(CONSENT.encode()).hexdigest()
    with play(command) as served:
        crowd = Crowd(served)
        gate = crowd.arrive("who-declines")["gate"]
        assert (gate["text"], gate["id"]) == (CONSENT, digest)
        assert "gate" in crowd.arrive("who-declines", {"id": "the digest of another text"})
        with ThreadPoolExecutor(4) as tabs:
            [token] = {seat.token for seat in tabs.map(crowd.seat, ["who-finishes"] * 4)}
        crowd.seat("who-stops").move(round=1, answer="no")
    with play(command) as served:
        assert Visitor(Crowd(served).link).token == Visitor(crowd.link).token
        crowd = Crowd(served)
        person, newcomer = crowd.seat("who-finishes"), Visitor(crowd.link)
        assert person.token == token
        for path in ("/?PID=who-finishes", "/api/state?PID=who-finishes&place=2"):
            assert newcomer.request(path)[0] == 200
        newcomer.ask("move?PID=who-finishes", {"place": 0, "round": 1, "answer": "no"}, 403)
        person.move(round=1, answer="yes")
        person.ask("state?place=2")
        person.ask("move", {"place": 2, "round": 1, "answer": "yes"}, 409)
        assert CODE not in "".join(person.received + newcomer.received)
        completion = person.move(round=1, answer="yes")["completion"]
        assert completion == {"code": CODE, "url": f"https://x.test/{CODE}"}
    rows = private_table()
    assert {id: (row["finished"], row["answers"]) for id, row in rows.items()} == {
        "who-finishes": ("True", "2"),
        "who-stops": ("False", "1"),
    }
    assert {row["consent_sha256"] for row in rows.values()} == {digest}
    assert cli("results studies/s --metric cost --exclude who-stops").code == 0
    assert cli("report studies/s --out paper").code == 0
    private = {"studies/s/ledger.sqlite", "studies/s/private/participants.csv"}
    assert files_with("who-", ".") == private and not files_with("who-declines", ".")
    assert files_with(CODE, ".") == {"s.json"}
    assert files_with(newcomer.token, FOLDER) == {"private/crowd-token"}
    assert not any(Path(file).stat().st_mode & 0o077 for file in private)


def test_a_bad_id_or_a_full_study_gets_a_clear_page_and_no_seat(study, play):
    with play(study(participants=1)) as served:
        crowd = Crowd(served)
        visitor = Visitor(crowd.link)
        for query, cause in {
            "": "lacks your id, PID",
            "PID=+": "lacks your id",
            "PID={{%PROLIFIC_PID%}}": "a placeholder",
            f"PID={quote('${e://Field/id}')}": "a placeholder",
            "PID=PID": "a placeholder",
            "PID=a&PID=b": "more than one id",
            f"PID={'a' * 101}": "at most 100 characters",
            "PID=a%0Ab": "not a line",
        }.items():
            status, page = visitor.request(f"/?{query}")
            assert status == 403 and cause in page and "<h1>" in page
            assert cause in visitor.ask(f"arrive?{query}", {}, 403)["detail"]
        Visitor(f"{crowd.link}x").ask("arrive?PID=a", {}, 403)
        id = "=<b>,é".ljust(100, "a")
        first = visitor.ask(f"arrive?PID={{{{%PID%}}}}&PID={quote(id)}", {})
        status, page = visitor.request("/?PID=late")
        assert status == 409 and "study is full" in page
        assert "study is full" in crowd.arrive("late", status=409)["detail"]
        assert crowd.arrive(id) == first
    assert [*private_table()] == [f"'{id}"]


def test_an_idle_persons_slot_is_offered_again_and_they_keep_their_answers(study, play, clock):
    command = study(sender=["edges", "blank"], abandon_minutes=10, order="fixed")
    with play(command.replace("--sender edges", "")) as served:
        crowd = Crowd(served)
        finisher, idler = crowd.seat("finisher"), crowd.seat("idler")
        finisher.answer_all(lambda view: "yes")
        clock.minutes = 8
        idler.move(round=1, answer="early")
        clock.minutes = 17
        crowd.arrive("newcomer", status=409)
        clock.minutes = 19
        crowd.seat("newcomer").answer_all(lambda view: "new")
        clock.minutes = 100
        crowd.arrive("another", status=409)  # A finished slot never opens.
        crowd.seat("idler").answer_all(lambda view: "late")
    rows = read_csv(FOLDER / "answers.csv")
    met = {
        text: [(r["item"], r["sender"]) for r in rows if r["typed"] in text.split()]
        for text in ("yes", "new", "early late")
    }
    assert met["new"] == met["early late"]
    assert [*Counter(met["yes"] + met["new"]).values()] == [1] * 4
    assert {row["answers"] for row in private_table().values()} == {"2"}


def test_an_excluded_persons_slot_opens_while_the_server_runs(study, play, cli):
    with play(study(participants=1)) as served:
        crowd = Crowd(served)
        crowd.seat("careless").move(round=1, answer="yes")
        crowd.arrive("next", status=409)
        assert cli("results studies/s --metric cost --exclude careless").code == 0
        assert crowd.seat("next").state()["place"] == 0


def test_consent_also_comes_first_with_a_link_for_each_person(play, write):
    write("s.json", json.dumps({"task": "receive", "limit": 1, "consent": CONSENT}))
    with play(f"s.json {ISQA_TOYS}"):
        person = participants(FOLDER)[0]
        state = person.state()
        assert state["gate"]["text"] == CONSENT and not state["view"]
        assert "comes before" in person.move(409, round=1, answer="yes")["detail"]
        assert person.ask("gate", {"id": "another"})["gate"]
        assert person.ask("gate", {"id": state["gate"]["id"]})["view"]
    rows = read_csv(FOLDER / "private/participants.csv")
    assert [bool(row["consented"]) for row in rows] == [True] + [False] * 9


def test_a_released_studys_ledger_is_read_unchanged_and_can_then_take_consent(cli, play):
    shutil.copytree(Path(__file__).parents[1] / "data/formats/1/studies", "studies")
    ledger = Path("studies/receive/ledger.sqlite")
    stored = ledger.read_bytes()
    assert cli("results studies/receive --metric cost").code == 0
    assert read_csv("studies/receive/progress.csv")[0]["answers"] == "1"
    assert ledger.read_bytes() == stored
    file = Path("studies/receive.yaml")
    file.write_text(f"{file.read_text()}\nconsent: May we?")
    with play(str(file)):
        person = participants("studies/receive")[0]
        state = person.ask("gate", {"id": person.state()["gate"]["id"]})
        assert (state["place"], state["view"]["round"]) == (1, 2)
    file.write_text(f"{file.read_text()}\nid_parameter: PID")
    assert "has begun" in cli(f"play --port 0 --scripted {file}").error
