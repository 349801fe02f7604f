"""The descriptions and small pictures that a board's pages show of its agents."""

import base64
import io
import re
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress

from PIL import ImageDraw

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.registries import registry
from isqa_bench_registry.seats import kind_at

from ..interfaces.presentation import Frame
from ..store.finished import FinishedRun
from ..store.privacy import public
from .folder import BoardFolder
from .schema import MAX_PNG_BYTES, MAX_PNG_SIDE, MAX_TEXT, About, Example, Picture

_PALETTE_SIZE, _BOX_COLOUR = 128, "#e4572e"


def about_of(declared: Mapping[str, object]) -> About:
    """Return an agent's description. Long text is cut, so that it keeps no run off a board."""
    texts = {key: value[:MAX_TEXT] for key, value in declared.items() if isinstance(value, str)}
    return About.model_validate({**declared, **texts})


def describe_agents(folder: BoardFolder) -> None:
    """Record the declaration of each agent that is installed with the same version and weights."""
    from ..runner.choices import Choice
    from ..runner.manifests import about

    agents = {
        agent.key(kind_at(role)): (kind_at(role), agent)
        for entry in folder.entries.values()
        for role, agent in entry.team.items()
    }
    described = {key: old for key, old in folder.methods.players.items() if key in agents}
    for key, (kind, agent) in agents.items():
        with suppress(InputError):  # it is not installed
            if agent.matches(component := registry(kind).component(agent.name)):
                described[key] = about_of(about(Choice(component, {}, component.params)))
    folder.write_methods(players=dict(sorted(described.items())), dates=_commit_dates(folder))


def _commit_dates(folder: BoardFolder) -> dict[str, str]:
    """Return the day on which each undated entry was added, if the board is in a Git repository."""
    command = "git log --no-renames --diff-filter=A --format=%as --name-only --relative -- ."
    dates, date = {}, ""
    with suppress(OSError, subprocess.CalledProcessError):
        entries = folder.path / "entries"
        log = subprocess.run(command.split(), cwd=entries, capture_output=True, check=True)
        for line in filter(None, log.stdout.decode(errors="replace").splitlines()):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", line):
                date = line
            else:
                dates[line] = date
    dates |= folder.methods.dates  # a shallow clone knows less than was recorded
    undated = (name for name, entry in folder.entries.items() if "date" not in entry.provenance)
    return {name: dates[name] for name in undated if name in dates}


def pictures_of(run: FinishedRun, folder: BoardFolder) -> list[Picture]:
    """Return what a run's team made of each of the board's example items."""
    with suppress(LookupError):  # the game's pictures need its suite
        records = (run.records[id] for id in folder.run_ids(run.ids, folder.example_ids))
        frames = [folder.game.glance(folder.game.decode(record))[1] for record in records]
        if all(frames):
            return [
                Picture(png=png_of(frame), caption=public(frame.caption or frame.title)[:MAX_TEXT])
                for frame in filter(None, frames)
            ]
    return []


def examples_of(
    run: FinishedRun, folder: BoardFolder, open_dataset: Callable[[], object]
) -> list[Example]:
    """Return what every team was given for each of the board's example items."""
    examples = []
    for id in folder.run_ids(run.ids, folder.example_ids):
        episode = folder.game.decode(run.records[id], open_dataset)
        frame, _ = folder.game.glance(episode)
        title = public(frame.caption if frame and frame.caption else folder.game.title(episode))
        examples.append(Example(title=title[:MAX_TEXT], png=png_of(frame) if frame else None))
    return examples


def png_of(frame: Frame) -> str:
    """Return a frame with its boxes as a PNG in base 64, shrunk until it is within the limits."""
    image = frame.image.convert("RGB")
    for left, top, right, bottom, *_ in frame.boxes:
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        ImageDraw.Draw(image).rectangle(corners, outline=_BOX_COLOUR)
    side = MAX_PNG_SIDE
    while True:
        image.thumbnail((side, side))
        image.quantize(_PALETTE_SIZE).save(content := io.BytesIO(), "PNG", optimize=True)
        if content.tell() <= MAX_PNG_BYTES:
            return base64.b64encode(content.getvalue()).decode()
        side = max(image.size) * 3 // 4
