"""What a study found."""

from __future__ import annotations

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hf_augment.core.atomic import draft_of
from hf_augment.core.augmenter import Augmenter
from hf_augment.workflows.compare.statistics import HELPS
from hf_augment.workflows.inert import printable

CONTROL, NAIVE, FROZEN = "control", "naive", "frozen encoder"
FORMAT_VERSION = 1


class Finding(NamedTuple):
    """A row of the result. A ``gain`` above 0 is better than the control, whichever way the metric runs."""

    method: str
    score: float
    gain: float
    low: float
    high: float
    verdict: str
    seconds: float  # for a run: augmenting, training and predicting
    train_rows: int  # originals
    n: float
    steps: int | None
    scores: Sequence[float]  # for each seed
    augmenter: Augmenter | None = None

    @property
    def is_method(self) -> bool:
        return self.method not in (CONTROL, NAIVE, FROZEN)


class Samples(NamedTuple):
    """The first seed's training rows in the study's last cell, and some of each method's copies of them."""

    rows: Sequence[Sequence[str]]
    labels: Sequence[Any]  # empty for regression
    class_names: Sequence[str]
    language: str
    copies: dict[str, list[tuple[int, list[str]]]]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it, or use ``best``, ``plot()``, ``to_pandas()``, ``to_html()`` and ``save()``."""

    findings: list[Finding]
    metric: str
    is_higher_better: bool
    learner: str
    scored_on: str
    seeds: list[int]
    notes: list[str]
    step_curve: list[tuple[int, float]]  # the first seed's control, as its steps grow
    samples: Samples = field(repr=False)

    @property
    def best(self) -> Finding:
        """At the largest training size, the best of the methods that help, or else a baseline.

        That is the control, unless the naive run beats it.
        """
        largest = max(finding.train_rows for finding in self.findings)
        rows = [finding for finding in self.findings if finding.train_rows == largest]
        helpful = [finding for finding in rows if finding.method != FROZEN and finding.verdict == HELPS]
        return max(helpful or [finding for finding in rows if finding.method == CONTROL], key=self._merit)

    def to_pandas(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.findings).drop(columns=["scores", "augmenter"])
        return frame.astype({"steps": "Int64"})

    def plot(self, kind: str = "gains", ax: Any = None) -> Any:
        """Draws ``gains`` with their intervals, or learning ``curves``. Returns the matplotlib axes."""
        from hf_augment.workflows.report.plots import plot

        return plot(self, kind, ax)

    def to_html(self, path: str | os.PathLike[str] | None = None, measures: Any = None) -> str:
        """One page that needs no other file, written to ``path`` if one is given. It quotes training texts.

        ``measures`` are those of ``measure``, by default all that suit the data.
        """
        from hf_augment.workflows.report.page import page

        html = page(self, measures)
        if path is not None:
            with draft_of(path) as draft:
                draft.write_text(html, encoding="utf-8")
        return html

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, with the training texts that the report quotes, and without the augmenter objects."""
        stored = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        stored["findings"] = [
            {
                name: None if value != value else value
                for name, value in finding._asdict().items()
                if name != "augmenter"
            }
            for finding in self.findings
        ]
        stored["samples"] = self.samples._asdict()
        with draft_of(path) as draft:
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **stored}), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Comparison:
        try:
            stored = json.loads(Path(path).read_bytes())
            if (version := stored.pop("format_version")) == FORMAT_VERSION:
                findings = [_finding(row) for row in stored["findings"]]
                return cls(**{**stored, "findings": findings, "samples": Samples(**stored["samples"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is damaged, or is not a saved comparison ({error!r:.120}).") from error
        raise ValueError(f"{path} has format version {version!r:.20}, which needs a newer hf_augment.")

    def heading(self) -> str:
        direction = "" if self.is_higher_better else " (lower is better)"
        seeds = f"{len(self.seeds)} seed{'s' * (len(self.seeds) > 1)}"
        return f"{self.metric}{direction} of {self.learner} on {self.scored_on}, mean of {seeds}."

    def conclusions(self) -> list[str]:
        """What the table says about the largest training size, in words."""
        best = self.best
        cell = [
            finding
            for finding in self.findings
            if (finding.train_rows, finding.n) == (best.train_rows, best.n)
        ]
        others = {finding.method: finding for finding in cell if not finding.is_method}
        if best.is_method:
            lines = [f"{best.method} helps: it gains {self.figure(best.gain)} over the control."]
        else:
            lines = ["No method is shown to beat training on the original rows alone."]
        if len({finding.train_rows for finding in self.findings}) > 1:
            lines[0] = f"At {best.train_rows:,} training rows, the most that were tried: {lines[0]}"
        if others[NAIVE].verdict == HELPS:
            lines.append(
                f"Repeating the rows overfits: the naive run gains {self.figure(others[NAIVE].gain)}."
            )
        top = max((finding for finding in cell if finding.is_method), key=self._merit)
        if others[NAIVE].gain < min(top.gain, 0) and others[NAIVE].high < 0:
            lines.append(
                f"Against the naive baseline {top.method} would seem to gain "
                f"{self.figure(top.gain - others[NAIVE].gain)}, but merely repeating the original rows gains "
                f"{self.figure(-others[NAIVE].gain)}."
            )
        if FROZEN in others and others[FROZEN].verdict == HELPS and others[FROZEN].gain > top.gain:
            lines.append(
                f"A frozen sentence encoder with a linear head gains {self.figure(others[FROZEN].gain)} "
                "with no augmenting, which is more than any method does."
            )
        return lines

    def figure(self, value: float, sign: str = "") -> str:
        """With three or four digits of the scores, and the same decimals throughout."""
        largest = max(
            (abs(finding.score) for finding in self.findings if math.isfinite(finding.score)), default=1
        )
        decimals = max(1, 2 - math.floor(math.log10(min(largest, 99) or 1)))
        return "" if math.isnan(value) else f"{round(value, decimals) + 0.0:{sign}.{decimals}f}"

    def table(self) -> pd.DataFrame:
        """``to_pandas()`` as text."""
        frame = self.to_pandas().astype(object)
        frame["method"] = frame["method"].map(printable)
        frame["score"] = frame["score"].map(self.figure)
        for name in ("gain", "low", "high"):
            frame[name] = frame[name].map(lambda value: self.figure(value, "+"))
        frame["seconds"] = frame["seconds"].map("{:.1f}".format)
        is_swept = frame["n"].nunique() > 1
        frame["n"] = [f"{finding.n:g}" if is_swept or finding.is_method else "" for finding in self.findings]
        frame["steps"] = [finding.steps or "" for finding in self.findings]
        return frame.astype(str)

    def __repr__(self) -> str:
        lines = map(printable, [*self.conclusions(), *self.notes])
        return "\n".join([printable(self.heading()), "", self.table().to_string(index=False), "", *lines])

    def _repr_html_(self) -> str:
        from hf_augment.workflows.report.page import notebook_view

        return notebook_view(self)

    def _merit(self, finding: Finding) -> float:
        return finding.score if self.is_higher_better else -finding.score


def _finding(stored: dict[str, Any]) -> Finding:
    """JSON has no NaN, so it is stored as null."""
    blank = [name for name, value in stored.items() if value is None and name != "steps"]
    return Finding(**{**stored, **dict.fromkeys(blank, math.nan)})
