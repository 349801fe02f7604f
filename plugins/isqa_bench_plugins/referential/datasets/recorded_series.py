"""People's repeated reference, in the layout of Hawkins, Sano, Goodman and Fan's (2023) data."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean

from PIL.Image import Image

from isqa_bench import InputError
from isqa_bench.kit import ConventionsFolder, RecordedTrial, content_digests, load_image
from isqa_bench.referential import SIZE, Picture, Rules, Step

from .series import shuffled_trial


class RecordedSeries:
    """Each recorded pair's trials in their own order, with the sketches that were drawn in them."""

    split = None

    def __init__(self, folder: Path, seed: int) -> None:
        self._data = data = ConventionsFolder(folder)
        _require_one_design(data.table, data.pairs)
        self._order = sorted(data.pairs, key=lambda pair: random.Random(f"{seed}/{pair}").random())
        self._load = cache(lambda name: load_image(data.picture_file(name), SIZE))

    @cached_property
    def digest(self) -> str:
        """A hash of the trials, the sketches and the pictures."""
        digest = hashlib.sha256(repr(sorted(self._data.pairs.items())).encode())
        digest.update(b"".join(content_digests(self._data.files()).values()))
        return digest.hexdigest()

    def samples(self, limit: int | None) -> list[Picture]:
        return [Picture(pair) for pair in self._order[:limit]]

    def image(self, picture: Picture) -> Image:
        return self._load(picture.label)

    def series(self, pair: Picture, rules: Rules) -> list[Step]:
        rows, pictures = self._data.pairs[pair.id], defaultdict(list)
        for condition, name in sorted({(row.condition, row.target) for row in rows}):
            pictures[condition].append(Picture(f"{pair.id}/{name}", name))
        recorded = len(pictures["repeated"]), rows[-1].repetition + 1
        if (rules.candidates, rules.repetitions) != recorded:
            raise InputError(
                f"{self._data.folder}: its pairs had {recorded[0]} candidates and {recorded[1]} "
                "repetitions. Give those as --candidates and --set rules.repetitions."
            )
        return [
            Step(
                trial=shuffled_trial(
                    Picture(f"{pair.id}/{row.target}", row.target),
                    pictures[row.condition],
                    pair.id,
                    number,
                ),
                repetition=row.repetition + 1,
                is_control=row.condition == "control",
                recorded=self._data.svg(row),
            )
            for number, row in enumerate(rows)
        ]

    def recorded_scores(self, metric: str, ids: Sequence[str]) -> dict[str, dict[str, float]]:
        """Return the `success` or the `strokes-used` of these pairs of people, by repetition."""
        if metric not in ("success", "strokes-used"):
            return {}
        scores = {}
        for pair in ids:
            values = defaultdict(list)
            for row in self._data.pairs[pair]:
                group = f"{'control ' if row.condition == 'control' else ''}{row.repetition + 1}"
                if metric == "success":
                    values[group].append(100 * row.correct)
                else:
                    values[group].append(self._data.svg(row).count("<path"))
            scores[pair] = {group: fmean(each) for group, each in values.items()}
        return scores


def _require_one_design(table: Path, pairs: Mapping[str, Sequence[RecordedTrial]]) -> None:
    """Refuse pairs that cannot be played side by side, one repetition at a time."""
    first = next(iter(pairs))
    for pair, rows in pairs.items():
        repetitions = [row.repetition for row in rows]
        if len({(row.repetition, row.target) for row in rows}) < len(rows):
            raise InputError(f"{table}: the pair {pair} meets a target twice in one repetition.")
        if repetitions != sorted(row.repetition for row in pairs[first]):
            raise InputError(
                f"{table}: the pair {pair} has {len(rows)} trials, and every pair needs the "
                f"{len(pairs[first])} of {first}, in the order of their repetitions."
            )
        targets = Counter(condition for condition, _ in {(r.condition, r.target) for r in rows})
        if len(set(targets.values())) > 1:
            raise InputError(
                f"{table}: the pair {pair} needs as many controls as repeated targets."
            )
