"""Seating a crowd that arrives by one link, to which a platform adds each person's id.

A study has one slot for each of its `participants`: a row of its Latin square. A newcomer gets the
first slot that nobody has finished or is working on, so the finished slots stay balanced.
"""

import re
import secrets
import time
from collections.abc import Sequence

from isqa_bench_registry.errors import InputError

from ..store.files import write_atomically
from .exclusions import read_exclusions
from .study import Study
from .study_file import StudyOptions
from .task import Refused

MAX_ID_LENGTH = 100

_TOKEN_FILE = "private/crowd-token"
_PLACEHOLDER = re.compile(r"[{}]|^%.*%$|^\[.*\]$")
_OPEN_IT_AGAIN = "Open the study again from the platform on which you found it."


class BadId(InputError):
    """A link has no usable platform id. The participant reads the message."""


def platform_id(values: Sequence[str], parameter: str) -> str:
    """Return the id that a link gives as the `values` of a parameter, or raise `BadId`."""
    ids = {value.strip() for value in values} - {""}
    # A platform may add the id to a link that already has a placeholder for it.
    filled = {id for id in ids if id != parameter and not _PLACEHOLDER.search(id)}
    if not ids:
        raise BadId(f"This link lacks your id, {parameter}. {_OPEN_IT_AGAIN}")
    if not filled:
        raise BadId(f"This link has a placeholder where your id should be. {_OPEN_IT_AGAIN}")
    [id, *others] = filled
    if others:
        raise BadId(f"This link has more than one id. {_OPEN_IT_AGAIN}")
    if len(id) > MAX_ID_LENGTH or not id.isprintable():
        raise BadId(
            f"The id in this link is not a line of at most {MAX_ID_LENGTH} characters. "
            f"{_OPEN_IT_AGAIN}"
        )
    return id


class Crowd:
    """The slots of a study that is being served.

    Idle time starts again with the server, so that nobody loses a slot while it is down.

    Attributes:
        token: The secret in the crowd's link.
        parameter: The name of the URL parameter that holds a person's id.
    """

    def __init__(self, study: Study, options: StudyOptions, parameter: str) -> None:
        self._study, self._options, self.parameter = study, options, parameter
        self._started = time.monotonic()
        self._last_active: dict[int, float] = {}
        file = study.folder / _TOKEN_FILE
        if not file.exists():
            write_atomically(file, secrets.token_urlsafe(16).encode(), private=True)
        self.token = file.read_text(encoding="utf-8").strip()
        if not self.token:
            raise InputError(f"{file} is empty. Delete it to get a new link.")

    def note_activity(self, party: int) -> None:
        self._last_active[party] = time.monotonic()

    def free_slot(self) -> int:
        """Return the slot for a newcomer, or raise `Refused` if the study is full."""
        excluded = read_exclusions(self._study.folder).excluded_parties(self._study)
        seats = (seat for seat in self._study.roster.crowd() if seat.party not in excluded)
        held = {seat.slot for seat in seats if self._holds_slot(seat.party)}
        for slot in range(self._options.participants):
            if slot not in held:
                return slot
        raise Refused("This study is full, so you cannot take part. Nothing has been recorded.")

    def _holds_slot(self, party: int) -> bool:
        idle = time.monotonic() - self._last_active.get(party, self._started)
        return idle < 60 * self._options.abandon_minutes or self._study.has_finished(party)
