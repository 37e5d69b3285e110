"""Attention-guided against plain EDA on IMDb and AG News, after Marquez (2023).

    python recipes/papers/attention_eda.py --data FOLDER [--quick | --full]

FOLDER holds imdb/ and agnews/, each with train.jsonl and test.jsonl. A row has "text" and "label".
--full fine-tunes BERT-base and RoBERTa-base on all rows, which needs a GPU. An interrupted study goes on.
"""

import statistics
from typing import Any, NamedTuple

import pandas as pd
from common import load, parser_for, print_result, print_table

from hf_augment import EDA, AttentionEDA, Comparison, compare
from hf_augment.learners import FineTuned
from hf_augment.learners.fine_tuned import DEFAULT_MODEL
from hf_augment.models.embedder import ENGLISH_EMBEDDER

BERT, ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/roberta-base"
OPERATIONS = ("synonym", "insert", "swap", "delete")
K = 3


class Grid(NamedTuple):
    train_rows: dict[str, int | None]
    increases: list[float]
    seeds: int
    models: list[tuple[str, str]]  # the one to fine-tune, and the one whose attention is read
    training: dict[str, Any]


GRIDS = {
    "quick": Grid({"imdb": None, "agnews": None}, [0.3], 1, [(DEFAULT_MODEL, DEFAULT_MODEL)], {"steps": 2}),
    "default": Grid(
        {"imdb": 200, "agnews": 500}, [0.3], 5, [(DEFAULT_MODEL, BERT)], {"max_length": 256, "batch_size": 8}
    ),
    "full": Grid(
        {"imdb": None, "agnews": None},
        [0.1, 0.2, 0.3],
        5,
        [(BERT, BERT), (ROBERTA, ROBERTA)],
        {"learning_rate": 2e-5},
    ),
}


def side_by_side(result: Comparison) -> pd.DataFrame:
    """Both of a pair had the same samples and seeds, so their differences are paired too."""
    found = {(row.method, row.n): row for row in result.findings}
    rows = []
    for n in sorted({row.n for row in result.findings}):
        for operation in OPERATIONS:
            plain, guided = found[f"plain {operation}", n], found[f"attention {operation}", n]
            leads = [ours - theirs for ours, theirs in zip(guided.scores, plain.scores, strict=True)]
            lead = f"{statistics.mean(leads):+.1f} ({min(leads):+.1f} to {max(leads):+.1f})"
            rows.append((f"{n:.0%}", operation, f"{plain.score:.1f}", f"{guided.score:.1f}", lead))
    return pd.DataFrame(
        rows, columns=["more rows", "operation", "plain", "attention", "lead (range over seeds)"]
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", help="one model to fine-tune and to read attention from")
    parser.add_argument("--encoder", default=ENGLISH_EMBEDDER, help="the frozen sentence encoder")
    options = parser.parse_args()
    grid = GRIDS[options.size]
    for name, rows in grid.train_rows.items():
        data = load(options.data / name, options.size)
        # EDA takes a share of the words, and the paper edits K of them in both arms.
        alpha = min(1.0, K / statistics.median(len(text.split()) for text in data["train"]["text"]))
        for tuned, attending in [(options.model, options.model)] if options.model else grid.models:
            methods = {}
            for operation in OPERATIONS:
                methods[f"plain {operation}"] = EDA(alpha, operation)
                methods[f"attention {operation}"] = AttentionEDA(attending, K, operations=operation)
            result = compare(
                data,
                methods,
                learner=FineTuned(tuned, **grid.training),
                n=grid.increases,
                train_size=rows,
                seeds=grid.seeds,
                metric="accuracy",
                frozen=options.encoder,
            )
            print_result(name, result)
            print_table(f"{name}: attention against plain", side_by_side(result))


if __name__ == "__main__":
    main()
