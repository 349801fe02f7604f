"""Choose the episodes that a viewer page shows, and word what it says about its runs."""

from collections.abc import Callable, Sequence

from ..interfaces.game import AnyEpisode
from ..interfaces.loading import load_game
from ..interfaces.transcripts import TranscriptEntry, transcript_of
from ..results.runs import RunSummary, comparability_notices, is_from_study, without_scripted_marks
from ..store.finished import SCRIPTED, FinishedRun, require_same_data, shared_ids, title_of
from ..store.latest import last_run, with_latest
from ..store.manifest import sharing_notices
from ..store.privacy import public, public_id

SCRIPTED_NOTICE = "These participants are scripts, not people."


class Selection:
    """The episodes that all of some runs played, or for a study those that any did, up to a limit.

    Attributes:
        runs: The runs, which a page shows side by side.
        ids: The ids of the chosen episodes.
        omissions: A sentence for each reason why episodes were left out.
    """

    def __init__(self, runs: Sequence[FinishedRun], limit: int) -> None:
        self.runs, self._is_study = runs, any(map(is_from_study, runs))
        self.omissions: list[str] = []
        ids = self._all_ids() if self._is_study else self._shared_ids()
        if len(ids) > limit:
            self.omissions.append(
                f"Showing the first {limit} of {len(ids)} episodes: --limit {len(ids)} shows all."
            )
        self.ids = ids[:limit]

    def _all_ids(self) -> list[str]:
        for run in self.runs:
            require_same_data(run, self.runs[0])
        longest_first = sorted(self.runs, key=lambda run: -len(run.ids))
        return list(dict.fromkeys(id for run in longest_first for id in run.ids))

    def _shared_ids(self) -> list[str]:
        ids, sizes = shared_ids(self.runs), dict.fromkeys(len(run.ids) for run in self.runs)
        if max(sizes) > len(ids):
            self.omissions.append(
                f"The runs have {' and '.join(map(str, sizes))} episodes: all but the {len(ids)} "
                "that they share are left out."
            )
        return ids

    @property
    def notices(self) -> list[str]:
        """The sentences that a page must show above the episodes."""
        return [*self.omissions, *public_notices([RunSummary.of(run) for run in self.runs])]

    @property
    def titles(self) -> list[str]:
        """The title of each run, without local paths."""
        titles = [title_of({**run.result, "params": run.public_params}) for run in self.runs]
        if self._is_study:
            return titles
        return with_latest(titles, [last_run(run.manifest) for run in self.runs])

    @property
    def transcripts(self) -> dict[str, list[list[TranscriptEntry]]]:
        """Each run's transcript, by the shown id of each episode that has any."""
        transcripts = {}
        for id in self.ids:
            records = (run.records.get(id) for run in self.runs)
            if any(entries := [transcript_of(record) if record else [] for record in records]):
                transcripts[self.shown_id(id)] = entries
        return transcripts

    def episodes(
        self, id: str, open_dataset: Callable[[], object] | None = None
    ) -> list[AnyEpisode | None]:
        """Return each run's episode with this id, or None for a run that did not play it."""
        game, records = load_game(self.runs[0].game), (run.records.get(id) for run in self.runs)
        return [game.decode(record, open_dataset) if record else None for record in records]

    def shown_id(self, id: str) -> str:
        """Return an id as a page may show it. One from a user's files may be a private path."""
        from_files = any(call.get("data") for call in self.runs[0].manifest["invocations"])
        return public_id(id) if from_files else str(public(id))


def public_notices(runs: Sequence[RunSummary], with_settled: bool = True) -> list[str]:
    """Return `comparability_notices` without local paths, and with one line for all scripts."""
    notices = comparability_notices([*map(without_scripted_marks, runs)], with_settled)
    shared = dict.fromkeys(notice for run in runs for notice in sharing_notices(run.row.to_json()))
    scripted = [SCRIPTED_NOTICE] if any(run.row.marked(SCRIPTED) for run in runs) else []
    return [*public(notices), *shared, *scripted]
