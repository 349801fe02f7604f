"""A report's figures, as PDF with embedded TrueType fonts, which publishers ask for."""

import io
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL.Image import Image

from ...games.isqa.episode import Episode
from ..escaping import one_line
from .study import Study
from .tables import estimate

_STYLE = {"pdf.fonttype": 42, "font.size": 8, "text.parse_math": False, "text.usetex": False}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", ":")
_COLUMN_INCHES, _PANEL_INCHES = 3.4, 1.15


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def curves_pdf(study: Study, metric: str) -> bytes:
    """Bars are the seeds' standard deviation, or for one seed the interval over images."""
    figure = Figure(figsize=(_COLUMN_INCHES, 2.5))
    axes, handles = figure.subplots(), []
    ceilings = [
        m for m in study.methods if "unlimited" in m.runs[0].result["marks"].get("sender", ())
    ]
    for place, method in enumerate(study.methods):
        scores = [estimate(study, method, budget, metric) for budget in method.cells]
        colour = _COLOURS[place % len(_COLOURS)]
        if method in ceilings:
            handles.append(axes.axhline(scores[0]["value"], color=colour, lw=1, ls=":"))
            continue
        bars = [
            (s["sd"], s["sd"])
            if s["sd"] is not None
            else (0, 0)
            if s["low"] is None
            else (max(0, s["value"] - s["low"]), max(0, s["high"] - s["value"]))
            for s in scores
        ]
        drawn = axes.errorbar(
            list(method.cells),
            [each["value"] for each in scores],
            list(zip(*bars, strict=True)),
            color=colour,
            marker=_MARKERS[place % len(_MARKERS)],
            linestyle=_DASHES[place // len(_COLOURS) % len(_DASHES)],
            **{"markersize": 3, "linewidth": 1, "elinewidth": 0.6, "capsize": 1.5},  # type: ignore[arg-type]
        )
        handles.append(drawn.lines[0])
    budgets = sorted({budget for m in study.methods if m not in ceilings for budget in m.cells})
    axes.set_xscale("log")
    axes.set_xticks(budgets, [f"{each:g}" for each in budgets])
    axes.minorticks_off()
    axes.set_xlabel("budget (share of the pixels)")
    axes.set_ylabel("accuracy (%)" if metric == "accuracy" else metric)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(linewidth=0.3, alpha=0.5)
    labels = [one_line(study.label(each)) for each in study.methods]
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
    return _pdf(figure)


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def games_pdf(
    games: Mapping[str, Sequence[Episode | None]], image: Callable[[str], Image] | None
) -> bytes:
    """A row for each question, and for each method its final sketch, boxes and answer."""
    rows = list(zip(*games.values(), strict=True))
    size = (_PANEL_INCHES * (len(games) + 1), 1.4 * _PANEL_INCHES * len(rows))
    figure = Figure(figsize=size)
    grid = figure.subplots(len(rows), len(games) + 1, squeeze=False, gridspec_kw={"wspace": 0.06})
    for panels, episodes in zip(grid, rows, strict=True):
        sample = next(filter(None, episodes)).sample
        if image:
            panels[0].imshow(image(sample.image_id), interpolation="none")
        truth = "".join(f" ({answer})" for answer, _ in Counter(sample.answers).most_common(1))
        _caption(panels[0], sample.question + truth)
        for panel, episode in zip(panels[1:], episodes, strict=True):
            if episode:
                _sketch(panel, episode)
            else:
                panel.set_box_aspect(1)
                _caption(panel, "not played")
    for panel, label in zip(grid[0], ["image", *games], strict=True):
        panel.set_title(textwrap.fill(one_line(label), 18), fontsize=6.5)
    return _pdf(figure)


def _sketch(panel: Axes, episode: Episode) -> None:
    height, width = episode.size
    panel.imshow(
        episode.canvas(),
        cmap="gray",
        vmin=0,
        vmax=1,
        interpolation="none",
        extent=(0, width, height, 0),
    )
    for left, top, right, bottom, _ in (box for turn in episode.turns for box in turn.boxes):
        box = Rectangle((left, top), right - left, bottom - top, fill=False, ec=_COLOURS[1], lw=0.5)
        panel.add_patch(box)
    _caption(panel, " \N{RIGHTWARDS ARROW} ".join(turn.answer for turn in episode.turns))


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
