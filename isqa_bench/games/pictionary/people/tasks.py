"""The study tasks `draw`, `guess` and `pair`: a person plays with an agent or a second person."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import cast

import numpy as np

from isqa_bench.interfaces.blame import blaming
from isqa_bench.interfaces.capabilities import supports
from isqa_bench.runner.choices import pick
from isqa_bench.runner.options import Spec
from isqa_bench.runner.teams import suite_default
from isqa_bench.studies.agents import LiveAgents, inference
from isqa_bench.studies.ledger import Details
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Refused, Setup, Sitting, Task
from isqa_bench_registry.component import Component

from ..dataset import Word
from ..episode import from_record, to_record
from ..referee import Game, IllegalMove
from ..roles import Decider, Drawer, Guess, Guesser, Move, PreflightDrawer, ReactingDrawer, Stroke
from ..rules import CANVAS_SIZE, PEN_WIDTH, ROLES, Rules
from ..table import TeamLoop
from ..viewer import event_json
from .live import LiveGame, LogEntry
from .match import MAX_MESSAGE_POINTS, Action, Match, Partner

_DRAW_INSTRUCTIONS = (
    "Draw the word so that it can be guessed before the time is up. Write no letters or numbers. "
    "Give a guess a thumb up if it is close, and a thumb down if not."
)
_GUESS_INSTRUCTIONS = (
    "Type what you think is being drawn, as often as you like: a thing, an action or a quality. "
    'A thumb up means that you are close. Press "?" if you are lost.'
)
_WARM_UP_SQUARE = [(60, 60), (190, 60), (190, 190), (60, 190), (60, 60)]


class PictionaryTask(Task):
    """The base of Pictionary's tasks. It keeps a `Match` in memory for each party in play."""

    game = suite = "pictionary"
    package = __package__
    script = "pictionary/table.js"
    message = Action
    lobby_items = 1000  # the whole list, so that one task does not give away another's words

    def __init__(self, setup: Setup, study: Study) -> None:
        super().__init__(setup, study)
        self._words: dict[str, Word] = {word.id: word for word in setup.data.samples}
        self._agents = LiveAgents(self, self.human_roles)
        for choice, agent in self._agents.loaded.items():
            if choice.component.kind == "drawer" and supports(agent, PreflightDrawer):
                with inference(), blaming(choice.component):
                    agent.preflight([word.text for word in self._words.values()])
        self._agent_thread = ThreadPoolExecutor(1)  # agents are not thread-safe
        self._matches: dict[int, Match] = {}

    @classmethod
    def warm_up(cls, setup: Setup, kind: str, agent: object) -> list[object]:
        """Show an agent a stroke and a wrong guess, and return its moves as plain values."""
        game = Game(Rules(), setup.data.samples[0], setup.data.suite.words, setup.spec.seed)
        game.step("drawer", Stroke(_WARM_UP_SQUARE))
        game.step("guesser", Guess("a square of some kind"))
        game.advance(max(map(game.free, ROLES)))
        moves: list[object]
        if kind == "guesser":
            moves = [cast(Guesser, agent).guess(game.view(kind))]
        elif kind == "drawer":
            moves = [cast(Drawer, agent).act(game.view(kind))]
            if supports(agent, ReactingDrawer):
                moves.append(agent.react(game.view(kind)))
        else:
            moves = [cast(Decider, agent).decide(game.view("drawer", decider=True))]
        return [_plain_value(move) for move in moves]

    def role(self, seat: Sitting) -> str:
        """Return the role that a participant has in this turn."""
        return self.human_roles[0]

    def names_by_role(self, seat: Sitting) -> dict[str, str]:
        """Return the names under which this turn's human roles are stored."""
        return {self.role(seat): seat.person.name}

    def view(self, seat: Sitting) -> dict[str, object] | None:
        match, role = self._current_match(seat), self.role(seat)
        if not match:
            return None
        if role not in match.ready:
            return {"role": role, "ready": False}
        if role == "drawer":
            match.close_abandoned_stroke()
        game = match.game
        view = game.view(role)
        ended, in_progress = game.events_for(role)
        return {
            "role": role,
            "ready": True,
            "match": match.id,
            "started": match.started,
            "running": match.running,
            "word": view.word,
            "pos": view.word and self._words[seat.item].pos,
            "time": game.time,
            "limit": view.rules.seconds,
            "turns": view.rules.turns,
            "my_turn": game.may_begin(role),
            "since": seat.since,
            "ended": len(ended),
            "events": [event_json(event) for event in ended[seat.since :]],
            "going": [event_json(event) for event in in_progress],
            "size": CANVAS_SIZE,
            "pen": PEN_WIDTH,
            "points": MAX_MESSAGE_POINTS,
        }

    def review(self, seat: Sitting) -> dict[str, object]:
        """Return the finished episode, and the guesses that came too late to count."""
        episode = from_record(self.ledger.record(seat.party, seat.place))
        events = (entry.get("event") for entry in self._saved_log(seat))
        guesses = [event["text"] for event in events if event and event["kind"] == "guess"]
        return {
            "role": self.role(seat),
            "events": [event_json(event) for event in episode.events],
            "late": guesses[len(episode.guesses) :] if self.role(seat) == "guesser" else [],
            "size": CANVAS_SIZE,
            "pen": PEN_WIDTH,
        }

    def take(self, seat: Sitting, message: Action) -> None:
        match, role = self._current_match(seat), self.role(seat)
        if not match:
            raise Refused("That game is already over.")
        if message.kind == "start":
            match.start(role)
        elif not match.started:
            raise Refused("The clock is paused until both players are here.")
        else:
            try:
                match.take(role, message)
            except IllegalMove as error:
                raise Refused(f"That move is not allowed: you {error}.") from error
        if match.game.log:
            self._save_log(seat, match.game)

    def forget(self, party: int) -> None:
        self._matches.pop(party, None)

    def _current_match(self, seat: Sitting) -> Match | None:
        """Return the party's match, brought up to now. If it is over, store it and return None."""
        match = self._matches.get(seat.party) or self._restore_match(seat)
        match.tick(self.role(seat))
        game = match.game
        if any(entry.get("event") for entry in game.log):
            self._save_log(seat, game)
        if not game.over:
            return match
        episode = game.episode()
        outcome = {"word": episode.sample.text, "won": episode.won, "seconds": episode.seconds}
        details = Details(people=self.names_by_role(seat), outcome=outcome)
        self.add_answer(seat, details, to_record(episode))
        self.forget(seat.party)
        return None

    def _saved_log(self, seat: Sitting) -> list[LogEntry]:
        return cast(list[LogEntry], self.ledger.moves(seat.party, seat.place))

    def _save_log(self, seat: Sitting, game: LiveGame) -> None:
        self.ledger.add_moves(seat.party, seat.place, game.log)
        game.log.clear()

    def _restore_match(self, seat: Sitting) -> Match:
        setup = self.setup
        rules = setup.plan.combinations[seat.condition].rules
        game = LiveGame(rules, self._words[seat.item], setup.data.suite.words, setup.spec.seed)
        human_roles = [role for role in ROLES if role in self.human_roles]
        match = Match(game, human_roles, self._partner(game, seat.condition))
        match.restore(self._saved_log(seat))
        self._matches[seat.party] = match
        return match

    def _partner(self, game: LiveGame, condition: int) -> Partner | None:
        team = self._agents.teams[condition]
        if not team:
            return None
        [role] = team.keys() & set(ROLES)
        loop = TeamLoop(game, team)

        def request_move() -> Future[Move | None]:
            return self._agent_thread.submit(inference()(loop.prepare_move(role)))

        return Partner(role, team[role].name, request_move)


