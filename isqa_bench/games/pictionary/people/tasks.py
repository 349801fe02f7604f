"""A person as the drawer or the guesser, against an agent or a second person."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, ClassVar

from isqa_bench.interfaces.team import Member
from isqa_bench.studies.agents import Agents
from isqa_bench.studies.ledger import Answer
from isqa_bench.studies.study import Study
from isqa_bench.studies.task import Refused, Sitting, Task

from .. import clock
from ..episode import from_record, to_record
from ..events import PEN_WIDTH, Event
from ..moves import Move
from ..pages.viewer import event_content
from ..referee import SEATS
from ..rules import SIZE
from ..table import seated
from ..timing import Foul
from .live import LiveGame
from .match import Agent, Match
from .messages import MOST_POINTS, Action
from .warming import warm_up

if TYPE_CHECKING:
    from isqa_bench.studies.design import Design

_DRAW = (
    "Draw the word so that it can be guessed before the time is up. Write no letters or numbers. "
    "Give a guess a thumb up if it is close, and a thumb down if not."
)
_GUESS = (
    "Type what you think is being drawn, as often as you like: a thing, an action or a quality. "
    'A thumb up means that you are close. Press "?" if you are lost.'
)


class _Pictionary(Task):
    game = suite = "pictionary"
    package = __package__
    script = "pictionary/table.js"
    message = Action
    free_items = 1000  # the whole list, so that one task does not give away another's words
    unseated: ClassVar[tuple[str, ...]]

    def __init__(self, design: "Design", study: Study) -> None:
        from isqa_bench.runner.loading import blaming

        super().__init__(design, study)
        self._words: dict[str, Any] = {each.id: each for each in design.data.samples}
        self._agents = [
            {role: each for role, each in team.players.items() if role not in self.unseated}
            for team in design.plan.combinations
        ]
        choices = (each for team in self._agents for each in team.values())
        self._loaded = Agents(choices, design, study.folder)
        for choice, player in self._loaded.players.items():
            if choice.component.kind == "drawer" and hasattr(player, "preflight"):
                with self._loaded.playing(), blaming(choice.component):
                    player.preflight([each.text for each in self._words.values()])
        self._thread = ThreadPoolExecutor(1)  # agents expect one
        self._matches: dict[int, Match] = {}

    @classmethod
    def warm_up(cls, design: "Design", kind: str, agent: object) -> object:
        suite: Any = design.data.suite
        return warm_up(kind, agent, design.data.samples[0], suite.words, design.spec.seed)

    def role(self, seat: Sitting) -> str:
        return self.unseated[0]

    def people(self, seat: Sitting) -> dict[str, str]:
        """Their names, by role."""
        return {self.role(seat): seat.person.name}

    def view(self, seat: Sitting) -> dict[str, Any] | None:
        match, role = self._ticked(seat), self.role(seat)
        if not match:
            return None
        if role not in match.ready:
            return {"role": role, "ready": False}
        game = match.game
        if role == "drawer":
            match.notice_lifted_pen()
        seen, (ended, going) = game.view(role), game.shown(role)
        return {
            "role": role,
            "ready": True,
            "match": match.id,
            "started": match.started,
            "running": match.running,
            "word": seen.word,
            "pos": seen.word and self._words[seat.item].pos,
            "time": game.time,
            "limit": seen.rules.seconds,
            "turns": seen.rules.turns,
            "my_turn": game.may_begin(role),
            "since": seat.since,
            "ended": len(ended),
            "events": [*map(_content, ended[seat.since :])],
            "going": [*map(_content, going)],
            **{"size": SIZE, "pen": PEN_WIDTH, "points": MOST_POINTS},
        }

    def review(self, seat: Sitting) -> dict[str, Any]:
        """The game as it ended, and the guesses that its end cut short."""
        episode = from_record(self.ledger.record(seat.party, seat.place))
        events = (each.get("event") for each in self.ledger.moves(seat.party, seat.place))
        texts = [each["text"] for each in events if each and each["kind"] == "guess"]
        return {
            "role": self.role(seat),
            "events": [*map(_content, episode.events)],
            "late": texts[len(episode.guesses) :] if self.role(seat) == "guesser" else [],
            **{"size": SIZE, "pen": PEN_WIDTH},
        }

    def take(self, seat: Sitting, message: Action) -> None:
        match, role = self._ticked(seat), self.role(seat)
        if not match:
            raise Refused("That game is already over.")
        if message.kind == "start":
            match.start(role)
        elif not match.started:
            raise Refused("The clock stands until both players are there.")
        else:
            try:
                match.take(role, message)
            except Foul as foul:
                raise Refused(f"The referee refuses this: you {foul}.") from foul
        if match.game.log:
            self._save(seat, match.game)

    def forget(self, party: int) -> None:
        self._matches.pop(party, None)

    def _ticked(self, seat: Sitting) -> Match | None:
        """The seat's game, brought up to now. None if that has ended it."""
        match = self._matches.get(seat.party) or self._open(seat)
        match.tick(self.role(seat))
        game = match.game
        if any(each.get("event") for each in game.log):
            self._save(seat, game)
        if not game.over:
            return match
        episode = game.episode()
        outcome = {"word": episode.sample.text, "won": episode.won, "seconds": episode.seconds}
        facts = seat.facts(people=self.people(seat), outcome=outcome)
        self.ledger.add_answer(Answer(seat.party, seat.place, facts, to_record(episode)))
        self.forget(seat.party)
        return None

    def _save(self, seat: Sitting, game: LiveGame) -> None:
        self.ledger.add_moves(seat.party, seat.place, game.log)
        game.log.clear()

    def _open(self, seat: Sitting) -> Match:
        suite: Any = self.design.data.suite
        rules, word = self.design.plan.combinations[seat.condition].rules, self._words[seat.item]
        game = LiveGame(rules, word, suite.words, self.design.spec.seed)
        people = [role for role in SEATS if role in self.unseated]
        match = Match(game, people, self._agent(game, seat.condition))
        match.restore(self.ledger.moves(seat.party, seat.place))
        self._matches[seat.party] = match
        return match

    def _agent(self, game: LiveGame, condition: int) -> Agent | None:
        choices = self._agents[condition]
        if not choices:
            return None
        [role] = choices.keys() & set(SEATS)
        loaded = self._loaded.players
        team = seated(
            game, {r: Member(e.component, e.params, loaded[e]) for r, e in choices.items()}
        )

        def think() -> Future[Move | None]:
            return self._thread.submit(self._loaded.playing()(clock.thought(game, role, *team)))

        return Agent(role, choices[role].name, think)


def _content(event: Event) -> dict[str, Any]:
    return event_content(event) | ({} if event.on is None else {"on": event.on})


class Draw(_Pictionary):
    name = "draw"
    title = "Pictionary: draw for a program"
    instructions = _DRAW
    takes = ("guesser", "decider")
    unseated = ("drawer",)


class Guess(_Pictionary):
    name = "guess"
    title = "Pictionary: guess a program's drawing"
    instructions = _GUESS
    takes = ("drawer", "decider")
    unseated = ("guesser",)


class Pair(_Pictionary):
    name = "pair"
    title = "Pictionary for two people"
    instructions = f"You take turns to draw and to guess.\nDrawer: {_DRAW}\nGuesser: {_GUESS}"
    takes = ()
    unseated = (*SEATS, "decider")
    party = 2

    def role(self, seat: Sitting) -> str:
        return SEATS[(seat.person.number + seat.place) % 2]

    def people(self, seat: Sitting) -> dict[str, str]:
        party = (each for each in self.ledger.people() if each.party == seat.party)
        names = {self.role(Sitting(each, seat.place)): each.name for each in party}
        return {**{role: names[role] for role in SEATS}, "decider": "themselves"}
