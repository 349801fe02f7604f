"""A game from another package: every command works on it, and a broken one harms no other."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image

import isqa_bench
from boards import edit
from helpers import transcripts, value
from isqa_bench.cli.main import build_parser
from isqa_bench_registry.games import all_flags, all_seats
from isqa_bench_registry.seats import RESERVED
from studies import read_csv

# It shares a seat and a player with ISQA, has a group, a flag to rank over, and no base class.
CHORUS = """
from dataclasses import dataclass
from PIL import Image
from isqa_bench import DATASETS, GAMES, METRICS, Flag, Frame, Ranking, Seat, Skip, registry

@dataclass(frozen=True)
class Rules:
    breath: int = 2

@dataclass(frozen=True)
class Note:
    id: str
    unit: str

@dataclass(frozen=True)
class Song:
    sample: Note
    sung: list[str]
    score: float

@GAMES.register_module("chorus")
class Chorus:
    seats = (Seat("singer", "sing", many=True), Seat("sender", "draw"))
    flags = (Flag("breath", int),)
    defaults = {"suite": "notes"}
    rules, episode, ranking = Rules, Song, Ranking("loud", (0, 10), "breath")

    def play(self, rules, players, note, rng):
        sung = [each.sing(note) for each in players["singer"]]
        return Song(note, sung, min(10, rules.breath * len("".join(sung)) * rng.random()))

    def fit(self, rules, team, data):
        if rules.breath > 8:
            raise Skip("nobody has such a breath.")
        return rules

    def frames(self, song):
        return [Frame(Image.new("L", (40, 10)), "sung", " ".join(song.sung))]

