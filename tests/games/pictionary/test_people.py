"""People in Pictionary's seats. The tests set the clock that the server reads."""

import json
import shutil
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import pytest

import isqa_bench
from isqa_bench.games.pictionary.people.live import LiveGame
from isqa_bench.games.pictionary.people.match import Match, Partner
from isqa_bench.pictionary import Guess, Rules, Stroke, Thumb, Word, games_of_people
from isqa_bench.studies.design import Design
from isqa_bench_plugins.common.similarity import SIMILAR
from studies import participants, read_csv

LINE = [[10, 10, 0], [200, 90, 1]]


@pytest.fixture
def study(write, spend):
    def study_of(task, **keys):
        people = 2 if task == "pair" else 1
        usual = {"task": task, "participants": people, "items": ["spider", "bee"], "order": "fixed"}
        write("s.json", json.dumps(usual | keys))
        agents = {"draw": "--guesser counter", "guess": "--drawer box", "pair": ""}
        return f"s.json --plugin agents.py {agents[task]}"

    return study_of


def seated():
    people = participants("studies/s")
    for each in people:
        each.act("start")
    return people


def games(cli):
    [found] = json.loads(cli("results studies/s --json --metric wr").out)["studies"]
    return [(each, isqa_bench.load_run(each["run"]).episodes[0]) for each in found["results"]]


def timeline(game):
    return [(each.kind, each.start, each.end) for each in game.events]


