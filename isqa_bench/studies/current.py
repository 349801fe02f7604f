"""Letting a command that reads runs take a study, whose runs are first brought up to date."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from isqa_bench_registry.errors import InputError

from .study import RUNS, Study, studies_at


def expand_studies(paths: Sequence[Path], data: Path | None = None) -> list[Path]:
    """Return the paths, with each study's folder replaced by its folder of runs.

    Any new answers are first added to a study's runs, even if a path names only its folder of runs
    or one run. `data` is where the suite's files are, if they have moved.
    """
    expanded: list[Path] = []
    has_answers: dict[Path, bool] = {}
    for path in paths:
        studies = studies_at(path)
        for study in studies:
            if study not in has_answers:
                has_answers[study] = _update_runs(study, data)
        inside = [study for study in studies if study.resolve().is_relative_to(path.resolve())]
        if not inside or next(path.glob("*/run.json"), None) or (path / "run.json").exists():
            expanded.append(path)
        elif run_folders := [study / RUNS for study in inside if has_answers[study]]:
            expanded += run_folders
        else:
            raise InputError(f"{path}: the study has no answers yet, or none that count.")
    return expanded


def _update_runs(folder: Path, data: Path | None) -> bool:
    """Bring a study's runs up to date, and return whether it has any answer."""
    from ..runner.options import Spec
    from .runs import write_runs
    from .scoring import score_runs

    study = Study(folder)
    with closing(study.ledger):
        runs = write_runs(study)
        score_runs(runs, Spec(data=data), with_judges=False)
    return bool(runs.answers)
