"""The loop that calls Pictionary's agents, on a virtual clock that is paused while they compute."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from isqa_bench.interfaces.blame import plugin_error
from isqa_bench.interfaces.capabilities import supports
from isqa_bench.interfaces.concurrency import concurrency_of, taking_turns
from isqa_bench.interfaces.team import Team
from isqa_bench.interfaces.transcripts import making_move
from isqa_bench_registry.errors import IsqaError, is_out_of_memory

from .dataset import Word
from .episode import Episode
from .referee import Game
from .roles import ConfidentGuesser, Decider, Drawer, Guesser, Move, Puzzled, ReactingDrawer, View
from .rules import ROLES, Rules

_DECISIONS = ("act", "feedback", "wait")


def play_episode(game: Game, drawer: Drawer, guesser: Guesser, decider: Decider) -> Episode:
    """Play `game` to its end on the virtual clock, exactly as a run does, and return the episode.

    An exception that an agent raises is passed on unchanged.
    """
    return AgentLoop(game, {"drawer": drawer, "guesser": guesser, "decider": decider}).play()


class PictionaryTable:
    """The `Table` of a run, which plays a batch of words. `words` is the whole list."""

    def __init__(self, words: Mapping[str, str], seed: int) -> None:
        self._words, self._seed = words, seed

    def play(self, rules: Rules, team: Team, targets: Sequence[Word], /) -> list[Episode]:
        """Return an episode for each target word."""
        import torch

        @torch.no_grad()
        def play(word: Word) -> Episode:
            return TeamLoop(Game(rules, word, self._words, self._seed), team).play()

        width = concurrency_of(member.player for member in team.values())
        return list(taking_turns(play, targets, width))


class AgentLoop:
    """The loop of one episode, which asks `agents`, keyed by role, for their moves."""

    def __init__(self, game: Game, agents: Mapping[str, object]) -> None:
        self._game, self._agents = game, agents

    def play(self) -> Episode:
        """Play to the end. The seat that is free first moves next, and the drawer wins a tie."""
        game = self._game
        while True:
            role = min(ROLES, key=game.free)
            game.advance(game.free(role))
            if game.over:
                return game.episode()
            choose_move = self.prepare_move(role)
            game.step(role, choose_move(), self.name(role))

    def prepare_move(self, role: str) -> Callable[[], Move | None]:
        """Take a seat's views now, and return a function that chooses its move from them.

        A human study calls that function on another thread, while the clock runs on.
        """
        agent = self._agents[role]
        view, decider_view = self._game.view(role), self._game.view(role, decider=True)
        if role == "guesser" and supports(agent, ConfidentGuesser):
            confidence = partial(self._call, role, "confidence", view)
            decider_view = replace(decider_view, confidence=confidence)

        def choose_move() -> Move | None:
            decision = self._call("decider", "decide", decider_view)
            if not isinstance(decision, str) or decision not in _DECISIONS:
                cause = f"decided {reprlib.repr(decision)}, not {' or '.join(_DECISIONS)}"
                raise IsqaError(f"decider {self.name('decider')} {cause} ({self._game.where}).")
            if decision == "act":
                return self._call(role, "act" if role == "drawer" else "guess", view)
            if decision == "feedback" and role == "guesser":
                return Puzzled()
            if decision == "feedback" and supports(agent, ReactingDrawer):
                return self._call(role, "react", view)
            return None

        return choose_move

    def name(self, role: str) -> str:
        """Return the name by which errors refer to a role's agent."""
        return type(self._agents[role]).__name__

    def _call(self, role: str, method: str, view: View) -> Any:
        return getattr(self._agents[role], method)(view)


class TeamLoop(AgentLoop):
    """The loop for a team of registered agents. An exception becomes an error that names one."""

    def __init__(self, game: Game, team: Team) -> None:
        super().__init__(game, {role: member.player for role, member in team.items()})
        self._team = team
        self._reported: list[BaseException] = []

    def name(self, role: str) -> str:
        return self._team[role].name

    def _call(self, role: str, method: str, view: View) -> Any:
        try:
            with making_move(role, f"at {view.time:g} s", [self._game.word.id]):
                return super()._call(role, method, view)
        except (Exception, SystemExit) as error:
            # An error in the guesser's `confidence` comes by again, through the decider.
            if error in self._reported or is_out_of_memory(error):
                raise
            self._reported.append(plugin_error(error, self._team[role].component, self._game.where))
            raise self._reported[-1] from error
