"""Transcripts: the text that agents attach to their moves, such as prompts and raw replies.

The runner opens a `Recording` for each batch, and a game's table wraps each call to an agent in
`making_move`. What the agent attaches meanwhile is stored with the episodes of that move.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Required, TypedDict

from .seeds import derive_seed

if TYPE_CHECKING:
    from ..store.chunks import Record

_FIELD = "attached"  # of a stored record
INVALID = "invalid"
USAGE_METRICS = (INVALID, "tokens", "usd")  # measured for every run that asked a language model

# By model, the US dollars for a million tokens in and out, or None if they were not given.
Prices = dict[str, list[float] | None]


class TranscriptEntry(TypedDict, total=False):
    """One attached text. The keys after `text` are present if it is a language model's reply.

    Attributes:
        role: The kind of agent that attached it, or "" if its game does not say.
        when: The point of play, such as "round 2".
        prompt: The request's text, with a placeholder for each image.
        request: The request's hash. Episodes that share a reply have the same.
        tokens: The tokens in and out, or None if the server does not count them.
        invalid: "truncated", "refused" or "unparsable", if the reply forfeited its move.
    """

    role: Required[str]
    when: Required[str]
    text: Required[str]
    model: str
    prompt: str
    request: str
    tokens: list[int] | None
    invalid: str


@dataclass
class Recording:
    """The transcripts of a batch's episodes by their ids, and the prices of the models asked."""

    seed: int = 0
    entries: dict[str, list[TranscriptEntry]] = field(default_factory=lambda: defaultdict(list))
    prices: Prices = field(default_factory=dict)


@dataclass
class MoveInPlay:
    """One call to an agent.

    Attributes:
        rows: The name of each row of the agent's view, which is usually an episode's id.
        entries: What the agent has attached, each with its row's name.
        asked: How often each request has been made in this move.
    """

    role: str
    when: str
    rows: Sequence[str]
    recording: Recording
    entries: list[tuple[str, TranscriptEntry]] = field(default_factory=list)
    asked: Counter[str] = field(default_factory=Counter)

    def seed(self, row: int) -> int:
        """Return the seed of a row's episode."""
        return derive_seed(self.recording.seed, self.rows[row])


_recording: ContextVar[Recording | None] = ContextVar("recording", default=None)
_move: ContextVar[MoveInPlay | None] = ContextVar("move", default=None)


@contextmanager
def recording(seed: int, episodes: Sequence[str]) -> Iterator[Recording]:
    """Collect the transcripts of a batch. It is one move until its table says otherwise."""
    token = _recording.set(recorded := Recording(seed))
    try:
        with making_move("", "", episodes):
            yield recorded
    finally:
        _recording.reset(token)


@contextmanager
def making_move(
    role: str, when: str, rows: Sequence[str], shared: Mapping[str, Sequence[str]] | None = None
) -> Iterator[MoveInPlay]:
    """Say whose move this block is, so that what the agent attaches reaches the right episodes.

    Args:
        role: The kind of agent, such as "sender".
        when: The point of play, such as "round 2". Cached replies serve only the same point.
        rows: The id of the episode in each row of the agent's view, or "" for one that has ended,
            about which no language model is then asked.
        shared: For a row that stands for several episodes, their ids.
    """
    token = _move.set(move := MoveInPlay(role, when, rows, _recording.get() or Recording()))
    try:
        yield move
    finally:
        _move.reset(token)
    move.entries = [
        (episode, entry)
        for row, entry in move.entries
        for episode in (shared or {}).get(row, [row])
    ]
    record(move.entries)


def record(entries: Iterable[tuple[str, TranscriptEntry]]) -> None:
    """Add entries to the transcripts of the episodes with these ids."""
    if recorded := _recording.get():
        for episode, entry in entries:
            recorded.entries[episode].append(entry)


def with_transcript(stored: "Record", recorded: Recording) -> "Record":
    """Return an episode's record with its transcript, if it has one."""
    entries = recorded.entries.get(stored.id)
    return replace(stored, fields={**stored.fields, _FIELD: entries}) if entries else stored


def transcript_of(stored: "Record") -> list[TranscriptEntry]:
    return list(stored.fields.get(_FIELD, ()))


def current_move() -> MoveInPlay | None:
    return _move.get()


def attach(text: str, row: int = 0) -> None:
    """Attach text to the move that is being made, for the episode in one row of the view.

    It is stored with the episode, and `isqa-bench view` shows it. Outside a run it does nothing.
    """
    if move := _move.get():
        move.entries.append(
            (move.rows[row], {"role": move.role, "when": move.when, "text": str(text)})
        )
