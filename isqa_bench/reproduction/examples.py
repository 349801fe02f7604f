"""Example figures like the paper's Figs. 4 to 7. Episodes are chosen by order, never by outcome."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..api.runs import load_run
from ..games.isqa.episode import Episode
from ..games.isqa.viewer import frames, glance
from ..interfaces.presentation import Frame
from ..reports.paper.figures import frames_pdf
from ..results.rows import ResultRow

_IMAGES = 3


class Examples:
    """Draws stored runs. `data` is where their suite's files are."""

    def __init__(self, data: Path | None) -> None:
        self._data = data

    def interaction(self, row: ResultRow) -> bytes:
        """Fig. 4: the image, the first sketch, the boxes, the added ink and the last sketch."""
        lines = []
        for first, *_ in self._by_image(row)[:_IMAGES]:
            _, *later = frames(first)
            lines.append([glance(first)[0], *later])
        return frames_pdf(lines)

    def side_by_side(self, columns: dict[str, ResultRow]) -> bytes:
        """Figs. 5 and 6: each image, and its sketch in each of these runs, under that title."""
        runs = [self._by_image(row)[:_IMAGES] for row in columns.values()]
        lines = []
        for by_run in zip(*runs, strict=True):
            episodes = [first for first, *_ in by_run]
            sketches = zip(columns, episodes, strict=True)
            titled = [replace(glance(episode)[1], title=title) for title, episode in sketches]
            lines.append([glance(episodes[0])[0], *titled])
        return frames_pdf(lines)

    def requests(self, row: ResultRow) -> bytes | None:
        """Fig. 7: the boxes for two questions about one image, or None if no image has two."""
        lines = []
        for episodes in [group for group in self._by_image(row) if len(group) > 1][:_IMAGES]:
            image = episodes[0].image()
            line = [Frame(image, "image"), replace(frames(episodes[0])[1], caption="")]
            for episode in episodes[:2]:
                line.append(Frame(image, "boxes", episode.sample.question, episode.boxes))
            lines.append(line)
        return frames_pdf(lines) if lines else None

    def _by_image(self, row: ResultRow) -> list[Sequence[Episode]]:
        groups: dict[str, list[Episode]] = {}
        for episode in load_run(str(row.run), data=self._data).episodes:
            groups.setdefault(episode.sample.image_id, []).append(episode)
        return list(groups.values())
