"""The tables of a study's participants, and changing which of them count."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from isqa_bench_registry.errors import InputError

from ..reports.escaping import to_csv
from .exclusions import change_exclusions, people_by_id, read_exclusions, scored_answers
from .ledger import Person
from .runs import write_runs
from .study import PARTICIPANTS, Study, private_outputs, table_outputs
from .task import Rows, task_named


@dataclass(frozen=True)
class Selection:
    """What `isqa-bench results` is asked to change. An id is an anonymous one or a platform's."""

    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    forget: Sequence[str] = ()
    finished_only: bool | None = None


def apply_selection(folders: Sequence[Path], selection: Selection) -> None:
    """Change the studies in some folders. If any id is in none of them, nothing is changed."""
    with ExitStack() as opened:
        studies = {}
        for folder in folders:
            study = Study(folder, writable=bool(selection.forget))
            opened.enter_context(closing(study.ledger))
            studies[study] = people_by_id(study)
        for id in (*selection.exclude, *selection.include, *selection.forget):
            if not any(id in people for people in studies.values()):
                raise InputError(
                    f"{', '.join(map(str, folders))}: no participant has the id {id!r}. "
                    "Nothing was changed."
                )
        for study, people in studies.items():
            for id in people.keys() & selection.include:
                if people[id].party in study.roster.withdrawn():
                    raise InputError(
                        f"{study.folder}: the answers of {id} were deleted, and cannot be restored."
                    )
        for study in studies if selection.forget else ():
            # A table that cannot be rewritten would keep the answers that are to be deleted.
            tables = task_named(study.terms["task"]).tables
            table_outputs(study.folder).check(f"{name}.csv" for name in tables)
            private_outputs(study.folder).check([PARTICIPANTS])
        for study, people in studies.items():
            exclude, include, forget = (
                [people[id] for id in ids if id in people]
                for ids in (selection.exclude, selection.include, selection.forget)
            )
            change_exclusions(study, exclude, include, selection.finished_only)
            for party in {person.party for person in forget}:
                _forget(study, party)


def _forget(study: Study, party: int) -> None:
    """Delete a party's data. The ledger's goes last, so an interrupted call can be repeated."""
    study.roster.withdraw(party)
    write_runs(study)
    with study.database.transaction():
        study.ledger.erase(party)
        study.roster.erase([person for person in study.ledger.people() if person.party == party])
    study.database.query("VACUUM")
    write_private_table(study)


def progress_table(study: Study) -> Rows:
    """Return a row for each participant, by anonymous id, whether or not their answers count."""
    answers = Counter(answer.party for answer in scored_answers(study))
    skipped = Counter(turn.party for turn in study.ledger.answers() if "skipped" in turn.details)
    left_out = read_exclusions(study.folder).reasons(study)

    def row(person: Person) -> dict[str, object]:
        checks = study.roster.checks(person)
        return {
            "id": person.name,
            "finished": study.has_finished(person.party),
            "answers": answers[person.party],
            "skipped": skipped[person.party],
            "checks_passed": checks.count(True),
            "checks_failed": checks.count(False),
            "left_out": left_out.get(person.party, ""),
        }

    return [*map(row, study.ledger.people())]


def write_private_table(study: Study) -> None:
    """Write who each participant is on the platform, and when they consented to which text."""
    platform_ids = {seat.party: seat.platform_id for seat in study.roster.crowd()}
    people, rows = study.ledger.people(), []
    consents = [study.roster.consent(person) for person in people]
    if not (study.terms["crowd"] or any(consents) or (study.folder / PARTICIPANTS).exists()):
        return
    for person, consent, progress in zip(people, consents, progress_table(study), strict=True):
        rows.append(
            {
                "platform_id": platform_ids.get(person.party),
                **progress,
                "arrived": study.roster.first_visit(person),
                "consented": consent and consent.time,
                "consent_sha256": consent and consent.digest,
            }
        )
    private_outputs(study.folder).write({PARTICIPANTS: to_csv(rows).encode()}, private=True)