@DATASETS.register_module("notes")
class Notes:
    defaults = {"game": "chorus", "singer": "low", "sender": "blank", "limit": 40}
    digest = "1"

    def __init__(self, source): ...

    def samples(self, limit):
        return [Note(str(n), str(n // 2)) for n in range(limit)]

@registry("singer").register_module("low")
class Low:
    def __init__(self, word="o"):
        self.word = word

    def sing(self, note):
        return self.word

@registry("singer").register_module("hoarse")
class Hoarse:
    def sing(self, note):
        return "ii" if note.id != "7" else 1 / 0

@METRICS.register_module("loud")
class Loud:
    defaults = {"game": "chorus"}

    def measure(self, songs):
        return [each.score for each in songs]

@METRICS.register_module("id-length")
class IdLength:
    defaults = {"game": ("chorus", "isqa")}

    def measure(self, episodes):
        return [len(each.sample.id) for each in episodes]
"""


@pytest.fixture
def written(cli):
    assert cli("new-plugin dots --kind game").code == 0
    return Path("dots").resolve()


@pytest.fixture
def dots(written, install):
    assert not install(written, "isqa_dots")


@pytest.fixture
def chorus(cli, write):
    write("chorus.py", CHORUS)
    return lambda more="": cli(f"run --json --plugin chorus.py --suite notes {more}")


def test_the_scaffolds_game_plays_is_checked_and_is_ranked(cli, dots):
    own, control = rows = cli("run --suite dots --json").results
    assert [row["artist"] for row in rows] == ["dots", "dots-random"]
    assert value(own, "dots-right") > 0.5 > value(control, "dots-right")
    assert Image.open(own["picture"]).height > 1000
    again = cli("run --suite dots --json")
    assert again.results == rows and "not declared reusable: artist dots" in again.err
    assert "lower" in cli("compare", own["run"], control["run"]).out
    [gain] = json.loads(cli("compare --json", control["run"], "runs").out)["differences"]
    assert gain["verdict"] == "higher"
    checked = cli("check dots")
    assert checked.code == 0 and {"artist dots", "dataset dots", "game dots"} <= {
        *checked.out.splitlines()
    }
    assert cli("report runs --baseline dots-random").code == 0
    [gain] = read_csv("report/differences.csv")
    assert gain["artist"] == "dots" and float(gain["low"]) > 0
    assert cli("submit runs").code == 0 and "2 replayed" in cli("leaderboard --replay").out
    page = Path("leaderboards/dots-v1/details.md").read_text(encoding="utf-8")
    assert "dots leads" in page and "significantly ahead of dots-random" in page
    frame = isqa_bench.run(suite="dots", artist="dots", rules={"dots": [2, 8]}, limit=30)
    assert frame["rules.dots"].tolist() == [2, 8]
    assert [*isqa_bench.load_run(frame.run[0]).questions()] == ["id", "guess", "dots-right"]


def test_a_forged_entry_of_a_new_game_is_caught(cli, dots):
    assert cli("run --suite dots --artist dots").code == 0 == cli("submit runs").code
    [entry] = Path("leaderboards/dots-v1/entries").iterdir()
    edit(entry, scores={"dots-right": {"model": "version 1", "values": [1] * 100}})
    assert "and 1 is recorded" in cli("leaderboard --replay").error
    edit(entry, outcomes=["0"] * 100)
    assert "answers are not those recorded" in cli("leaderboard --replay --limit 8").error


@pytest.mark.slow
def test_a_new_games_viewer_shows_its_frames_as_text(cli, chorus, visit):
    hostile = "<img src=x onerror=window.hit=1>"
    assert cli("run --plugin chorus.py --suite notes --set", f"low.word=o,{hostile}").code == 0
    assert cli("view runs --plugin chorus.py --out page.html").code == 0
    page = visit("page.html")
    assert sorted(page.locator("figcaption").all_inner_texts()) == [f"sung\n{hostile}", "sung\no"]
    first = page.locator("#title").inner_text()
    page.keyboard.press("ArrowRight")
    assert page.locator("#title").inner_text() != first


def test_a_new_seat_is_a_kind_of_new_plugin(cli, dots, install):
    assert "--artist mine,dots" in cli("new-plugin mine --kind artist").out
    assert not install(Path("mine").resolve(), "isqa_mine")
    mine, usual = cli("run --suite dots --artist mine,dots --limit 10 --json").results
    assert transcripts(mine) == transcripts(usual)


def test_a_seat_holds_a_group_and_a_flag_is_ranked_over(cli, chorus):
    rows = chorus("--singer low,low:low:hoarse --breath 1,2 --limit 6").results
    assert [(row.get("singer3"), row["breath"]) for row in rows] == [
        (None, 1),
        (None, 2),
        ("hoarse", 1),
        ("hoarse", 2),
    ]
    plugin = "--plugin chorus.py"
    assert cli(f"submit runs {plugin}").code == 0
    assert "4 replayed" in cli(f"leaderboard --replay {plugin}").out
    page = Path("leaderboards/notes-v1/details.md").read_text(encoding="utf-8")
    assert "--breath 1,2 --singer NAME:NAME --sender NAME" in page
    table = cli(f"run {plugin} --suite notes --singer low:low,low:low:hoarse --limit 6").out
    assert re.search(r"singer +singer2 +singer3 +sender +breath", table)
    assert cli(f"report runs {plugin} --breath 2").code == 0
    assert {row["breath"] for row in read_csv("report/results.csv")} == {"1", "2"}
    assert "holds one agent" in chorus("--sender blank:edges").error


@pytest.mark.slow
def test_a_group_plays_the_same_on_workers(chorus):
    group = "--singer low:hoarse --limit 6"
    [here], [there] = chorus(group).results, chorus(f"{group} --workers 1 --out there").results
    assert transcripts(here) == transcripts(there)


def test_games_share_a_metric_and_keep_their_flags_apart(chorus, toy):
    assert value(chorus("--metric id-length --limit 6").results[0], "id-length") == 1
    assert value(toy("--plugin chorus.py --metric id-length").results[0], "id-length") > 1
    assert "--budget is not for the suite notes" in chorus("--budget 0.1").error
    assert "--singer is not for the suite scenes" in toy("--plugin chorus.py --singer low").error


def test_a_fault_is_its_players_and_a_skip_has_its_reason(chorus):
    outcome = chorus("--singer low,hoarse --breath 2,9")
    assert outcome.code == 1 and "Skipped: nobody has such a breath" in outcome.err
    assert re.search(r"singer hoarse raised ZeroDivisionError.* \(episode 7\)", outcome.error)
    assert len(json.loads(outcome.out)["results"]) == 1


@pytest.mark.parametrize(
    ("seat", "cause"),
    [
        ('Seat("limit", "draw")', "'limit' cannot name a seat"),
        ('Seat("budget", "draw")', "has it as a flag of floats"),
        ('Seat("sender", "paint")', "has it as a seat with the method draw"),
    ],
)
def test_a_seat_that_collides_is_refused_when_it_is_declared(cli, write, seat, cause):
    write("chorus.py", CHORUS.replace('Seat("sender", "draw")', seat))
    outcome = cli("list --plugin chorus.py")
    assert outcome.code == 2 and "chorus.py" in outcome.error and cause in outcome.error


def test_every_option_of_a_command_with_seats_is_reserved():
    commands = build_parser()._subparsers._group_actions[0].choices
    names = {e.dest for name in ("run", "play", "check", "report") for e in commands[name]._actions}
    assert names - RESERVED == {*all_flags(), *(k for k, e in all_seats().items() if e.plays)}


def test_a_broken_game_is_named_by_list_and_harms_no_other(cli, toy, written, install):
    (written / "isqa_dots/game.py").write_text("import absent_library")
    install(written, "isqa_dots")
    assert "absent_library" in json.loads(cli("list --json").out)["broken"]["game dots"]
    assert toy().code == 0 and "absent_library" in cli("run --suite dots").error


def test_a_run_or_board_of_an_absent_game_names_its_package(cli, toy):
    [row] = toy().results
    assert cli("submit runs --board board").code == 0
    for file in Path(row["run"], "run.json"), Path("board/board.json"):
        edit(file, game="dots", package="isqa-dots")
    for command in ("report runs", "view runs", "leaderboard board"):
        outcome = cli(command)
        assert outcome.code == 2 and "Install the package isqa-dots" in outcome.error


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("def frames(", "def frame(", "needs the method frames"),
        ("def play(", "def plays(", "needs the method play"),
        ('Ranking("loud"', 'Ranking("laud"', "cannot be ranked: unknown metric 'laud'"),
        (
            'Image.new("L", (40, 10))',
            "[[0]]",
            "game chorus raised TypeError: a Frame needs a Pillow",
        ),
        ("return Song(note, sung,", "return Song(note, 3,", "cannot store Song (sung: "),
        ("return Song(note, sung,", "return Song(note, [object()],", "fields must be numbers"),
        ("return Song(note, sung,", "return (note, sung,", "gave tuple, not Song"),
        ("[each.score for each in songs]", "1.0", "not a row for each episode"),
        ('"singer": "low"', '"singers": "low"', "Its defaults name game, singers"),
    ],
)
def test_a_first_games_mistakes_are_named(chorus, write, right, wrong, cause):
    write("chorus.py", CHORUS.replace(right, wrong))
    assert cause in chorus("--limit 2").error


def test_an_episode_may_hold_arrays_and_a_game_may_call_isqas_senders(chorus, write):
    drawn = """import torch, numpy
        view = kit.sender_view(torch.rand(1, 3, 32, 32), 7)
        count = players["sender"].draw(view).ink.count_nonzero()
        return Song(note, numpy.array(sung), count.numpy())  #"""
    write("chorus.py", "from isqa_bench import kit" + CHORUS.replace("return Song(", drawn))
    assert [value(row, "loud") for row in chorus("--sender edges,blank").results] == [7, 0]
