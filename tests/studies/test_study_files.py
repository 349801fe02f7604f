"""A study's file and its folder, when something is wrong with them."""

import json
import re
import socket
from pathlib import Path

import pytest

from isqa_bench.studies.task import all_tasks
from studies import ISQA_TOYS, participants

STUDY = "task: receive\nparticipants: 1\nlimit: 2\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limit: 2", "give its task"),
        ("task: recieve", "receive"),
        ("task: receive\nparticipant: 3", "participants"),
        ("task: receive\nparticipants: 0", "participants"),
        ("task: receive\nparticipants: yes", "participants must be a whole number from 1"),
        ("task: receive\nlimit: 2\nlimit: 3", "line 3: limit is given twice"),
        ("task: receive\nchoices: yes, no", "choices must be a list"),
        ("task: receive\nseed: 10:30", "seed must be a whole number, not '10:30'"),
        ("task: receive\nsettings: {gradcam.boxes: no}", "boxes must be a whole number"),
        ("", "it is empty"),
        ("task: receive\nitems: [nothing]", "'nothing' is not the id"),
        ("task: receive\ndrawer: icons", "drawer is not for the task receive"),
        ("task: rate\nsender: edges", "2 to 12 sketches"),
        ("task: pair\nparticipants: 3", "multiple of 2"),
        ("task: pair\nitems: [cat, cat]", "the same image, gallery or word"),
        ("task: draw\nsuite: scenes", "not for the suite scenes"),
        ("task: pair\nid_parameter: PID", "id_parameter is not for the task pair"),
        ("task: rate\nid_parameter: token", "id_parameter must be the name of a URL parameter"),
        ("task: rate\nabandon_minutes: 5", "abandon_minutes needs id_parameter"),
        ("task: rate\nid_parameter: PID\nabandon_minutes: 0", "abandon_minutes must be"),
        ("task: rate\ncompletion_url: javascript:hit()", "completion_url must start with http"),
        ("task: rate\nconsent: forms/consent.md", "not the name of a file"),
        ("task: rate\npractice: -1", "practice must be"),
        ("task: pair\nitems: [cat]\npractice: [cat]", "the same image, gallery or word"),
        ("task: rate\nattention_checks: [{question: Hot, choices: [a, b]}]", "answer"),
        ("task: rate\nattention_checks: [{question: Q, choices: [a, b], answer: c}]", "'c' is not"),
        ("task: [receive", "line 1: "),
    ],
)
def test_a_bad_file_is_named_with_its_cause(cli, write, text, cause):
    write("s.yaml", text)
    outcome = cli("play s.yaml --port 0")
    assert outcome.code == 2 and "s.yaml" in outcome.error and cause in outcome.error
    assert not Path("studies").exists()


def test_a_file_from_windows_is_read_or_its_encoding_is_named(play, cli):
    for encoding in ("utf-16", "cp1252", "utf-8-sig"):
        Path("s.yaml").write_text(f"{STUDY}title: Étude\n", encoding, newline="\r\n")
        assert encoding == "utf-8-sig" or "Save it as UTF-8" in cli("play s.yaml --port 0").error
    with play(f"s.yaml {ISQA_TOYS}"):
        assert participants("studies/s")[0].state()["title"] == "Étude"


def test_a_studys_values_are_as_typed(play, write):
    choices = "choices: [10:30, 007, yes, No, 3.10, 1e3, 2024-01-02, None]"
    check = "attention_checks: [{question: 1.0, choices: [yes, 007], answer: yes}]"
    write("s.YAML", f"{STUDY}{choices}\nseed: 010\ntitle: 1.50\n{check}")
    with play(f"s.YAML {ISQA_TOYS}"):
        assert participants("studies/s")[0].state()["title"] == "1.50"
    terms = json.loads(Path("studies/s/study.json").read_text())["terms"]
    assert terms["choices"] == ["10:30", "007", "yes", "No", "3.10", "1e3", "2024-01-02", "None"]
    assert terms["attention_checks"] == [
        {"question": "1.0", "choices": ["yes", "007"], "answer": "yes"}
    ]
    assert terms["seed"] == 10


def test_a_study_that_has_begun_keeps_its_terms_and_its_answers(play, cli, write):
    write("s.yaml", STUDY)
    command = f"play --port 0 s.yaml {ISQA_TOYS}"
    with play(f"s.yaml {ISQA_TOYS}"):
        participants("studies/s")[0].move(round=1, answer="yes")
        assert "studies/s" in cli(f"{command} --scripted").error  # one server at a time
    ledger = Path("studies/s/ledger.sqlite")
    kept = ledger.read_bytes()
    for change, named in [
        ("", "scripted"),
        ("--scripted --limit 3", "items"),
        ("--scripted --rounds 3", "rounds"),
        ("--scripted --sender blank", "agents"),
    ]:
        assert named in cli(f"{command} {change}").error
    manifest = Path("studies/s/study.json")
    manifest.write_text(json.dumps({"format": 2}))
    assert "upgrade isqa-bench" in cli("results studies/s").error
    manifest.write_text("{")
    assert "study.json is damaged" in cli("results studies/s").error
    manifest.unlink()
    assert "has lost study.json" in cli(f"{command} --scripted").error
    assert ledger.read_bytes() == kept


def test_a_study_carries_on_after_a_built_in_class_is_renamed(play, write):
    write("s.yaml", STUDY)
    with play(f"s.yaml {ISQA_TOYS}"):
        participants("studies/s")[0].move(round=1, answer="yes")
    manifest = json.loads((file := Path("studies/s/study.json")).read_bytes())
    for component in ("suite", "sender"):
        manifest["terms"]["teams"][0][component]["class"] = "FormerName"
    file.write_text(json.dumps(manifest))
    with play(f"s.yaml {ISQA_TOYS}"):
        assert participants("studies/s")[0].state()["place"] == 1


def test_a_sender_that_no_longer_repeats_its_run_is_refused_with_the_reason(play, cli, write):
    write("s.yaml", STUDY)
    write("ink.txt", "1")
    write(
        "reader.py",
        """
        from pathlib import Path
        from isqa_bench import SENDERS, Drawing, kit

        @SENDERS.register_module("reader")
        class Reader:
            def draw(self, view):
                lines = kit.line_drawing(view.image) * float(Path("ink.txt").read_text())
                return Drawing(ink=kit.select_pixels(lines, view.allowance, view.sent))
        """,
    )
    command = f"s.yaml {ISQA_TOYS.replace('edges', 'reader')} --plugin reader.py"
    with play(command):
        participants("studies/s")[0].move(round=1, answer="yes")
    write("ink.txt", "0")
    error = cli(f"play --port 0 --scripted {command}").error
    assert "sender reader" in error and "plays differently" in error and "--resume" in error
    assert "reason=" not in error


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli(f"play --port {port}").error


@pytest.mark.slow
def test_the_lobby_offers_the_tasks_that_its_agents_play(play):
    with play("--plugin agents.py --guesser counter") as served:
        assert [each["task"] for each in served.lobby.state()["lobby"]] == ["draw"]
    with play("") as served:
        tasks = [each["task"] for each in served.lobby.state()["lobby"]]
    assert tasks == ["receive", "rate", "draw", "guess", "pair", "pick"]


def test_stopping_an_empty_lobby_advises_no_command(play):
    with play("--task pair") as served:
        pass
    assert "isqa-bench results" not in served.last.out


def test_the_help_lists_every_task(cli, capsys):
    with pytest.raises(SystemExit):
        cli("play --help")
    assert all_tasks().keys() <= set(re.findall(r"\w+", capsys.readouterr().out))
