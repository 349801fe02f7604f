"""Draw a report's figures as PDF, with the embedded TrueType fonts that publishers ask for."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Literal

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator

from isqa_bench.interfaces.game import AnyEpisode, AnyGame
from isqa_bench.interfaces.presentation import Frame
from isqa_bench.stats.intervals import repetition_order

from ..escaping import one_line
from ..numbers import number
from .cross_play import Matrix
from .frontier import front_of, points_of
from .repetitions import Curves
from .report import CellScore, Report
from .runs import Axis

_STYLE = {"pdf.fonttype": 42, "font.size": 8, "text.parse_math": False, "text.usetex": False}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", ":")
_COLUMN_INCHES, _PANEL_INCHES = 3.4, 1.15
_LOG_RANGE = 5  # A measured x gets a log scale if it spans at least this ratio.
_GRID = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.06, "hspace": 0.2}


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def scores_pdf(report: Report, metric: str) -> bytes:
    """Plot a curve for each method, or one point for each if the report has no axis."""
    axis, count = report.axis, len(report.methods)
    figure = Figure(
        figsize=(_COLUMN_INCHES, 2.5 if axis.name or report.x_metric else 0.5 + 0.25 * count)
    )
    axes = figure.subplots()
    label = _metric_label(report, metric)
    _plain_frame(axes)
    if report.x_metric and metric != report.x_metric:
        axes.set(xlabel=f"{report.display_name(report.x_metric)} (measured mean)", ylabel=label)
        _draw_frontier(axes, report, metric)
    elif axis.name:
        axes.set(xlabel=report.display_name(axis.name, axis.label), ylabel=label)
        _draw_curves(axes, report, metric)
    else:
        axes.set(xlabel=label, ylim=(count - 0.5, -0.5))
        _draw_points(axes, report, metric)
    return _pdf(figure)


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def repetitions_pdf(report: Report, metric: str, curves: Curves) -> bytes:
    """Plot each curve against the repetition. Control targets are hollow markers."""
    figure, handles = Figure(figsize=(_COLUMN_INCHES, 2.5)), list[Artist]()
    axes = figure.subplots()
    for index, curve in enumerate(curves.values()):
        points = [(*repetition_order(name), score) for name, score in curve.items()]
        repeated = {x: score for kind, x, score in points if not kind}
        handles.append(_draw_curve(axes, index, list(repeated), list(repeated.values())))
        controls = {x: score.value for kind, x, score in points if kind}
        style = {"marker": _MARKERS[index % len(_MARKERS)], "s": 12, "facecolors": "none"}
        colour = _COLOURS[index % len(_COLOURS)]
        axes.scatter(list(controls), list(controls.values()), edgecolors=colour, **style)  # type: ignore[arg-type]
    axes.set(xlabel="repetition (hollow: control targets)", ylabel=_metric_label(report, metric))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _plain_frame(axes)
    _add_legend(axes, handles, list(map(one_line, curves)))
    return _pdf(figure)


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def matrix_pdf(report: Report, matrix: Matrix) -> bytes:
    """Draw a cross-play matrix as a heat map, with a frame around each cell of self-play."""
    (rows, columns), ranking = matrix.names, report.game.ranking
    figure = Figure(figsize=(0.42 * len(columns), 0.42 * len(rows)))
    axes, (low, high) = figure.add_axes((0, 0, 1, 1)), ranking.bounds
    for (row, column), score in matrix.scores.items():
        x, y, share = columns.index(column), rows.index(row), (score.value - low) / (high - low)
        fill = matplotlib.colormaps["Blues"](0.9 * share)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=fill, ec="white"))
        if (row, column) in matrix.self_play:
            axes.add_patch(Rectangle((x - 0.45, y - 0.45), 0.9, 0.9, fill=False, ec=_COLOURS[4]))
        text, colour = number(score.value, matrix.decimals), "white" if share > 0.6 else "black"
        axes.text(x, y, text, color=colour, size=7, ha="center", va="center")
    names = [[one_line(report.display_name(name)) for name in side] for side in (rows, columns)]
    axes.set_yticks(range(len(rows)), names[0])
    axes.set_xticks(range(len(columns)), names[1], rotation=45, ha="right")
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_title(f"{_metric_label(report, ranking.metric)}; framed: self-play", size=8)
    axes.spines[:].set_visible(False)
    return _pdf(figure)


def _metric_label(report: Report, metric: str) -> str:
    ranking = report.game.ranking
    default_label = ranking.label if metric == ranking.metric else ""
    label = report.display_name(metric, default_label)
    return f"{label} (%)" if default_label.endswith("(%)") and "%" not in label else label


def _plain_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(linewidth=0.3, alpha=0.5)


def _error_bar(score: CellScore) -> tuple[float, float]:
    """Return a bar's lengths below and above: the seeds' standard deviation, or the interval."""
    if score.sd is not None:
        return score.sd, score.sd
    if score.low is None or score.high is None:
        return 0, 0
    return max(0, score.value - score.low), max(0, score.high - score.value)


def _draw_points(axes: Axes, report: Report, metric: str) -> None:
    position = report.positions[0]
    scores = [report.estimate(method.cells[position], metric) for method in report.methods]
    bars, rows = list(zip(*map(_error_bar, scores), strict=True)), range(len(scores))
    values = [score.value for score in scores]
    axes.errorbar(values, rows, xerr=bars, fmt="o", color=_COLOURS[0], markersize=3, capsize=1.5)
    axes.set_yticks(rows, [one_line(report.label(method)) for method in report.methods])


def _draw_curves(axes: Axes, report: Report, metric: str) -> None:
    handles, positions = list[Artist](), set[float]()
    for index, method in enumerate(report.methods):
        scores = [report.estimate(cell, metric) for cell in method.cells.values()]
        colour = _COLOURS[index % len(_COLOURS)]
        if method.is_ceiling and report.axis.is_default:
            handles.append(axes.axhline(scores[0].value, color=colour, lw=1, ls=":"))
            continue
        handles.append(_draw_curve(axes, index, [*method.cells], scores))
        positions.update(method.cells)
    _set_x_ticks(axes, report.axis, sorted(positions))
    _add_legend(axes, handles, [one_line(report.label(method)) for method in report.methods])


def _draw_frontier(axes: Axes, report: Report, metric: str) -> None:
    points, handles = points_of(report, metric), list[Artist]()
    for index, method in enumerate(report.methods):
        curve = [point for point in points if point.method is method]
        xs, scores = [point.x.value for point in curve], [point.y for point in curve]
        handles.append(_draw_curve(axes, index, xs, scores))
    labels = [one_line(report.label(method)) for method in report.methods]
    if front := front_of(report, metric, points):
        xs, ys = [point.x.value for point in front], [point.y.value for point in front]
        where: Literal["pre", "post"] = (
            "pre" if report.direction(str(report.x_metric)) > 0 else "post"
        )
        handles += axes.step(xs, ys, where=where, color="silver", linewidth=4, zorder=1)
        labels.append("Pareto front")
    least, most = points[0].x.value, points[-1].x.value
    if most >= _LOG_RANGE * least > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    _add_legend(axes, handles, labels)


def _draw_curve(axes: Axes, index: int, xs: Sequence[float], scores: Sequence[CellScore]) -> Artist:
    """Draw the curve of the method with this index, and return its handle for the legend."""
    curve = axes.errorbar(
        xs,
        [score.value for score in scores],
        list(zip(*map(_error_bar, scores), strict=True)),
        color=_COLOURS[index % len(_COLOURS)],
        marker=_MARKERS[index % len(_MARKERS)],
        linestyle=_DASHES[index // len(_COLOURS) % len(_DASHES)],
        markersize=3,
        linewidth=1,
        elinewidth=0.6,
        capsize=1.5,
    )
    return curve.lines[0]


def _add_legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    axes.legend(
        handles,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=2 if max(map(len, labels)) < 28 else 1,
        frameon=False,
        fontsize=7,
    )


def _set_x_ticks(axes: Axes, axis: Axis, positions: Sequence[float]) -> None:
    axes.set_xscale("log" if axis.is_log else "linear")
    texts = [f"{x:g}" if axis.numeric else one_line(axis.ticks[x]) for x in positions]
    axes.set_xticks(positions, texts)
    if len(positions) == 1:
        [x] = positions
        axes.set_xlim((x / 2, x * 2) if axis.is_log else (x - 0.5, x + 0.5))
    axes.minorticks_off()


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def examples_pdf(game: AnyGame, examples: Mapping[str, Sequence[AnyEpisode | None]]) -> bytes:
    """Draw a row for each item: the input that all methods had, if any, and each one's sketch."""
    rows = list(zip(*examples.values(), strict=True))
    inputs = [game.glance(next(filter(None, episodes)))[0] for episodes in rows]
    labels = [*(frame.title for frame in inputs[:1] if frame), *examples]
    figure = Figure(figsize=(_PANEL_INCHES * len(labels), 1.4 * _PANEL_INCHES * len(rows)))
    grid = figure.subplots(len(rows), len(labels), squeeze=False, gridspec_kw=_GRID)
    for panels, input_frame, episodes in zip(grid, inputs, rows, strict=True):
        if input_frame:
            _show(panels[0], input_frame)
        else:
            title = one_line(game.title(next(filter(None, episodes))))
            panels[0].set_ylabel(textwrap.fill(title, 20, max_lines=2), fontsize=6.5)
        for panel, episode in zip(panels[-len(examples) :], episodes, strict=True):
            if frame := episode and game.glance(episode)[1]:
                _show(panel, frame)
            else:
                panel.set_box_aspect(1)
                _caption(panel, "" if episode else "not played")
    for panel, label in zip(grid[0], labels, strict=True):
        panel.set_title(textwrap.fill(one_line(label), 18), fontsize=6.5)
    return _pdf(figure)


@matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
def frames_pdf(rows: Sequence[Sequence[Frame]]) -> bytes:
    """Draw rows of frames, each between its title and its caption."""
    size = _PANEL_INCHES * len(rows[0]), 1.6 * _PANEL_INCHES * len(rows)
    figure = Figure(figsize=size)
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False, gridspec_kw=_GRID)
    for panels, frames in zip(grid, rows, strict=True):
        for panel, frame in zip(panels, frames, strict=True):
            _show(panel, frame)
            panel.set_title(
                textwrap.fill(one_line(frame.title), 22, max_lines=2), fontsize=6, pad=2
            )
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
