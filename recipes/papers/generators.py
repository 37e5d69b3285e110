"""The four VAEs and CBERT on SST-2, after Piedboeuf and Langlais (2022): their Tables 3 and 5.

    python recipes/papers/generators.py --data FOLDER [--quick | --full]

FOLDER holds sst2/, with train.jsonl and test.jsonl. A row has "text" and "label".
Each generator is fitted once on each sample, and doubles it. --full is the paper's setting, and needs a GPU.
"""

import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import balanced_sample, load, parser_for, print_result, print_table
from datasets import DatasetDict

from hf_augment import CBERT, CVAE, Augmenter, VAELinked, VAEPar, VAESep, compare
from hf_augment.learners import FineTuned
from hf_augment.learners.fine_tuned import DEFAULT_MODEL
from hf_augment.quality import LabelAlignment

BERT, DISTILBERT = "google-bert/bert-base-uncased", "distilbert/distilbert-base-uncased"
JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SIZES = [500, 1000, 1500, 2000]
# A text is nearly a copy if it shares more than this of its words with one training row.
NEAR = 0.8


class Grid(NamedTuple):
    sizes: list[int]
    judged_size: int
    seeds: int
    classifier: str
    masked_lm: str
    vae: dict[str, Any]
    cbert: dict[str, Any]
    fewest_steps: int


GRIDS = {
    "quick": Grid(
        [12], 12, 1, DEFAULT_MODEL, DEFAULT_MODEL, {"epochs": 1, "min_updates": 5}, {"min_updates": 1}, 2
    ),
    "default": Grid(SIZES[:3], 1000, 2, DEFAULT_MODEL, DISTILBERT, {}, {}, 300),
    "full": Grid(SIZES, 1000, 15, BERT, BERT, {"preset": "paper"}, {"lora": False, "epochs": 10}, 0),
}


def wrong_share(judge: LabelAlignment, rows: dict[str, list]) -> str:
    texts = rows["text"]
    chances = judge.compute(predictions=texts, references=texts, labels=rows["label"])["alignment_scores"]
    return f"{np.mean(np.array(chances) < 0.5):.1%}"


def statistics(judge: LabelAlignment, augmenter: Augmenter, rows: dict[str, list]) -> dict[str, Any]:
    new = augmenter(rows)
    texts, known = [text.casefold() for text in new["text"]], {text.casefold() for text in rows["text"]}
    bags = [set(text.split()) for text in known]
    nearest = [
        max(len(own & bag) / len(own | bag) for bag in bags) for own in map(set, map(str.split, texts))
    ]
    return {
        "wrong class": wrong_share(judge, new),
        "copies": f"{np.mean([text in known for text in texts]):.1%}",
        "near copies": f"{np.mean(np.array(nearest) > NEAR):.0%}",
        "distinct": f"{len(set(texts)) / len(texts):.0%}",
        "words": f"{np.mean([len(text.split()) for text in texts]):.1f}",
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", help="one model to classify with and to tune as CBERT")
    parser.add_argument("--judge", default=JUDGE, help="a classifier that was trained on the full set")
    options = parser.parse_args()
    grid, data = GRIDS[options.size], load(options.data / "sst2", options.size)
    scores = {}
    for size in sorted(grid.sizes, key=lambda size: size != grid.judged_size):
        sample = balanced_sample(data["train"], size // 2, seed=size)
        vaes = [cls(**grid.vae) for cls in (VAESep, VAELinked, VAEPar, CVAE)]
        methods, seconds = [*vaes, CBERT(options.model or grid.masked_lm, **grid.cbert)], []
        for method in methods:
            started = time.perf_counter()
            method.fit(sample)
            seconds.append(round(time.perf_counter() - started))
        if size == grid.judged_size:
            judge, rows = LabelAlignment(options.judge), sample[:]
            table = [
                {"method": method.name, "fit, s": took, **statistics(judge, method, rows)}
                for method, took in zip(methods, seconds, strict=True)
            ]
            unchecked = [wrong_share(judge, vae.with_settings(clearest=1)(rows)) for vae in vaes]
            print_table(f"Table 5, {size} rows", pd.DataFrame(table).assign(unchecked=[*unchecked, ""]))
            errors = wrong_share(judge, rows), wrong_share(judge, data["test"][:])
            print(
                "\nThe judge is wrong on {} of these real rows, and on {} of the test rows.".format(*errors)
            )
        # Three passes over the doubled set, in batches of 16.
        learner = FineTuned(options.model or grid.classifier, steps=max(grid.fewest_steps, 6 * size // 16))
        split = DatasetDict(train=sample, test=data["test"])
        result = compare(
            split, methods, learner=learner, n=1, seeds=grid.seeds, metric="accuracy", frozen=False
        )
        print_result(f"{size} rows", result)
        scores[size] = {finding.method: finding.score for finding in result.findings}
    table = pd.DataFrame(scores).sort_index(axis=1).rename(columns=str)
    print_table("Table 3", table.assign(mean=table.mean(axis=1)).round(1).reset_index(names="method"))


if __name__ == "__main__":
    main()
