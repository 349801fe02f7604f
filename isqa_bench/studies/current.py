"""A study's runs, brought up to its ledger before another command reads them."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from isqa_bench_registry.errors import InputError

from .study import RUNS, Study, studies_at


def with_studies(paths: Sequence[Path], data: Path | None = None) -> list[Path]:
    """The paths, with each study's folder replaced by that of its runs.

    A study is first brought up to date, also if a path is its folder of runs or one of those runs.
    `data` is the suite's files, if they have moved.
    """
    found: list[Path] = []
    answered: dict[Path, bool] = {}
    for path in paths:
        studies = studies_at(path)
        answered.update({e: _update(e, data) for e in studies if e not in answered})
        below = [each for each in studies if each.resolve().is_relative_to(path.resolve())]
        if not below or next(path.glob("*/run.json"), None) or (path / "run.json").exists():
            found.append(path)
        elif runs := [each / RUNS for each in below if answered[each]]:
            found += runs
        else:
            raise InputError(f"{path}: the study has no answers yet.")
    return found


def _update(folder: Path, data: Path | None) -> bool:
    """Whether it has any answer."""
    from ..runner.spec import Spec
    from .collecting import collect

    study = Study(folder)
    with closing(study.ledger):
        return bool(collect(study, Spec(data=data), judged=False)[0].answers)
