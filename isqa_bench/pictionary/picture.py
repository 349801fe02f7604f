"""Games as a picture: the canvas at each of the first guesses, and at the end."""

from collections.abc import Sequence

from ..reports.picture import Panel, sheet_png
from .game.episode import Episode

_GUESSES = 4
_THUMBS = {"up": ", thumb up", "down": ", thumb down"}


def games_png(title: str, episodes: Sequence[Episode]) -> bytes:
    return sheet_png(title, [(each.sample.text, _panels(each)) for each in episodes])


def _panels(episode: Episode) -> list[Panel]:
    thumbs = {guess: _THUMBS[thumb.kind] for guess, thumb in episode.thumbs}
    panels = [
        (episode.canvas(each.start), f"at {each.start:.1f} s", f"{each.text}{thumbs.get(each, '')}")
        for each in episode.guesses[:_GUESSES]
    ]
    verdict = f"{'won' if episode.won else 'lost'}, guesses: {len(episode.guesses)}"
    return [*panels, (episode.canvas(), f"the end, at {episode.seconds:.1f} s", verdict)]
