"""NES on AG News and SMS Spam, after Ladeira, Santos and Villas (2025), with and without leakage.

    python recipes/papers/nes.py --data FOLDER [--quick | --full]

FOLDER holds agnews/ and smsspam/, each with train.jsonl and test.jsonl. A row has "text" and "label".
It needs imbalanced-learn.
"""

import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import load, parser_for, print_result, print_table
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from hf_augment import NES, compare
from hf_augment.learners import Embeddings
from hf_augment.methods.nes.augmenter import LABSE

# Copies of each row. None evens out the classes.
COPIES = {"agnews": 4, "smsspam": None}


class Grid(NamedTuple):
    train_rows: dict[str, int]
    test_rows: int
    seeds: int
    trees: int
    nes: dict[str, Any]


GRIDS = {
    "quick": Grid({"agnews": 20, "smsspam": 20}, 20, 1, 2, {"pairs": 10, "steps": 2}),
    "default": Grid({"agnews": 100, "smsspam": 200}, 1000, 3, 50, {"pairs": 100}),
    "full": Grid({"agnews": 4000, "smsspam": 4000}, 2000, 5, 100, {"pairs": 4000}),
}


def estimators(trees: int) -> dict[str, Any]:
    return {
        "logistic regression": LogisticRegression(C=20, max_iter=1000),
        "MLP": MLPClassifier(learning_rate_init=1e-2, max_iter=100, random_state=0),
        "random forest": RandomForestClassifier(trees, random_state=0),
        "gradient boosting": HistGradientBoostingClassifier(max_iter=trees, max_bins=32, random_state=0),
    }


def samplers(train: Any, copies: int | None, encoder: str, grid: Grid, seed: int) -> dict[str, Any]:
    sizes = Counter(train["label"])
    wanted = {label: size * (1 + copies) for label, size in sizes.items()} if copies else "auto"
    shared = {"copies": copies, "seed": seed, **grid.nes}
    return {
        "none": None,
        "oversampling": RandomOverSampler(sampling_strategy=wanted, random_state=seed),
        "SMOTE": SMOTE(
            sampling_strategy=wanted, k_neighbors=min(5, min(sizes.values()) - 1), random_state=seed
        ),
        "NES": NES(encoder, **shared).fit(train),
        "NES, paper's preset": NES(encoder, preset="paper", **shared).fit(train),
    }


def both_splits(data: Any, name: str, encoder: str, grid: Grid) -> pd.DataFrame:
    """Macro-F1 on the test split, and on a fifth of the augmented rows, whose sources were trained on."""
    found, embed = [], NES(encoder).embed
    test = embed(list(data["test"]["text"])), list(data["test"]["label"])
    for seed in range(grid.seeds):
        order = np.random.default_rng(seed).permutation(len(data["train"]))  # The sample that compare draws.
        train = data["train"].select(order[: grid.train_rows[name]])
        given = embed(list(train["text"])), np.array(train["label"])
        for method, sampler in samplers(train, COPIES[name], encoder, grid, seed).items():
            grown = sampler.fit_resample(*given) if sampler else given
            leaked = train_test_split(*grown, test_size=0.2, stratify=grown[1], random_state=seed)
            for split, learned, asked in [("before", grown, test), ("after", leaked[::2], leaked[1::2])]:
                for model, estimator in estimators(grid.trees).items():
                    predicted = clone(estimator).fit(*learned).predict(asked[0])
                    found.append((split, method, model, 100 * f1_score(asked[1], predicted, average="macro")))
    frame = pd.DataFrame(found, columns=["split", "method", "model", "f1"])
    return frame.pivot_table("f1", ["split", "method"], "model", sort=False).round(1).reset_index()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--encoder", default=LABSE)
    options = parser.parse_args()
    grid = GRIDS[options.size]
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name, rows in grid.train_rows.items():
        data = load(options.data / name, options.size)
        data["test"] = data["test"].take(min(grid.test_rows, len(data["test"])))
        for estimator in estimators(grid.trees).values():
            learner, nes = Embeddings(options.encoder, estimator), NES(options.encoder, **grid.nes)
            result = compare(data, nes, learner=learner, train_size=rows, seeds=grid.seeds)
            print_result(f"{name}, {type(estimator).__name__}", result)
        print_table(
            f"{name}: split before and after augmenting", both_splits(data, name, options.encoder, grid)
        )


if __name__ == "__main__":
    main()
