"""Which of a study's answers count. The choice is stored, so that every command makes the same."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from isqa_bench_registry.errors import InputError

from ..store.files import write_json
from .ledger import Answer, Person
from .study import Study

_FILE = "exclusions.json"


class Exclusions(BaseModel):
    """The content of `exclusions.json`. `excluded` lists anonymous ids."""

    finished_only: bool = False
    excluded: list[str] = []

    def excluded_parties(self, study: Study) -> set[int]:
        """Return the parties of the excluded people. A pair's episodes belong to both of them."""
        people = study.ledger.people() if self.excluded else ()
        return {person.party for person in people if person.name in self.excluded}

    def reasons(self, study: Study) -> dict[int, str]:
        """Return why each party that does not count is left out."""
        parties = {person.party for person in study.ledger.people()} if self.finished_only else ()
        return {
            **{party: "unfinished" for party in parties if not study.has_finished(party)},
            **dict.fromkeys(self.excluded_parties(study), "excluded"),
            **dict.fromkeys(study.roster.withdrawn(), "withdrawn"),
        }


def read_exclusions(folder: Path) -> Exclusions:
    """Return a study's stored exclusions. There are none until `results` is given some."""
    try:
        return Exclusions.model_validate_json((folder / _FILE).read_bytes())
    except FileNotFoundError:
        return Exclusions()
    except ValidationError as error:
        raise InputError(f"{folder / _FILE} is damaged ({error.errors()[0]['msg']}).") from error


def change_exclusions(
    study: Study, exclude: Iterable[Person], include: Iterable[Person], finished_only: bool | None
) -> None:
    """Add to the stored exclusions, and remove from them. None keeps `finished_only` as it is."""
    old = read_exclusions(study.folder)
    names = {*old.excluded, *(person.name for person in exclude)}
    new = Exclusions(
        finished_only=old.finished_only if finished_only is None else finished_only,
        excluded=sorted(names - {person.name for person in include}),
    )
    if new != old:
        write_json(study.folder / _FILE, new.model_dump())


def people_by_id(study: Study) -> dict[str, Person]:
    """Return each participant under their anonymous id, and under any platform id."""
    people = study.ledger.people()
    by_party = {person.party: person for person in people}
    by_platform_id = {seat.platform_id: by_party[seat.party] for seat in study.roster.crowd()}
    return by_platform_id | {person.name: person for person in people}


def scored_answers(study: Study) -> list[Answer]:
    """Return everyone's answers, without those for practice and the turns that were skipped."""
    practice = set(study.terms["practice"])
    answers = (answer for answer in study.ledger.answers() if answer.item not in practice)
    return [answer for answer in answers if "skipped" not in answer.details]


def counted_answers(study: Study, scored: Sequence[Answer] | None = None) -> list[Answer]:
    """Return the `scored_answers` of the participants who are not left out."""
    left_out = read_exclusions(study.folder).reasons(study)
    answers = scored_answers(study) if scored is None else scored
    return [answer for answer in answers if answer.party not in left_out]