def test_two_people_play_on_one_clock_and_then_swap_seats(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = both = seated()
        assert (drawer.state()["view"]["word"], guesser.state()["view"]["word"]) == ("spider", None)
        spend(2, *both)
        drawer.act("ink", id="line", points=LINE)
        assert guesser.state()["view"]["going"][0]["points"] == LINE
        spend(1, *both)
        for _ in range(2):  # a page repeats a move that got no answer
            drawer.act("stroke", id="line", points=[*LINE, [9, 9, 2]])
        spend(2, *both)
        guesser.act("guess", text="ant", seconds=4)
        spend(1, *both)
        drawer.act("up")
        guesser.act("guess", text="Spiders!")
        spend(2.5, *both)
        assert "spider" not in "".join(guesser.received)
        state = spend(0.5, guesser, drawer)
        assert state["outcome"] == {"word": "spider", "won": True, "seconds": 9}
        assert state["view"] == {"role": "drawer", "ready": False}
    [(row, game)] = games(cli)
    assert timeline(game) == [("stroke", 1, 3), ("guess", 1, 5), ("up", 6, 6.05), ("guess", 6, 9)]
    assert row["metrics"]["wr@3"]["value"] == 1 and row["metrics"]["wr@1"]["value"] == 0
    assert row["marks"]["drawer"] == row["marks"]["guesser"] == ["scripted"]
    assert cli("view", row["run"]).code == 0
    assert read_csv("studies/s/answers.csv")[0]["item"] == game.sample.id


def test_the_referee_refuses_a_person_what_it_refuses_an_agent(study, play, spend):
    with play(study("pair")):
        drawer, guesser = participants("studies/s")
        drawer.act("start")
        assert "clock is paused" in drawer.act("up", 409)["detail"]
        guesser.act("start")
        assert "off the canvas" in drawer.act("stroke", 409, points=[[300, 1, 0]])["detail"]
        assert "may give only" in drawer.act("guess", 409, text="spider")["detail"]
        assert "may give only" in guesser.act("stroke", 409, points=LINE)["detail"]
        for text in "abc":
            guesser.act("guess", text=text)
        assert "too fast" in guesser.act("guess", 409, text="d")["detail"]
        assert drawer.state()["view"]["going"] == []


def win(spend, drawer, guesser):
    guesser.act("guess", text="spider")
    assert spend(3, drawer, guesser)["outcome"]["won"]


def test_a_thumb_stays_on_the_guess_that_it_names(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = both = seated()
        assert "no guess" in drawer.act("up", 409)["detail"]
        for text in ("ant", "car", "bus"):
            guesser.act("guess", text=text)
        spend(6, *both)
        drawer.act("up", on=0)
        spend(2.5, *both)
        drawer.act("down", on=1)  # which ends as "bus" does
        assert "no guess" in drawer.act("up", 409, on=3)["detail"]
    with play(study("pair")):
        drawer, guesser = participants("studies/s")
        spend(1.5, drawer, guesser)
        win(spend, drawer, guesser)
    [(_, game)] = games(cli)
    assert [(each.text, thumb.kind) for each, thumb in game.thumbs] == [
        ("ant", "up"),
        ("car", "down"),
    ]


def test_an_agents_thumb_stays_on_the_guess_that_it_saw():
    game = LiveGame(Rules(), Word(id="bee", text="bee"), {})
    for text in ("ant", "car"):
        game.step_person("guesser", Guess(text))
    game.advance(7)
    game.step_agent("drawer", Thumb(up=True), "slow", guesses_seen=1)
    game.advance(8)
    assert [guess.text for guess, _ in game.episode().thumbs] == ["ant"]


def test_strokes_drawn_through_a_network_cut_are_all_kept(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = seated()
        spend(12, guesser)
        for _ in range(12):
            drawer.act("stroke", points=LINE)
        win(spend, drawer, guesser)
    [(_, game)] = games(cli)
    assert timeline(game)[:-1] == [("stroke", at, at + 1) for at in range(1, 13)]


@pytest.mark.slow
def test_quick_dots_are_all_kept_and_do_not_hurry_the_clock(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = both = seated()
        for _ in range(20):
            for _ in range(3):
                drawer.act("stroke", points=[[9, 9, 0]])
            view = spend(0.5, guesser, drawer)["view"]
        assert (view["time"], view["ended"]) == (10, 60)
        win(spend, *both)
    assert len(games(cli)[0][1].marks) == 60


@pytest.mark.slow
def test_a_stroke_that_its_page_left_keeps_its_own_time(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = both = seated()
        spend(2, *both)
        drawer.act("ink", id="line", points=LINE)
        assert drawer.state()["view"]["going"] == guesser.state()["view"]["going"] != []
        guesser.act("?")
        spend(1, *both)
        assert len(spend(12, *both)["view"]["events"]) == 2
        [later] = guesser.ask("state?since=1")["view"]["events"]
        assert later["points"] == LINE
        drawer.act("stroke", id="line", points=[*LINE, [9, 9, 1.5]])  # its rest, at last
        win(spend, *both)
    first, rest = games(cli)[0][1].marks
    assert (first.start, first.end, rest.start, rest.end) == (1, 2, 14.5, 15)
    assert rest.points.tolist() == [[200, 90, 0], [9, 9, 0.5]]


def test_a_stroke_is_kept_if_the_partner_leaves_or_the_turn_ends_as_it_is_drawn(study, play, spend):
    with play(f"{study('pair')} --set rules.turns=true rules.turn_seconds=4"):
        drawer, guesser = both = seated()
        assert not spend(3, drawer)["view"]["running"]
        drawer.act("stroke", points=LINE)
        assert not spend(3, *both)["view"]["my_turn"]
        assert "out of turn" in drawer.act("stroke", 409, points=LINE, seen=4.5)["detail"]
        drawer.act("stroke", points=LINE, seen=3.5)
        view = spend(1.5, guesser, drawer)["view"]
        assert view["my_turn"] and [each["kind"] for each in view["events"]] == ["stroke"] * 2


def test_the_clock_stands_while_a_player_is_away(study, play, spend):
    with play(study("pair")):
        drawer, guesser = seated()
        view = spend(10, drawer)["view"]
        assert (view["time"], view["running"]) == (2, False)
        guesser.state()
        assert spend(1, drawer, guesser)["view"]["time"] == 3


def test_a_restart_before_any_move_needs_no_second_start(study, play):
    with play(study("pair")):
        seated()
    with play(study("pair")):
        participants("studies/s")[0].act("stroke", points=LINE)


def test_a_games_table_has_no_column_for_a_metric_that_pools_games(study, play, spend):
    with play(study("pair")):
        win(spend, *seated())
    [row] = read_csv("studies/s/answers.csv")
    assert row["wr"] == "1" and all(row.values())
    assert read_csv("studies/s/runs.csv")[0]["aao"] == "0"


def test_a_restart_carries_on_against_the_same_agent(study, play, spend, cli):
    with play(study("guess")):
        [person] = seated()
        person.act("guess", text="sun")
        before = spend(4, person)["view"]
    with play(study("guess")):
        [person] = participants("studies/s")
        view = spend(0.5, person)["view"]
        assert len(before["events"]) > 2 and view["events"][:3] == before["events"][:3]
        spend(6, person)
        person.act("guess", text="spider")
        assert spend(3, person)["outcome"]["won"]
    [(row, game)] = games(cli)
    assert row["drawer"] == "box" and len(game.marks) == len("spider")
    assert [(guess.text, thumb.kind) for guess, thumb in game.thumbs] == [("sun", "up")]


def test_in_turns_a_drawer_has_until_they_pass_or_time_is_up(study, play, spend):
    with play(f"{study('pair')} --set rules.turns=true rules.turn_seconds=2 rules.seconds=6"):
        drawer, guesser = both = seated()
        assert "out of turn" in guesser.act("?", 409)["detail"]
        drawer.act("pass")
        guesser.act("?")
        assert spend(2, *both)["view"]["my_turn"] and not spend(1.5, *both)["view"]["my_turn"]
        assert spend(2.5, *both)["outcome"] == {"word": "spider", "won": False, "seconds": 6}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "cause"),
    [("x.txt", "its drawer own has other tensors, or plays differently"), ("own.py", "the code")],
)
def test_a_study_does_not_go_on_with_a_changed_agent_and_a_lobby_begins_anew(
    study, play, write, cli, edited, cause
):
    write("x.txt", "9")
    write(
        "own.py",
        """
        from pathlib import Path
        from isqa_bench import DRAWERS
        from isqa_bench.pictionary import Stroke

        @DRAWERS.register_module("own")
        class Own:
            def act(self, view):
                return Stroke([(int(Path("x.txt").read_text()), 0)])
        """,
    )
    command = f"{study('guess').replace('box', 'own')} --plugin own.py"

    def visit_the_lobby():
        with play("--task guess --drawer own --plugin own.py --limit 1") as served:
            served.lobby.join("guess")[0].act("start")
        return len([*Path("studies/lobby").glob("guess_*")])

    with play(command):
        seated()
    assert visit_the_lobby() == visit_the_lobby() == 1
    write(edited, Path(edited).read_text() + ("0" if edited == "x.txt" else "\n"))
    assert cause in cli(f"play --port 0 --scripted {command}").error
    assert visit_the_lobby() == 2
    with play(f"{command} --resume"):
        assert participants("studies/s")[0].state()["view"]["ready"]


BAD_DRAWER = """
from isqa_bench import DRAWERS

@DRAWERS.register_module("bad")
class Bad:
    def act(self, view):
        if view.word != "bee":
            raise KeyError(view.word)
"""


def test_an_agents_fault_is_kept_from_the_page_and_skips_up_to_three_items_in_a_row(
    study, play, write, spend
):
    write("bad.py", BAD_DRAWER)
    words = ["spider", "bee", "arrow", "bucket", "candle", "ladder"]
    with play(f"{study('guess', items=words).replace('box', 'bad')} --plugin bad.py") as served:
        [person] = participants("studies/s")
        state = person.act("start")
        assert (state["place"], state["skipped"], state["outcome"]) == (1, True, None)
        person.act("start")
        person.act("guess", text="bee")
        assert not spend(3, person)["skipped"]
        assert [person.act("start")["place"] for _ in range(3)] == [3, 4, 5]
        person.act("start", 500)
    assert not any(word in "".join(person.received) for word in words if word != "bee")
    assert "drawer bad raised" in served.last.err and "Skipped the item spider" in served.last.out
    assert [row["word"] for row in read_csv("studies/s/answers.csv")] == ["bee"]
    assert read_csv("studies/s/progress.csv")[0]["skipped"] == "4"


def test_the_move_that_an_agent_was_choosing_survives_a_restart():
    def match_with_a_drawer_that_counts(thinks_at=None):
        calls = count(1)

        def request_move():
            move, number = Future(), next(calls)
            if number != thinks_at:
                move.set_result(Stroke([(number, 0), (number, 9)]))
            return move

        game = LiveGame(Rules(), Word(id="bee", text="bee"), {})
        return Match(game, ["guesser"], Partner("drawer", "counts", request_move))

    def play_until(match, seconds):
        while match.game.time < seconds:
            match.game.advance(match.game.time + 0.5)
            match.tick("guesser")

    stopped, restarted = match_with_a_drawer_that_counts(2), match_with_a_drawer_that_counts()
    stopped.start("guesser")
    play_until(stopped, 3)
    assert len(stopped.game.episode().marks) == 1
    restarted.restore(stopped.game.log)
    play_until(restarted, 9)
    assert [mark.points[0, 0] for mark in restarted.game.episode().marks[:3]] == [1, 2, 3]


def test_quick_erasures_take_their_real_time_and_cost_the_guesser_none(study, play, spend, cli):
    with play(study("pair")):
        drawer, guesser = both = seated()
        spend(1, *both)
        for seconds in (0.2, *[0] * 7):
            drawer.act("erase", box=[0, 0, 9, 9], seconds=seconds)
        assert guesser.state()["view"]["time"] == 1
        win(spend, *both)
    durations = [mark.end - mark.start for mark in games(cli)[0][1].marks]
    assert durations == pytest.approx([0.2] + [0.05] * 7)


def test_a_person_gets_the_doodlers_thumb_up_only_for_a_similar_word():
    def warm(**options):
        design = Design({"task": "guess", "drawer": "doodler", **options}, "", in_lobby=True)
        return design.terms["teams"][0]["drawer"]["params"]["warm"]

    assert warm() == SIMILAR and warm(settings={"drawer.warm": 0.4}) == 0.4


@pytest.mark.slow
@pytest.mark.parametrize("scripted", [False, True])
def test_peoples_games_are_a_reference_and_scripts_are_not(
    study, play, spend, pictionary, cli, scripted
):
    with play(f"{study('draw')} --set rules.seconds=8", scripted):
        [person] = seated()
        for _ in range(4):
            spend(1.5, person)
            person.act("stroke", points=LINE)
        assert spend(2, person)["place"] == 1
    [run] = pictionary("--set rules.seconds=8").results
    outcome = cli("score --json --metric mats --reference studies/s", run["run"])
    if scripted:
        assert "scripted" in outcome.error and "do not count" in outcome.error
    else:
        parts = outcome.results[0]["metrics"]["mats"]["parts"]
        # The person drew and gave no thumb. The guesser was an agent, and does not count.
        assert 0 < parts["draw"]["value"] < 1 == parts["down"]["value"]
        assert parts["guess"]["value"] is None


@pytest.mark.slow
@pytest.mark.parametrize("given", ["studies/s", "studies/s/runs"])
def test_a_reference_has_each_game_in_the_ledger_once(study, play, spend, pictionary, cli, given):
    [run] = pictionary("--set rules.seconds=8").results

    def draw_and_score(pause):
        person.act("start")
        spend(pause, person)
        person.act("stroke", points=LINE)
        spend(8, person)
        Path(given).mkdir(exist_ok=True)
        outcome = cli(f"score --json --metric mats --reference {given}", run["run"])
        return outcome.results[0]["metrics"]["mats"]["value"]

    with play(f"{study('draw')} --set rules.seconds=8", scripted=False):
        [person] = participants("studies/s")
        first = draw_and_score(1)
        assert cli("results studies/s --metric wr").code == 0
        assert cli(f"score --metric mats --reference {given}", run["run"]).code == 0
        assert draw_and_score(6) != first
        for folder in (".", "studies/s/runs", *Path("studies/s/runs").iterdir()):
            words = [each.episode.sample.text for each in games_of_people(folder)]
            assert sorted(words) == ["bee", "spider"]
    shutil.copytree("studies/s/runs", "published")
    assert len(games_of_people("published")) == len(games_of_people(".")) == 2


def test_a_metric_keeps_its_reference_as_a_study_grows(study, play, spend, cli):
    def draw(folder):
        [person] = participants(folder)
        person.act("start")
        spend(1, person)
        person.act("stroke", points=LINE)
        spend(3, person)

    command = f"{study('draw')} --set rules.seconds=4"
    with play(f"{command} --out people", scripted=False):
        draw("people")
    with play(command):
        draw("studies/s")
        assert cli("results studies/s --metric mats --reference people").code == 0
        draw("studies/s")
    [run] = read_csv("studies/s/runs.csv")
    assert run["n"] == "2" and 0 <= float(run["mats"]) < 1


def test_an_agent_is_warm_before_the_clock_starts(study, play, write):
    write(
        "cold.py",
        """
        from pathlib import Path
        from isqa_bench import GUESSERS

        @GUESSERS.register_module("cold")
        class Cold:
            def guess(self, view):
                if view.marks:
                    Path("warm").touch()
        """,
    )
    with play("--task draw --guesser cold --plugin cold.py --limit 1") as served:
        [person] = served.lobby.join("draw")
        assert Path("warm").exists() and not person.state()["view"]["ready"]
