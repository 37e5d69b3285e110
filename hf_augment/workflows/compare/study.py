"""The runs that a comparison calls for, and what they add up to."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from hf_augment.core.augmenter import Augmenter
from hf_augment.learners import Embeddings, Learner
from hf_augment.learners.base import NAIVE_EPOCHS
from hf_augment.models.embedder import default_embedder
from hf_augment.models.loading import ModelUnavailableError
from hf_augment.workflows.compare.data import Size, StudyData
from hf_augment.workflows.compare.metrics import Metric
from hf_augment.workflows.compare.result import CONTROL, FROZEN, NAIVE, Comparison, Finding, Samples
from hf_augment.workflows.compare.runs import Outcome, Runner, Trial
from hf_augment.workflows.compare.statistics import FEWEST_TEXTS, HELPS, NO_EVIDENCE, Gain, paired_gain
from hf_augment.workflows.recipe import code_of

# The control has converged when it leaves no more than this of its training rows' variance unexplained, or
# when it explains most of it and twice the steps gain no more than this.
_CONVERGED = 0.02
_MOST_DOUBLINGS = 5
# The report's surrogate learns from this many rows at most.
_KEPT_ORIGINALS = 2000


class Study:
    def __init__(
        self,
        data: StudyData,
        runner: Runner,
        metric: Metric,
        learner: Learner,
        methods: dict[str, Augmenter],
        seeds: list[int],
        notes: list[str],
    ) -> None:
        self._data, self._runner, self._metric, self._learner = data, runner, metric, learner
        self._methods, self._seeds, self._notes = methods, seeds, notes
        self._frozen: Learner | None = None
        self._step_curve: list[tuple[int, float]] = []  # of the last size, which is the largest

    def add_frozen(self, model: Any, language: str) -> None:
        if model is False or model is None or (model is True and isinstance(self._learner, Embeddings)):
            return
        frozen = Embeddings(default_embedder(language) if model is True else model)
        try:
            frozen.provenance()
        except ModelUnavailableError as error:
            if model is not True:
                raise
            self._notes.append(f"The frozen encoder is left out. {error}")
        else:
            self._frozen = frozen

    def run(
        self, sizes: list[Size], copies: list[float], given: dict[str, Augmenter], language: str
    ) -> Comparison:
        cells = list(product(sizes, copies))
        findings: list[Finding] = []
        rounds = len(self._methods) + 2 + (self._frozen is not None)
        with tqdm(
            total=len(cells) * len(self._seeds) * rounds, desc="compare", unit="run", disable=None
        ) as bar:
            steps = {size: self._enough_steps(size, max(copies)) for size in sizes}
            for size, n in cells:
                trials = self._trials(size, n, steps[size])
                outcomes: dict[str, list[Outcome]] = {name: [] for name in trials}
                # Seed by seed, so that a method that cannot run says so early.
                for seed, (name, trial) in product(self._seeds, trials.items()):
                    outcomes[name].append(self._runner.outcome(trial._replace(seed=seed)))
                    bar.update()
                findings += self._findings(trials, outcomes, given, len(cells) * len(self._methods))
        if len(self._seeds) < 2 or len(set(self._data.test.rows)) < FEWEST_TEXTS:
            self._notes.append(f"An interval takes 2 seeds and {FEWEST_TEXTS} held-out texts, at least.")
        if self._runner.reused:
            self._notes.append(f"Runs found in the store and not done again: {self._runner.reused:,}.")
        data, sample = self._data, self._data.sample(size, self._seeds[0])
        return Comparison(
            findings=findings,
            metric=self._metric.name,
            is_higher_better=self._metric.sign > 0,
            learner=_described(self._learner),
            scored_on=f"{len(data.test.rows):,} rows of {data.scored_on}",
            seeds=self._seeds,
            notes=list(dict.fromkeys(self._notes)),
            step_curve=self._step_curve,
            samples=Samples(
                sample.rows[:_KEPT_ORIGINALS],
                sample.labels[:_KEPT_ORIGINALS] if data.task.classes else [],
                list(data.layout.class_names or ()),
                language,
                {name: outcomes[name][0].run.copies for name in self._methods},
            ),
        )

    def _trials(self, size: Size, n: float, steps: int | None) -> dict[str, Trial]:
        control = Trial(self._learner, None, size, n, steps, self._seeds[0])
        trials = {
            CONTROL: control,
            **{name: control._replace(augmenter=each) for name, each in self._methods.items()},
        }
        trials[NAIVE] = control._replace(n=0, steps=self._learner.steps_for(self._rows(size), NAIVE_EPOCHS))
        if self._frozen:
            trials[FROZEN] = control._replace(learner=self._frozen, n=0, steps=None)
        return trials

    def _rows(self, size: Size) -> int:
        return len(self._data.sample(size, self._seeds[0]).rows)

    def _enough_steps(self, size: Size, n: float) -> int | None:
        """Doubles them until the first seed's control has converged, judged on its training rows alone."""
        steps = self._learner.first_steps(self._rows(size), n)
        if steps is None:
            return None
        trials = self._trials(size, n, steps)
        curve = {trials[NAIVE].steps or 0: self._runner.outcome(trials[NAIVE])}
        before = np.inf
        for doublings in range(_MOST_DOUBLINGS + 1):
            curve[steps] = self._runner.outcome(trials[CONTROL]._replace(steps=steps))
            left = curve[steps].run.unexplained
            if left <= _CONVERGED or (left < 0.5 and before - left <= _CONVERGED):
                break
            if self._learner.steps or doublings == _MOST_DOUBLINGS:
                self._notes.append(
                    f"After {steps:,} steps on {self._rows(size):,} rows the control still leaves "
                    f"{left:.0%} of its training labels' variance unexplained. It may not have converged."
                )
                break
            before, steps = left, 2 * steps
        self._step_curve = sorted((count, float(outcome.scores[0])) for count, outcome in curve.items())
        return steps

    def _findings(
        self,
        trials: dict[str, Trial],
        outcomes: dict[str, list[Outcome]],
        given: dict[str, Augmenter],
        comparisons: int,
    ) -> list[Finding]:
        size, n = trials[CONTROL].size, trials[CONTROL].n
        rows = self._rows(size)
        scores = {name: np.array([outcome.scores for outcome in own]) for name, own in outcomes.items()}
        is_naive_better = self._metric.sign * (scores[NAIVE] - scores[CONTROL])[:, 0].mean() > 0
        findings = []
        for name, trial in trials.items():
            gain = paired_gain(self._metric.sign * (scores[name] - scores[CONTROL]), comparisons)
            # Repeating the rows can overfit. Then the naive run is the baseline to beat.
            if trial.augmenter and gain.verdict == HELPS and is_naive_better:
                over_naive = paired_gain(self._metric.sign * (scores[name] - scores[NAIVE]), comparisons)
                if over_naive.verdict != HELPS:
                    gain = gain._replace(verdict=NO_EVIDENCE)
                    self._notes.append(
                        f"{name} beats the control on {rows:,} rows, but not the naive baseline."
                    )
            runs = [outcome.run for outcome in outcomes[name]]
            made = np.mean([run.new_rows for run in runs]) / (n * rows)
            if trial.augmenter and made < 0.5:
                self._notes.append(f"{name} made {made:.0%} of {n:g} copies a row, on {rows:,} rows.")
            findings.append(
                Finding(
                    name,
                    float(scores[name][:, 0].mean()),
                    *(Gain(0.0, np.nan, np.nan, CONTROL) if name == CONTROL else gain),
                    seconds=float(np.mean([run.seconds for run in runs])),
                    train_rows=rows,
                    n=n,
                    steps=trial.steps,
                    scores=tuple(scores[name][:, 0].tolist()),
                    augmenter=given.get(name),
                )
            )
        return findings


def _described(learner: Learner) -> str:
    """With its model, even if that is the default."""
    is_default = hasattr(learner, "model") and "model" not in learner.settings()
    return code_of(learner.with_settings(model=vars(learner)["model"]) if is_default else learner)
