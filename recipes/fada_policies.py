"""Learns the policies that ship with the library.

    python recipes/fada_policies.py --data FOLDER [NAME ...]

FOLDER holds sst2/ and agnews/, each with train.jsonl.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from datasets import Dataset

from hf_augment import FADA
from hf_augment.methods.fada.augmenter import SHIPPED, USUAL_WEIGHTS

SOURCES = {"sentiment": ("sst2", {}), "topic": ("agnews", {"samples": 8, "rounds": 1})}
ROWS = 500

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("names", nargs="*", default=list(SOURCES))
    options = parser.parse_args()
    for name in options.names:
        source, budget = SOURCES[name]
        rows = Dataset.from_json(str(options.data / source / "train.jsonl")).shuffle(seed=0).take(ROWS)
        # Novelty is scored too, so that users can give it weight.
        started = time.perf_counter()
        fada = FADA(measures=[*USUAL_WEIGHTS, "novelty"], weights={"novelty": 0}, **budget).fit(rows)
        print(f"{name}: {time.perf_counter() - started:.0f} s")
        # Nothing of the data ships, not even its rows' hashes.
        fada.fitted_on_ = np.empty(0, np.int64)
        fada.save_pretrained(SHIPPED / name)
