"""FADA against its baselines at 10 rows a class: the paper's Tables 1 and 2, and its Figures 1 and 3.

    python recipes/papers/fada.py --data FOLDER [--quick | --full] [--model NAME ...] [--parts NAME ...]

FOLDER holds sst2/, imdb/, agnews/ and trec/, each with train.jsonl and test.jsonl. A row has "text"
and "label". --full adds BERT-base and BERT-large, and needs a GPU. No weight was chosen on test rows.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import balanced_sample, load, parser_for, print_result, print_table
from datasets import DatasetDict

from hf_augment import EDA, FADA, CheckList, TextAutoAugment, Uniform20, augment, compare, edits, measure
from hf_augment.learners import Embeddings, FineTuned
from hf_augment.learners.fine_tuned import DEFAULT_MODEL
from hf_augment.models.embedder import ENGLISH_EMBEDDER
from hf_augment.quality import Dist2, Fluency, LabelAlignment

SETS = ("sst2", "imdb", "agnews", "trec")
SURROGATE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PER_CLASS, COPIES = 10, 3
PARTS = ("scores", "quality", "negation")


class Grid(NamedTuple):
    models: list[str]
    training: dict[str, Any]
    seeds: int
    test_rows: int
    language_model: str
    search: dict[str, Any]
    trials: int
    measured_rows: int


GRIDS = {
    "quick": Grid([DEFAULT_MODEL], {"steps": 2}, 1, 20, "distilbert/distilgpt2", {"samples": 1}, 2, 10),
    "default": Grid(
        [DEFAULT_MODEL],
        {"steps": 150, "max_length": 64},
        2,
        500,
        "distilbert/distilgpt2",
        {"rounds": 1, "samples": 8},
        20,
        120,
    ),
    "full": Grid(
        [DEFAULT_MODEL, "google-bert/bert-base-uncased", "google-bert/bert-large-uncased"],
        {},
        5,
        2000,
        "openai-community/gpt2",
        {},
        200,
        2000,
    ),
}


def scores(sets: dict[str, DatasetDict], unfitted: FADA, grid: Grid, models: list[str]) -> None:
    """Table 1 and Figure 3. Each set's policy is learned once, on a sample of its training rows."""
    policies = {
        name: unfitted.with_settings().fit(balanced_sample(data["train"], PER_CLASS, 0))
        for name, data in sets.items()
    }
    baselines = {
        each.name: each for each in (EDA(), CheckList(), TextAutoAugment(trials=grid.trials), Uniform20())
    }
    for model in models:
        table, transfer = {}, {}
        for name, data in sets.items():
            methods = {**baselines, **{f"FADA from {source}": policy for source, policy in policies.items()}}
            learner = FineTuned(model, **grid.training)
            result = compare(
                data, methods, learner=learner, n=COPIES, per_class=PER_CLASS, seeds=grid.seeds, frozen=False
            )
            print_result(name, result)
            found = {finding.method: finding for finding in result.findings}
            shown = {"none (3 epochs)": "naive", "control": "control", **{key: key for key in baselines}}
            table[name] = {
                row: f"{found[key].score:.1f} ± {np.std(found[key].scores):.1f}"
                for row, key in {**shown, "FADA": f"FADA from {name}"}.items()
            }
            transfer[name] = {source: f"{found[f'FADA from {source}'].gain:+.1f}" for source in policies}
        print_table(f"Table 1, {model}", pd.DataFrame(table).reset_index(names="method"))
        print_table(
            f"Figure 3, gains over the control, {model}",
            pd.DataFrame(transfer).reset_index(names="policy from"),
        )


def quality(data: DatasetDict, measures: list[Any], grid: Grid) -> None:
    """Table 2, with the shipped sentiment policy, on rows that it was not learned from."""
    rows, shipped = data["test"].take(grid.measured_rows), FADA.from_pretrained("sentiment")
    methods = {
        each.name: each
        for each in (EDA(), CheckList(), TextAutoAugment(trials=grid.trials), Uniform20(), shipped)
    }
    methods["FADA, novelty 0.4"] = shipped.with_settings(weights={"novelty": 0.4})
    table = []
    for name, method in methods.items():
        grown = augment(rows, method, n=COPIES)
        if len(grown) == len(rows):
            table.append({"method": name, "copies": 0})
            continue
        found = measure(grown, measures, per_row=True)
        table.append(
            {
                "method": name,
                "copies": len(found),
                "alignment": f"{found['alignment'].mean():.3f}",
                "perplexity": f"{np.exp(np.log(found['perplexity']).mean()):.0f}",
                "grammar errors": f"{found['grammar_errors'].mean():.2f}",
                "Dist-2": f"{Dist2().compute(predictions=list(grown['text']))['dist2']:.3f}",
            }
        )
    print_table("Table 2, sst2", pd.DataFrame(table))


def negation(data: DatasetDict, surrogate: LabelAlignment, grid: Grid) -> None:
    """Figure 1's claim, that deleting words does more harm to a negated text."""
    rows, table = data["test"].take(min(2 * grid.measured_rows, len(data["test"]))), []
    for is_protected in (False, True):
        fada = FADA(
            [edits.WordDeletion()], measures=surrogate, exhaustive=True, protect_defaults=is_protected
        )
        found = fada.fit(rows).scores
        impacts = found["alignment"].iloc[0][found["changed_texts"].iloc[0] >= grid.measured_rows // 4]
        rank = f"{impacts.rank().get('negation', np.nan):.0f} of {len(impacts)}"
        table.append(
            (is_protected, f"{found['alignment'].iloc[0]['negation']:.3f}", f"{impacts.median():.3f}", rank)
        )
    columns = ["protected", "under negation", "median feature", "rank from the worst"]
    print_table("WordDeletion's impact on alignment, sst2", pd.DataFrame(table, columns=columns))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", nargs="+", help="the models to fine-tune")
    parser.add_argument(
        "--encoder", default=ENGLISH_EMBEDDER, help="the sentence encoder of the search's surrogate"
    )
    parser.add_argument("--language-model", help="the one that judges fluency")
    parser.add_argument("--surrogate", default=SURROGATE, help="a classifier that was trained on all of sst2")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    grid, sets = GRIDS[options.size], {name: load(Path(options.data, name), options.size) for name in SETS}
    for data in sets.values():
        data["test"] = data["test"].take(min(grid.test_rows, len(data["test"])))
    fluency, surrogate = (
        Fluency(options.language_model or grid.language_model),
        LabelAlignment(options.surrogate),
    )
    if "scores" in options.parts:
        measures = [LabelAlignment(Embeddings(options.encoder)), fluency, "grammar_errors"]
        scores(sets, FADA(measures=measures, **grid.search), grid, options.model or grid.models)
    if "quality" in options.parts:
        quality(sets["sst2"], [surrogate, fluency, "grammar_errors"], grid)
    if "negation" in options.parts:
        negation(sets["sst2"], surrogate, grid)


if __name__ == "__main__":
    main()
