"""DeepBT against back-translation and EDA on SemEval-2017 Task 5, after Ferreira (2021).

    python recipes/papers/deepbt.py --data FOLDER [--quick | --full]

FOLDER holds semeval17_microblogs/ and semeval17_headlines/, each with train.jsonl and test.jsonl. A row has
"text", a "label" from -1 to 1, and its subject as "cashtag" or "company". An interrupted study goes on.
"""

import re
from itertools import product
from typing import Any, NamedTuple

import pandas as pd
from cnn import CNN
from common import load, parser_for, print_result, print_table

from hf_augment import EDA, Augmenter, BackTranslation, DeepBT, augment, compare, measure
from hf_augment.models.embedder import ENGLISH_EMBEDDER
from hf_augment.quality import Similarity

SETS = ("semeval17_microblogs", "semeval17_headlines")
DROPOUTS = (0.0, 0.1, 0.2)


class Grid(NamedTuple):
    shares: list[float]
    factors: list[int]
    seeds: int
    networks: list[dict[str, int]]


GRIDS = {
    "quick": Grid([0.5, 1.0], [2], 2, [{"steps": 3}]),
    "default": Grid([0.1, 0.5, 1.0], [2, 4], 5, [{}]),
    "full": Grid(
        [tenth / 10 for tenth in range(1, 11)],
        [2, 3, 4],
        10,
        [{"width": width, "units": units} for width, units in product((2, 3), (100, 150))],
    ),
}


def without_subject(row: dict[str, Any]) -> dict[str, str]:
    """The paper's generic token, as a placeholder, which no augmenter touches."""
    subject = re.escape(row.get("company") or row["cashtag"])
    return {"text": re.sub(rf"(?<!\w){subject}(?!\w)", "{company}", row["text"], flags=re.IGNORECASE)}


def methods_for(pivots: list[str], translator: str | None) -> dict[str, Augmenter]:
    """de, ru and pt give the paper's chains: de+ru, ru+pt and pt+de."""
    chains = list(zip(pivots, [*pivots[1:], pivots[0]], strict=True))[: len(pivots) - (len(pivots) < 3)]
    # Three hypotheses are the three copies of the largest factor.
    options = {"translator": translator, "num_beams": 3}
    return {
        "EDA": EDA(alpha=0.05),
        **{f"BT {pivot}": BackTranslation(pivot, **options) for pivot in pivots},
        **{f"DeepBT {'+'.join(chain)}": DeepBT(chain, **options) for chain in chains},
    }


def similarity_table(train: Any, methods: dict[str, Augmenter], encoder: str) -> pd.DataFrame:
    rows = []
    for name, method in methods.items():
        bigger = augment(train, method, n=1)
        share = len(bigger) / len(train) - 1
        scores = (
            measure(bigger, Similarity(encoder), per_row=True)["similarity"]
            if share
            else pd.Series([float("nan")])
        )
        rows.append((name, f"{scores.mean():.2f} ± {scores.std():.2f}", f"{share:.0%}"))
    return pd.DataFrame(rows, columns=["method", "similarity", "rows with a copy"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--pivots", nargs="+", default=["de", "ru", "pt"])
    parser.add_argument("--translator", help="MarianMT by default")
    parser.add_argument("--encoder", default=ENGLISH_EMBEDDER, help="the sentence encoder")
    parser.add_argument("--glove", help="a GloVe text file; by default the encoder gives the word vectors")
    options = parser.parse_args()
    grid, methods = GRIDS[options.size], methods_for(options.pivots, options.translator)
    for name in SETS:
        data = load(options.data / name, options.size).map(without_subject).select_columns(["text", "label"])
        print_table(
            f"{name}: similarity to the source", similarity_table(data["train"], methods, options.encoder)
        )
        study = {"seeds": grid.seeds, "frozen": options.encoder, "task": "regression"}
        copies = [factor - 1 for factor in grid.factors]
        for network in grid.networks:
            learner = CNN(options.glove or options.encoder, **network)
            result = compare(
                data, methods, learner=learner, train_size=grid.shares, n=copies, metric="cosine", **study
            )
            print_result(name, result)
            errors = {}
            for dropout in DROPOUTS:
                # The default dropout's runs are stored already.
                varied = learner if dropout == learner.dropout else learner.with_settings(dropout=dropout)
                result = compare(
                    data, methods, learner=varied, train_size=1.0, n=copies[0], metric="mse", **study
                )
                errors[f"dropout {dropout}"] = {
                    row.method: f"{row.score:.3f}" + f" ({row.verdict})" * (row.verdict in ("helps", "hurts"))
                    for row in result.findings
                }
            print_table(
                f"{name}: MSE at factor {grid.factors[0]}", pd.DataFrame(errors).reset_index(names="method")
            )


if __name__ == "__main__":
    main()
