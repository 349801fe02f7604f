"""People in Pictionary's seats. The tests set the clock that the server reads."""

import json
from types import SimpleNamespace

import pytest

import isqa_bench
from isqa_bench.pictionary.people import match
from studies import participants, read_csv

LINE = [[10, 10, 0], [200, 90, 1]]


@pytest.fixture
def spend(monkeypatch):
    """Lets seconds pass, while these people's pages stay open. It gives the first one's state."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(match, "time", clock)
    monkeypatch.setattr(match, "_QUICK", 60)

    def spend(seconds, *people):
        for _ in range(round(2 * seconds)):
            clock.now += 0.5
            states = [each.state() for each in people]
        return states[0] if people else None

    return spend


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
    assert timeline(game) == [("stroke", 1, 3), ("guess", 1, 5), ("up", 6, 6.5), ("guess", 6, 9)]
    assert row["metrics"]["wr@3"]["value"] == 1 and row["metrics"]["wr@1"]["value"] == 0
    assert row["marks"]["drawer"] == row["marks"]["guesser"] == ["scripted"]
    assert cli("view", row["run"]).code == 0
    assert read_csv("studies/s/answers.csv")[0]["item"] == game.sample.id


def test_the_referee_refuses_a_person_what_it_refuses_an_agent(study, play, spend):
    with play(study("pair")):
        drawer, guesser = participants("studies/s")
        drawer.act("start")
        assert "clock stands" in drawer.act("up", 409)["detail"]
        guesser.act("start")
        assert "off the canvas" in drawer.act("stroke", 409, points=[[300, 1, 0]])["detail"]
        assert "may give only" in drawer.act("guess", 409, text="spider")["detail"]
        assert "may give only" in guesser.act("stroke", 409, points=LINE)["detail"]
        for text in "abc":
            guesser.act("guess", text=text)
        assert "too fast" in guesser.act("guess", 409, text="d")["detail"]
        assert drawer.state()["view"]["going"] == []


def test_the_clock_stands_while_a_player_is_away(study, play, spend):
    with play(study("pair")):
        drawer, guesser = seated()
        view = spend(10, drawer)["view"]
        assert (view["time"], view["running"]) == (2, False)
        guesser.state()
        assert spend(1, drawer, guesser)["view"]["time"] == 3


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


def test_an_agents_fault_is_kept_from_the_page(study, play, write):
    write(
        "bad.py",
        """
        from isqa_bench import DRAWERS

        @DRAWERS.register_module("bad")
        class Bad:
            def act(self, view):
                raise KeyError(view.word)
        """,
    )
    with play(f"{study('guess').replace('box', 'bad')} --plugin bad.py") as served:
        [person] = participants("studies/s")
        person.act("start", 500)
    assert "spider" not in "".join(person.received) and "drawer bad raised" in served.last.err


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
    [run] = pictionary().results
    outcome = cli("score --json --metric mats --reference studies/s", run["run"])
    if scripted:
        assert "scripted players do not count" in outcome.error
    else:
        parts = outcome.results[0]["metrics"]["mats"]["parts"]
        # The person drew and gave no thumb. The guesser was an agent, and does not count.
        assert 0 < parts["draw"]["value"] < 1 == parts["down"]["value"]
        assert parts["guess"]["value"] is None