def _plain_value(move: object) -> object:
    if isinstance(move, Stroke):
        return np.rint(np.asarray(move.points, float)).tolist()
    return repr(move)


class DrawTask(PictionaryTask):
    """A person draws for an agent."""

    name = "draw"
    title = "Pictionary: draw for a program"
    instructions = _DRAW_INSTRUCTIONS
    takes = ("guesser", "decider")
    human_roles = ("drawer",)


class GuessTask(PictionaryTask):
    """A person guesses an agent's drawing."""

    name = "guess"
    title = "Pictionary: guess a program's drawing"
    instructions = _GUESS_INSTRUCTIONS
    takes = ("drawer", "decider")
    human_roles = ("guesser",)

    @classmethod
    def adapt(cls, spec: Spec, suite: Component) -> Spec:
        """Add the settings that the suite gives, under `with_people`, for the chosen drawers."""
        drawers = spec.agents.get("drawer") or suite_default(suite, "drawer")
        names = {choice.name for choice in pick("drawer", drawers, spec.long_lived)}
        settings = {}
        for setting, value in suite.defaults.get("with_people", {}).items():
            name, _, key = setting.partition(".")
            if name in names and f"drawer.{key}" not in spec.settings:
                settings[setting] = [value]
        return replace(spec, settings={**settings, **spec.settings})


class PairTask(PictionaryTask):
    """Two people play each other, and swap roles at each word."""

    name = "pair"
    title = "Pictionary for two people"
    instructions = (
        "You take turns to draw and to guess.\n"
        f"Drawer: {_DRAW_INSTRUCTIONS}\nGuesser: {_GUESS_INSTRUCTIONS}"
    )
    takes = ()
    human_roles = (*ROLES, "decider")
    party_size = 2

    def role(self, seat: Sitting) -> str:
        return ROLES[(seat.person.number + seat.place) % 2]

    def names_by_role(self, seat: Sitting) -> dict[str, str]:
        party = (person for person in self.ledger.people() if person.party == seat.party)
        names = {self.role(Sitting(person, seat.place)): person.name for person in party}
        return {"drawer": names["drawer"], "guesser": names["guesser"], "decider": "themselves"}
