"""Time EDA and the small edits through `Dataset.map` on one core, beside their peers.

    NLTK_DATA=FOLDER python recipes/benchmarks/edits.py --data FOLDER [eda] [start] [edits]

The data folder holds sst2/ and imdb/, each with train.jsonl and test.jsonl. requirements.txt lists the peers.

Each side warms up on training rows. It is then timed on rows that it has never seen, each made of the first
half of one test row and the second half of another. A figure is the median of three rounds.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import edit_peers

import hf_augment
from hf_augment import edits

ROUNDS = 3
# A slow peer gets only as many of the rows as it can do in about this time.
PEER_SECONDS = 3
# Rows of each size of input: small and large.
SIZES = {"sst2": (1_000, 20_000), "imdb": (100, 2_000)}
FIRST_CALL = "import hf_augment; hf_augment.EDA()('The little shop sells excellent coffee.')"


class Corpus:
    def __init__(self, folder: Path) -> None:
        def read(split: str) -> list[str]:
            return [json.loads(line)["text"] for line in (folder / f"{split}.jsonl").open(encoding="utf-8")]

        self.name, self.training = folder.name, read("train")[:1000]
        self._test = [text.split(" ") for text in read("test")]
        self._random = random.Random(0)

    def fresh(self, rows: int) -> datasets.Dataset:
        pairs = (self._random.sample(self._test, 2) for _ in range(rows))
        texts = [" ".join(first[: len(first) // 2] + second[len(second) // 2 :]) for first, second in pairs]
        return datasets.Dataset.from_dict({"text": texts, "label": [0] * rows})


def mapped(peer: edit_peers.Peer, batched: bool) -> Callable[[Any], Any]:
    return (
        (lambda batch: {"text": peer(batch["text"])})
        if batched
        else lambda row: {"text": peer([row["text"]])[0]}
    )


def rates(
    ours: Any, peers: list[edit_peers.Peer], corpus: Corpus, rows: int, way: str = "batched"
) -> list[float]:
    """Rows a second, ours first. A peer is spared the fingerprint, which would pickle all of its data."""
    batched = way == "batched"
    sides = [(ours, {}), *((mapped(peer, batched), {"new_fingerprint": "peer"}) for peer in peers)]
    warm_up = datasets.Dataset.from_dict({"text": corpus.training[: SIZES[corpus.name][0]]})
    affordable = [min(rows, round(PEER_SECONDS * rate_of(warm_up, batched, *side))) for side in sides]
    timings: list[list[float]] = [[] for _ in sides]
    for _ in range(ROUNDS):
        dataset = corpus.fresh(rows).shuffle(seed=0) if "shuffled" in way else corpus.fresh(rows)
        for side, most, own in zip(sides, [rows, *affordable[1:]], timings, strict=True):
            own.append(rate_of(dataset.select(range(most)), batched, *side))
    return [statistics.median(own) for own in timings]


def rate_of(dataset: datasets.Dataset, batched: bool, function: Any, options: dict[str, str]) -> float:
    start = time.perf_counter()
    dataset.map(function, batched=batched, **options)
    return len(dataset) / (time.perf_counter() - start)


def print_row(*cells: Any) -> None:
    print(
        "|",
        " | ".join(f"{cell:,.0f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def time_eda(corpora: list[Corpus]) -> None:
    peers = edit_peers.eda()
    print_head("`map`", "Texts", "Rows", "EDA", *peers, "Against the faster")
    for corpus in corpora:
        small, large = SIZES[corpus.name]
        unbatched = [(way, 3 * small) for way in ("unbatched", "unbatched, shuffled")]
        for way, rows in [("batched", small), ("batched", large), *unbatched]:
            ours, *theirs = rates(hf_augment.EDA(edit_peers.SHARE), list(peers.values()), corpus, rows, way)
            print_row(way, corpus.name, f"{rows:,}", ours, *theirs, f"{ours / max(theirs):.1f}x")


def time_start(corpora: list[Corpus]) -> None:
    def seconds(environment: dict[str, str]) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_CALL], env={**os.environ, **environment}, check=True)
        return time.perf_counter() - start

    hf_augment.EDA()(corpora[0].training * 10)
    print_head("Import and a first EDA call, in a new process", "Seconds")
    with tempfile.TemporaryDirectory() as empty:
        for state, environment in (("just installed", {"NUMBA_CACHE_DIR": empty}), ("kernels compiled", {})):
            print_row(state, f"{statistics.median(seconds(environment) for _ in range(5)):.2f}")


def time_edits(corpora: list[Corpus]) -> None:
    print_head(
        "Edit",
        "Peer",
        *(f"{corpus.name}{column}" for corpus in corpora for column in ("", " peer", " ratio")),
    )
    peers = [
        {"fast-aug": edit_peers.fast_aug(), "nlpaug": edit_peers.nlpaug(corpus.training)}
        for corpus in corpora
    ]
    for name in [name for name in edits.__all__ if name != "ChangeEntity"]:
        library = next((library for library, known in peers[0].items() if name in known), "")
        cells: list[Any] = []
        for corpus, own_peers in zip(corpora, peers, strict=True):
            ours = getattr(edits, name)(*[edit_peers.SHARE] * bool(library)).fit(corpus.training)
            rate, *theirs = rates(
                ours, [own_peers[library][name]] if library else [], corpus, SIZES[corpus.name][1]
            )
            cells += [rate, *([theirs[0], f"{rate / theirs[0]:.1f}x"] if library else ["", ""])]
        print_row(f"`{name}`", library, *cells)


def main() -> None:
    parts = {"eda": time_eda, "start": time_start, "edits": time_edits}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    datasets.disable_progress_bars()
    corpora = [Corpus(arguments.data / name) for name in SIZES]
    for part in arguments.parts:
        parts[part](corpora)


if __name__ == "__main__":
    main()
