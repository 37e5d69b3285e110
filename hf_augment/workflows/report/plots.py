"""The pictures. Each draws on axes that it is given."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from hf_augment.core import settings as check
from hf_augment.workflows.compare.result import CONTROL, FROZEN, NAIVE, Comparison, Finding
from hf_augment.workflows.compare.statistics import HELPS, HURTS
from hf_augment.workflows.inert import printable

# These differ for colour-blind readers too.
_VERDICT_COLOURS = {HELPS: "#0072b2", HURTS: "#d55e00"}
_GREY = "#666666"
_REFERENCE_LINES = {CONTROL: ("black", "-"), NAIVE: (_GREY, ":"), FROZEN: (_GREY, "--")}
_LONGEST_NAME = 40
_WIDTH = 7.5


def plot(result: Comparison, kind: str, ax: Any) -> Any:
    draw = {"gains": gains, "curves": curves}[check.one_of("kind", kind, ("gains", "curves"))]
    if kind == "curves" and not has_curves(result):
        raise ValueError("There is no curve to draw. Give compare a list as per_class= or train_size=.")
    if ax is None:
        from matplotlib import pyplot

        height = rows_height(len(result.findings)) if kind == "gains" else 4
        ax = pyplot.subplots(figsize=(_WIDTH, height), layout="constrained")[1]
    draw(ax, result)
    return ax


def as_image(draw: Callable[[Any], None], height: float = 3.8) -> str:
    """An SVG address for an ``img`` element, where nothing in it can run."""
    figure, svg = Figure((_WIDTH, height), layout="constrained"), io.BytesIO()
    # The browser draws the letters, so it does not matter which of them matplotlib's font lacks.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "report", "text.usetex": False}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def rows_height(rows: int) -> float:
    return 1 + 0.3 * rows


def gains(ax: Any, result: Comparison) -> None:
    shown = [finding for finding in result.findings if finding.method != CONTROL]
    for place, finding in enumerate(shown):
        colour = _VERDICT_COLOURS.get(finding.verdict, _GREY)
        ax.plot([finding.low, finding.high], [place, place], color=colour, linewidth=2)
        ax.plot(
            finding.gain, place, "o", color=colour, markerfacecolor=colour if finding.is_method else "white"
        )
    ax.axvline(0, color="black", linewidth=1)
    sizes = len({finding.train_rows for finding in shown}) > 1
    labels = [_label(result, finding) + f", {finding.train_rows:,} rows" * sizes for finding in shown]
    ax.set_yticks(range(len(shown)), labels)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    _finish(ax, f"Gain in {_name(result.metric)} over the control, with its 95% interval", "")


def has_curves(result: Comparison) -> bool:
    return len({finding.train_rows for finding in result.findings}) > 1 or len(result.step_curve) > 1


def curves(ax: Any, result: Comparison) -> None:
    """Against training rows if they were swept, else against steps."""
    if len({finding.train_rows for finding in result.findings}) == 1:
        step_curve(ax, result)
        return
    most = max(finding.n for finding in result.findings)
    lines: dict[str, list[Finding]] = {}
    for finding in result.findings:
        if finding.is_method or finding.n == most:
            lines.setdefault(_label(result, finding), []).append(finding)
    drawn = []
    for points in lines.values():
        points.sort(key=lambda finding: finding.train_rows)
        colour, style = _REFERENCE_LINES.get(points[0].method, (None, "-"))
        rows, scores = [point.train_rows for point in points], [point.score for point in points]
        drawn += ax.plot(rows, scores, marker="o", markersize=4, color=colour, linestyle=style)
    _log_axis(ax, sorted({finding.train_rows for finding in result.findings}))
    ax.legend(drawn, list(lines), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    _finish(ax, "Original training rows", _name(result.metric))


def step_curve(ax: Any, result: Comparison) -> None:
    steps, scores = zip(*result.step_curve, strict=True)
    ax.plot(steps, scores, marker="o", color="black")
    _log_axis(ax, steps)
    _finish(ax, "Optimiser steps on the original rows alone (first seed)", _name(result.metric))


def quality_against_diversity(ax: Any, figures: pd.DataFrame, key: str) -> None:
    points = [
        ax.scatter(row["novelty"], row[key], s=70, marker="osD^vP"[at % 6])
        for at, (_, row) in enumerate(figures.iterrows())
    ]
    ax.legend(points, map(_name, figures.index), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    # Left to itself, matplotlib would spread a trifling difference over the whole picture.
    for limit, name in ((ax.set_xlim, "novelty"), (ax.set_ylim, key)):
        if figures[name].notna().any():
            limit(figures[name].min() - 0.05, figures[name].max() + 0.05)
    _finish(
        ax,
        "Diversity: a copy's word pairs that its source lacks",
        {"alignment": "Label alignment"}.get(key, "Similarity to the source"),
    )


def similarity_boxes(ax: Any, rows: pd.DataFrame) -> None:
    groups = {method: group["similarity"] for method, group in rows.groupby("method", sort=False)}
    ax.boxplot(list(groups.values()), orientation="horizontal", widths=0.55, flierprops={"markersize": 3})
    ax.set_yticks(range(1, len(groups) + 1), map(_name, groups))
    ax.invert_yaxis()
    _finish(ax, "Cosine between a copy and its source", "")


def _label(result: Comparison, finding: Finding) -> str:
    is_swept = len({each.n for each in result.findings}) > 1
    return _name(finding.method) + f", n={finding.n:g}" * is_swept


def _name(text: str) -> str:
    """A dollar sign would start a formula, and XML forbids two more characters than a terminal does."""
    short = (
        text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME // 2]}…{text[-_LONGEST_NAME // 2 :]}"
    )
    return printable(short).replace("$", r"\$").replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _log_axis(ax: Any, ticks: Any) -> None:
    ax.set_xscale("log")
    ax.set_xticks(ticks)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def _finish(ax: Any, across: str, up: str) -> None:
    ax.set(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#eeeeee")
    ax.set_axisbelow(True)
