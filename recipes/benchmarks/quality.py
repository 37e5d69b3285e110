"""Time each quality measure, perplexity beside the usual loop, and the default `compare`.

    python recipes/benchmarks/quality.py --data FOLDER [perplexity] [measures] [compare]

FOLDER holds sst2/, imdb/, trec/ and agnews/, each with train.jsonl and test.jsonl.

The loop is GPT-2 in float32 on padded batches of 16, in the rows' own order. Both sides use all cores,
after a warm-up, and no cache has seen a timed text. A measure's rate is of EDA's copies, one for each row,
and includes its work on their sources.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
import transformers
from scipy.stats import spearmanr

from hf_augment import EDA, Uniform20, augment, compare, measure
from hf_augment.edits import RandomSwapQwerty
from hf_augment.models.cache import clear_cache
from hf_augment.models.causal_lm import DEFAULT_LM
from hf_augment.quality import Fluency
from hf_augment.quality.defaults import KEYS

PEER_BATCH = 16
PERPLEXITY_ROWS = [("sst2", 32), ("sst2", 512), ("agnews", 192), ("imdb", 48)]
MEASURE_ROWS = {"sst2": 1000, "imdb": 100}
COMPARED = ["trec"]


class PlainLoop:
    def __init__(self) -> None:
        self.model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_LM, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_LM)
        self.tokenizer.pad_token = self.tokenizer.eos_token

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> list[float]:
        found = []
        for at in range(0, len(texts), PEER_BATCH):
            started = [self.tokenizer.bos_token + text for text in texts[at : at + PEER_BATCH]]
            inputs = self.tokenizer(started, padding=True, return_tensors="pt")
            logits, mask = self.model(**inputs).logits[:, :-1], inputs.attention_mask[:, 1:]
            targets = inputs.input_ids[:, 1:]
            losses = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            found += ((losses.view_as(mask) * mask).sum(1) / mask.sum(1)).exp().tolist()
        return found


def load(folder: Path, name: str) -> datasets.DatasetDict:
    return datasets.DatasetDict(
        {
            split: datasets.Dataset.from_json(str(folder / name / f"{split}.jsonl"), keep_in_memory=True)
            for split in ("train", "test")
        }
    )


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = function(*arguments, **options)
    return time.perf_counter() - start, answer


def time_perplexity(folder: Path) -> None:
    fluency, loop = Fluency(), PlainLoop()
    warm_up = list(load(folder, "trec")["test"]["text"][:32])
    fluency.compute(predictions=warm_up), loop(warm_up)
    print("\n| Texts | Rows | Loop, rows/s | Fluency, rows/s | Ratio | Rank correlation | Largest gap |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name, rows in PERPLEXITY_ROWS:
        texts = list(load(folder, name)["test"]["text"][rows : 2 * rows])
        our_seconds, ours = timed(fluency.compute, predictions=texts)
        their_seconds, theirs = timed(loop, texts)
        ours = np.array(ours["perplexity_scores"])
        print(
            f"| {name} | {rows} | {rows / their_seconds:.3g} | {rows / our_seconds:.3g} "
            f"| {their_seconds / our_seconds:.1f}x | {spearmanr(ours, theirs).statistic:.4f} "
            f"| {abs(ours / theirs - 1).max():.3%} |",
            flush=True,
        )


def time_measures(folder: Path) -> None:
    def grown(name: str, split: str, rows: int) -> datasets.Dataset:
        return augment(load(folder, name)[split].select(range(rows)), EDA())

    warm_up, timed_sets = (
        grown("trec", "train", 200),
        [grown(name, "train", rows) for name, rows in MEASURE_ROWS.items()],
    )
    print(f"\n| Measure | {' | '.join(f'{name}, rows/s' for name in MEASURE_ROWS)} |\n| --- | --- | --- |")
    for key, name in KEYS.items():
        clear_cache()
        measure(warm_up, key)
        rates = [
            len(rows) / seconds
            for seconds, rows in (timed(measure, each, key, per_row=True) for each in timed_sets)
        ]
        print(f"| `{name}` | {' | '.join(f'{rate:,.0f}' for rate in rates)} |", flush=True)


def time_compare(folder: Path) -> None:
    for name in COMPARED:
        seconds, result = timed(
            compare, load(folder, name), [EDA(), Uniform20(), RandomSwapQwerty()], per_class=10, store=False
        )
        print(f"\n{name}: {seconds:.0f} s\n\n{result}", flush=True)


def main() -> None:
    parts = {"perplexity": time_perplexity, "measures": time_measures, "compare": time_compare}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    options = parser.parse_args()
    datasets.disable_progress_bars()
    for part in options.parts:
        parts[part](options.data)


if __name__ == "__main__":
    main()
