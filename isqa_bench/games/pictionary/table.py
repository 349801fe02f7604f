"""Playing games one by one on the virtual clock."""

from collections.abc import Mapping, Sequence
from typing import Any

from isqa_bench.interfaces.team import Team
from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import IsqaError, is_out_of_memory

from . import clock
from .episode import Episode
from .referee import Game
from .roles import Decider, Drawer, Guesser
from .rules import Rules
from .views import View
from .words import Word


def play_episode(game: Game, drawer: Drawer, guesser: Guesser, decider: Decider) -> Episode:
    """Play `game` to its end on the virtual clock, exactly as a run does, and return the episode.

    An exception that an agent raises is passed on unchanged.
    """
    agents = {"drawer": drawer, "guesser": guesser, "decider": decider}
    names = {role: type(agent).__name__ for role, agent in agents.items()}
    clock.play(game, agents, names, lambda role, method, view: getattr(agents[role], method)(view))
    return game.episode()


class Easel:
    """`words` is the whole list."""

    def __init__(self, words: Mapping[str, str], seed: int) -> None:
        self._words, self._seed = words, seed

    def play(self, rules: Rules, team: Team, words: Sequence[Word], /) -> list[Episode]:
        import torch

        games = [Game(rules, word, self._words, self._seed) for word in words]
        with torch.no_grad():
            for game in games:
                clock.play(game, *seated(game, team))
        return [game.episode() for game in games]


def seated(game: Game, team: Team) -> tuple[dict[str, Any], dict[str, str], clock.Call]:
    """The players and their names by role, and what calls one and blames it for what it raises."""
    blamed = []

    def call(role: str, method: str, view: View) -> Any:
        try:
            return getattr(team[role].player, method)(view)
        except (Exception, SystemExit) as error:
            if error in blamed or is_out_of_memory(error):  # a decider passes the guesser's on
                raise
            cause = describe_at(error, team[role].component)
            verb = "failed:" if isinstance(error, IsqaError) else "raised"
            blamed.append(game.blame(f"{role} {team[role].name}", f"{verb} {cause}"))
            raise blamed[-1] from error

    players = {role: each.player for role, each in team.items()}
    return players, {role: each.name for role, each in team.items()}, call
