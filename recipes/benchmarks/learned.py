"""Speed of the methods that learn from the user's rows.

    python recipes/benchmarks/learned.py --data FOLDER {vae,languages,cbert,nes,fada}

FOLDER holds sst2/, imdb/, banking77/, nusax_javanese/ and germeval18/, each with train.jsonl.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import datasets
import numpy as np

from hf_augment import CBERT, EDA, FADA, NES, Uniform20, VAESep, augment, edits
from hf_augment.learners import Lesson, Task, Tfidf
from hf_augment.learners.fine_tuned import DEFAULT_MODEL
from hf_augment.methods.nes.explorer import explore


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def rows_of(folder: Path, name: str, count: int, skip: int = 0) -> datasets.Dataset:
    rows = datasets.Dataset.from_json(str(folder / name / "train.jsonl")).shuffle(seed=1)[skip : skip + count]
    return datasets.Dataset.from_dict(rows)


def rates(augmenter, data: datasets.Dataset, n: int) -> None:
    few = data.take(300)
    few.map(augmenter, batched=True)
    print(f"map, unbatched: {len(few) / timed(lambda: few.map(augmenter))[0]:,.0f} rows/s")
    seconds, new = timed(lambda: data.map(augmenter, batched=True))
    known = set(data["text"])
    copies = sum(text in known for text in new["text"])
    print(f"map, batched: {len(data) / seconds:,.0f} rows/s; {copies} copies")
    seconds, grown = timed(lambda: augment(data, augmenter, n=n))
    print(f"augment, n={n}: {(len(grown) - len(data)) / seconds:,.0f} new rows/s")


def vae(folder: Path) -> None:
    data = rows_of(folder, "sst2", 1000)
    seconds, fitted = timed(lambda: VAESep().fit(data))
    print(f"VAESep on 1,000 sst2 rows: fitted in {seconds:.0f} s")
    rates(fitted, data, 8)
    print("With clearest=1:")
    rates(fitted.with_settings(clearest=1), data, 8)


def languages(folder: Path) -> None:
    for name in ("nusax_javanese", "germeval18"):
        data, whole = rows_of(folder, name, 300), rows_of(folder, name, 10_000)
        test = datasets.Dataset.from_json(str(folder / name / "test.jsonl"))
        task = Task.of(labels := list(whole["label"]))
        judge = Tfidf().fit(Lesson([(text,) for text in whole["text"]], task.targets(labels), task))
        new = augment(data, VAESep()).skip(len(data))
        errors = [
            np.mean(
                task.decide(judge([(text,) for text in rows["text"]]))
                != task.decide(task.targets(list(rows["label"])))
            )
            for rows in (new, test)
        ]
        print(f"{name}: {len(new)} new rows, {errors[0]:.1%} wrong; of the test rows, {errors[1]:.1%}")
        print(*new["text"][:2], sep="\n")


def fada(folder: Path) -> None:
    def rate(method, data: datasets.Dataset, batched: bool) -> float:
        runs = [partial(data.map, method.at(copy=copy), batched=batched) for copy in range(5)]
        return len(data) / min(timed(run)[0] for run in runs)

    sizes = [("sst2", 1000, False), ("sst2", 1000, True), ("banking77", 9000, True), ("imdb", 1000, True)]
    for name, count, batched in sizes:
        data = rows_of(folder, name, count)
        ours, plain = (rate(each, data, batched) for each in (FADA.from_pretrained("sentiment"), Uniform20()))
        print(f"{name}, {count} rows, {batched=}: FADA {ours:,.0f} rows/s, Uniform20 {plain:,.0f}")


def cbert(folder: Path) -> None:
    data = rows_of(folder, "banking77", 770)
    seconds, fitted = timed(lambda: CBERT(DEFAULT_MODEL).fit(data))
    print(f"CBERT (BERT-tiny), 770 banking77 rows, {len(fitted.classes_)} classes: fitted in {seconds:.0f} s")
    rates(fitted, data, 1)


def vector_rates(fitted: NES, data: datasets.Dataset) -> tuple[float, float, float]:
    """Ours, that of editing and encoding each copy, and their ratio."""
    seconds, grown = timed(lambda: augment(data, fitted, n=30))
    ours, few = (len(grown) - len(data)) / seconds, data.take(min(len(data), 40))
    seconds, grown = timed(lambda: fitted.embed(augment(few, EDA(), n=30)))
    plain = (len(grown) - len(few)) / seconds
    return ours, plain, ours / plain


def nes(folder: Path) -> None:
    seconds, fitted = timed(lambda: NES().fit(rows_of(folder, "sst2", 400)))
    print(f"NES on 400 sst2 rows: fitted in {seconds:.0f} s")
    # Sentence embeddings are remembered in a process, so each timing gets rows of its own.
    for count, skips in [(20, range(400, 500, 20)), (500, [500])]:
        runs = [vector_rates(fitted, rows_of(folder, "sst2", count, skip)) for skip in skips]
        ours, plain, ratio = np.median(runs, axis=0)
        print(f"{count} rows, n=30: {ours:,.0f} vectors/s; edit and encode {plain:,.0f}; {ratio:.1f}x")
        print("Each run's ratio:", *(f"{ratio:.1f}x" for *_, ratio in runs))
    points, reach = np.zeros((100_000, 768), np.float32), np.ones(768, np.float32)
    seconds = min(timed(lambda: explore(points, np.arange(len(points)), reach, 0.5))[0] for _ in range(3))
    print(f"The explorer at width 768: {len(points) / seconds:,.0f} vectors/s")

    texts = list(rows_of(folder, "sst2", 200, 1000)["text"])
    sources = fitted.embed(texts)
    kinds = [
        edits.ChangeSynonym(),
        edits.RandomInsertion(),
        edits.RandomSwap(adjacent=False),
        edits.WordDeletion(),
    ]
    paper = NES(preset="paper").fit(rows_of(folder, "sst2", 400))
    for edit, *predicted in zip(
        kinds, *(each.predict(sources).values() for each in (fitted, paper)), strict=True
    ):
        real = fitted.embed(new := edit(texts))
        changed = np.array(new) != np.array(texts)
        cosines = [(vectors * real).sum(1)[changed].mean() for vectors in (sources, *predicted)]
        print(
            "{}: cosine with the real edit: source {:.4f}, NES {:.4f}, paper's preset {:.4f}".format(
                edit.name, *cosines
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("method", choices=["vae", "languages", "cbert", "nes", "fada"])
    options = parser.parse_args()
    datasets.disable_progress_bars()
    globals()[options.method](options.data)
