"""Each built-in game goes from a run to a board. These tests are never marked slow."""

import json
from pathlib import Path

import pytest

# For each game, the fixture that plays it and the options of two teams.
GAMES = {
    "isqa": ("toy", "--sender edges,blank --feedback none"),
    "group": ("toy", "--suite group --sender edges,blank --feedback none --limit 8"),
    "referential": ("referential", "--sender fitted-lines,blank"),
    "pictionary": ("pictionary", "--guesser counter,counter-deaf"),
}
METRIC = f"""
from isqa_bench import METRICS

@METRICS.register_module("sevens")
class Sevens:
    defaults = {{"game": {tuple(GAMES)}}}

    def measure(self, episodes):
        return [7.0 for _ in episodes]
"""


@pytest.mark.parametrize("game", GAMES)
def test_a_games_runs_are_scored_compared_shown_and_ranked(cli, write, request, game):
    fixture, teams = GAMES[game]
    first, second = (row["run"] for row in request.getfixturevalue(fixture)(teams).results)

    [scored] = cli("score --json --metric sevens --plugin", write("m.py", METRIC), first).results
    assert scored["metrics"]["sevens"]["value"] == 7
    assert json.loads(cli("compare --json", first, second).out)["differences"]

    written = {
        "report runs --out paper": "paper/*.tex",
        f"view {first} --out page.html": "page.html",
        f"sketches {first} --out sketches": "sketches/*",
        "submit runs --board boards/one": "boards/one/entries/*.json",
        "leaderboard boards/one": "boards/one/index.html",
    }
    for command, files in written.items():
        outcome = cli(command)
        assert outcome.code == 0, outcome.err
        assert list(Path().glob(files)), command
