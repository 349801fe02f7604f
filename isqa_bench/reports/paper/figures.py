"""A report's figures, as PDF with embedded TrueType fonts, which publishers ask for."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from isqa_bench.interfaces.game import AnyGame, Played
from isqa_bench.interfaces.presentation import Frame
from isqa_bench.store.finished import UNLIMITED, marked

from ..escaping import one_line
from .methods import Methods
from .tables import estimate

_STYLE = {"pdf.fonttype": 42, "font.size": 8, "text.parse_math": False, "text.usetex": False}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", ":")
_COLUMN_INCHES, _PANEL_INCHES = 3.4, 1.15
_GRID = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.06, "hspace": 0.2}


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def scores_pdf(gathered: Methods, metric: str) -> bytes:
    """A curve for each method, or a point where its game has no axis."""
    ranking, count = gathered.game.ranking, len(gathered.methods)
    figure = Figure(figsize=(_COLUMN_INCHES, 2.5 if gathered.axis else 0.5 + 0.25 * count))
    axes, usual = figure.subplots(), ranking.label * (metric == ranking.metric)
    label = gathered.shown(metric, usual)
    label += " (%)" * (usual.endswith("(%)") and "%" not in label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(linewidth=0.3, alpha=0.5)
    if gathered.axis:
        axes.set(xlabel=gathered.shown(gathered.axis, gathered.x.label), ylabel=label)
        _curves(axes, gathered, metric)
    else:
        axes.set(xlabel=label, ylim=(count - 0.5, -0.5))
        _points(axes, gathered, metric)
    return _pdf(figure)


def _bar(score: Mapping[str, Any]) -> tuple[float, float]:
    """The seeds' standard deviation, or for one seed the interval, below and above."""
    if score["sd"] is not None:
        return score["sd"], score["sd"]
    if score["low"] is None:
        return 0, 0
    return max(0, score["value"] - score["low"]), max(0, score["high"] - score["value"])


def _points(axes: Axes, gathered: Methods, metric: str) -> None:
    scores = [estimate(gathered, each, gathered.positions[0], metric) for each in gathered.methods]
    bars, places = list(zip(*map(_bar, scores), strict=True)), range(len(scores))
    values = [each["value"] for each in scores]
    axes.errorbar(values, places, xerr=bars, fmt="o", color=_COLOURS[0], markersize=3, capsize=1.5)
    axes.set_yticks(places, [one_line(gathered.label(each)) for each in gathered.methods])


def _curves(axes: Axes, gathered: Methods, metric: str) -> None:
    handles = []
    ceilings = [
        each
        for each in gathered.methods
        if marked(each.runs[0].result, UNLIMITED) and gathered.x.is_usual
    ]
    for place, method in enumerate(gathered.methods):
        scores = [estimate(gathered, method, position, metric) for position in method.cells]
        colour = _COLOURS[place % len(_COLOURS)]
        if method in ceilings:
            handles.append(axes.axhline(scores[0]["value"], color=colour, lw=1, ls=":"))
            continue
        drawn = axes.errorbar(
            [*method.cells],
            [each["value"] for each in scores],
            list(zip(*map(_bar, scores), strict=True)),
            color=colour,
            marker=_MARKERS[place % len(_MARKERS)],
            linestyle=_DASHES[place // len(_COLOURS) % len(_DASHES)],
            **{"markersize": 3, "linewidth": 1, "elinewidth": 0.6, "capsize": 1.5},  # type: ignore[arg-type]
        )
        handles.append(drawn.lines[0])
    positions = sorted(
        {position for m in gathered.methods if m not in ceilings for position in m.cells}
    )
    axes.set_xscale("log" if gathered.x.is_log else "linear")
    texts = [f"{e:g}" if gathered.x.numeric else one_line(gathered.x.ticks[e]) for e in positions]
    axes.set_xticks(positions, texts)
    if len(positions) == 1:
        [only] = positions
        axes.set_xlim((only / 2, only * 2) if gathered.x.is_log else (only - 0.5, only + 0.5))
    axes.minorticks_off()
    labels = [one_line(gathered.label(each)) for each in gathered.methods]
    columns = 2 if max(map(len, labels)) < 28 else 1
    axes.legend(
        handles,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=columns,
        frameon=False,
        fontsize=7,
    )


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def games_pdf(game: AnyGame, games: Mapping[str, Sequence[Played | None]]) -> bytes:
    """A row for each item: what all were given, if anything, and what each method made of it."""
    rows = list(zip(*games.values(), strict=True))
    given = [game.glance(next(filter(None, episodes)))[0] for episodes in rows]
    labels = [*(each.title for each in given[:1] if each), *games]
    figure = Figure(figsize=(_PANEL_INCHES * len(labels), 1.4 * _PANEL_INCHES * len(rows)))
    grid = figure.subplots(len(rows), len(labels), squeeze=False, gridspec_kw=_GRID)
    for panels, first, episodes in zip(grid, given, rows, strict=True):
        if first:
            _show(panels[0], first)
        else:
            title = one_line(game.title(next(filter(None, episodes))))
            panels[0].set_ylabel(textwrap.fill(title, 20, max_lines=2), fontsize=6.5)
        for panel, episode in zip(panels[-len(games) :], episodes, strict=True):
            if frame := episode and game.glance(episode)[1]:
                _show(panel, frame)
            else:
                panel.set_box_aspect(1)
                _caption(panel, "" if episode else "not played")
    for panel, label in zip(grid[0], labels, strict=True):
        panel.set_title(textwrap.fill(one_line(label), 18), fontsize=6.5)
    return _pdf(figure)


def _show(panel: Axes, frame: Frame) -> None:
    width, height = frame.image.size
    panel.imshow(frame.image.convert("RGB"), interpolation="none", extent=(0, width, height, 0))
    for left, top, right, bottom, _ in frame.boxes:
        box = Rectangle((left, top), right - left, bottom - top, fill=False, ec=_COLOURS[1], lw=0.5)
        panel.add_patch(box)
    _caption(panel, frame.caption)


def _caption(panel: Axes, text: str) -> None:
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set(color="silver", linewidth=0.5)
    panel.set_xlabel(textwrap.fill(one_line(text), 20, max_lines=4), fontsize=6, labelpad=2)


def _pdf(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(
        content, format="pdf", bbox_inches="tight", pad_inches=0.02, metadata={"CreationDate": None}
    )
    return content.getvalue()
